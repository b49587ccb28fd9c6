//! The two conditions of a read: the namespace's share, and for a new read the requester's right.

use serde_json::{Value, json};

use crate::harness::*;

const SHOP: &str = "inlay:namespace:shop";
const INLAY: &str = "system:serviceaccount:inlay:controller";
const FACTS: &str = r#"data: {url: {{ fromConfigMap "platform" "facts" "url" }} }"#;

fn world_with(url: &str) -> World {
    // The Secret's value is the name `facts`.
    let login = source("Secret", "shop", "login", json!({"name": "ZmFjdHM="}));
    World::holding([
        source("ConfigMap", "platform", "facts", json!({"url": url})),
        source("ConfigMap", "shop", "facts", json!({"url": url})),
        source("ConfigMap", "shop", "other", json!({"url": "other"})),
        login.with("metadata.uid", "7c1f"),
    ])
    .with_settings("controller: {serviceAccount: inlay/controller}")
}

fn unshared(url: &str) -> World {
    World {
        revoked: vec![SHOP],
        ..world_with(url)
    }
}

fn manifest(template: &str) -> Value {
    config_map(json!({"url": "PLACEHOLDER"})).patched_by(template)
}

fn labelled(object: &Value) -> Value {
    object.with("metadata.labels.team", "web")
}

#[test]
fn another_namespaces_source_and_any_secret_need_a_share_whoever_asks() {
    unshared("x").create(ADMIN, &manifest(FACTS)).assert_refused(&[
        "ConfigMap platform/facts: it is not shared with namespace shop",
        "kubectl -n platform create role inlay:namespace:shop:configmaps:facts --verb=get --resource=configmaps --resource-name=facts",
        "--user=inlay:namespace:shop",
    ]);
    let secret = manifest(r#"data: {url: {{ fromSecret "shop" "login" "name" }} }"#);
    unshared("x")
        .create(ADMIN, &secret)
        .assert_refused(&["Secret shop/login: it is not shared"]);
    let own = manifest(&FACTS.replace("platform", "shop"));
    assert_eq!(
        unshared("x").create(TENANT, &own).object()["data"]["url"],
        "x"
    );
}

#[test]
fn a_cluster_scoped_object_is_shared_with_by_its_resource() {
    let patch = r#"metadata: {labels: {a: {{ fromConfigMap "shop" "facts" "url" }} }}"#;
    for (api_version, kind, user) in [
        ("v1", "Namespace", "inlay:cluster:namespaces"),
        (
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            "inlay:cluster:clusterroles.rbac.authorization.k8s.io",
        ),
    ] {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "shop"}});
        let mut world = World {
            revoked: vec![user],
            ..world_with("x")
        };
        world
            .create(ADMIN, &object.patched_by(patch))
            .assert_refused(&["not shared", user]);
    }
}

#[test]
fn a_new_read_needs_the_requesters_right_and_a_listed_one_only_the_share() {
    world_with("first")
        .create(TENANT, &manifest(FACTS))
        .assert_refused(&["\"tenant\" may not get"]);
    let stored = world_with("first").create(ADMIN, &manifest(FACTS)).object();
    for user in [COLLEAGUE, INLAY] {
        let mut world = world_with("second");
        assert_eq!(
            world.update(user, &stored, &stored).object()["data"]["url"],
            "second"
        );
        assert_eq!(
            world.calls,
            [
                "can_i get configmaps platform/facts as inlay:namespace:shop",
                "get ConfigMap platform/facts"
            ]
        );
        let answer = unshared("second").update(user, &stored, &labelled(&stored));
        answer.assert_unchanged();
        answer.assert_warned(&["not shared"]);
    }
    let changed = stored.patched_by(&format!("{FACTS}\n"));
    world_with("second")
        .update(COLLEAGUE, &stored, &changed)
        .assert_refused(&["may not get"]);
}

#[test]
fn the_rights_of_controllers_and_scoped_tokens_never_count() {
    let scoped = request("CREATE", ADMIN, &manifest(FACTS), None).with(
        "userInfo.extra",
        json!({"scopes.authorization.openshift.io": ["user:info"]}),
    );
    let by = |user| request("CREATE", user, &manifest(FACTS), None);
    for request in [
        scoped,
        by(INLAY),
        by("system:serviceaccount:kube-system:job-controller"),
    ] {
        world_with("x")
            .send(request)
            .assert_refused(&["has not read it before"]);
    }
}

#[test]
fn a_receipt_that_a_request_brings_gives_no_read() {
    let forged = world_with("first").create(ADMIN, &manifest(FACTS)).object();
    let restored = world_with("second").create(TENANT, &forged);
    restored.assert_warned(&["may not get", "restored with the values that it came with"]);
    let restored = restored.object();
    assert_eq!(
        (&restored["data"]["url"], restored.receipt().reads),
        (&json!("first"), vec![])
    );
    for user in [TENANT, INLAY] {
        world_with("second")
            .update(user, &restored, &restored)
            .assert_unchanged();
        world_with("second")
            .update(user, &restored, &forged)
            .assert_warned(&["goes through"]);
    }
    world_with("second")
        .update(TENANT, &config_map(json!({})), &forged)
        .assert_refused(&["may not get"]);
}

#[test]
fn text_given_to_tpl_meets_both_conditions_every_time() {
    let text = json!({"text": r#"{{ fromConfigMap "platform" "facts" "url" }}"#});
    let (plain, template) = (config_map(text), "data: {url: {{ tpl .data.text . }} }");
    let annotated = plain.patched_by(template);
    let stored = world_with("first").create(ADMIN, &annotated).object();
    world_with("second")
        .update(COLLEAGUE, &stored, &labelled(&stored))
        .assert_warned(&["may not get"]);
    let rule = one_rule(&plain, json!({"patch": template}));
    unshared("x")
        .with_settings(&rule)
        .create(ADMIN, &plain)
        .assert_refused(&["not shared"]);
    world_with("x")
        .with_settings(&rule)
        .create(TENANT, &plain)
        .assert_refused(&["may not get"]);
}

#[test]
fn a_name_from_a_secret_is_repeatable_but_not_readable() {
    let template = r#"data: {url: {{ fromConfigMap "shop" (fromSecret "shop" "login" "name" | b64dec) "url" }} }"#;
    let stored = world_with("first")
        .create(TENANT, &manifest(template))
        .object();
    assert!(
        !stored["metadata"]["annotations"][RECEIPT]
            .to_string()
            .contains("facts")
    );
    assert_eq!(
        world_with("second")
            .update(INLAY, &stored, &stored)
            .object()["data"]["url"],
        "second"
    );
    // The Secret now names `other`.
    let mut world = world_with("second");
    world.objects[3]["data"]["name"] = "b3RoZXI=".into();
    world
        .update(INLAY, &stored, &stored)
        .assert_warned(&["shop/[redacted]", "has not read it before"]);
    // Without the Secret's UID, nobody can try names against the receipt.
    let mut world = world_with("first");
    world.objects[3]["metadata"]["uid"] = "9e2d".into();
    assert_ne!(world.create(TENANT, &manifest(template)).object(), stored);
}

#[test]
fn a_patch_cannot_write_managed_fields() {
    let patch = "metadata: {managedFields: [{manager: kubectl-label, operation: Apply}]}";
    let plain = config_map(json!({}));
    World::default()
        .create(TENANT, &plain.patched_by(patch))
        .assert_refused(&["managedFields"]);
    let rule = one_rule(&plain, json!({"patch": patch}));
    World::default()
        .with_settings(&rule)
        .create(TENANT, &plain)
        .assert_refused(&["managedFields"]);
}

#[test]
fn a_trace_shows_a_rules_reads_only_to_those_who_may_make_them() {
    let plain = config_map(json!({}));
    let mut settings = yaml(&one_rule(&plain, json!({"patch": FACTS, "follow": true})));
    settings["controller"] = json!({"serviceAccount": "inlay/controller"});
    for (user, is_shown) in [(ADMIN, true), (INLAY, true), (TENANT, false)] {
        let request = request("UPDATE", user, &plain, Some(&plain))
            .with("dryRun", true)
            .with("options.fieldManager", "inlay-trace");
        let object = world_with("x")
            .with_settings(&settings.to_string())
            .send(request)
            .object();
        let trace = object["metadata"]["annotations"]["inlay/trace"]
            .as_str()
            .unwrap();
        assert_eq!(
            (trace.contains("facts"), trace.contains("found")),
            (is_shown, is_shown),
            "{trace}"
        );
    }
}

#[test]
fn a_policy_with_no_other_work_holds_the_controller_to_refreshes() {
    let settings =
        "{annotations: {enabled: false}, controller: {serviceAccount: inlay/controller}}";
    let (mut world, stored) = (World::default().with_settings(settings), deployment());
    world.update(INLAY, &stored, &stored).assert_unchanged();
    world
        .update(TENANT, &stored, &labelled(&stored))
        .assert_unchanged();
    world
        .update(INLAY, &stored, &labelled(&stored))
        .assert_refused(&["may only refresh"]);
}
