//! Administrators' rules: matching, order, checks and failures.

use serde_json::{Value, json};

use crate::harness::*;

fn namespace(name: &str, tier: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"tier": tier}}})
}

/// A world whose rules are all for ConfigMaps.
fn with_rules(rules: &str) -> World {
    let mut rules = yaml(rules);
    for rule in rules.as_array_mut().unwrap() {
        *rule = rule
            .with("targetObjectRef.apiVersion", "v1")
            .with("targetObjectRef.kind", "ConfigMap");
    }
    World::holding([namespace("shop", "apps")]).with_settings(&json!({"rules": rules}).to_string())
}

fn is_patched(rule: &str, target: &Value, request: Value) -> bool {
    let rule = yaml(rule).with("patch", "metadata: {labels: {ran: 'yes'}}");
    let mut world =
        World::holding([namespace("shop", "apps")]).with_settings(&one_rule(target, rule));
    world.send(request).object()["metadata"]["labels"]["ran"] == "yes"
}

#[test]
fn each_condition_selects() {
    let object = config_map(json!({}))
        .with("metadata.labels.team", "web")
        .annotated("note", "a b");
    for (condition, right, wrong) in [
        ("targetObjectRef: {name: X}", "app", "other"),
        ("targetObjectRef: {namespace: X}", "shop", "bank"),
        (
            "targetObjectRef: {labelSelector: {matchLabels: {team: X}}}",
            "web",
            "db",
        ),
        (
            "targetObjectRef: {labelSelector: {matchExpressions: [{key: team, operator: X}]}}",
            "Exists",
            "DoesNotExist",
        ),
        (
            "targetObjectRef: {annotationSelector: {matchExpressions: [{key: note, operator: X, values: [a b]}]}}",
            "In",
            "NotIn",
        ),
        (
            "namespaceSelector: {matchLabels: {tier: X}}",
            "apps",
            "system",
        ),
        ("operations: [X]", "CREATE", "UPDATE"),
        ("exclude: {namespaces: [X]}", "bank", "shop"),
        ("exclude: {users: [X]}", ADMIN, TENANT),
        ("exclude: {groups: [X]}", "guests", "staff"),
    ] {
        let create = || request("CREATE", TENANT, &object, None);
        assert!(
            is_patched(&condition.replace('X', right), &object, create()),
            "{condition}"
        );
        assert!(
            !is_patched(&condition.replace('X', wrong), &object, create()),
            "{condition}"
        );
    }
    for other in [
        object.with("kind", "Secret"),
        object.with("apiVersion", "example.com/v1"),
    ] {
        assert!(!is_patched(
            "{}",
            &object,
            request("CREATE", TENANT, &other, None)
        ));
    }
}

#[test]
fn a_namespace_selector_works_as_in_a_webhook_configuration() {
    let rule = "namespaceSelector: {matchLabels: {tier: apps}}";
    let created =
        |object: Value| is_patched(rule, &object, request("CREATE", ADMIN, &object, None));
    assert!(created(namespace("new", "apps")));
    assert!(!created(namespace("shop", "system")));
    assert!(created(
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one"}})
    ));

    let mut world = with_rules(&format!("[{{name: r, {rule}, patch: '{{}}'}}]"));
    let homeless = config_map(json!({})).with("metadata.namespace", "gone");
    world
        .create(ADMIN, &homeless)
        .assert_refused(&["namespaceSelector", "Namespace gone"]);
}

#[test]
fn pods_are_patched_on_create_only_unless_the_rule_says_otherwise() {
    let pod = object("v1", "Pod", json!({}));
    let update = || request("UPDATE", TENANT, &pod, Some(&pod));
    assert!(is_patched(
        "{}",
        &pod,
        request("CREATE", TENANT, &pod, None)
    ));
    assert!(!is_patched("{}", &pod, update()));
    assert!(is_patched("operations: [UPDATE]", &pod, update()));
}

#[test]
fn subresources_and_updates_of_finalizers_alone_are_left_alone() {
    let stored = config_map(json!({})).with("metadata.finalizers", json!(["a"]));
    let released = stored
        .with("metadata.finalizers", json!([]))
        .with("metadata.managedFields", json!([]));
    let update = |object: &Value| request("UPDATE", TENANT, object, Some(&stored));
    assert!(is_patched("{}", &stored, update(&stored)));
    assert!(!is_patched(
        "{}",
        &stored,
        update(&stored).with("subResource", "status")
    ));
    assert!(!is_patched("{}", &stored, update(&released)));
    assert!(is_patched(
        "{}",
        &stored,
        update(&released.with("data.a", "b"))
    ));
    assert!(is_patched(
        "{}",
        &stored,
        update(&released.with("metadata.labels.a", "b"))
    ));
}

#[test]
fn rules_run_in_order_after_the_annotation_and_are_named_in_the_audit_log() {
    let mut world = with_rules(
        r#"
- {name: first, patch: "{data: {a: '{{ .data.a }}1'}, metadata: {labels: {next: 'yes'}}}"}
- {name: idle, patch: "data: {a: '{{ .data.a }}'}"}
- name: second
  targetObjectRef: {labelSelector: {matchLabels: {next: 'yes'}}}
  patch: "data: {a: '{{ .data.a }}2'}""#,
    );
    let answer = world.create(TENANT, &config_map(json!({})).patched_by("data: {a: '0'}"));
    assert_eq!(answer.object()["data"]["a"], "012");
    assert_eq!(
        answer.reply["audit_annotations"],
        json!({"rules": "first,second"})
    );
}

#[test]
fn rules_that_undo_each_other_give_no_mutation() {
    let mut world =
        with_rules("[{name: a, patch: 'data: {k: two}'}, {name: b, patch: 'data: {k: one}'}]");
    world
        .create(TENANT, &config_map(json!({"k": "one"})))
        .assert_unchanged();
}

#[test]
fn all_errors_of_all_checks_are_reported_together() {
    let mut world = with_rules(
        r#"
- {name: two, validate: '{{ invalid "data.a" "is short" }}{{ invalid "data.b" "is long" }}'}
- {name: fails, validate: '{{ fail "closed today" }}'}
- {name: one, validate: 'dropped: [ {{ invalid "data.c" "is odd" }}'}"#,
    );
    world
        .create(TENANT, &config_map(json!({})))
        .assert_refused(&[
            "rule \"two\": ConfigMap \"app\" is invalid: [data.a: is short, data.b: is long]\n",
            "rule \"fails\", validate, line 1",
            "closed today",
            "rule \"one\": ConfigMap \"app\" is invalid: data.c: is odd",
        ]);
}

const NO_DEBUG: &str =
    r#"validate: '{{ if .data.debug }}{{ invalid "data.debug" "is not allowed" }}{{ end }}'"#;

#[test]
fn checks_see_the_final_object_so_nothing_dodges_them() {
    let guarded = format!(
        "- {{name: guard, targetObjectRef: {{labelSelector: {{matchLabels: {{env: live}}}}}}, {NO_DEBUG}}}"
    );
    let live = config_map(json!({})).with("metadata.labels.env", "live");
    assert_eq!(with_rules(&guarded).create(TENANT, &live).object(), live);
    with_rules(&guarded)
        .create(TENANT, &live.patched_by("data: {debug: 'on'}"))
        .assert_refused(&["data.debug"]);

    let later = format!(
        "{guarded}\n- {{name: later, patch: '{{data: {{debug: x}}, metadata: {{labels: {{env: live}} }} }}'}}"
    );
    with_rules(&later)
        .create(TENANT, &config_map(json!({})))
        .assert_refused(&["data.debug"]);

    // The request changes only finalizers, but its annotation changes more.
    let sly = live.patched_by("{{ if .metadata.finalizers }}data: {debug: 'on'}{{ end }}");
    let stored = with_rules(&guarded).create(TENANT, &sly).object();
    let update = stored.with("metadata.finalizers", json!(["a"]));
    with_rules(&guarded)
        .update(TENANT, &stored, &update)
        .assert_refused(&["data.debug"]);
}

#[test]
fn a_delete_is_checked_against_the_old_object_and_never_patched() {
    let mut world = with_rules(&format!(
        "- {{name: r, operations: [DELETE], patch: 'data: {{a: b}}', {NO_DEBUG}}}"
    ));
    let mut delete = |stored: Value| world.send(request("DELETE", TENANT, &stored, Some(&stored)));
    delete(config_map(json!({}))).assert_unchanged();
    delete(config_map(json!({"debug": "on"}))).assert_refused(&["data.debug"]);
}

#[test]
fn no_template_sees_what_another_sets_or_defines() {
    let read = r#"(lookup "v1" "Namespace" "" "shop").metadata.labels"#;
    let meddle = format!(
        r#"{{{{ define "d" }}}}x{{{{ end }}}}{{{{ $_ := set {read} "tier" "x" }}}}{{{{ $_ := set .data "k" "x" }}}}{{{{ $_ := set request.userInfo "username" "x" }}}}"#
    );
    let report = format!(
        "data: {{out: '{{{{ {read}.tier }}}} {{{{ .data.k }}}} {{{{ request.userInfo.username }}}}'}}"
    );
    let rules = json!([{"name": "a", "patch": meddle}, {"name": "b", "patch": report}]);
    let object = config_map(json!({"k": "sent"})).patched_by(&meddle);
    let answer = with_rules(&rules.to_string()).create(ADMIN, &object);
    assert_eq!(
        answer.object()["data"],
        json!({"k": "sent", "out": "apps sent admin"})
    );
    let rules =
        json!([{"name": "a", "patch": meddle}, {"name": "b", "patch": "{{ include \"d\" . }}"}]);
    with_rules(&rules.to_string())
        .create(ADMIN, &object)
        .assert_refused(&["rule \"b\""]);
}

#[test]
fn text_given_to_tpl_cannot_change_what_the_rule_goes_on_to_read() {
    let patch = "{{ $_ := tpl .data.text . }}data: {out: '{{ .data.k }}'}";
    let object = config_map(json!({"k": "sent", "text": r#"{{ $_ := set .data "k" "x" }}"#}));
    let answer =
        with_rules(&json!([{"name": "r", "patch": patch}]).to_string()).create(TENANT, &object);
    assert_eq!(answer.object()["data"]["out"], "sent");
}

#[test]
fn ignore_skips_a_failing_rule_but_not_a_limit_or_a_finding() {
    let object = config_map(json!({}));
    let run = |policy: &str, field: &str, template: &str| {
        let rule = json!({"name": "r", "failurePolicy": policy, field: template});
        with_rules(&json!([rule, {"name": "next", "patch": "data: {a: b}"}]).to_string())
            .create(TENANT, &object)
    };
    for field in ["patch", "validate"] {
        run("Fail", field, "{{ .absent }}")
            .assert_refused(&[&format!("rule \"r\", {field}, line 1")]);
        let skipped = run("Ignore", field, "{{ .absent }}");
        skipped.assert_warned(&["rule \"r\"", ".absent", "skipped"]);
        assert_eq!(skipped.object()["data"], json!({"a": "b"}));
        run("Ignore", field, "{{ range 1000000000 }}{{ end }}").assert_refused(&["work limit"]);
        run("Ignore", field, r#"{{ invalid "a" "b" }}{{ .absent }}"#).assert_refused(&["a: b"]);
    }
}

#[test]
fn a_rule_that_takes_most_of_the_budget_can_run_twice_on_an_update() {
    let object = config_map(json!({"a": "LOUD"}));
    let world = |rounds: u32| {
        let patch =
            format!("{{{{ range {rounds} }}}}{{{{ end }}}}data: {{a: {{{{ lower .data.a }}}} }}");
        with_rules(&json!([{"name": "r", "patch": patch}]).to_string())
    };
    let mut rounds = 100_000;
    while world(2 * rounds).create(TENANT, &object).reply["accepted"] == true {
        rounds *= 2;
    }
    let stored = world(rounds).create(TENANT, &object).object();
    let updated = world(rounds).update(TENANT, &stored, &object.with("data.a", "LOUDER"));
    assert_eq!(updated.object()["data"], json!({"a": "louder"}));
}

#[test]
fn a_rule_that_is_not_idempotent_refuses_an_update_by_name() {
    let object = config_map(json!({"a": "x"}));
    let mut world = with_rules(
        r#"[{name: grows, failurePolicy: Ignore, patch: "data: {a: '{{ .data.a }}x'}"}]"#,
    );
    assert_eq!(world.create(TENANT, &object).object()["data"]["a"], "xx");
    world
        .update(TENANT, &object, &object)
        .assert_refused(&["rule \"grows\"", "not idempotent"]);

    let mut world = with_rules(&format!(
        "[{{name: r, patchType: {JSON_PATCH}, patch: '[{{op: remove, path: /data/a}}]'}}]"
    ));
    world
        .update(TENANT, &object, &object)
        .assert_refused(&["not idempotent", "it fails"]);
}

#[test]
fn a_null_in_a_new_list_item_does_not_keep_a_rule_from_settling() {
    let sent = deployment();
    let patch = "spec: {template: {spec: {containers: [{name: proxy, env: null}]}}}";
    let mut world = World::default().with_settings(&one_rule(&sent, json!({"patch": patch})));
    let object = world.update(TENANT, &sent, &sent).object();
    assert_eq!(
        object["spec"]["template"]["spec"]["containers"][0]["name"],
        "proxy"
    );
}

#[test]
fn only_the_templates_of_matching_rules_are_parsed() {
    let mut world = with_rules("[{name: r, targetObjectRef: {name: other}, patch: '{}'}]");
    world.settings["rules"][0]["patch"] = "{{ broken".into();
    world
        .create(TENANT, &config_map(json!({})))
        .assert_unchanged();
    let other = config_map(json!({})).with("metadata.name", "other");
    world
        .create(TENANT, &other)
        .assert_refused(&["rule \"r\", patch"]);
}

#[test]
fn a_rule_never_meets_what_a_later_one_has_added() {
    let target = "targetObjectRef: {apiVersion: v1, kind: Pod}, podTemplates: true";
    let each = format!("{{name: each, {target}, forEach: containers, defaults: 'workingDir: /'}}");
    let sidecar =
        format!("{{name: sidecar, {target}, defaults: 'spec: {{containers: [{{name: log}}]}}'}}");
    let mut world = World::default().with_settings(&format!("rules: [{each}, {sidecar}]"));
    let stored = world.create(TENANT, &deployment()).object();
    world.update(TENANT, &stored, &stored).assert_unchanged();
}
