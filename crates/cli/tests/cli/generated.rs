//! Random values and `configDigest` in the commands.

use serde_json::json;

use crate::support::{Folder, config_map, in_repository, rights};

#[test]
fn a_preview_repeats_only_with_a_seed() {
    let (folder, secret) = (
        Folder::new(),
        in_repository("examples/generated-password/secret.yaml"),
    );
    let password = |flags: &str| {
        let run = folder
            .run(&format!("preview {} {flags}", secret.display()))
            .exits(0);
        run.documents()[0]["data"]["password"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_ne!(password(""), password(""));
    assert_eq!(password("--seed 1"), password("--seed 1"));
    assert_ne!(password("--seed 1"), password("--seed 2"));
}

#[test]
fn lint_refuses_a_random_value_outside_defaults() {
    let folder = Folder::new().file("in", config_map("app", "{{ uuidv4 }}"));
    folder.run("lint in").exits(1).says("only defaults");
}

#[test]
fn the_digest_is_granted_its_sources_in_the_rules_namespace_alone() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop"});
    let patch = "metadata: {annotations: {a: {{ configDigest | quote }} }}";
    let settings =
        json!({"rules": [{"name": "digest", "targetObjectRef": target, "patch": patch}]});
    let run = Folder::new()
        .file("settings", settings)
        .run("manifest --settings settings")
        .exits(0);
    let secrets = Vec::from_iter(rights(&run).into_iter().filter(|it| it.contains("secrets")));
    assert!(
        !secrets.is_empty() && secrets.iter().all(|it| it.contains("shop")),
        "{secrets:?}"
    );
}

#[test]
fn an_outage_stops_a_rule_that_generates_and_not_one_that_warns() {
    let policy = |rule: serde_json::Value| {
        let folder = Folder::new().file(
            "settings",
            json!({"annotations": {"enabled": false}, "rules": [rule]}),
        );
        let documents = folder
            .run("manifest --settings settings")
            .exits(0)
            .documents();
        let policy = documents
            .iter()
            .find(|it| it["kind"] == "ClusterAdmissionPolicy");
        policy.unwrap()["spec"]["failurePolicy"].clone()
    };
    let target = json!({"apiVersion": "v1", "kind": "Secret", "namespace": "shop"});
    let defaults = "stringData: {a: {{ uuidv4 }} }";
    assert!(policy(json!({"name": "a", "targetObjectRef": target, "failurePolicy": "Ignore", "defaults": defaults})).is_null());
    assert_eq!(
        policy(
            json!({"name": "a", "targetObjectRef": target, "mode": "Warn", "validate": "{{ fail \"no\" }}"})
        ),
        "Ignore"
    );
}
