//! The receipt's format and size.

use inlay_policy::{Receipt, Reference};
use serde_json::{Value, json};

use crate::harness::*;

fn version_1() -> Value {
    yaml(include_str!("../../test_data/receipts/v1.yaml"))
}

fn world_with(url: &str) -> World {
    World::holding([source("ConfigMap", "shop", "facts", json!({"url": url}))])
}

#[test]
fn version_1_is_read_whole_and_heals_at_its_next_run() {
    let stored = version_1();
    let receipt = stored.receipt();
    assert_eq!(receipt.author.unwrap(), TENANT);
    assert_eq!(receipt.paths, ["/data/a~1b", "/data/url"]);
    let reads = [
        Reference::new("config.openshift.io/v1", "Infrastructure", "", "cluster"),
        Reference::new("v1", "ConfigMap", "shop", "facts"),
        Reference::new("v1", "Node", "", ""),
    ];
    assert_eq!(receipt.reads, reads);
    for user in [TENANT, ADMIN] {
        let answer = world_with("second").update(user, &stored, &stored.with("data.url", "x"));
        let healed = answer.object().receipt();
        assert_eq!(answer.object()["data"]["url"], "second");
        assert_eq!(
            (healed.version, healed.author.as_deref()),
            (2, Some(TENANT))
        );
        assert_eq!(
            (healed.reads, healed.paths),
            (reads.to_vec(), stored.receipt().paths)
        );
    }
    let labelled = stored.with("metadata.labels.a", "b");
    world_with("second")
        .update(COLLEAGUE, &stored, &labelled)
        .assert_unchanged();
}

#[test]
fn a_receipt_that_cannot_be_read_counts_as_absent() {
    let text = version_1()["metadata"]["annotations"][RECEIPT].clone();
    let text = text.as_str().unwrap();
    for broken in [
        String::new(),
        "[]".to_owned(),
        text.replace("\"v\":1", "\"v\":3"),
        text.replace("v1/Node//", "Node"),
        text.replace("/data/url", "data"),
    ] {
        assert_eq!(Receipt::parse(&broken), None);
        let stored = version_1().annotated(RECEIPT, &broken);
        let mut world = world_with("second");
        world
            .update(ADMIN, &stored, &stored.with("metadata.labels.a", "b"))
            .assert_unchanged();
        assert_eq!(
            world
                .create(ADMIN, &stored)
                .object()
                .receipt()
                .author
                .unwrap(),
            ADMIN
        );
    }
}

#[test]
fn it_holds_no_value() {
    let manifest = version_1().without_annotation(RECEIPT);
    let object = world_with("looked-up").create(TENANT, &manifest).object();
    assert_eq!(object["data"]["url"], "looked-up");
    assert!(!object["metadata"].to_string().contains("looked-up"));
}

#[test]
fn it_guards_what_the_patch_names_until_the_patch_changes() {
    let manifest = config_map(json!({"a": "x", "b": "2"})).patched_by("data: {a: '1', b: '2'}");
    let mut world = World::default();
    let first = world.create(TENANT, &manifest).object();
    assert_eq!(first.receipt().paths, ["/data/a", "/data/b"]);
    let second = world
        .update(COLLEAGUE, &first, &first.with("data.b", "x"))
        .object();
    assert_eq!(second, first);
    let third = world
        .update(TENANT, &second, &second.patched_by("data: {c: '3'}"))
        .object();
    assert_eq!(third.receipt().paths, ["/data/c"]);
}

#[test]
fn thousands_of_paths_are_named_by_their_parent() {
    let template =
        "metadata: {labels: {a: b}}\ndata:\n{{- range 5000 }}\n  key-{{ . }}: x\n{{- end }}";
    let mut world = World::default();
    let stored = world
        .create(TENANT, &config_map(json!({})).patched_by(template))
        .object();
    assert_eq!(stored.receipt().paths, ["/data", "/metadata/labels/a"]);
    let undone = stored.with("data.key-4321", "PLACEHOLDER");
    assert_eq!(world.update(COLLEAGUE, &stored, &undone).object(), stored);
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
