//! The receipts' formats.

use inlay_kubernetes::Reference;
use inlay_policy::Receipt;
use serde_json::{Value, json};

use crate::harness::*;

const VERSIONS: [&str; 3] = [
    include_str!("../../test_data/receipts/v1.yaml"),
    include_str!("../../test_data/receipts/v2.yaml"),
    include_str!("../../test_data/receipts/v3.yaml"),
];

fn world_with(url: &str) -> World {
    World::holding([source("ConfigMap", "shop", "facts", json!({"url": url}))])
}

#[test]
fn every_version_keeps_its_reads_its_values_and_its_guard() {
    for stored in VERSIONS.map(yaml) {
        let followed = world_with("second").update(COLLEAGUE, &stored, &stored);
        assert_eq!(
            (&followed.object()["data"]["url"], followed.warnings()),
            (&json!("second"), vec![])
        );
        let (old, new) = (stored.receipt(), followed.object().receipt());
        assert_eq!(
            (new.version, &new.digest, &new.reads),
            (3, &old.digest, &old.reads)
        );

        World::default()
            .update(COLLEAGUE, &stored, &stored.with("data.more", "x"))
            .assert_unchanged();
        World::default()
            .update(COLLEAGUE, &stored, &stored.with("data.url", "x"))
            .assert_refused(&["/data/url"]);
    }
}

#[test]
fn version_1_is_read_whole() {
    let reads = [
        Reference::new("config.openshift.io/v1", "Infrastructure", "", "cluster"),
        Reference::new("v1", "ConfigMap", "shop", "facts"),
        Reference::new("v1", "Node", "", ""),
    ];
    let stored = yaml(VERSIONS[0]);
    assert_eq!(stored.receipt().reads, reads);
    World::default()
        .update(TENANT, &stored, &stored.with("data.a/b", "x"))
        .assert_refused(&["/data/a~1b"]);
}

#[test]
fn version_3_is_what_a_run_writes() {
    let stored = yaml(VERSIONS[2]);
    let manifest = stored
        .without_annotation(RECEIPT)
        .without_annotation(RULES_RECEIPT)
        .with("data", json!({"url": "PLACEHOLDER"}));
    let rule = one_rule(&stored, json!({"patch": "data: {proxy: corp}"}));
    assert_eq!(
        world_with("first")
            .with_settings(&rule)
            .create(TENANT, &manifest)
            .object(),
        stored
    );
}

#[test]
fn a_receipt_that_cannot_be_read_counts_as_absent() {
    let version_1 = yaml(VERSIONS[0]);
    let text = version_1["metadata"]["annotations"][RECEIPT]
        .as_str()
        .unwrap();
    for broken in [
        String::new(),
        "[]".to_owned(),
        text.replace("\"v\":1", "\"v\":4"),
        text.replace("v1/Node//", "Node"),
        text.replace("/data/url", "data"),
    ] {
        assert_eq!(Receipt::parse(&broken), None);
        let stored = version_1.annotated(RECEIPT, &broken);
        world_with("second")
            .update(COLLEAGUE, &stored, &stored)
            .assert_refused(&["may not get"]);
    }
}

/// Each case has a manifest, and what release 032341e stored for it while the source said `heron`.
fn upgrades() -> Vec<Value> {
    let cases = include_str!("../../test_data/receipts/stored-by-v2.jsonl").lines();
    cases
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn world_of(value: &str) -> World {
    World::holding([source(
        "ConfigMap",
        "shop",
        "facts",
        json!({"value": value}),
    )])
}

#[test]
fn an_object_of_version_2_keeps_its_values_at_any_write() {
    for case in upgrades() {
        let mut stored = case["stored"].clone();
        for _ in 0..2 {
            stored = world_of("heron")
                .update(COLLEAGUE, &stored, &stored)
                .object();
            assert_eq!(
                stored.without_annotation(RECEIPT),
                case["stored"].without_annotation(RECEIPT),
                "{}",
                case["name"]
            );
        }
    }
}

#[test]
fn an_object_of_version_2_follows_its_source_or_says_that_it_cannot() {
    for case in upgrades() {
        let (stored, name) = (&case["stored"], &case["name"]);
        let fresh = world_of("stork")
            .create(TENANT, &case["manifest"])
            .object()
            .without_annotation(RECEIPT);
        let answer = world_of("stork").update(COLLEAGUE, stored, stored);
        match case["needs"] == "apply" {
            true => answer.assert_warned(&["apply the"]),
            false => assert_eq!(answer.object().without_annotation(RECEIPT), fresh, "{name}"),
        }
        // Only a create sets what a template with history sets on CREATE.
        if name == "history" {
            continue;
        }
        let applied = world_of("heron")
            .update(TENANT, stored, &case["manifest"])
            .object();
        let followed = world_of("stork")
            .update(COLLEAGUE, &applied, &applied)
            .object();
        assert_eq!(followed.without_annotation(RECEIPT), fresh, "{name}");
    }
}

#[test]
fn only_a_manifest_frees_a_token_of_version_2_whose_text_is_elsewhere_too() {
    let case = upgrades()
        .into_iter()
        .find(|it| it["name"] == "tokens")
        .unwrap();
    let labelled = |object: &Value| object.with("metadata.labels.bird", "heron");
    let (stored, manifest) = (labelled(&case["stored"]), labelled(&case["manifest"]));
    let after = |sent: &Value| {
        let written = world_of("heron").update(TENANT, &stored, sent).object();
        world_of("stork").update(COLLEAGUE, &written, &written)
    };
    after(&stored.with("metadata.labels.typed", "CLUSTER-ID")).assert_warned(&["apply the"]);
    let last_applied = "kubectl.kubernetes.io/last-applied-configuration";
    let applied = manifest.annotated(last_applied, &manifest.to_string());
    let fresh = world_of("stork").create(TENANT, &manifest).object();
    assert_eq!(after(&applied).object()["spec"], fresh["spec"]);
}

#[test]
fn a_patch_that_removes_itself_leaves_none() {
    let manifest =
        config_map(json!({})).patched_by(&format!("metadata: {{annotations: {{{PATCH}: null}}}}"));
    let object = World::default().create(TENANT, &manifest).object();
    assert_eq!(object["metadata"]["annotations"], json!({}));
}

#[test]
fn the_key_can_be_changed_or_turned_off() {
    let object = config_map(json!({}))
        .annotated("example.com/inlay", "data: {a: b}")
        .patched_by("{{");
    let mut renamed = World::default().with_settings("annotations: {key: example.com/inlay}");
    let admitted = renamed.create(TENANT, &object).object();
    assert_eq!(admitted["data"]["a"], "b");
    assert!(admitted["metadata"]["annotations"]["example.com/inlay-receipt"].is_string());
    let mut off = World::default().with_settings("annotations: {enabled: false}");
    off.create(TENANT, &object).assert_unchanged();
}

#[test]
fn an_apply_does_not_repeat_what_a_token_of_version_2_has_named() {
    let case = upgrades()
        .into_iter()
        .find(|it| it["name"] == "tokens")
        .unwrap();
    let (mut world, at) = (world_of("heron"), "spec.template.spec.containers.0");
    let stored = world
        .update(COLLEAGUE, &case["stored"], &case["stored"])
        .object();
    let variable = |name: &str| json!({"name": name, "value": "v"});
    let manifests = case["manifest"]["spec"]["template"]["spec"]["containers"][0].clone();
    let merged = stored.with(
        at,
        manifests.with(
            "env",
            json!([variable("heron-name"), variable("CLUSTER-ID-name")]),
        ),
    );
    let applied = world.update(TENANT, &stored, &merged).object();
    assert_eq!(applied["spec"], stored["spec"]);
    let followed = world_of("stork")
        .update(COLLEAGUE, &applied, &applied)
        .object();
    assert_eq!(
        followed["spec"].to_string(),
        stored["spec"].to_string().replace("heron", "stork")
    );
}
