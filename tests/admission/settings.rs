//! Settings are refused with the place of each fault.

use inlay_policy::settings::Settings;

use crate::harness::*;

fn faults(settings: &str) -> String {
    let problems = Settings::from_json(&yaml(settings).to_string()).unwrap_err();
    problems
        .iter()
        .map(|problem| format!("{problem}\n"))
        .collect()
}

#[test]
fn nothing_needs_to_be_set() {
    for text in [
        "{}",
        "null",
        r#"{"annotations": null, "lookups": {"kinds": null}, "rules": null}"#,
    ] {
        assert_eq!(Settings::from_json(text).unwrap().annotations.key, PATCH);
    }
}

#[test]
fn a_fault_outside_the_rules_has_its_path() {
    for (settings, place, cause) in [
        ("lookup: {}", "settings", "unknown field `lookup`"),
        (
            "annotations: {enable: true}",
            "annotations",
            "unknown field `enable`",
        ),
        (
            "annotations: {key: not a key}",
            "annotations.key",
            "annotation key",
        ),
        ("fieldValidation: strict", "fieldValidation", "`Strict`"),
        (
            "lookups: {acrossNamespaces: true}",
            "lookups.acrossNamespaces",
            "Always",
        ),
        (
            "lookups: {kinds: [{apiVersion: v1}]}",
            "lookups.kinds[0]",
            "`kind`",
        ),
        (
            "lookups: {kinds: [{apiVersion: a/v1, kind: A, resource: '*'}]}",
            "lookups.kinds[0]",
            "plural",
        ),
        (
            "lookups: {kinds: [{apiVersion: v1, kind: A}, {apiVersion: v1, kind: A}]}",
            "lookups.kinds[1]",
            "earlier",
        ),
        (
            "lookups: {public: [{apiVersion: v1, kind: Secret, nmae: a}]}",
            "lookups.public[0]",
            "`nmae`",
        ),
        (
            "lookups: {public: [{apiVersion: v1, kind: Secret, name: '*'}]}",
            "lookups.public[0]",
            "name",
        ),
        (
            "lookups: {public: [{apiVersion: v1, kind: Node, namespace: a}]}",
            "lookups.public[0]",
            "cluster-scoped",
        ),
        ("rules: [{patch: a}]", "rules[0]", "`name`"),
    ] {
        assert_holds(&faults(settings), &[place, cause]);
    }
}

#[test]
fn a_fault_in_a_rule_has_the_rules_name_and_the_place() {
    let source = |rest: &str| {
        format!("patchTemplate: a, sourceObjectRefs: [{{apiVersion: v1, kind: Secret, {rest}}}]")
    };
    for (rule, place, cause) in [
        ("pacth: a", "pacth", "unknown field"),
        ("patch: \"a\\n {{ if }}\"", "patch, line 2", "if"),
        (
            "validate: '{{ uper 1 }}'",
            "validate, line 1, column 4",
            "upper",
        ),
        (
            "patch: a, patchType: merged",
            "patchType",
            "application/merge-patch+json",
        ),
        (
            "patch: a, patchTemplate: b",
            "",
            "both patch and patchTemplate",
        ),
        (
            "patch: a, sourceObjectRefs: [{apiVersion: v1, kind: Secret, name: a}]",
            "",
            "only patchTemplate",
        ),
        ("failurePolicy: Fail", "", "does nothing"),
        ("defaults: {spec: {}}", "defaults", "`defaults: |`"),
        ("patch: a, patchType: replace", "patchType", "`replace: |`"),
        ("patch: a, forEach: container", "forEach", "JSONPath"),
        ("patch: a, follow: true", "follow", "UPDATE"),
        (
            "patch: a, namespaceSelector: [{key: a, operator: Exists}]",
            "namespaceSelector",
            "matchLabels",
        ),
        ("patch: a, operations: []", "operations", "CREATE"),
        ("patch: a, operations: [PATCH]", "operations[0]", "`PATCH`"),
        (
            "patch: a, namespaceSelector: {matchLabel: {}}",
            "namespaceSelector",
            "`matchLabel`",
        ),
        (
            "patch: a, namespaceSelector: {matchLabels: {a: b c}}",
            "namespaceSelector",
            "label value",
        ),
        (
            "patch: a, namespaceSelector: {matchExpressions: [{key: a, operator: In}]}",
            "namespaceSelector",
            "need values",
        ),
        (&source("name: '{{'"), "sourceObjectRefs[0].name", "line 1"),
        (
            &source("name: a, fieldPath: '.a['"),
            "sourceObjectRefs[0].fieldPath",
            "jsonpath",
        ),
    ] {
        let settings = format!(
            "rules: [{{name: mine, targetObjectRef: {{apiVersion: v1, kind: Pod}}, {rule}}}]"
        );
        assert_holds(&faults(&settings), &["rule \"mine\"", place, cause]);
    }
}

#[test]
fn every_fault_is_reported_at_once() {
    let rule = "{name: twin, targetObjectRef: {apiVersion: v1, kind: Pod}, patch: '{{'}";
    let faults = faults(&format!("rules: [{rule}, {rule}]"));
    assert_holds(&faults, &["repeated"]);
    assert_eq!(faults.lines().count(), 3);
}

#[test]
fn the_manuals_settings_do_what_they_say() {
    let namespace =
        yaml("{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: apps}}}");
    let facts = source(
        "ConfigMap",
        "platform",
        "cluster-info",
        yaml("region: north"),
    );
    let mut world = World::holding([namespace, facts])
        .with_settings(include_str!("../../test_data/all-settings.yaml"));
    let account = object("v1", "ServiceAccount", yaml("{}")).with("metadata.name", "default");
    assert_eq!(
        world.create(COLLEAGUE, &account).object()["metadata"]["labels"]["region"],
        "north"
    );
    let with_token = account.with("secrets", yaml("[{name: token}]"));
    world
        .create(COLLEAGUE, &with_token)
        .assert_refused(&["secrets: must be empty"]);
}
