//! Rules take back what they have added.

use inlay_kubernetes::ClusterError;
use serde_json::{Value, json};

use crate::harness::*;

const INLAY: &str = "system:serviceaccount:inlay:controller";
const WEB: &str = "spec.template.spec.containers.0";
const SIDECAR: &str = r#"
rules:
- name: sidecar
  targetObjectRef: {apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {logs: ship}}}
  namespaceSelector: {matchLabels: {tier: apps}}
  exclude: {users: [excluded]}
  podTemplates: true
  patch: 'spec: {containers: [{name: shipper, image: {{ fromConfigMap "shop" "facts" "value" }} }]}'
"#;

fn world(settings: &str, tier: &str, value: &str) -> World {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"tier": tier}}});
    World::holding([
        namespace,
        source("ConfigMap", "shop", "facts", json!({"value": value})),
    ])
    .with_settings(settings)
}

fn shipping() -> Value {
    deployment().with("spec.template.metadata.labels.logs", "ship")
}

/// With a default of the API server's in the sidecar.
fn with_sidecar() -> Value {
    let stored = world(SIDECAR, "apps", "v1")
        .create(TENANT, &shipping())
        .object();
    stored.with(&format!("{WEB}.imagePullPolicy"), "Always")
}

#[test]
fn an_object_that_stops_matching_loses_the_additions_and_the_receipt() {
    let stored = with_sidecar();
    world(SIDECAR, "apps", "v1")
        .update(TENANT, &stored, &stored)
        .assert_unchanged();
    assert_eq!(
        world(SIDECAR, "other", "v1")
            .update(TENANT, &stored, &stored)
            .object(),
        shipping()
    );
    let unlabel = |object: &Value| object.with("spec.template.metadata.labels.logs", "keep");
    assert_eq!(
        world(SIDECAR, "apps", "v1")
            .update(TENANT, &stored, &unlabel(&stored))
            .object(),
        unlabel(&shipping())
    );
}

#[test]
fn an_excluded_user_a_failed_host_call_and_a_deleted_rule_take_nothing_back() {
    let stored = with_sidecar();
    world(SIDECAR, "other", "v2")
        .update("excluded", &stored, &stored)
        .assert_unchanged();
    world(
        &SIDECAR
            .replace("name: sidecar", "name: other")
            .replace("ship}", "x}"),
        "apps",
        "v2",
    )
    .update(TENANT, &stored, &stored)
    .assert_unchanged();
    let mut failing = world(&format!("{SIDECAR}  failurePolicy: Ignore"), "apps", "v2");
    failing
        .failing
        .push(("ConfigMap", ClusterError::Failed("reset".to_owned())));
    failing.update(TENANT, &stored, &stored).assert_unchanged();
}

#[test]
fn a_sidecar_keeps_a_colleagues_edit_and_still_goes_whole() {
    let (stored, env) = (with_sidecar(), json!([{"name": "A", "value": "b"}]));
    let edited = world(SIDECAR, "apps", "v2")
        .update(
            TENANT,
            &stored,
            &stored.with(&format!("{WEB}.env"), env.clone()),
        )
        .object();
    assert_eq!(
        edited["spec"]["template"]["spec"]["containers"][0],
        json!({"name": "shipper", "image": "v2", "imagePullPolicy": "Always", "env": env})
    );
    assert_eq!(
        world(SIDECAR, "other", "v2")
            .update(TENANT, &edited, &edited)
            .object(),
        shipping()
    );
}

#[test]
fn a_default_gives_way_to_what_the_manifest_later_brings() {
    let defaults = "env: [{name: LEVEL, value: info}]\n{{ if not (.resources | default dict).limits }}resources: {requests: {cpu: 100m}}{{ end }}";
    let mut world = World::default().with_settings(&one_rule(
        &deployment(),
        json!({"forEach": "containers", "defaults": defaults}),
    ));
    let stored = world.create(TENANT, &deployment()).object();
    let bring = |object: &Value| {
        object
            .with(&format!("{WEB}.resources.limits.cpu"), "50m")
            .with(&format!("{WEB}.env.0.valueFrom"), json!({"fieldRef": {}}))
    };
    let expected = bring(&deployment().with(&format!("{WEB}.env"), json!([{"name": "LEVEL"}])));
    assert_eq!(
        world.update(TENANT, &stored, &bring(&stored)).object(),
        expected
    );
}

#[test]
fn a_default_list_that_someone_adds_to_is_theirs() {
    let pod = |tolerations: Value| deployment().with("spec.template.spec.tolerations", tolerations);
    let defaults = "spec: {template: {spec: {tolerations: [{key: a}]}}}";
    let mut world =
        World::default().with_settings(&one_rule(&deployment(), json!({"defaults": defaults})));
    let (stored, both) = (
        world.create(TENANT, &deployment()).object(),
        json!([{"key": "a"}, {"key": "b"}]),
    );
    assert_eq!(
        world
            .update(
                TENANT,
                &stored,
                &stored.with("spec", pod(both.clone())["spec"].clone())
            )
            .object(),
        pod(both)
    );
}

#[test]
fn what_a_rule_scrubs_does_not_survive_in_its_receipt() {
    let plain = config_map(json!({"password": "hunter2", "token": "hunter3"}));
    let rule = one_rule(
        &plain,
        json!({"patch": "data: {password: null, token: scrubbed, note: added}"}),
    );
    let stored = World::default()
        .with_settings(&rule)
        .create(TENANT, &plain)
        .object();
    assert!(stored["metadata"]["annotations"][RULES_RECEIPT].is_string());
    assert!(!stored.to_string().contains("hunter"));
}

#[test]
fn pods_and_rules_for_creates_keep_no_receipt() {
    let pod = object("v1", "Pod", json!({}));
    for (object, operations) in [
        (pod, json!(["CREATE", "UPDATE"])),
        (deployment(), json!(["CREATE"])),
    ] {
        let rule = one_rule(
            &object,
            json!({"operations": operations, "patch": "metadata: {labels: {a: b}}"}),
        );
        let stored = World::default()
            .with_settings(&rule)
            .create(TENANT, &object)
            .object();
        assert_eq!(stored, object.with("metadata.labels.a", "b"));
    }
}

#[test]
fn an_append_needs_no_guard_but_a_second_run_that_fails_is_not_idempotent() {
    let plain = widget(json!({"list": ["a", "b"]}));
    let with = |patch: &str| {
        World::default().with_settings(&one_rule(
            &plain,
            json!({"patchType": "json", "patch": patch}),
        ))
    };
    let mut appending = with("[{op: add, path: /spec/list/-, value: x}]");
    let stored = appending.create(TENANT, &plain).object();
    appending
        .update(TENANT, &stored, &stored)
        .assert_unchanged();
    with("[{op: remove, path: /spec/list/1}]")
        .update(TENANT, &plain, &plain)
        .assert_refused(&["not idempotent"]);
}

#[test]
fn a_rules_token_follows_its_source_and_never_comes_back() {
    let plain = config_map(json!({"url": "https://HOST/"}));
    let rule = one_rule(
        &plain,
        json!({"namespaceSelector": {"matchLabels": {"tier": "apps"}}, "replace": r#"HOST: {{ fromConfigMap "shop" "facts" "value" }}"#}),
    );
    let stored = world(&rule, "apps", "heron")
        .create(TENANT, &plain)
        .object();
    assert_eq!(
        world(&rule, "apps", "stork")
            .update(TENANT, &stored, &stored)
            .object()["data"]["url"],
        "https://stork/"
    );
    assert_eq!(
        world(&rule, "other", "stork")
            .update(TENANT, &stored, &stored)
            .object(),
        config_map(json!({"url": "https://heron/"}))
    );
}

#[test]
fn the_controller_runs_an_unfollowed_rule_only_on_what_its_refresh_changes() {
    let settings = r#"
controller: {serviceAccount: inlay/controller}
rules:
- {name: followed, follow: true, targetObjectRef: {apiVersion: v1, kind: ConfigMap}, patch: 'data: {a: {{ fromConfigMap "shop" "facts" "value" }} }'}
- {name: unfollowed, targetObjectRef: {apiVersion: v1, kind: ConfigMap}, patch: 'data: {b: new}'}
- {name: scrub, targetObjectRef: {apiVersion: v1, kind: ConfigMap}, patch: '{{ if eq .data.a "bad" }}data: {a: safe}{{ end }}'}
"#;
    let stored = config_map(json!({"a": "old"}));
    for (value, expected) in [("good", "good"), ("bad", "safe")] {
        assert_eq!(
            world(settings, "", value)
                .update(INLAY, &stored, &stored)
                .object()["data"],
            json!({"a": expected})
        );
    }
}

#[test]
fn tokens_in_a_thousand_variables_are_replaced_at_the_first_update() {
    let variables = |value: &str| {
        Value::from_iter((0..1000).map(|it| json!({"name": format!("V{it}"), "value": value})))
    };
    let stored = deployment().with(&format!("{WEB}.env"), variables("__HOST__"));
    let mut world =
        World::default().with_settings(&one_rule(&stored, json!({"replace": "__HOST__: here"})));
    let updated = world.update(TENANT, &stored, &stored).object();
    assert_eq!(
        updated["spec"],
        stored.with(&format!("{WEB}.env"), variables("here"))["spec"]
    );
}
