//! `inlay lint`: what cannot work is reported, and what can is not.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, PATCH, RECEIPT, Run, config_map, crd, deployment, object};

fn lint(document: Value) -> Run {
    Folder::new().file("in", document).run("lint in")
}

#[track_caller]
fn is_clean(run: Run) {
    assert!(run.stderr.starts_with("no errors"), "{}", run.stderr);
}

fn patched(patch: &str, patch_type: &str) -> Value {
    let mut object = object("v1", "Service", "web", patch);
    object["metadata"]["annotations"][format!("{PATCH}-type")] = patch_type.into();
    object
}

fn rule(api_version: &str, kind: &str) -> Value {
    json!({"name": "r", "targetObjectRef": {"apiVersion": api_version, "kind": kind}, "patch": "{}"})
}

fn policy(rule: Value, group: &str, versions: Value, resource: &str) -> Value {
    let covered = json!({"apiGroups": [group], "apiVersions": versions, "resources": [resource], "operations": ["*"]});
    json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy", "metadata": {"name": "p"},
        "spec": {"rules": [covered], "settings": {"rules": [rule]}},
    })
}

#[test]
fn a_kind_that_cannot_exist_is_an_error() {
    lint(config_map(
        "app",
        r#"{{ lookup "v1" "configmaps" "a" "b" }}"#,
    ))
    .exits(1)
    .says("ConfigMap");
    lint(json!({"rules": [rule("v1", "Deployment")]}))
        .exits(1)
        .says("apps/v1");
    let sourced = json!({
        "name": "r", "targetObjectRef": {"apiVersion": "v1", "kind": "Service"}, "patchTemplate": "{}",
        "sourceObjectRefs": [{"apiVersion": "v1", "kind": "Configmap", "name": "a"}],
    });
    lint(json!({"rules": [sourced]}))
        .exits(1)
        .says("sourceObjectRefs[0]");
    is_clean(lint(json!({"rules": [rule("example.com/v1", "Anything")]})));
}

#[test]
fn a_rule_that_can_never_patch_is_reported() {
    let mut on_delete = rule("v1", "Service");
    on_delete["operations"] = json!(["DELETE"]);
    lint(json!({"rules": [on_delete]}))
        .exits(1)
        .says("the patch never runs");
    on_delete["operations"] = json!(["DELETE", "UPDATE"]);
    is_clean(lint(json!({"rules": [on_delete]})));

    let mut node = rule("v1", "Node");
    node["targetObjectRef"]["namespace"] = "shop".into();
    lint(json!({"rules": [node]}))
        .exits(0)
        .says("has no namespace");
    let (group, kind) = (
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
    );
    lint(json!({"rules": [rule(group, kind)]}))
        .exits(0)
        .says("to any webhook");
    lint(object(group, kind, "w", "{}"))
        .exits(0)
        .says("to any webhook");
}

#[test]
fn the_objects_own_uid_is_not_there_on_create() {
    for template in [
        "{{ .metadata.uid }}",
        "{{ .GetUID | upper }}",
        "{{ range .x }}{{ print $.metadata.uid }}{{ end }}",
        "{{ if .x }}{{ trunc 8 .Object.metadata.uid }}{{ end }}",
    ] {
        lint(config_map("app", template))
            .exits(0)
            .says("metadata.uid is not set yet");
    }
    for template in [
        r#"{{ (lookup "v1" "Node" "" "a").metadata.uid }}"#,
        r#"{{ with lookup "v1" "Node" "" "a" }}{{ .metadata.uid }}{{ end }}"#,
        "{{ $owner := .x }}{{ $owner.metadata.uid }}",
        "{{ if .metadata.uid }}{{ .metadata.uid }}{{ end }}",
        r#"{{ .metadata.uid | default "new" }}"#,
        "{{/* }} .metadata.uid */}} .metadata.uid",
    ] {
        is_clean(lint(config_map("app", template)));
    }
    let mut on_update = rule("v1", "Service");
    on_update["patch"] = "a: {{ .metadata.uid }}".into();
    on_update["operations"] = json!(["UPDATE"]);
    is_clean(lint(json!({"rules": [on_update]})));
}

#[test]
fn an_append_needs_a_guard() {
    let (json_patch, append) = (
        "application/json-patch+json",
        "- {op: add, path: /spec/ports/-, value: {{ .x }} }\n",
    );
    for (patch, patch_type) in [
        (append.to_owned(), json_patch),
        (
            format!("{{{{- range .y }}}}\n{append}{{{{- end }}}}"),
            json_patch,
        ),
        (
            r#"[{"op": "add", "path": "/spec/ports/0", "value": {}}]"#.to_owned(),
            json_patch,
        ),
        (
            "spec:\n  externalIPs: {{ append .spec.externalIPs \"a\" | toJson }}".to_owned(),
            "",
        ),
    ] {
        lint(patched(&patch, patch_type))
            .exits(0)
            .says("not idempotent");
    }
    for (patch, patch_type) in [
        (
            format!("{{{{- if not .y }}}}\n{append}{{{{- end }}}}"),
            json_patch,
        ),
        (
            format!("- {{op: replace, path: /spec/ports, value: []}}\n{append}"),
            json_patch,
        ),
        (
            "spec:\n  externalIPs: {{ append .spec.externalIPs \"a\" | uniq | toJson }}".to_owned(),
            "",
        ),
        (
            "spec:\n  externalIPs: {{ append .spec.clusterIPs \"a\" | toJson }}".to_owned(),
            "",
        ),
    ] {
        is_clean(lint(patched(&patch, patch_type)));
    }
    let mut on_pods = rule("v1", "Pod");
    on_pods["patch"] = append.into();
    on_pods["patchType"] = json_patch.into();
    is_clean(lint(json!({"rules": [on_pods]})));
}

#[test]
fn text_that_is_escaped_for_helm_is_reported() {
    for patch in [
        r#"a: "{{ .x | replace "\n" "\\n" }}""#,
        r#"a: '{{ replace "'" "''" .x }}'"#,
        r#"a: ["{{ join "\", \"" .x }}"]"#,
        r#"a: {{ printf "\"%s\"" .x }}"#,
    ] {
        lint(patched(patch, ""))
            .exits(0)
            .says("stores a printed value as it is");
    }
    for patch in [
        "a: |\n  {\"k\": \"{{ .x | replace \"\\n\" \"\\\\n\" }}\", \"l\": {{ printf \"\\\"%s\\\"\" .x }} }",
        r#"a: "{{ join ", " .x }} {{ replace "'" "''" .x }}""#,
        r#"a: {{ printf "\"%s\"" .x | b64enc }}"#,
    ] {
        is_clean(lint(patched(patch, "")));
    }
}

#[test]
fn slips_in_inlays_own_annotations_are_reported() {
    let with = |key: String| {
        let mut object = config_map("app", "");
        object["metadata"]["annotations"][key] = "x".into();
        lint(object)
    };
    with(RECEIPT.into())
        .exits(0)
        .says("remove it from the file");
    for suffix in ["Type", "_type", "-typ", ".type", "-tpye"] {
        with(format!("{PATCH}{suffix}"))
            .exits(0)
            .says(&format!("did you mean {PATCH}-type?"));
    }
    with("redhat-cop.redhat.com/patch-type".into()).says("did you mean");
    is_clean(with(format!("{PATCH}-refresh")));
}

#[test]
fn a_patch_in_a_pod_template_is_checked() {
    lint(deployment("{{ nope }}"))
        .exits(1)
        .says("each Pod of Deployment web");
    let reading = deployment(r#"a: {{ fromConfigMap "platform" "facts" "key" }}"#);
    let cron_job = json!({
        "apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"},
        "spec": {"jobTemplate": {"spec": reading["spec"]}},
    });
    lint(cron_job)
        .exits(0)
        .says("each Pod of CronJob nightly")
        .says("lookups.public")
        .says("in 1 annotation");
    let public = json!({"lookups": {"public": [{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "platform"}]}});
    is_clean(lint(json!([reading, public])));
}

#[test]
fn a_webhook_must_not_list_another_version_of_a_rules_kind() {
    let scalers = |versions| {
        let rule = rule("autoscaling/v2", "HorizontalPodAutoscaler");
        policy(rule, "autoscaling", versions, "horizontalpodautoscalers")
    };
    lint(scalers(json!(["v1", "v2"])))
        .exits(1)
        .says("version v1")
        .says("gets past it");
    lint(scalers(json!(["*"]))).exits(1).says("gets past it");
    let mut converted = scalers(json!(["v2"]));
    is_clean(lint(converted.clone()));
    converted["spec"]["matchPolicy"] = "Exact".into();
    lint(converted).exits(1).says("use Equivalent");

    is_clean(lint(policy(rule("v1", "Service"), "", json!(["*"]), "*")));
    let custom = policy(
        rule("example.com/v1", "Mouse"),
        "example.com",
        json!(["*"]),
        "*",
    );
    lint(custom.clone()).exits(0).says("gets past it");
    let mut single = crd("Mouse", "mice", "Cluster");
    single["spec"]["versions"] =
        json!([{"name": "v1", "served": true}, {"name": "v0", "served": false}]);
    is_clean(lint(json!([custom, single])));
}

#[test]
fn a_webhook_must_suit_the_settings_in_it() {
    let services = |group, resource| policy(rule("v1", "Service"), group, json!(["v1"]), resource);
    lint(services("", "pods")).says("lack CREATE of services");
    lint(services("*", "*")).says("deadlock");
    let mut patient = services("", "services");
    patient["spec"]["settings"]["lookups"] = json!({"timeoutMilliseconds": 3000});
    lint(patient.clone()).says("timeoutEvalSeconds: 7");
    patient["spec"]["timeoutEvalSeconds"] = 7.into();
    is_clean(lint(patient));
}

#[test]
fn patch_operators_resources_are_checked_as_rules() {
    let resource = |kind: &str, template: &str| {
        let entry = json!({"targetObjectRef": {"apiVersion": "v1", "kind": kind}, "patchTemplate": template});
        json!({
            "apiVersion": "redhatcop.redhat.io/v1alpha1", "kind": "Patch",
            "metadata": {"name": "p"}, "spec": {"patches": {"one": entry}},
        })
    };
    lint(resource("Service", "{}")).exits(0).says("and 1 rule");
    lint(resource("Service", "{{ now }}"))
        .exits(1)
        .says("patch one");
    let folder = Folder::new()
        .file("absent", resource("Deployment", "{}"))
        .file(
            "uid",
            resource("Service", "a: {{ (index . 0).metadata.uid }}"),
        );
    for command in ["lint", "import"] {
        folder
            .run(&format!("{command} absent"))
            .exits(1)
            .says("apps/v1");
        folder
            .run(&format!("{command} uid"))
            .exits(0)
            .says("metadata.uid is not set yet");
    }
}

#[test]
fn a_file_that_cannot_be_read_does_not_end_a_folder() {
    let folder = Folder::new()
        .file("in/chart/Chart.yaml", "apiVersion: v2\nname: shop")
        .file(
            "in/chart/templates/app.yaml",
            "{{- if .Values.enabled }}\nkind: Pod\n{{- end }}",
        )
        .file("in/z.json", config_map("app", ""));
    assert!(
        Command::new("mkfifo")
            .arg(folder.path("in/pipe.yaml"))
            .status()
            .unwrap()
            .success()
    );
    folder
        .run("lint in")
        .exits(0)
        .says("app.yaml is a Helm template")
        .says("in 1 annotation");
    folder.run("preview in").exits(2).says("helm template");
    let folder = folder
        .file("in/broken.yaml", "a: b\n  c: d")
        .file("in/z.json", config_map("app", "{{ nope }}"));
    folder
        .run("lint in")
        .exits(2)
        .says("broken.yaml:2")
        .says("nope")
        .says("1 input could not be read");
}
