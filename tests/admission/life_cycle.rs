//! When the patch runs, and what becomes of a write if it fails.

use serde_json::{Value, json};

use crate::harness::*;

const TEMPLATE: &str = r#"data: {url: '{{ fromConfigMap "shop" "facts" "url" }}'}"#;
const CONTROLLER: &str = "system:serviceaccount:kube-system:generic-garbage-collector";

fn world_with(url: &str) -> World {
    World::holding([source("ConfigMap", "shop", "facts", json!({"url": url}))])
}

fn manifest() -> Value {
    config_map(json!({"url": "PLACEHOLDER"})).patched_by(TEMPLATE)
}

/// The manifest as the tenant created it while the source said `first`.
fn stored() -> Value {
    world_with("first").create(TENANT, &manifest()).object()
}

fn reapplied(stored: &Value) -> Value {
    stored.with("data.url", "PLACEHOLDER")
}

fn labelled(object: &Value) -> Value {
    object.with("metadata.labels.team", "web")
}

fn owned_by(object: &Value, kind: &str) -> Value {
    object.with(
        "metadata.ownerReferences",
        json!([{"kind": kind, "name": "app", "controller": true}]),
    )
}

#[track_caller]
fn assert_does_not_run(request: Value) {
    let mut world = world_with("second");
    world.send(request).assert_unchanged();
    assert_eq!(world.calls, [""; 0]);
}

#[test]
fn every_write_runs_the_patch_whatever_program_sends_it() {
    let (stored, unpatched) = (stored(), manifest());
    for manager in [
        "",
        "helm-controller",
        "fleetagent",
        "kubectl-label",
        "argocd-controller",
    ] {
        for (old, new) in [
            (&stored, labelled(&stored)),
            (&stored, reapplied(&stored)),
            (&stored, manifest()),
            (&unpatched, manifest()),
            (&stored.without_annotation(RECEIPT), manifest()),
        ] {
            let request =
                request("UPDATE", TENANT, &new, Some(old)).with("options.fieldManager", manager);
            let answer = world_with("second").send(request);
            assert_eq!(
                (&answer.object()["data"]["url"], answer.warnings()),
                (&json!("second"), vec![])
            );
        }
    }
}

#[test]
fn the_receipt_is_the_same_whoever_writes() {
    assert_eq!(
        world_with("first")
            .update(ADMIN, &stored(), &manifest())
            .object(),
        stored()
    );
    for altered in [
        stored().without_annotation(RECEIPT),
        stored().annotated(RECEIPT, "{}"),
    ] {
        assert_eq!(
            world_with("first")
                .update(COLLEAGUE, &stored(), &altered)
                .object(),
            stored()
        );
    }
}

#[test]
fn it_does_not_run_on_a_subresource_during_a_deletion_or_on_updates_by_controllers() {
    let (stored, sent) = (stored(), reapplied(&stored()));
    let update = request("UPDATE", TENANT, &sent, Some(&stored));
    assert_does_not_run(request("DELETE", TENANT, &stored, Some(&stored)));
    assert_does_not_run(request("CONNECT", TENANT, &sent, None));
    assert_does_not_run(update.with("subResource", "status"));
    assert_does_not_run(update.with("userInfo.username", CONTROLLER));
    let terminating = update.with(
        "oldObject.metadata.deletionTimestamp",
        "2026-01-01T00:00:00Z",
    );
    assert_does_not_run(terminating.with("object", manifest()));
    world_with("second")
        .send(terminating)
        .assert_warned(&["/data/url is changed", "being deleted"]);
}

#[test]
fn it_does_not_run_on_what_any_controller_has_copied_from_its_owner() {
    let operator = "system:serviceaccount:argo:rollouts";
    for copy in [
        stored().with("metadata.name", "app-1"),
        stored().with("kind", "Secret"),
    ] {
        let copy = owned_by(&copy, "ConfigMap");
        assert_does_not_run(request("CREATE", operator, &copy, None));
        assert_does_not_run(request("UPDATE", ADMIN, &labelled(&copy), Some(&copy)));
    }
    // A Deployment that is older than the policy has no receipt to copy.
    let replica_set = object("apps/v1", "ReplicaSet", json!({})).patched_by(TEMPLATE);
    assert_does_not_run(request(
        "CREATE",
        CONTROLLER,
        &owned_by(&replica_set, "Deployment"),
        None,
    ));
}

#[test]
fn it_runs_on_a_controlled_object_whose_patch_is_its_own() {
    let stored = world_with("first")
        .create(TENANT, &owned_by(&manifest(), "Release"))
        .object();
    assert_eq!(stored["data"]["url"], "first");
    assert_eq!(
        world_with("second")
            .update(COLLEAGUE, &stored, &stored)
            .object()["data"]["url"],
        "second"
    );
}

#[test]
fn a_manifest_that_holds_a_receipt_is_patched_or_refused() {
    for sent in [stored(), reapplied(&stored())] {
        assert_eq!(
            world_with("second").create(TENANT, &sent).object()["data"]["url"],
            "second"
        );
    }
    for placeholder in ["PLACEHOLDER", "ANOTHER-PLACEHOLDER"] {
        let sent = stored().with("data.url", placeholder);
        World::default()
            .create(TENANT, &sent)
            .assert_refused(&["was not found", "may hold a placeholder"]);
    }
}

#[test]
fn a_restore_keeps_its_values_until_its_source_is_there() {
    let answer = World::default().create(TENANT, &stored());
    answer.assert_warned(&["was not found", "restored"]);
    let restored = answer.object();
    assert_eq!(restored, stored());
    assert_eq!(
        world_with("second")
            .update(COLLEAGUE, &restored, &restored)
            .object()["data"]["url"],
        "second"
    );
}

#[test]
fn a_failure_is_a_warning_only_if_the_write_leaves_the_patch_and_its_fields() {
    let (stored, mut source_is_gone) = (stored(), World::default());
    for sent in [
        labelled(&stored),
        stored.with("data.more", "x"),
        stored.clone(),
    ] {
        let answer = source_is_gone.update(TENANT, &stored, &sent);
        answer.assert_unchanged();
        answer.assert_warned(&["ConfigMap shop/facts was not found"]);
    }
    for sent in [
        reapplied(&stored),
        stored.with("data", json!({})),
        stored.annotated(TYPE, "merge"),
    ] {
        source_is_gone
            .update(TENANT, &stored, &sent)
            .assert_refused(&["ConfigMap shop/facts was not found"]);
    }
}

#[test]
fn a_field_that_was_right_already_is_guarded_too() {
    let stored = world_with("first")
        .create(TENANT, &manifest().with("data.url", "first"))
        .object();
    World::default()
        .update(TENANT, &stored, &reapplied(&stored))
        .assert_refused(&["changes /data/url"]);
}

#[test]
fn unless_a_receipt_shows_the_object_patched_only_a_write_to_metadata_passes_a_failure() {
    let in_label = manifest().patched_by(
        &TEMPLATE
            .replace("data: {", "metadata: {labels: {")
            .replace("'}", "'}}"),
    );
    for old in [manifest(), reapplied(&stored()), in_label.clone()] {
        World::default()
            .update(TENANT, &old, &labelled(&old))
            .assert_warned(&["was not found"]);
        for sent in [old.clone(), old.with("data.more", "x")] {
            World::default()
                .update(TENANT, &old, &sent)
                .assert_refused(&["was not found", "other metadata"]);
        }
    }
    let sent = in_label.with("metadata.labels.url", "PLACEHOLDER");
    World::default()
        .update(TENANT, &in_label, &sent)
        .assert_refused(&["was not found"]);
}

#[test]
fn a_failure_refuses_a_token_wherever_it_is_brought() {
    let manifest = config_map(json!({"url": "THE-URL"}))
        .patched_by(r#"THE-URL: {{ fromConfigMap "shop" "facts" "url" }}"#)
        .annotated(TYPE, "replace");
    let stored = world_with("first").create(TENANT, &manifest).object();
    for old in [stored.clone(), stored.without_annotation(RECEIPT)] {
        let sent = old.with("metadata.labels.a", "THE-URL");
        World::default()
            .update(TENANT, &old, &sent)
            .assert_refused(&["was not found"]);
    }
    World::default()
        .update(TENANT, &stored, &stored.with("data.url", "mine"))
        .assert_unchanged();
}

#[test]
fn a_runaway_is_dropped_like_any_failure_but_dodges_no_rule() {
    let old = config_map(json!({})).patched_by("{{ range 1000000000 }}{{ end }}");
    let answer = World::default().update(TENANT, &old, &labelled(&old));
    answer.assert_unchanged();
    answer.assert_warned(&["work limit"]);
    let rule = one_rule(
        &old,
        json!({"validate": "{{ if true }}{{ end }}", "failurePolicy": "Ignore"}),
    );
    World::default()
        .with_settings(&rule)
        .update(TENANT, &old, &labelled(&old))
        .assert_refused(&["work limit"]);
}

#[test]
fn no_receipt_outlives_its_patch() {
    let object = world_with("second")
        .update(TENANT, &stored(), &stored().without_annotation(PATCH))
        .object();
    assert_eq!(object, config_map(json!({"url": "first"})));
}
