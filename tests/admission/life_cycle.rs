//! The table of an object's life, row by row, from both sides.

use serde_json::{Value, json};

use crate::harness::*;

const TEMPLATE: &str = r#"data: {url: '{{ fromConfigMap "shop" "facts" "url" }}'}"#;
const CONTROLLER: &str = "system:serviceaccount:kube-system:generic-garbage-collector";

fn world_with(url: &str) -> World {
    World::holding([
        source("ConfigMap", "shop", "facts", json!({"url": url})),
        source(
            "ConfigMap",
            "platform",
            "private",
            json!({"url": "private"}),
        ),
    ])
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

#[track_caller]
fn assert_does_not_run(request: Value) {
    let mut world = world_with("second");
    world.send(request).assert_unchanged();
    assert_eq!(world.calls, [""; 0]);
}

#[test]
fn it_does_not_run_on_delete_connect_a_subresource_or_an_object_being_deleted() {
    let (stored, sent) = (stored(), reapplied(&stored()));
    let update = request("UPDATE", TENANT, &sent, Some(&stored));
    assert_eq!(
        world_with("second").send(update.clone()).object()["data"]["url"],
        "second"
    );
    assert_does_not_run(request("DELETE", TENANT, &stored, Some(&stored)));
    assert_does_not_run(request("CONNECT", TENANT, &sent, None));
    assert_does_not_run(update.with("subResource", "status"));
    assert_does_not_run(update.with(
        "oldObject.metadata.deletionTimestamp",
        "2026-01-01T00:00:00Z",
    ));
}

#[test]
fn it_does_not_run_on_revisions_or_on_updates_by_controllers() {
    let template = "metadata: {labels: {ran: 'yes'}}";
    let replica_set = object("apps/v1", "ReplicaSet", json!({})).patched_by(template);
    let owners = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "controller": true}]);
    let revision = replica_set.with("kind", "ControllerRevision");
    assert_does_not_run(request(
        "CREATE",
        CONTROLLER,
        &replica_set.with("metadata.ownerReferences", owners),
        None,
    ));
    assert_does_not_run(request("CREATE", CONTROLLER, &revision, None));
    assert_does_not_run(request(
        "UPDATE",
        CONTROLLER,
        &reapplied(&stored()),
        Some(&stored()),
    ));

    let own = World::default().create(CONTROLLER, &replica_set).object();
    assert_eq!(own["metadata"]["labels"]["ran"], "yes");
}

#[test]
fn a_copy_keeps_its_values_and_loses_its_author_and_what_the_requester_may_not_read() {
    let mut world = world_with("second");
    for (user, reads) in [(ADMIN, 1), (COLLEAGUE, 0)] {
        let answer = world.create(user, &stored());
        answer.assert_warned(&["did not run", "copy"]);
        let copy = answer.object();
        assert_eq!(copy["data"]["url"], "first");
        assert_eq!(
            (copy.receipt().author, copy.receipt().reads.len()),
            (None, reads)
        );
        assert_eq!(copy.receipt().paths, ["/data/url"]);
    }
    let fresh = world.create(TENANT, &stored().without_annotation(RECEIPT));
    assert_eq!(fresh.object()["data"]["url"], "second");
}

#[test]
fn a_rollback_is_a_copy() {
    let mut world = world_with("second");
    let later = world
        .update(
            TENANT,
            &stored(),
            &stored().patched_by("data: {url: fixed}"),
        )
        .object();
    let answer = world.update(ADMIN, &later, &stored());
    answer.assert_warned(&["copy"]);
    assert_eq!(answer.object()["data"]["url"], "first");
}

#[test]
fn a_new_patch_or_type_runs_and_makes_the_requester_the_author() {
    let stored = stored();
    assert_eq!(stored.receipt().author.unwrap(), TENANT);
    let unpatched = config_map(json!({}));
    let mut world = world_with("second");
    for (old, new) in [
        (&unpatched, manifest()),
        (&stored, stored.patched_by(&format!("{TEMPLATE}\n"))),
        (
            &stored,
            stored.annotated(TYPE, "application/merge-patch+json"),
        ),
    ] {
        let object = world.update(ADMIN, old, &new).object();
        assert_eq!(object["data"]["url"], "second");
        assert_eq!(object.receipt().author.unwrap(), ADMIN);
        world
            .update(COLLEAGUE, old, &new)
            .assert_refused(&["may not get"]);
    }
}

#[test]
fn an_object_older_than_the_policy_runs_on_a_refresh_or_a_change_beyond_metadata() {
    let old = manifest();
    assert_does_not_run(request("UPDATE", ADMIN, &labelled(&old), Some(&old)));
    for new in [old.annotated(REFRESH, "1"), old.with("data.more", "x")] {
        let object = world_with("second").update(TENANT, &old, &new).object();
        assert_eq!(object["data"]["url"], "second");
        assert_eq!(object.receipt().author.unwrap(), TENANT);

        let dropped = world_with("second").update(COLLEAGUE, &old, &new);
        dropped.assert_unchanged();
        dropped.assert_warned(&["may not get", "goes through"]);
    }
}

#[test]
fn an_update_by_the_author_runs() {
    let stored = stored();
    let object = world_with("second")
        .update(TENANT, &stored, &labelled(&stored))
        .object();
    assert_eq!(object["data"]["url"], "second");
    world_with("first")
        .update(TENANT, &stored, &labelled(&stored))
        .assert_unchanged();
}

#[test]
fn an_update_by_another_that_leaves_the_patch_alone_makes_no_call() {
    let stored = stored();
    assert_does_not_run(request(
        "UPDATE",
        COLLEAGUE,
        &labelled(&stored).with("data.more", "x"),
        Some(&stored),
    ));
    assert_does_not_run(request("UPDATE", ADMIN, &labelled(&stored), Some(&stored)));
}

#[test]
fn any_other_update_runs_if_the_requester_may_read_and_the_author_stays() {
    let stored = stored();
    for new in [reapplied(&stored), stored.annotated(REFRESH, "1")] {
        let object = world_with("second").update(ADMIN, &stored, &new).object();
        assert_eq!(object["data"]["url"], "second");
        assert_eq!(object.receipt(), stored.receipt());
    }
    let mut world = world_with("second");
    world
        .update(COLLEAGUE, &stored, &reapplied(&stored))
        .assert_refused(&["may not get"]);
    let refreshed = world.update(COLLEAGUE, &stored, &stored.annotated(REFRESH, "1"));
    refreshed.assert_unchanged();
    refreshed.assert_warned(&["may not get"]);
}

/// Reads what its author may not, once an administrator updates the object.
fn planted() -> Value {
    config_map(json!({})).patched_by(
        r#"{{ if eq request.userInfo.username "admin" }}
data: {url: '{{ fromConfigMap "platform" "private" "url" }}'}
{{ else }}
data: {url: harmless}
{{ end }}"#,
    )
}

#[track_caller]
fn assert_lends_nothing(stored: &Value) {
    let update = reapplied(stored).annotated(REFRESH, "1");
    let answer = world_with("").update(ADMIN, stored, &update);
    assert_holds(&answer.reply.to_string(), &["receipt does not list"]);
    assert_ne!(answer.reply["mutated_object"]["data"]["url"], "private");
}

/// The planted patch, with the receipt that an administrator's run would leave.
fn forged() -> Value {
    world_with("")
        .create(ADMIN, &planted())
        .object()
        .with("data.url", "harmless")
}

#[test]
fn an_administrator_lends_no_rights_to_a_planted_patch() {
    assert_lends_nothing(&World::default().create(TENANT, &planted()).object());
}

#[test]
fn a_forged_receipt_lends_no_rights_whichever_way_it_comes() {
    let mut world = world_with("");
    let honest = world.create(TENANT, &planted()).object();
    let plain = config_map(json!({}));
    assert_lends_nothing(&world.create(TENANT, &forged()).object());
    assert_lends_nothing(&world.update(TENANT, &plain, &forged()).object());
    assert_lends_nothing(&world.update(TENANT, &honest, &forged()).object());
    assert_lends_nothing(&world.update(COLLEAGUE, &honest, &forged()).object());
    assert_lends_nothing(&world.update(CONTROLLER, &plain, &forged()).object());
    // A receipt that was stored while the object had no patch.
    assert_lends_nothing(
        &world
            .update(TENANT, &forged().without_annotation(PATCH), &forged())
            .object(),
    );
    // A stored patch that is not the one on the receipt.
    let swapped = stored().patched_by(
        planted()["metadata"]["annotations"][PATCH]
            .as_str()
            .unwrap(),
    );
    assert_lends_nothing(&swapped);
}

#[test]
fn a_patch_planted_on_a_revision_lends_no_rights_when_it_stops_being_one() {
    let free = forged()
        .with("apiVersion", "apps/v1")
        .with("kind", "ReplicaSet");
    let owned = free.with(
        "metadata.ownerReferences",
        json!([{"kind": "Deployment", "controller": true}]),
    );
    for owned in [owned.without_annotation(RECEIPT), owned] {
        let freed = owned.with("metadata.ownerReferences", json!([]));
        let orphan = World::default().update(CONTROLLER, &owned, &freed).object();
        assert_lends_nothing(&orphan);
    }
}

#[test]
fn a_patch_that_rewrites_itself_keeps_its_author() {
    let text = &planted()["metadata"]["annotations"][PATCH];
    let rewriting = config_map(json!({"next": text})).patched_by(&format!(
        "metadata:\n  annotations:\n    {PATCH}: {{{{ .data.next }}}}"
    ));
    let stored = World::default().create(TENANT, &rewriting).object();
    assert_eq!(stored["metadata"]["annotations"][PATCH], *text);
    assert_lends_nothing(&stored);
}

#[test]
fn the_stored_receipt_is_put_back() {
    let stored = stored();
    for user in [TENANT, COLLEAGUE, CONTROLLER] {
        for altered in [
            stored.without_annotation(RECEIPT),
            stored.annotated(RECEIPT, "{}"),
        ] {
            assert_eq!(
                world_with("first").update(user, &stored, &altered).object(),
                stored
            );
        }
    }
    let older = stored.without_annotation(RECEIPT);
    assert_eq!(
        world_with("first")
            .update(COLLEAGUE, &older, &stored)
            .object(),
        older
    );
}

#[test]
fn a_failing_run_refuses_only_an_update_that_would_undo_the_patch() {
    let stored = stored();
    let mut source_is_gone = World::default();
    let answer = source_is_gone.update(TENANT, &stored, &labelled(&stored));
    answer.assert_unchanged();
    answer.assert_warned(&["ConfigMap shop/facts was not found"]);
    let answer = source_is_gone.update(TENANT, &stored, &reapplied(&stored));
    answer.assert_refused(&["ConfigMap shop/facts was not found"]);
}

#[test]
fn a_runaway_is_dropped_like_any_failure_but_dodges_no_rule() {
    let old = config_map(json!({})).patched_by("{{ range 1000000000 }}{{ end }}");
    let new = old.with("data.more", "x");
    let answer = World::default().update(TENANT, &old, &new);
    answer.assert_unchanged();
    answer.assert_warned(&["work limit"]);
    let rule = one_rule(
        &old,
        json!({"validate": "{{ if true }}{{ end }}", "failurePolicy": "Ignore"}),
    );
    World::default()
        .with_settings(&rule)
        .update(TENANT, &old, &new)
        .assert_refused(&["work limit"]);
}

#[test]
fn an_unguarded_append_happens_once() {
    let append = "[{op: add, path: /spec/template/spec/containers/-, value: {name: proxy}}]";
    let manifest = deployment().patched_by(append).annotated(TYPE, JSON_PATCH);
    let containers = |object: &Value| object["spec"]["template"]["spec"]["containers"].clone();
    let mut world = World::default();
    let stored = world.create(TENANT, &manifest).object();
    assert_eq!(containers(&stored)[1], json!({"name": "proxy"}));

    let new_image = stored.with("spec.template.spec.containers.0.image", "web:2");
    let mut pushed_along = containers(&stored);
    pushed_along
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"name": "first"}));
    let pushed_along = stored.with("spec.template.spec.containers", pushed_along);
    for update in [labelled(&stored), new_image, pushed_along] {
        let answer = world.update(TENANT, &stored, &update);
        answer.assert_unchanged();
        answer.assert_warned(&["does not settle"]);
        world.update(COLLEAGUE, &stored, &update).assert_unchanged();
    }
    assert_eq!(world.update(TENANT, &stored, &manifest).object(), stored);
}

#[test]
fn a_removal_is_made_again_when_an_update_brings_it_back() {
    let manifest = config_map(json!({"debug": "on"})).patched_by("data: {debug: null}");
    let stored = World::default().create(TENANT, &manifest).object();
    assert_eq!(
        World::default()
            .update(COLLEAGUE, &stored, &stored.with("data.debug", "on"))
            .object(),
        stored
    );
}

#[test]
fn a_removed_item_is_watched_by_the_place_that_it_left() {
    let template = "[{op: remove, path: /spec/list/0}]";
    let manifest = widget(json!({"list": ["debug", "a"]}))
        .patched_by(template)
        .annotated(TYPE, JSON_PATCH);
    let mut world = World::default();
    let stored = world.create(TENANT, &manifest).object();
    world
        .update(COLLEAGUE, &stored, &stored.with("spec.list.0", "b"))
        .assert_unchanged();
    let undone = stored.with("spec", manifest["spec"].clone());
    assert_eq!(world.update(COLLEAGUE, &stored, &undone).object(), stored);
}

#[test]
fn string_data_is_watched_where_it_is_stored() {
    let secret = object("v1", "Secret", json!({})).patched_by("stringData: {token: real}");
    let created = World::default().create(TENANT, &secret).object();
    assert_eq!(created.receipt().paths, ["/data/token"]);
}
