//! What becomes of a patch's result: immutable fields, sizes, leftovers and tokens.

use serde_json::{Value, json};

use crate::harness::*;

fn world_with(value: &str) -> World {
    World::holding([source(
        "ConfigMap",
        "shop",
        "facts",
        json!({"value": value}),
    )])
}

#[test]
fn an_immutable_field_keeps_its_stored_value_but_the_requesters_change_goes_on() {
    let template = r#"{{ $value := fromConfigMap "shop" "facts" "value" }}
metadata: {labels: {value: {{ $value }} }}
spec: {containers: [{name: web, image: "web:{{ $value }}", workingDir: "/{{ $value }}"}]}"#;
    let pod = object(
        "v1",
        "Pod",
        json!({"spec": {"containers": [{"name": "web"}]}}),
    )
    .patched_by(template);
    let stored = world_with("first").create(TENANT, &pod).object();
    let answer =
        world_with("second").update(TENANT, &stored, &stored.with("spec.hostname", "mine"));
    answer.assert_warned(&["immutable", "/spec"]);
    let containers = json!([{"name": "web", "image": "web:second", "workingDir": "/first"}]);
    assert_eq!(
        answer.object()["spec"],
        json!({"containers": containers, "hostname": "mine"})
    );
    assert_eq!(answer.object()["metadata"]["labels"]["value"], "second");
}

#[test]
fn a_patch_that_takes_most_of_the_budget_can_be_applied_again() {
    let manifest = |rounds: u32| {
        config_map(json!({"a": "PLACEHOLDER"})).patched_by(&format!(
            "{{{{ range {rounds} }}}}{{{{ end }}}}data: {{a: {{{{ .kind }}}} }}"
        ))
    };
    let fits =
        |rounds| World::default().create(TENANT, &manifest(rounds)).reply["accepted"] == true;
    let mut rounds = 100_000;
    while fits(2 * rounds) {
        rounds *= 2;
    }
    let stored = World::default().create(TENANT, &manifest(rounds)).object();
    let applied = World::default().update(TENANT, &stored, &manifest(rounds).with("data.b", "new"));
    assert_eq!(
        applied.object()["data"],
        json!({"a": "ConfigMap", "b": "new"})
    );
}

#[test]
fn a_result_that_could_not_be_updated_later_is_refused() {
    let manifest = config_map(json!({}))
        .patched_by(r#"data: {a: {{ fromConfigMap "shop" "facts" "value" }} }"#);
    world_with(&"x".repeat(1_040_000))
        .create(TENANT, &manifest)
        .assert_refused(&["too large to be updated"]);
    world_with(&"<".repeat(200_000))
        .create(TENANT, &manifest)
        .assert_refused(&["too large to be updated"]);
    let room = 256 * 1024 - PATCH.len() - 100;
    let crowded = manifest.annotated("a", &"x".repeat(room));
    world_with("x")
        .create(TENANT, &crowded)
        .assert_refused(&["256 KiB", "receipt"]);
}

fn with_variable(name: &str) -> String {
    format!(
        "spec: {{template: {{spec: {{containers: [{{name: web, env: [{{name: {name}, value: v}}]}}]}}}}}}"
    )
}

fn variables(deployment: &Value) -> Vec<&str> {
    let env = deployment["spec"]["template"]["spec"]["containers"][0]["env"]
        .as_array()
        .into_iter()
        .flatten();
    env.map(|variable| variable["name"].as_str().unwrap())
        .collect()
}

#[test]
fn what_only_an_earlier_patch_added_is_named_or_pruned() {
    let stored = World::default()
        .create(TENANT, &deployment().patched_by(&with_variable("ENV")))
        .object();
    let renamed = stored.patched_by(&with_variable("STAGE"));
    let left = World::default().update(TENANT, &stored, &renamed);
    left.assert_warned(&["env/name=ENV", "annotations.prune"]);
    assert_eq!(variables(&left.object()), ["ENV", "STAGE"]);

    let mut pruning = World::default().with_settings("annotations: {prune: true}");
    assert_eq!(
        variables(&pruning.update(TENANT, &stored, &renamed).object()),
        ["STAGE"]
    );
    let refreshed = left.object().annotated(REFRESH, "1");
    assert_eq!(
        variables(&pruning.update(TENANT, &left.object(), &refreshed).object()),
        ["STAGE"]
    );
    let unpatched = pruning
        .update(TENANT, &stored, &stored.without_annotation(PATCH))
        .object();
    assert_eq!(unpatched["spec"], deployment()["spec"]);
}

#[test]
fn what_someone_has_changed_or_claimed_is_not_pruned() {
    let mut pruning = World::default().with_settings("annotations: {prune: true}");
    let stored = pruning
        .create(
            TENANT,
            &config_map(json!({})).patched_by("data: {a: x, b: x, c: x}"),
        )
        .object();
    let owner =
        json!([{"manager": "other", "operation": "Apply", "fieldsV1": {"f:data": {"f:b": {}}}}]);
    let sent = stored
        .patched_by("data: {d: x}")
        .with("data.a", "mine")
        .with("metadata.managedFields", owner);
    let data = json!({"a": "mine", "b": "x", "d": "x"});
    assert_eq!(
        pruning.update(TENANT, &stored, &sent).object()["data"],
        data
    );
}

fn tagged() -> Value {
    let spec =
        json!({"tags": {"cluster/ID": "owned"}, "volumes": [{"name": "ID-data"}], "zone": "ID-a"});
    widget(spec)
        .patched_by(r#"ID: {{ fromConfigMap "shop" "facts" "value" }}"#)
        .annotated(TYPE, "replace")
}

fn filled(id: &str) -> Value {
    json!({"tags": {format!("cluster/{id}"): "owned"}, "volumes": [{"name": format!("{id}-data")}], "zone": format!("{id}-a")})
}

#[test]
fn a_token_that_anyone_sends_later_is_replaced_or_refused() {
    let mut world = world_with("heron");
    let stored = world.create(TENANT, &tagged()).object();
    assert_eq!(stored["spec"], filled("heron"));
    let sent = stored.with("spec.elsewhere", json!([{"ID": "ID"}]));
    assert_eq!(
        world.update(ADMIN, &stored, &sent).object()["spec"]["elsewhere"],
        json!([{"heron": "heron"}])
    );
    World::default()
        .update(COLLEAGUE, &stored, &sent)
        .assert_refused(&["was not found"]);
    let edited = world.update(COLLEAGUE, &stored, &stored.with("spec.zone", "another"));
    assert_eq!(edited.object()["spec"]["zone"], "another");
}

#[test]
fn an_apply_that_merges_a_token_in_beside_its_earlier_result_leaves_one() {
    let stored = world_with("heron").create(TENANT, &tagged()).object();
    let merged = stored
        .with("spec.tags.cluster/ID", "owned")
        .with(
            "spec.volumes",
            json!([{"name": "ID-data"}, {"name": "heron-data"}]),
        )
        .with("spec.zone", "ID-a")
        .annotated(
            "kubectl.kubernetes.io/last-applied-configuration",
            &tagged().to_string(),
        );
    for id in ["heron", "stork"] {
        assert_eq!(
            world_with(id).update(TENANT, &stored, &merged).object()["spec"],
            filled(id)
        );
    }
}

#[test]
fn a_token_is_replaced_in_a_secrets_decoded_data() {
    // The values are "db.ID", and bytes that are no text.
    let secret = object(
        "v1",
        "Secret",
        json!({"data": {"host": "ZGIuSUQ=", "raw": "/ID/"}}),
    );
    let stored = World::default()
        .create(
            TENANT,
            &secret.patched_by("ID: heron").annotated(TYPE, "replace"),
        )
        .object();
    assert_eq!(
        stored["data"],
        json!({"host": "ZGIuaGVyb24=", "raw": "/ID/"})
    );
    let sent = stored.with("data.other", "SUQ=");
    assert_eq!(
        World::default().update(COLLEAGUE, &stored, &sent).object()["data"]["other"],
        "aGVyb24="
    );
}
