//! What starts a rollout: a changed configuration does, and an unrelated label does not.

use serde_json::{Value, json};

use crate::harness::*;

const PATCH_TEXT: &str = r#"spec: {template: {metadata: {annotations: {a: {{ fromConfigMap "shop" "facts" "value" }} }}}}"#;
const BY_LABEL: &str =
    "spec: {template: {metadata: {annotations: {a: {{ .metadata.labels.team }} }}}}";

fn world(value: &str, rule: Option<Value>) -> World {
    let world = World::holding([source(
        "ConfigMap",
        "shop",
        "facts",
        json!({"value": value}),
    )]);
    match rule {
        Some(rule) => world.with_settings(&one_rule(&deployment(), rule)),
        None => world,
    }
}

fn value(object: &Value) -> &Value {
    &object["spec"]["template"]["metadata"]["annotations"]["a"]
}

/// The same patch as an annotation and as a rule.
fn both(patch: &str) -> [(Value, Option<Value>); 2] {
    let manifest = deployment().with("metadata.labels.team", "one");
    [
        (manifest.patched_by(patch), None),
        (manifest, Some(json!({"patch": patch}))),
    ]
}

#[test]
fn an_unrelated_label_starts_no_rollout_and_a_refresh_does() {
    for (manifest, rule) in both(PATCH_TEXT) {
        let stored = world("old", rule.clone())
            .create(TENANT, &manifest)
            .object();
        let mut world = world("new", rule);
        for sent in [
            stored.with("metadata.labels.team", "two"),
            stored.annotated("note", "x"),
        ] {
            let answer = world.update(TENANT, &stored, &sent);
            assert_eq!(answer.object(), sent);
            answer.assert_warned(&["out of date"]);
        }
        for sent in [
            stored.annotated(REFRESH, "1"),
            stored.with("spec.replicas", 7),
            stored.clone(),
        ] {
            assert_eq!(value(&world.update(TENANT, &stored, &sent).object()), "new");
        }
    }
}

#[test]
fn a_label_that_the_patch_reads_starts_one() {
    for (manifest, rule) in both(BY_LABEL) {
        let mut world = world("", rule);
        let stored = world.create(TENANT, &manifest).object();
        let sent = stored.with("metadata.labels.team", "two");
        assert_eq!(value(&world.update(TENANT, &stored, &sent).object()), "two");
    }
}

#[test]
fn a_label_that_a_rule_selects_by_starts_one() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "labelSelector": {"matchLabels": {"on": "yes"}}});
    let settings =
        json!({"rules": [{"name": "a", "targetObjectRef": target, "patch": PATCH_TEXT}]});
    let mut world = world("new", None).with_settings(&settings.to_string());
    let selected = world
        .update(
            TENANT,
            &deployment(),
            &deployment().with("metadata.labels.on", "yes"),
        )
        .object();
    assert_eq!(value(&selected), "new");
    let released = world
        .update(
            TENANT,
            &selected,
            &selected.with("metadata.labels.on", "no"),
        )
        .object();
    assert!(value(&released).is_null());
}

fn digest(spec: &Value, sources: &[Value]) -> Value {
    let rule = json!({"patch": "metadata: {annotations: {digest: {{ configDigest | quote }} }}"});
    let mut world = World::holding(sources.to_vec()).with_settings(&one_rule(&deployment(), rule));
    let object = world
        .create(
            TENANT,
            &deployment().with("spec.template.spec", spec.clone()),
        )
        .object();
    object["metadata"]["annotations"]["digest"].clone()
}

#[test]
fn the_digest_follows_every_way_to_refer_to_a_source() {
    for (kind, [whole, single, mounted, name]) in [
        (
            "ConfigMap",
            ["configMapRef", "configMapKeyRef", "configMap", "name"],
        ),
        (
            "Secret",
            ["secretRef", "secretKeyRef", "secret", "secretName"],
        ),
    ] {
        let from =
            json!([{"name": "web", "envFrom": [{whole: {"name": "config", "optional": true}}]}]);
        let variable = json!({"name": "A", "valueFrom": {single: {"name": "config", "key": "a"}}});
        for spec in [
            json!({"containers": from}),
            json!({"initContainers": from}),
            json!({"containers": [{"name": "web", "env": [variable]}]}),
            json!({"volumes": [{"name": "v", mounted: {name: "config"}}]}),
            json!({"volumes": [{"name": "v", "projected": {"sources": [{mounted: {"name": "config"}}]}}]}),
        ] {
            let old = source(kind, "shop", "config", json!({"a": "b2xk"}));
            let with = |source: Value| digest(&spec, &[source]);
            assert_eq!(
                with(old.clone()),
                with(old.with("metadata.labels.a", "b")),
                "{spec}"
            );
            assert_ne!(
                with(old.clone()),
                with(old.with("data.a", "bmV3")),
                "{spec}"
            );
            assert_ne!(with(old), digest(&spec, &[]), "{spec}");
        }
    }
}

#[test]
fn the_digest_covers_binary_data_and_leaves_out_keys_that_are_not_used() {
    let volume =
        json!({"name": "v", "configMap": {"name": "config", "items": [{"key": "a", "path": "a"}]}});
    let with = |a: &str, b: &str| {
        let source = source("ConfigMap", "shop", "config", json!({"b": b})).with("binaryData.a", a);
        digest(&json!({"volumes": [volume]}), &[source])
    };
    assert_eq!(with("b2xk", "old"), with("b2xk", "new"));
    assert_ne!(with("b2xk", "old"), with("bmV3", "old"));
}

#[test]
fn the_digest_of_a_secret_cannot_be_guessed_from_its_data() {
    let spec = json!({"volumes": [{"name": "v", "secret": {"secretName": "login"}}]});
    let secret = source("Secret", "shop", "login", json!({"pin": "MTIzNA=="}));
    assert_ne!(
        digest(&spec, &[secret.with("metadata.uid", "1")]),
        digest(&spec, &[secret.with("metadata.uid", "2")])
    );
}

#[test]
fn the_recipe_restarts_at_each_change_and_not_when_it_is_installed() {
    const INLAY: &str = "system:serviceaccount:inlay:controller";
    let follow = |stored: &Value, value: &str| {
        let world = World::holding([source("ConfigMap", "shop", "config", json!({"a": value}))]);
        let settings = include_str!("../../examples/restart-on-change/settings.yaml");
        world
            .with_settings(settings)
            .update(INLAY, stored, stored)
            .object()
    };
    let manifest = deployment().with(
        "spec.template.spec.volumes",
        json!([{"name": "v", "configMap": {"name": "config"}}]),
    );
    let mut stored = follow(&manifest, "one");
    assert_eq!(stored["spec"], manifest["spec"]);
    for value in ["two", "three", "one", "two"] {
        let changed = follow(&stored, value);
        assert_ne!(
            changed["spec"]["template"], stored["spec"]["template"],
            "{value}"
        );
        assert_eq!(follow(&changed, value), changed, "{value}");
        stored = changed;
    }
}
