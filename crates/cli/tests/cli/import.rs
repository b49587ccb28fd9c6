//! `inlay import`: the rules that it writes do what the patches did.

use serde_json::{Value, json};

use crate::support::Folder;

fn resource(kind: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "redhatcop.redhat.io/v1alpha1", "kind": kind,
        "metadata": {"name": "lock", "namespace": "ops"}, "spec": spec,
    })
}

fn entry(template: &str) -> Value {
    let source = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "default", "name": name, "uid": "1"});
    json!({
        "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap", "name": "target"},
        "sourceObjectRefs": [source("first"), source("second")],
        "patchTemplate": template,
    })
}

/// `data.value` of the target, under the imported rules.
fn imported(resource: Value) -> Value {
    let named = |name| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
    let folder = Folder::new()
        .file("in", resource)
        .file("target", named("target"))
        .file("sources", json!([named("first"), named("second")]));
    let settings = folder.run("import in").exits(0).stdout;
    let run = folder
        .file("settings", settings)
        .run("preview target --cluster sources --settings settings");
    run.succeeds_quietly().documents()[0]["data"]["value"].clone()
}

#[test]
fn in_a_patch_index_0_is_the_target() {
    let entry =
        entry("data: {value: '{{ (index . 0).metadata.name }} {{ (index . 1).metadata.name }}'}");
    assert_eq!(
        imported(resource("Patch", json!({"patches": {"one": entry}}))),
        "target first"
    );
}

#[test]
fn in_a_resource_locker_index_0_is_the_first_source_however_it_is_written() {
    for (template, expected) in [
        ("{{ (index . 0).metadata.name }}", "first"),
        (
            "{{ with 1 }}{{ index $ . \"metadata\" \"name\" }}{{ end }}",
            "second",
        ),
        (
            "{{ range $i, $s := . }}x{{ $i }}{{ $s.metadata.name }}{{ end }}",
            "x0firstx1second",
        ),
        (
            "{{ $all := . }}{{ (index $all (sub (len .) 1)).metadata.name }}",
            "second",
        ),
        (
            "a {{- define \"n\" }}{{ if . }}{{ (first .).metadata.name }}{{ end }}{{ end -}} \
             b{{/* {{define */}}{{ template \"n\" . }}",
            "abfirst",
        ),
        ("|\n    {{ (first .).metadata.name }}", "first"),
    ] {
        let entry = entry(&format!("data:\n  value: {template}"));
        let locker = resource("ResourceLocker", json!({ "patches": [entry] }));
        assert_eq!(imported(locker), expected, "{template}");
    }
}

#[test]
fn it_says_what_does_not_carry_over() {
    let mut entry = entry("status:\n  ready: true");
    entry["id"] = "one".into();
    entry["targetObjectRef"]["subresource"] = "status".into();
    let spec = json!({"serviceAccountRef": {"name": "default"}, "patches": [entry]});
    let locker = resource("ResourceLocker", spec);
    let run = Folder::new()
        .file("in", json!([locker, locker]))
        .run("import in")
        .exits(0);
    let rules = run.documents()[0]["rules"].clone();
    assert_eq!(
        [&rules[0]["name"], &rules[1]["name"]],
        ["lock-one", "ops-lock-one"]
    );
    run.says("serviceAccountRef does not")
        .says("subresource does not")
        .says("it patches status")
        .says("nothing reconciles");
}

#[test]
fn a_patch_that_the_policy_would_refuse_is_left_out() {
    let patches = json!({"bad": entry("a: {{ now }}"), "good": entry("{}")});
    let folder = Folder::new().file("in", resource("Patch", json!({ "patches": patches })));
    let settings = folder
        .run("import in")
        .exits(1)
        .says("patch bad: left out")
        .stdout;
    folder
        .file("settings", settings)
        .run("lint settings")
        .exits(0)
        .says("and 1 rule");
}

#[test]
fn a_patch_that_fails_does_not_block_its_target() {
    let account =
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}});
    let source =
        json!({"apiVersion": "v1", "kind": "Secret", "namespace": "ops", "name": "absent"});
    for (sources, template) in [
        (
            json!([source]),
            "imagePullSecrets: [{name: '{{ (index . 1).metadata.name }}'}]",
        ),
        (
            json!([]),
            "imagePullSecrets: [{name: '{{ (index (index . 0).secrets 0).name }}'}]",
        ),
    ] {
        let target = json!({"apiVersion": "v1", "kind": "ServiceAccount", "name": "default"});
        let entry = json!({"targetObjectRef": target, "sourceObjectRefs": sources, "patchTemplate": template});
        let folder = Folder::new()
            .file("in", resource("Patch", json!({"patches": {"one": entry}})))
            .file("target", &account);
        let settings = folder.run("import in").exits(0).stdout;
        let folder = folder.file("settings", settings);
        let run = folder
            .run("preview target --settings settings")
            .exits(0)
            .says("skipped");
        assert_eq!(run.documents()[0]["imagePullSecrets"], Value::Null);
    }
}
