//! What the commands do for rules with `create`. `cluster-tests/creating.bats` has the controller.

use serde_json::{Value, json};

use crate::support::{Folder, rights};

const COPY: &str = r#"data: {{ toJson (lookup "v1" "ConfigMap" "platform" "source").data }}"#;

fn settings(kind: &str, patch: &str) -> Value {
    let target = json!({"apiVersion": "v1", "kind": kind, "name": "copy"});
    let selector = json!({"matchLabels": {"tenant": "yes"}});
    json!({
        "controller": {"serviceAccount": "inlay/controller"},
        "rules": [{"name": "copier", "create": true, "targetObjectRef": target, "namespaceSelector": selector, "patch": patch}],
    })
}

fn namespace(tenant: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"tenant": tenant}}})
}

fn source() -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "source", "namespace": "platform"}, "data": {"a": "b"}})
}

fn folder(patch: &str) -> Folder {
    Folder::new()
        .file("settings", settings("ConfigMap", patch))
        .file("source", source())
        .file("shop", namespace("yes"))
}

#[test]
fn preview_shows_what_is_created_and_prints_only_the_namespace() {
    let run = folder(COPY).run("preview shop --settings settings --cluster source");
    let run = run
        .exits(0)
        .says("rule \"copier\" creates ConfigMap shop/copy")
        .says("a: b");
    assert_eq!(run.documents(), [namespace("yes")]);
    let other = folder(COPY).file("shop", namespace("no"));
    other
        .run("preview shop --settings settings --cluster source")
        .succeeds_quietly();
}

#[test]
fn an_object_that_would_be_empty_is_refused() {
    let preview = |patch: &str| folder(patch).run("preview shop --settings settings");
    preview(COPY)
        .exits(1)
        .says("ConfigMap platform/source was not found");
    preview(&format!("metadata: {{labels: {{a: b}}}}\n{COPY}"))
        .exits(1)
        .says("was not found");
    preview("{{ if false }}data: {a: b}{{ end }}")
        .exits(1)
        .says("gives the object no field");
    let optional =
        r#"data: {a: {{ (lookup "v1" "ConfigMap" "shop" "own").data.a | default "c" }} }"#;
    preview(optional).exits(0).says("a: c");
}

#[test]
fn a_case_lists_exactly_what_is_created() {
    let test = |creates: Value| {
        let case = json!({"name": "c", "settings": "settings", "cluster": "source", "object": "shop", "expect": {"creates": creates}});
        folder(COPY)
            .file("c.test.yaml", case)
            .run("test c.test.yaml")
    };
    test(json!([{"data": {"a": "b"}}])).exits(0);
    test(json!([{"data": {"a": "c"}}])).exits(1);
    test(json!([])).exits(1);
}

#[test]
fn the_controller_may_create_one_name_and_never_delete_a_claim() {
    let granted = |kind, patch| {
        let run = Folder::new()
            .file("in", settings(kind, patch))
            .run("manifest in");
        let run = run.exits(0).prints("ValidatingAdmissionPolicyBinding");
        let mut rights = rights(&run);
        rights.retain(|it| it.contains(" create ") || it.contains(" delete "));
        rights.retain(|it| !it.contains("leases") && !it.contains("events"));
        rights
    };
    assert_eq!(
        granted("Secret", "data: {a: Yg==}"),
        ["* create secrets copy", "* delete secrets copy"]
    );
    assert_eq!(
        granted("PersistentVolumeClaim", "spec: {}"),
        ["* create persistentvolumeclaims copy"]
    );
}

fn locker(resources: Value) -> Value {
    json!({
        "apiVersion": "redhatcop.redhat.io/v1alpha1", "kind": "ResourceLocker",
        "metadata": {"name": "lock", "namespace": "ops"}, "spec": {"resources": resources},
    })
}

#[test]
fn an_imported_resource_is_created_as_written_and_its_excluded_paths_may_change() {
    let metadata = json!({"name": "locked", "namespace": "shop"});
    let data = json!({"template": "{{ .kept }}\n\"é\"", "free": "1"});
    let object =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
    let input =
        locker(json!([{"object": object, "excludedPaths": [".data.free"]}, {"object": account}]));
    let settings = Folder::new()
        .file("in", input)
        .run("import in")
        .exits(0)
        .stdout;
    let mut edited = object.clone();
    edited["data"] = json!({"template": "other", "free": "2"});
    let kept = json!({"data": {"template": data["template"], "free": "2"}});
    let cases = json!([
        {"name": "new", "settings": "settings", "object": namespace("no"), "expect": {"creates": [object, account]}},
        {"name": "edit", "settings": "settings", "object": edited, "oldObject": object, "expect": {"contains": kept}},
    ]);
    let folder = Folder::new()
        .file("settings", settings)
        .file("c.test.yaml", cases);
    folder.run("test c.test.yaml").exits(0);
}

#[test]
fn an_imported_resource_with_no_namespace_is_not_created_everywhere() {
    let object = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "locked"}});
    let run = Folder::new()
        .file("in", locker(json!([{ "object": object }])))
        .run("import in");
    let run = run
        .exits(1)
        .says("resource 1: left out")
        .says("names no namespace");
    assert_eq!(run.documents()[0]["rules"], json!([]));
}
