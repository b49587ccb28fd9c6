//! How the commands treat the setting `templates`, and the reads in `replace` and `defaults`.

use serde_json::json;

use crate::support::{Folder, PATCH, config_map, rights, spec};

const SETTINGS: &str = r#"templates: |
  {{ define "region" }}{{ include "facts" . }}{{ end }}
  {{ define "facts" }}{{ fromConfigMap "platform" "facts" "region" }}{{ end }}
  {{ define "login" }}{{ fromSecret "platform" "login" "key" }}{{ end }}
  {{ define "helper" }}{{ lookup "v1" "Secret" .namespace .name }}{{ now }}{{ end }}
"#;
const REVIEWS: &str = "* create subjectaccessreviews";

fn folder(template: &str) -> Folder {
    Folder::new()
        .file("settings", SETTINGS)
        .file("in", config_map("app", template))
}

#[test]
fn manifest_grants_the_reads_of_the_definitions_that_are_called() {
    let run = folder("{{ include `region` . }}")
        .run("manifest in settings")
        .plans_without_doubt();
    assert_eq!(rights(&run), [REVIEWS, "platform get configmaps facts"]);
    let own =
        folder("{{ define `facts` }}x{{ end }}{{ template `region` }}").run("manifest in settings");
    assert_eq!(rights(&own), [REVIEWS]);
}

#[test]
fn a_computed_name_may_call_any_definition() {
    let run = folder("{{ include .x . }}").run("manifest in settings");
    assert_eq!(
        rights(&run),
        [REVIEWS, "* get secrets", "platform get configmaps facts"]
    );
    run.says("settings:5:27");
}

#[test]
fn annotations_to_come_get_only_the_reads_that_are_named_in_full() {
    let rights = rights(
        &folder("")
            .run("manifest settings --any-kind")
            .plans_without_doubt(),
    );
    assert_eq!(
        rights[2..],
        [
            "platform get configmaps facts",
            "platform get secrets login"
        ]
    );
}

#[test]
fn reads_in_replace_and_defaults_are_granted_and_each_policy_has_the_shared_settings() {
    let shared = json!({
        "annotations": {"key": PATCH.replace("patch", "other")},
        "podTemplateKinds": [{"apiVersion": "example.com/v1", "kind": "Runner", "path": "spec.pod"}],
        "rules": [{
            "name": "r", "targetObjectRef": {"apiVersion": "v1", "kind": "Service", "namespace": "shop"},
            "replace": "KEY: {{ include `login` . }}", "defaults": "metadata: {labels: {a: {{ include `region` . }} }}",
        }],
    });
    let run = folder("")
        .file("rules", &shared)
        .run("manifest settings rules")
        .plans_without_doubt();
    assert_eq!(
        rights(&run),
        [
            "platform get configmaps facts",
            "platform get secrets login"
        ]
    );
    let settings = &spec(&run, "inlay-rules")["settings"];
    assert!(
        settings["templates"]
            .as_str()
            .unwrap()
            .contains("define \"login\"")
    );
    assert_eq!(settings["podTemplateKinds"], shared["podTemplateKinds"]);
    assert_eq!(settings["annotations"]["key"], shared["annotations"]["key"]);
}

#[test]
fn the_definitions_of_several_files_are_joined() {
    let facts = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "facts", "namespace": "platform"}, "data": {"region": "north"}});
    let more = json!({"templates": "{{ define `loud` }}{{ include `region` . | upper }}{{ end }}"});
    let folder = folder("{{ include `loud` . }}")
        .file("more", more)
        .file("cluster", facts);
    let run = folder
        .run("preview in --settings settings --settings more --settings more --cluster cluster");
    assert_eq!(
        run.succeeds_quietly().documents()[0]["data"]["value"],
        "NORTH"
    );
    assert_eq!(
        folder.run("lint in settings more").stderr,
        "no errors in 1 annotation and 0 rules\n"
    );
}

#[test]
fn lint_finds_faults_in_definitions_and_in_calls_of_them() {
    let misspelt = folder("{{ include `regoin` . }}{{ template `absent` }}");
    misspelt
        .run("lint in settings")
        .exits(0)
        .says("did you mean \"region\"?")
        .says("defines \"absent\"");
    assert!(misspelt.run("lint in").stderr.starts_with("no errors"));
    let faulty = Folder::new().file("settings", SETTINGS.replace("\"Secret\"", "\"secrets\""));
    faulty
        .run("lint settings")
        .exits(1)
        .says("did you mean Secret")
        .says("settings:5:27");
    let unparsed = Folder::new().file("settings", SETTINGS.replace("fromSecret", "fromSecrets"));
    unparsed.run("lint settings").exits(1).says("settings:4:26");
}

#[test]
fn manifest_suggests_the_fields_of_a_listed_kind() {
    let listing = |body: &str| {
        let template = format!(
            "{{{{ .status.own }}}}{{{{ range (lookup `v1` `Node` `` ``).items }}}}{body}{{{{ end }}}}"
        );
        folder(&template).run("manifest in").exits(0)
    };
    listing("{{ .metadata.name }}").prints("kind: Node, list: true, fields: [metadata]}");
    listing("{{ .spec.podCIDR }}{{ range .status.addresses }}{{ .address }}{{ end }}")
        .prints("fields: [spec.podCIDR, status.addresses]");
    listing("{{ with .status }}{{ .phase }}{{ end }}{{ .status.phase }}")
        .prints("fields: [status]");
}

#[test]
fn the_suggested_fields_are_enough_for_the_template_and_reach_the_policy() {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "spec": {"podCIDR": "10.0.0.0/24"}});
    let folder = folder("{{ range (lookup `v1` `Node` `` ``).items }}{{ .spec.podCIDR }}{{ end }}")
        .file("cluster", node);
    let first = folder.run("manifest in").stdout;
    let entry = first
        .lines()
        .find_map(|line| line.strip_prefix("#   {"))
        .unwrap();
    let folder = folder.file("kinds", format!("lookups:\n  kinds:\n  - {{{entry}"));
    let second = folder.run("manifest in kinds").plans_without_doubt();
    assert!(!second.stdout.contains("#   {"));
    assert_eq!(
        spec(&second, "inlay-annotations")["settings"]["lookups"]["kinds"][0]["fields"],
        json!(["spec.podCIDR"])
    );
    let run = folder
        .file("policy", second.stdout)
        .run("preview in --settings policy --cluster cluster");
    assert_eq!(
        run.succeeds_quietly().documents()[0]["data"]["value"],
        "10.0.0.0/24"
    );
}
