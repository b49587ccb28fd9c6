//! The ways by which a user with the role `edit` might get round a rule.

use serde_json::{Value, json};

use crate::harness::*;

const KUBELET: &str = "system:node:one";
const REGISTRY: &str =
    r#"{{ if not (hasPrefix "own/" .image) }}{{ invalid "image" "must be our own" }}{{ end }}"#;
const AT_MOST_3: &str =
    r#"{{ if gt .spec.replicas 3 }}{{ invalid "spec.replicas" "must be at most 3" }}{{ end }}"#;

fn world(target: &Value, rule: Value) -> World {
    World::holding([target.clone()]).with_settings(&one_rule(target, rule))
}

fn pod(image: &str) -> Value {
    object(
        "v1",
        "Pod",
        json!({"spec": {"containers": [{"name": "web", "image": image}]}}),
    )
}

fn labelled(object: &Value, key: &str, value: &str) -> Value {
    object.with(&format!("metadata.labels.{key}"), value)
}

fn on_subresource(
    operation: &str,
    (group, plural, name): (&str, &str, &str),
    object: &Value,
    stored: Option<&Value>,
) -> Value {
    request(operation, TENANT, object, stored)
        .with(
            "resource",
            json!({"group": group, "version": "v1", "resource": plural}),
        )
        .with("subResource", name)
}

fn scale(from: u32, to: u32) -> Value {
    let scale = |replicas| {
        object(
            "autoscaling/v1",
            "Scale",
            json!({"spec": {"replicas": replicas}}),
        )
    };
    on_subresource(
        "UPDATE",
        ("apps", "deployments", "scale"),
        &scale(to),
        Some(&scale(from)),
    )
}

#[test]
fn a_pods_check_refuses_a_new_violation_and_lets_an_old_one_be() {
    let (good, bad) = (pod("own/web"), pod("other/web"));
    let mut world = world(
        &good,
        json!({"forEach": "containers", "validate": REGISTRY}),
    );
    world
        .update(TENANT, &good, &bad)
        .assert_refused(&["must be our own"]);
    world
        .update(TENANT, &bad, &pod("worse/web"))
        .assert_refused(&["must be our own"]);
    world
        .update(TENANT, &bad, &labelled(&bad, "a", "b"))
        .assert_unchanged();
    world.update(KUBELET, &good, &bad).assert_unchanged();
    let only_creates =
        json!({"operations": ["CREATE"], "forEach": "containers", "validate": REGISTRY});
    self::world(&good, only_creates)
        .update(TENANT, &good, &bad)
        .assert_unchanged();
}

#[test]
fn a_pods_check_sees_a_debug_container() {
    let stored = pod("own/web");
    let mut world = world(
        &stored,
        json!({"forEach": ".spec.ephemeralContainers[*]", "validate": REGISTRY}),
    );
    let sent = stored.with(
        "spec.ephemeralContainers",
        json!([{"name": "debug", "image": "other/sh"}]),
    );
    let request = on_subresource(
        "UPDATE",
        ("", "pods", "ephemeralcontainers"),
        &sent,
        Some(&stored),
    );
    world
        .send(request)
        .assert_refused(&["spec.ephemeralContainers[0].image"]);
}

#[test]
fn a_pods_patch_overrules_what_an_update_changes_and_touches_nothing_else() {
    let patch =
        "metadata: {labels: {team: sales}}\nspec: {containers: [{name: web, image: mirror/web}]}";
    let stored = labelled(&pod("old/web"), "team", "sales");
    let mut world = world(&stored, json!({"patch": patch}));
    assert_eq!(
        world
            .update(TENANT, &stored, &labelled(&stored, "team", "mine"))
            .object(),
        stored
    );
    assert_eq!(
        world.update(TENANT, &stored, &pod("old/web")).object(),
        stored
    );
    world
        .update(TENANT, &stored, &labelled(&stored, "a", "b"))
        .assert_unchanged();
    let new_image = stored.with("spec.containers.0.image", "new/web");
    assert_eq!(
        world.update(TENANT, &stored, &new_image).object()["spec"],
        pod("mirror/web")["spec"]
    );
}

#[test]
fn a_rule_about_replicas_sees_a_scale() {
    let selected = json!({"labelSelector": {"matchLabels": {"tier": "small"}}});
    let rule = json!({"targetObjectRef": selected, "validate": AT_MOST_3});
    let mut small = world(&labelled(&deployment(), "tier", "small"), rule.clone());
    small.send(scale(1, 3)).assert_unchanged();
    small
        .send(scale(1, 4))
        .assert_refused(&["Deployment \"app\" is invalid", "at most 3"]);
    let autoscaler = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";
    small
        .send(scale(1, 4).with("userInfo.username", autoscaler))
        .assert_refused(&["at most 3"]);
    world(&deployment(), rule)
        .send(scale(1, 4))
        .assert_unchanged();

    let capped = "metadata: {labels: {a: b}}\nspec: {replicas: {{ min .spec.replicas 3 }} }";
    assert_eq!(
        world(&deployment(), json!({"patch": capped}))
            .send(scale(1, 9))
            .object(),
        scale(1, 3)["object"]
    );
    let mut unrelated = world(&deployment(), json!({"validate": "{{ fail \"no\" }}"}));
    unrelated.send(scale(1, 9)).assert_unchanged();
    assert_eq!(unrelated.calls, [""; 0]);
}

#[test]
fn dropping_the_selected_label_does_not_dodge_the_same_write() {
    let selected = json!({"labelSelector": {"matchLabels": {"tier": "small"}}});
    let stored = labelled(&deployment(), "tier", "small");
    let mut world = world(
        &stored,
        json!({"targetObjectRef": selected, "validate": AT_MOST_3}),
    );
    let large = deployment().with("spec.replicas", 9);
    world
        .update(TENANT, &stored, &large)
        .assert_refused(&["at most 3"]);
    world
        .update(TENANT, &stored, &deployment())
        .assert_unchanged();
    world
        .update(TENANT, &stored.with("spec.replicas", 9), &large)
        .assert_unchanged();

    // Nor does a Pod that comes back into a rule bring its violation along.
    let rule = json!({"targetObjectRef": selected, "forEach": "containers", "validate": REGISTRY});
    let outside = pod("other/web");
    self::world(&outside, rule)
        .update(TENANT, &outside, &labelled(&outside, "tier", "small"))
        .assert_refused(&["our own"]);
}

#[test]
fn a_made_up_owner_does_not_free_a_replica_set() {
    let owners = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "controller": true}]);
    let owned = object("apps/v1", "ReplicaSet", json!({})).with("metadata.ownerReferences", owners);
    let mut world = world(
        &owned,
        json!({"patch": "metadata: {labels: {team: sales}}"}),
    );
    let stored = world.create(TENANT, &owned).object();
    assert_eq!(stored["metadata"]["labels"]["team"], "sales");
    assert_eq!(
        world
            .update(TENANT, &stored, &labelled(&stored, "team", "mine"))
            .object(),
        stored
    );
    world
        .create(
            "system:serviceaccount:kube-system:deployment-controller",
            &owned,
        )
        .assert_unchanged();
    world
        .update(TENANT, &owned, &labelled(&owned, "a", "b"))
        .assert_unchanged();
}

#[test]
fn a_locked_finalizer_goes_only_when_the_object_is_being_deleted() {
    let plain = config_map(json!({}));
    let mut world = world(
        &plain,
        json!({"patch": "metadata: {finalizers: [example.com/keep]}\ndata: {a: b}"}),
    );
    let stored = world.create(TENANT, &plain).object();
    let released = |object: &Value| object.with("metadata.finalizers", json!([]));
    assert_eq!(
        world.update(TENANT, &stored, &released(&stored)).object(),
        stored
    );
    let terminating = stored.with("metadata.deletionTimestamp", "2026-01-01T00:00:00Z");
    world
        .update(TENANT, &terminating, &released(&terminating))
        .assert_unchanged();
    // An object that is older than the rule gains another's finalizer, and nothing of the rule's.
    let held = plain.with("metadata.finalizers", json!(["example.com/keep"]));
    world
        .update(
            TENANT,
            &held,
            &held.with("metadata.finalizers", json!(["example.com/keep", "other"])),
        )
        .assert_unchanged();
}

#[test]
fn an_eviction_is_a_deletion() {
    let rule = json!({"operations": ["DELETE"], "targetObjectRef": {"labelSelector": {"matchLabels": {"keep": "yes"}}}, "validate": "{{ fail \"it is kept\" }}"});
    let eviction = on_subresource(
        "CREATE",
        ("", "pods", "eviction"),
        &object("policy/v1", "Eviction", json!({})),
        None,
    );
    world(&labelled(&pod("web"), "keep", "yes"), rule.clone())
        .send(eviction.clone())
        .assert_refused(&["it is kept"]);
    world(&pod("web"), rule).send(eviction).assert_unchanged();
}

#[test]
fn a_debug_container_gets_only_the_fields_that_it_may_have() {
    let stored = pod("own/web");
    let patch =
        "{resources: {requests: {cpu: 100m}}, ports: [{containerPort: 80}], workingDir: /tmp}";
    let mut world = world(&stored, json!({"forEach": "containers", "patch": patch}));
    let sent = stored.with(
        "spec.ephemeralContainers",
        json!([{"name": "debug", "resources": {}}]),
    );
    let request = on_subresource(
        "UPDATE",
        ("", "pods", "ephemeralcontainers"),
        &sent,
        Some(&stored),
    );
    assert_eq!(
        world.send(request).object(),
        sent.with("spec.ephemeralContainers.0.workingDir", "/tmp")
    );
}
