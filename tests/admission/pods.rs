//! What Kubernetes does to a Pod before and after admission.

use inlay_kubernetes::ClusterError;
use serde_json::{Value, json};

use crate::harness::*;

fn pod(spec: Value) -> Value {
    object("v1", "Pod", json!({"spec": spec}))
}

fn controlled(kind: &str, labels: Value) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": "app", "controller": true});
    pod(json!({}))
        .with("metadata.ownerReferences", json!([owner]))
        .with("metadata.labels", labels)
}

fn labelling(selector: Value) -> World {
    let controller = object(
        "apps/v1",
        "ReplicaSet",
        json!({"spec": {"selector": selector}}),
    );
    let rule = json!({"patch": "metadata: {labels: {team: retail, tier: web}}"});
    World::holding([controller]).with_settings(&one_rule(&pod(json!({})), rule))
}

#[test]
fn only_a_label_that_the_selector_needs_is_held() {
    let expression = |operator, values| json!({"matchExpressions": [{"key": "team", "operator": operator, "values": values}]});
    for (selector, own, expected) in [
        (
            json!({"matchLabels": {"team": "sales"}}),
            json!("sales"),
            json!("sales"),
        ),
        (
            json!({"matchLabels": {"app": "a"}}),
            json!("sales"),
            json!("retail"),
        ),
        (
            expression("In", json!(["sales", "retail"])),
            json!("sales"),
            json!("retail"),
        ),
        (
            expression("NotIn", json!(["retail"])),
            json!("sales"),
            json!("sales"),
        ),
        (
            expression("DoesNotExist", json!([])),
            Value::Null,
            Value::Null,
        ),
    ] {
        let mut labels = json!({"app": "a", "team": own});
        labels
            .as_object_mut()
            .unwrap()
            .retain(|_, it| !it.is_null());
        let answer = labelling(selector.clone()).create(ADMIN, &controlled("ReplicaSet", labels));
        let labels = &answer.object()["metadata"]["labels"];
        assert_eq!(
            (&labels["team"], &labels["tier"]),
            (&expected, &json!("web")),
            "{selector}"
        );
        assert_eq!(
            answer.warnings().is_empty(),
            expected == "retail",
            "{selector}"
        );
    }
}

#[test]
fn a_controller_that_cannot_be_read_does_not_let_a_label_past_a_rule() {
    let mut world = labelling(json!({}));
    let made_up = controlled("StatefulSet", json!({"team": "sales"}));
    world
        .create(TENANT, &made_up)
        .assert_refused(&["StatefulSet shop/app was not found"]);
    world
        .failing
        .push(("ReplicaSet", ClusterError::KindNotGranted));
    let changed = controlled("ReplicaSet", json!({"team": "sales"}));
    world
        .create(TENANT, &changed)
        .assert_refused(&["cannot be checked"]);
    let added = world
        .create(TENANT, &controlled("ReplicaSet", json!({})))
        .object();
    assert_eq!(added["metadata"]["labels"]["team"], "retail");
}

#[test]
fn the_annotation_of_a_mirror_pod_gets_no_tenant_past_a_check() {
    let mirror = pod(json!({})).annotated("kubernetes.io/config.mirror", "1");
    let rule = json!({"validate": r#"{{ invalid "spec" "is wrong" }}"#});
    let mut world = World::default().with_settings(&one_rule(&mirror, rule));
    world.create(TENANT, &mirror).assert_refused(&["is wrong"]);
    world.create("system:node:a", &mirror).assert_unchanged();
}

#[test]
fn a_patch_of_the_whole_pod_leaves_earlier_debug_containers() {
    let with = |images: &[(&str, &str)]| {
        let containers = images
            .iter()
            .map(|(name, image)| json!({"name": name, "image": image}));
        pod(json!({"ephemeralContainers": containers.collect::<Value>()}))
    };
    let rule = json!({
        "targetObjectRef": {"subresource": "ephemeralcontainers"}, "operations": ["UPDATE"],
        "replace": "busybox: mirrored",
    });
    let (stored, sent) = (
        with(&[("a", "busybox")]),
        with(&[("a", "busybox"), ("b", "busybox")]),
    );
    let request =
        request("UPDATE", ADMIN, &sent, Some(&stored)).with("subResource", "ephemeralcontainers");
    let answer = World::default()
        .with_settings(&one_rule(&sent, rule))
        .send(request);
    assert_eq!(
        answer.object(),
        with(&[("a", "busybox"), ("b", "mirrored")])
    );
}

#[test]
fn default_requests_count_sidecars_against_the_pods_own_resources() {
    let rule =
        json!({"forEach": "containers", "defaults": "resources: {requests: {memory: 128Mi}}"});
    for (side, amount, policy, fits) in [
        ("limits", "200Mi", Value::Null, true),
        ("limits", "200Mi", json!("Always"), false),
        ("limits", "256Mi", json!("Always"), true),
        ("requests", "100Mi", Value::Null, false),
    ] {
        let sent = pod(json!({
            "resources": {side: {"memory": amount}},
            "initContainers": [{"name": "a", "restartPolicy": policy}], "containers": [{"name": "b"}],
        }));
        let mut world = World::default().with_settings(&one_rule(&sent, rule.clone()));
        assert_eq!(world.create(ADMIN, &sent).object() != sent, fits, "{sent}");
    }
}

#[test]
fn reading_the_object_for_each_item_costs_no_more_than_once() {
    let containers: Value = (0..3000)
        .map(|index| json!({"name": format!("c{index}")}))
        .collect();
    let sent = pod(json!({"containers": containers}));
    let patch =
        "workingDir: /{{ len object.spec.containers }}-{{ (first object.spec.containers).name }}";
    let rule = json!({"forEach": "containers", "patch": patch});
    let admitted = World::default()
        .with_settings(&one_rule(&sent, rule))
        .create(ADMIN, &sent)
        .object();
    assert_eq!(
        admitted["spec"]["containers"][2999]["workingDir"],
        "/3000-c0"
    );
}

#[test]
fn what_one_item_sets_in_the_object_does_not_reach_the_next() {
    let sent = pod(json!({"hostname": "h", "containers": [{"name": "a"}, {"name": "b"}]}));
    for change in [r#"set $spec "hostname" .name"#, r#"unset $spec "hostname""#] {
        let patch = format!(
            "{{{{ $spec := object.spec }}}}workingDir: {{{{ $spec.hostname }}}}\
             {{{{ $_ := {change} }}}}{{{{ object.spec.hostname }}}}"
        );
        let rule = json!({"forEach": "containers", "patch": patch});
        let admitted = World::default()
            .with_settings(&one_rule(&sent, rule))
            .create(ADMIN, &sent)
            .object();
        assert_eq!(admitted["spec"]["containers"][1]["workingDir"], "hh");
    }
}

fn for_templates(mut rule: Value) -> World {
    rule["podTemplates"] = true.into();
    World::default().with_settings(&one_rule(&pod(json!({})), rule))
}

#[test]
fn a_new_workloads_template_stays_within_its_selector() {
    let sent = deployment()
        .with("spec.selector.matchLabels.team", "sales")
        .with("spec.template.metadata.labels.team", "sales");
    let answer =
        for_templates(json!({"patch": "metadata: {labels: {team: retail}}"})).create(ADMIN, &sent);
    answer.assert_unchanged();
    answer.assert_warned(&["/spec/template/metadata/labels/team"]);
}

#[test]
fn a_rewrite_passes_over_a_blank_image() {
    let with = |image: &str| {
        let containers = json!([{"name": "a", "image": " "}, {"name": "b", "image": image}]);
        deployment().with("spec.template.spec.containers", containers)
    };
    let patch = "image: mirror.example.com/{{ (parseImage .image).repository }}";
    let mut world = for_templates(json!({"forEach": "containers", "patch": patch}));
    let admitted = world.create(ADMIN, &with("quay.io/b")).object();
    assert_eq!(admitted["spec"], with("mirror.example.com/b")["spec"]);
}
