//! `inlay preview --each-cluster`. Real recordings are in `cluster-tests/record.bats`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, PATCH, config_map, object};

const EACH: &str = "preview new.json -n shop --each-cluster clusters/*";
const REGION: &str = r#"{{ fromConfigMap "shop" "facts" "region" }}"#;

fn source(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}, "data": data})
}

/// Two of the clusters are in one region, and the third has no zone.
fn fleet() -> Folder {
    let facts = |data| source("shop", "facts", data);
    Folder::new()
        .file("clusters/README.md", "This is no cluster.")
        .file(
            "clusters/ash/facts.json",
            facts(json!({"region": "north", "zone": "a"})),
        )
        .file(
            "clusters/elm.json",
            facts(json!({"region": "north", "zone": "b"})),
        )
        .file("clusters/oak/facts.json", facts(json!({"region": "south"})))
}

/// A recording in which these ConfigMaps were asked for.
fn recording(asked: &[(&str, &str)], objects: Value) -> Folder {
    let reads = asked.iter().map(|(namespace, name)| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": namespace, "name": name})
    });
    let index = json!({"cluster": "1", "reads": Vec::from_iter(reads)});
    Folder::new()
        .file("clusters/ash/inlay.recording", index)
        .file("clusters/ash/objects.json", objects)
        .file("clusters/ash/policy.json", policy(json!({})))
}

fn policy(settings: Value) -> Value {
    json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy",
        "metadata": {"name": "inlay"}, "spec": {"module": "inlay", "settings": settings},
    })
}

#[test]
fn a_refusal_is_reported_for_its_cluster_and_in_junit() {
    let zoned = config_map("zoned", r#"{{ fromConfigMap "shop" "facts" "zone" }}"#);
    let folder = fleet().file("new.json", json!([config_map("app", REGION), zoned]));
    let run = folder.run(&format!("{EACH} --junit report.xml")).exits(1);
    let run = run
        .says("error: oak: ConfigMap shop/zoned is refused")
        .says("--> new.json:1:");
    assert_eq!(
        run.stdout,
        "ok    ash: 2 objects\nok    elm: 2 objects\nFAIL  oak: 2 objects, 1 refused\n\
         3 clusters: 2 passed, 1 failed, 0 could not run\n"
    );
    let report = fs::read_to_string(folder.path("report.xml")).unwrap();
    assert!(report.contains(r#"<testsuites name="inlay" tests="6" failures="1" errors="0">"#));
    assert!(
        report
            .contains("<testcase classname=\"oak\" name=\"ConfigMap shop/zoned\">\n      <failure")
    );
}

#[test]
fn clusters_with_the_same_change_are_shown_once() {
    let (same, gone) = (config_map("same", REGION), config_map("gone", "x"));
    let mut labelled = config_map("labelled", REGION);
    let old = json!([same, gone, labelled, config_map("app", "fixed")]);
    labelled["metadata"]["labels"] = json!({"tier": "web"});
    let new = json!([config_map("app", REGION), labelled, same]);
    let folder = fleet().file("old.json", old).file("new.json", new);
    let run = folder
        .run(&format!("{EACH} --compare old.json"))
        .succeeds_quietly();
    let sections = Vec::from_iter(run.stdout.split("\n\n"));
    assert_eq!(
        sections[0],
        "In all 3 clusters:\n@@ ConfigMap shop/labelled changes\n+metadata:\n+  labels:\n+    tier: web\n\
         @@ ConfigMap shop/gone is removed"
    );
    assert!(sections[1].starts_with(
        "In ash, elm:\n@@ ConfigMap shop/app changes\n data:\n-  value: fixed\n+  value: north\n"
    ));
    assert!(sections[2].starts_with("In oak:\n") && sections[2].contains("+  value: south\n"));
    assert!(!run.stdout.contains("shop/same") && !run.stdout.contains("receipt"));
    run.prints("ok    oak: 3 objects, 3 changed");
}

#[test]
fn a_changed_source_among_the_manifests_reaches_its_readers_through_a_chain() {
    let rendering = |text: &str| {
        let last = config_map("last", r#"{{ fromConfigMap "shop" "middle" "value" }}!"#);
        let middle = config_map("middle", r#"{{ fromConfigMap "shop" "first" "key" }}?"#);
        json!([last, middle, source("shop", "first", json!({"key": text}))])
    };
    let folder = fleet()
        .file("old.json", rendering("old"))
        .file("new.json", rendering("new"));
    let run = folder.run(&format!("{EACH} --compare old.json")).exits(0);
    run.prints("@@ ConfigMap shop/last changes\n data:\n-  value: old?!\n+  value: new?!\n");
}

#[test]
fn a_source_or_a_key_that_the_manifests_drop_is_no_longer_found() {
    let (app, facts) = (config_map("app", REGION), |data| {
        source("shop", "facts", data)
    });
    for new in [json!([app]), json!([app, facts(json!({"other": "x"}))])] {
        let old = json!([app, facts(json!({"region": "north"}))]);
        let folder = fleet().file("old.json", old).file("new.json", new);
        folder.run(EACH).exits(0);
        let run = folder.run(&format!("{EACH} --compare old.json")).exits(1);
        run.says("all 3 clusters: ConfigMap shop/app is refused");
    }
}

#[test]
fn a_change_of_the_policies_among_the_manifests_is_compared() {
    let rule = json!({"name": "r", "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap"}, "patch": format!("data: {{added: {REGION} }}")});
    let plain = source("shop", "plain", json!({"own": "x"}));
    let folder = fleet()
        .file("old.json", json!([plain, policy(json!({}))]))
        .file("new.json", json!([plain, policy(json!({"rules": [rule]}))]));
    let run = folder.run(&format!("{EACH} --compare old.json")).exits(0);
    run.prints("In oak:\n@@ ConfigMap shop/plain changes\n+data:\n+  added: south\n");
}

#[test]
fn a_comparison_shows_no_value_of_a_secret() {
    let rendering = |password: &str| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": password}});
        let reader = config_map(
            "reader",
            r#"{{ fromSecret "shop" "db" "password" | b64dec }}"#,
        );
        json!([
            secret,
            reader,
            config_map("second", r#"{{ fromConfigMap "shop" "reader" "value" }}"#)
        ])
    };
    let folder = fleet()
        .file("old.json", rendering("hunter2"))
        .file("new.json", rendering("horse"));
    let run = folder.run(&format!("{EACH} --compare old.json")).exits(0);
    for value in ["hunter2", "horse", "aHVudGVyMg", "aG9yc2U"] {
        assert!(!run.stdout.contains(value), "{}", run.stdout);
    }
    run.prints("+  password: '*** (after)'")
        .prints("ash: 3 objects, 3 changed");
}

#[test]
fn a_source_that_is_not_recorded_does_not_pass_for_an_absent_one() {
    let optional = |name| format!(r#"{{{{ empty (lookup "v1" "ConfigMap" "shop" "{name}") }}}}"#);
    let folder = recording(&[("shop", "absent")], json!([]));
    let folder = folder.file("new.json", config_map("app", &optional("absent")));
    folder.run(EACH).succeeds_quietly();
    let folder = folder.file("new.json", config_map("app", &optional("unknown")));
    let run = folder
        .run(EACH)
        .exits(2)
        .prints("ERROR ash: 1 object, 1 not recorded");
    run.says("ash: ConfigMap shop/app reads ConfigMap shop/unknown, which is not recorded");
}

#[test]
fn a_recording_with_no_share_refuses_until_the_manifests_bring_one() {
    let app = config_map("app", r#"{{ fromConfigMap "platform" "facts" "region" }}"#);
    let facts = source("platform", "facts", json!({"region": "north"}));
    let folder = recording(&[("platform", "facts")], facts).file("new.json", &app);
    folder.run(EACH).exits(1).says("inlay:namespace:shop");
    let mut install = folder.run("manifest new.json -n shop").exits(0).documents();
    install.push(app);
    folder.file("new.json", json!(install)).run(EACH).exits(0);
}

#[test]
fn a_faulty_cluster_does_not_stop_the_others() {
    let folder = fleet().file("new.json", config_map("app", REGION));
    let folder = folder
        .file("clusters/elm.json", "{")
        .file("clusters/fir/notes.txt", "");
    let run = folder.run(&format!("{EACH} --junit report.xml")).exits(2);
    run.says("fir: clusters/fir holds no object")
        .prints("4 clusters: 2 passed, 0 failed, 2 could not run");
    let report = fs::read_to_string(folder.path("report.xml")).unwrap();
    assert!(report.contains(r#"tests="4" failures="0" errors="2""#));
}

#[test]
fn a_pattern_that_matches_nothing_or_that_the_shell_has_expanded_is_an_error() {
    let folder = fleet().file("new.json", config_map("app", REGION));
    let run = folder.run("preview new.json --each-cluster fleet/*");
    run.exits(2).says("it matches no folder");
    let run =
        folder.run("preview new.json --each-cluster clusters/ash clusters/elm.json clusters/oak");
    run.exits(2).says("quote the pattern");
    folder
        .run("preview new.json --compare new.json")
        .exits(2)
        .says("--each-cluster");
}

#[test]
fn a_generated_value_is_no_change() {
    let patch = "stringData: {password: {{ randAlphaNum 32 }} }";
    let mut secret = object("v1", "Secret", "db", patch);
    secret["metadata"]["annotations"][format!("{PATCH}-type")] = "defaults".into();
    let folder = fleet().file("new.json", secret);
    let run = folder.run(&format!("{EACH} --compare new.json"));
    run.exits(0).prints("ok    ash: 1 object, 0 changed");
}
