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
fn an_append_needs_a_guard_where_nothing_takes_it_back() {
    let as_rule = |patch: &str, patch_type: &str, for_pod_templates: bool| {
        let mut rule = rule("v1", if for_pod_templates { "Pod" } else { "Service" });
        rule["patch"] = patch.into();
        rule["podTemplates"] = for_pod_templates.into();
        if !patch_type.is_empty() {
            rule["patchType"] = patch_type.into();
        }
        json!({"rules": [rule]})
    };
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
        // A receipt takes the item back, unless the template depends on history.
        is_clean(lint(patched(&patch, patch_type)));
        is_clean(lint(as_rule(&patch, patch_type, false)));
        lint(as_rule(&patch, patch_type, true))
            .exits(0)
            .says("not idempotent");
        lint(patched(
            &format!("{{{{ $_ := oldObject }}}}\n{patch}"),
            patch_type,
        ))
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
        is_clean(lint(as_rule(&patch, patch_type, true)));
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

#[test]
fn a_token_inside_a_longer_name_is_shown() {
    let tokens = "REGION: {{ .x }}\n{{ .y }}: z";
    let mut service = patched(tokens, "replace");
    service["spec"] = json!({"externalName": "REGIONa.REGION-b.xxxxxxxxx"});
    is_clean(lint(service.clone()));
    service["metadata"]["labels"] = json!({"AWS_REGION": "REGIONAL"});
    lint(service.clone())
        .exits(0)
        .says("REGION is part of AWS_REGION")
        .says("REGION is part of REGIONAL");
    let mut replacing = rule("v1", "Secret");
    replacing["replace"] = tokens.into();
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"k": "REGIONS3CRET"}});
    let run = lint(json!([secret, {"rules": [replacing]}])).says("part of a longer name");
    assert!(!run.stderr.contains("S3CRET"));
}

#[test]
fn a_for_each_that_the_schema_cannot_match_is_an_error() {
    let mut widgets = crd("Widget", "widgets", "Namespaced");
    let spec = json!({"type": "object", "properties": {
        "parts": {"type": "array", "items": {"type": "string"}},
        "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    widgets["spec"]["versions"] = json!([{"name": "v1", "schema": schema}]);
    for (api_version, kind, path, can_match) in [
        ("v1", "Pod", ".spec.container[*]", false),
        ("v1", "Pod", ".spec.containers.env[*]", false),
        (
            "v1",
            "Pod",
            ".spec.containers[?(@.name==']')].envs[0]",
            false,
        ),
        ("v1", "Pod", ".spec.nodeName[*]", false),
        ("v1", "Service", "containers", false),
        ("apps/v1", "Deployment", ".spec.containers[*]", false),
        ("example.com/v1", "Widget", ".spec.part[*]", false),
        (
            "v1",
            "Pod",
            "{.spec.containers[?(@.name=='a')].env[3:5]}",
            true,
        ),
        ("v1", "Pod", ".metadata.labels['a.b/c']", true),
        ("v1", "Pod", ".spec.containers[7].resources.*.cpu", true),
        ("v1", "Pod", "..image", true),
        ("batch/v1", "CronJob", "containers", true),
        ("example.com/v1", "Widget", ".spec.parts[*]", true),
        ("example.com/v1", "Widget", ".spec.free.any[*].thing", true),
        ("example.com/v1", "Unknown", ".spec.part[*]", true),
    ] {
        let mut rule = rule(api_version, kind);
        rule["forEach"] = path.into();
        let run = lint(json!([widgets, {"rules": [rule]}]));
        let found = (run.code, run.stderr.contains("so the rule never runs"));
        assert_eq!(
            found,
            (i32::from(!can_match), !can_match),
            "{path}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_charts_values_are_not_settings() {
    let values = json!({"annotations": {"a": "b"}, "rules": [{"host": "a"}], "replicas": 1});
    let folder = Folder::new()
        .file("chart/Chart.yaml", "name: chart")
        .file("chart/values.yaml", &values)
        .file("envs/prod-values.yaml", &values)
        .file("envs/app.yaml", config_map("app", ""));
    for input in [".", "envs/app.yaml chart/values.yaml"] {
        folder
            .run(&format!("lint {input}"))
            .exits(0)
            .says("no errors in 1 annotation and 0 rules");
    }
}

#[test]
fn a_webhook_that_would_hide_a_rules_additions_is_reported() {
    let selector = json!({"matchExpressions": [{"key": "tier", "operator": "Exists"}]});
    let mut selecting = rule("v1", "Service");
    selecting["namespaceSelector"] = selector.clone();
    let mut policy = policy(selecting, "", json!(["v1"]), "services");
    is_clean(lint(policy.clone()));
    policy["spec"]["namespaceSelector"] = selector;
    lint(policy).exits(0).says("keeps what rule \"r\" added");
}
