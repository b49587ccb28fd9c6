//! Runs that Inlay's controller asks for, and the key that authenticates receipts for them.

use serde_json::{Value, json};

use crate::harness::*;

const INLAY: &str = "system:serviceaccount:inlay:controller";
const SETTINGS: &str = "
controller: {serviceAccount: inlay/controller, receiptKey: shop/key, rememberGroups: [staff]}
lookups: {kinds: [{apiVersion: v1, kind: Secret, list: true}]}
";
/// In base64, the 32 bytes `0123456789abcdef0123456789abcdef`.
const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const NEXT_KEY: &str = "ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA=";

fn world_with(url: &str, keys: Value) -> World {
    let objects = [
        source("ConfigMap", "shop", "facts", json!({"url": url})),
        source("Secret", "shop", "key", keys),
    ];
    World::holding(objects).with_settings(SETTINGS)
}

fn rotated() -> World {
    world_with("second", json!({"key": KEY}))
}

fn version_2() -> Value {
    yaml(include_str!("../../test_data/receipts/v2.yaml"))
}

fn follow(world: &mut World, stored: &Value) -> Answer {
    world.update(INLAY, stored, stored)
}

#[test]
fn version_2_is_read_whole_and_is_what_a_run_writes() {
    let receipt = version_2().receipt();
    assert_eq!(
        (receipt.version, receipt.groups, receipt.has_all_groups),
        (2, vec!["staff".to_owned()], true)
    );
    let manifest = version_2()
        .without_annotation(RECEIPT)
        .with("data", json!({}));
    assert_eq!(
        world_with("first", json!({"key": KEY}))
            .create(TENANT, &manifest)
            .object(),
        version_2()
    );
}

#[test]
fn the_controller_reads_with_the_authors_present_rights() {
    let mut world = rotated();
    world.revoked.push(INLAY);
    assert_eq!(
        follow(&mut world, &version_2()).object(),
        version_2().with("data.url", "second")
    );
    world.revoked = vec![TENANT];
    for caches_rights in [false, true] {
        world.caches_rights = caches_rights;
        let answer = follow(&mut world, &version_2());
        answer.assert_unchanged();
        answer.assert_warned(&[TENANT, "any more"]);
    }
}

#[test]
fn a_receipt_that_the_policy_did_not_write_for_this_object_is_not_followed() {
    let text = version_2()["metadata"]["annotations"][RECEIPT]
        .as_str()
        .unwrap()
        .to_owned();
    for stored in [
        version_2().with("metadata.name", "another"),
        version_2().with("metadata.namespace", "another"),
        version_2().annotated(RECEIPT, &text.replace(TENANT, ADMIN)),
        version_2().annotated(RECEIPT, &text.replace("staff", "system:masters")),
        version_2().without_annotation(RECEIPT),
        yaml(include_str!("../../test_data/receipts/v1.yaml")),
    ] {
        follow(&mut rotated(), &stored).assert_unchanged();
        // Nobody else's update vouches for it either.
        let labelled = rotated()
            .update(COLLEAGUE, &stored, &stored.with("metadata.labels.a", "b"))
            .object();
        follow(&mut rotated(), &labelled).assert_unchanged();
    }
}

#[test]
fn an_older_receipt_is_followed_once_its_author_has_refreshed_it() {
    let older = yaml(include_str!("../../test_data/receipts/v1.yaml"));
    for (user, url) in [(ADMIN, "first"), (TENANT, "second")] {
        let mut world = world_with("first", json!({"key": KEY}));
        let refreshed = world
            .update(user, &older, &older.annotated(REFRESH, "1"))
            .object();
        assert_eq!(
            follow(&mut rotated(), &refreshed).object()["data"]["url"],
            url
        );
    }
}

#[test]
fn the_key_can_be_rotated_and_its_loss_stops_only_the_following() {
    let mut both = world_with("first", json!({"key": NEXT_KEY, "previous": KEY}));
    let signed_again = follow(&mut both, &version_2()).object();
    let mut only_next = world_with("second", json!({"key": NEXT_KEY}));
    assert_eq!(
        follow(&mut only_next, &signed_again).object()["data"]["url"],
        "second"
    );
    follow(&mut only_next, &version_2()).assert_unchanged();

    let mut lost = world_with("second", json!({}));
    follow(&mut lost, &version_2()).assert_unchanged();
    let refreshed = lost
        .update(TENANT, &version_2(), &version_2().annotated(REFRESH, "1"))
        .object();
    assert_eq!(refreshed["data"]["url"], "second");
}

#[test]
fn no_template_reads_the_key_and_the_controller_lends_none_of_its_own_rights() {
    let reading = |action: &str| {
        config_map(json!({})).patched_by(&format!("data: {{a: '{{{{ {action} }}}}'}}"))
    };
    rotated()
        .create(ADMIN, &reading(r#"fromSecret "shop" "key" "key""#))
        .assert_refused(&["no template may read"]);
    let listed = rotated().create(
        ADMIN,
        &reading(r#"len (lookup "v1" "Secret" "shop" "").items"#),
    );
    assert_eq!(listed.object()["data"]["a"], "0");
    rotated()
        .create(INLAY, &reading(r#"fromConfigMap "shop" "facts" "url""#))
        .assert_refused(&["Inlay's controller"]);
}

#[test]
fn a_rule_is_followed_only_if_it_says_so_or_the_object_changes_anyway() {
    let rule = |follow: bool| {
        let target = "targetObjectRef: {apiVersion: v1, kind: ConfigMap}";
        format!(
            "{SETTINGS}rules: [{{name: r, {target}, follow: {follow}, patch: 'data: {{by: rule}}'}}]"
        )
    };
    let plain = config_map(json!({}));
    follow(&mut rotated().with_settings(&rule(false)), &plain).assert_unchanged();
    assert_eq!(
        follow(&mut rotated().with_settings(&rule(true)), &plain).object()["data"]["by"],
        "rule"
    );
    assert_eq!(
        follow(&mut rotated().with_settings(&rule(false)), &version_2()).object()["data"]["by"],
        "rule"
    );
}
