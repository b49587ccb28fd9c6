//! `inlay explain`, on files.

use serde_json::{Value, json};

use crate::support::{Folder, PATCH, config_map, object};

fn folder(template: &str) -> Folder {
    let rule = |name: &str, target: &str, patch: &str| json!({"name": name, "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap", "name": target}, "patch": patch});
    let rules = [
        rule(
            "labels",
            "app",
            "metadata: {labels: {app.kubernetes.io/part-of: shop}}",
        ),
        rule("elsewhere", "other", "data: {value: other}"),
        rule("same", "app", "data: {kept: as-it-is}"),
    ];
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"key": "hunter2"}});
    let mut object = config_map("app", template);
    object["data"] = json!({"value": "PLACEHOLDER", "kept": "as-it-is", "own": "x"});
    Folder::new()
        .file("in", object)
        .file("settings", json!({ "rules": rules }))
        .file("cluster", secret)
}

const EXPLAIN: &str = "explain in --settings settings --cluster cluster";
const READS: &str =
    r#"{{ fromSecret "default" "login" "key" | b64dec }}{{ len (lookup "v1" "Node" "" "gone") }}"#;

#[test]
fn each_step_is_told_with_its_reason_reads_and_fields_but_no_value() {
    let run = folder(READS).run(EXPLAIN).succeeds_quietly();
    let run = run
        .prints("ConfigMap default/app: changed\n")
        .prints(&format!(
            "  annotation {PATCH} ran with what is shared with inlay:namespace:default: "
        ))
        .prints("    reads Secret default/login: allowed by an access review\n")
        .prints("    reads Node gone: allowed by an access review; it does not exist\n")
        .prints("    changes data.value\n")
        .prints("  rule \"elsewhere\" did not run: it is for another name\n")
        .prints("    sets data.kept, which has that value already\n");
    assert!(!run.stdout.contains("hunter2") && !run.stdout.contains("aHVudGVyMg"));
}

#[test]
fn a_field_keeps_the_steps_that_set_it_or_might_have() {
    let folder = folder(READS);
    let of = |field: &str| folder.run(&format!("{EXPLAIN} --field {field}"));
    of("metadata.labels.app.kubernetes.io/part-of").prints("is set by rule \"labels\"\n");
    of("data.kept").prints("data.kept is set by rule \"same\"\n");
    of("data.own").prints("data.own is set by no patch that ran\n");
    of("data.absent").prints("data.absent does not exist");
    of("data[").exits(2).says("not closed");
    let json = of("data.value -o json").succeeds_quietly().json();
    let subjects: Value = json[0]["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["subject"].clone())
        .collect();
    assert_eq!(
        subjects,
        json!([{"annotation": PATCH}, {"rule": "elsewhere"}])
    );
    assert_eq!(json[0]["field"], "/data/value");
}

#[test]
fn a_refusal_is_explained_too() {
    let folder = folder(READS).file("rbac", "[]");
    let run = folder
        .run(&format!("{EXPLAIN} --rbac rbac --as ann"))
        .exits(1);
    run.prints("default/app: refused\n")
        .prints("reads Secret default/login: denied\n");
}

#[test]
fn a_rule_that_its_webhook_leaves_out_is_told_once() {
    let rule = |key: &str| {
        let selector = json!({"matchLabels": {key: "yes"}});
        json!({"name": key, "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap"}, "namespaceSelector": selector, "validate": ""})
    };
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});
    let folder = folder("")
        .file("settings", json!({"rules": [rule("a"), rule("b")]}))
        .file("cluster", namespace);
    let written = folder.run("manifest settings").exits(0).stdout;
    let run = folder
        .file("settings", written)
        .run(EXPLAIN)
        .succeeds_quietly();
    assert_eq!(
        run.stdout
            .matches("did not run: its namespaceSelector")
            .count(),
        2,
        "{}",
        run.stdout
    );
}

#[test]
fn a_misspelt_file_is_not_taken_for_an_object_of_the_cluster() {
    let folder = Folder::new().file("deployment/web.yaml", config_map("app", ""));
    folder
        .run("explain deployment/wbe.yaml")
        .exits(2)
        .says("cannot read deployment/wbe.yaml");
    folder
        .run("explain deployment/web --cluster deployment")
        .exits(2)
        .says("deployment/web is no file");
}

#[test]
fn a_default_does_not_claim_a_field_that_has_its_own_value() {
    let rule = json!({"name": "fill", "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap"}, "defaults": "data: {own: other, kept: as-it-is}"});
    let folder = folder("x").file("settings", json!({"rules": [rule]}));
    let of = |field: &str| folder.run(&format!("{EXPLAIN} --field {field}"));
    of("data.own").prints("data.own is set by no patch that ran\n");
    of("data.kept").prints("data.kept is set by rule \"fill\"\n");
}

#[test]
fn a_replaced_field_is_traced_to_its_patch_at_every_write_and_receipts_are_not_told() {
    let mut app = object("v1", "ConfigMap", "app", "__TOKEN__: filled");
    app["metadata"]["annotations"][format!("{PATCH}-type")] = "replace".into();
    app["data"] = json!({"a": "x-__TOKEN__", "b": "__OTHER__"});
    let target = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let rule = json!({"name": "r", "targetObjectRef": target, "replace": "__OTHER__: too"});
    let folder = Folder::new()
        .file("in", app)
        .file("settings", json!({"rules": [rule]}));
    let stored = folder.run("preview in --settings settings").exits(0).stdout;
    assert!(stored.contains("inlay/receipt"));
    let folder = folder.file("stored", stored);
    for write in ["in", "in --old stored", "stored --old stored"] {
        let explain =
            |flags: &str| folder.run(&format!("explain {write} --settings settings {flags}"));
        explain("--field data.a").prints(&format!("data.a is set by annotation {PATCH}\n"));
        explain("--field data.b").prints("data.b is set by rule \"r\"\n");
        assert!(!explain("").stdout.contains("receipt"));
    }
}
