//! Who counts as a patch's author, and what an update by anyone else may do.

use serde_json::{Value, json};

use crate::harness::*;

const TEMPLATE: &str = r#"data: {url: '{{ fromConfigMap "shop" "facts" "url" }}'}"#;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const ACCOUNT: &str = "system:serviceaccount:shop:deployer";

fn world() -> World {
    World::holding([source("ConfigMap", "shop", "facts", json!({"url": "real"}))])
}

fn manifest() -> Value {
    config_map(json!({"url": "PLACEHOLDER"})).patched_by(TEMPLATE)
}

fn applier(manager: &str, time: &str) -> Value {
    let fields = json!({"f:metadata": {"f:annotations": {format!("f:{PATCH}"): {}}}});
    json!([{"manager": manager, "operation": "Apply", "time": time, "fieldsV1": fields}])
}

fn by(manager: &str, user: &str, stored: &Value, sent: &Value) -> Value {
    request("UPDATE", user, sent, Some(stored)).with("options.fieldManager", manager)
}

#[test]
fn a_field_that_was_right_already_is_guarded_too() {
    let older = manifest().with("data.url", "real");
    let refreshed = world()
        .update(ADMIN, &older, &older.annotated(REFRESH, "1"))
        .object();
    let placeholder = refreshed.with("data.url", "PLACEHOLDER");
    assert_eq!(
        world().update(TENANT, &refreshed, &placeholder).object(),
        refreshed
    );
    world()
        .update(COLLEAGUE, &refreshed, &placeholder)
        .assert_refused(&["may not get"]);
}

#[test]
fn whoever_applies_the_manifest_becomes_the_author() {
    let stored = world()
        .create(TENANT, &manifest())
        .object()
        .with("metadata.managedFields", applier("flux", "1"));
    let placeholder = stored.with("data.url", "PLACEHOLDER");
    let server_side = placeholder.with("metadata.managedFields", applier("flux", "2"));
    let client_side = placeholder.annotated(LAST_APPLIED, &manifest().to_string());
    for (manager, sent) in [
        ("flux", server_side),
        ("kubectl-client-side-apply", client_side),
        ("kubectl-replace", manifest()),
    ] {
        let object = world().send(by(manager, ADMIN, &stored, &sent)).object();
        assert_eq!(object["data"]["url"], "real");
        assert_eq!(object.receipt().author.unwrap(), ADMIN, "{manager}");
    }
}

#[test]
fn what_a_tenant_has_prepared_does_not_make_an_edit_an_apply() {
    let stored = world().create(TENANT, &manifest()).object();
    let prepared = stored
        .with("metadata.managedFields", applier("kubectl-patch", "1"))
        .annotated(LAST_APPLIED, &manifest().to_string());
    for edit in [
        prepared.with("data.url", "PLACEHOLDER"),
        prepared.with("metadata.labels.a", "b"),
    ] {
        let object = world()
            .send(by("kubectl-patch", ADMIN, &prepared, &edit))
            .object();
        assert_eq!(object.receipt().author.unwrap(), TENANT);
    }
}

#[test]
fn a_manifest_without_a_type_removes_one_that_someone_has_added() {
    let stored = world()
        .create(TENANT, &manifest().annotated(TYPE, "merge"))
        .object();
    let sent = stored
        .with("data.url", "PLACEHOLDER")
        .annotated(LAST_APPLIED, &manifest().to_string());
    let answer = world().send(by("kubectl-client-side-apply", TENANT, &stored, &sent));
    answer.assert_warned(&[TYPE, "is removed"]);
    assert_eq!(answer.object()["metadata"]["annotations"].get(TYPE), None);
}

#[test]
fn a_refresh_reads_nothing_for_an_author_who_has_lost_the_right() {
    let mut world = world();
    let stored = world.create(ACCOUNT, &manifest()).object();
    world.objects[0]["data"]["url"] = "rotated".into();
    world.revoked.push(ACCOUNT);
    let answer = world.update(ADMIN, &stored, &stored.annotated(REFRESH, "1"));
    answer.assert_unchanged();
    answer.assert_warned(&[ACCOUNT, "any more"]);
}

#[test]
fn a_leftover_receipt_makes_no_copy_and_none_outlives_its_patch() {
    let stored = world().create(TENANT, &manifest()).object();
    let reverted = stored
        .without_annotation(PATCH)
        .with("data.url", "PLACEHOLDER");
    let admitted = world().update(TENANT, &stored, &reverted).object();
    assert_eq!(admitted, reverted.without_annotation(RECEIPT));
    // An older policy was not sent the revert.
    assert_eq!(
        world()
            .update(TENANT, &reverted, &reverted.patched_by(TEMPLATE))
            .object(),
        stored
    );
}

#[test]
fn a_copy_is_refused_while_its_reads_cannot_be_reviewed() {
    let mut world = world();
    let stored = world.create(TENANT, &manifest()).object();
    world.failing.push((
        "can_i",
        inlay_policy::ClusterError::Failed("timeout".to_owned()),
    ));
    world.create(TENANT, &stored).assert_refused(&["try again"]);
}

#[test]
fn only_a_typed_value_is_said_to_be_overruled() {
    let stored = world().create(TENANT, &manifest()).object();
    let typed = world().send(by(
        "kubectl-set",
        TENANT,
        &stored,
        &stored.with("data.url", "mine"),
    ));
    typed.assert_warned(&["/data/url", "overruled"]);
    let applied = world().send(by("kubectl-replace", TENANT, &stored, &manifest()));
    assert_eq!(applied.warnings(), [""; 0]);
}

#[test]
fn a_previewed_manifest_is_not_said_to_be_overruled() {
    let without_receipt = manifest().with("data.url", "earlier");
    let previewed = world().update(TENANT, &without_receipt, &manifest());
    assert!(previewed.object()["data"]["url"] != manifest()["data"]["url"]);
    assert_eq!(previewed.warnings(), [""; 0]);
}
