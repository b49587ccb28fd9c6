//! Inputs whose cost is in the object: splitting it, patching it, and telling what changed.

use serde_json::{Value, json};

use super::{Family, lines};
use crate::objects::{
    APPLY, JSON_PATCH, MERGE, STRATEGIC, annotated, config_map, deployment, map_of, widget,
    with_patch_type,
};
use crate::scenario::Scenario;

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    ("json-patch-shifts", 10_000, |n| operations(n, 100_000, "{op: add, path: /spec/list/0, value: 1}")),
    ("json-patch-removals", 10_000, |n| operations(n, 100_000, "{op: remove, path: /spec/list/0}")),
    ("json-patch-moves", 10_000, |n| operations(n, 20_000, "{op: move, from: /spec/list/0, path: /spec/list/-}")),
    ("json-patch-large-copies", 10_000, |n| operations(n, 1000, "{op: copy, from: /spec/list, path: /spec/copy}")),
    ("json-patch-kept-copies", 10_000, |n| operations(n, 40, "{op: copy, from: /spec/list, path: /spec/k{{ $i }}}")),
    ("strategic-keyed-list", 40_000, |n| keyed_list(n, STRATEGIC, "{name: v{{ $i }}, value: b}")),
    ("strategic-new-items", 40_000, |n| keyed_list(n, STRATEGIC, "{name: w{{ $i }}}")),
    ("strategic-deletions", 40_000, |n| keyed_list(n, STRATEGIC, "{name: v{{ $i }}, $patch: delete}")),
    ("strategic-one-key", 40_000, |n| keyed_list(n, STRATEGIC, "{name: v0, value: b}")),
    ("strategic-set", 100_000, |n| finalizers(n, STRATEGIC)),
    ("apply-keyed-list", 40_000, |n| keyed_list(n, APPLY, "{name: v{{ $i }}, value: b}")),
    ("apply-new-items", 40_000, |n| keyed_list(n, APPLY, "{name: w{{ $i }}}")),
    ("apply-set", 100_000, |n| finalizers(n, APPLY)),
    ("receipt-many-paths", 60_000, |n| Scenario::create(changing_keys(n, 1))),
    ("receipt-deep-paths", 20_000, |n| Scenario::create(changing_keys(n, 90))),
    ("dense-numbers", 750_000, |n| Scenario::create(dense(json!(vec![0; n]), COMPARES))),
    ("dense-maps", 190_000, |n| Scenario::create(dense(json!(vec![json!({"a": 0}); n]), COMPARES))),
    ("dense-nesting", 700_000, |n| Scenario::create(dense(nested(json!(vec![0; n]), 90), COMPARES))),
    ("dense-keys", 130_000, |n| Scenario::create(dense(keys(n), "spec: {dense: {a: b}}"))),
    ("dense-annotations", 130_000, many_annotations),
    ("rules-that-patch", 10_000, |n| rules(n, 10)),
    ("rules-on-a-large-object", 200, |n| rules(n, 100_000)),
];

const COMPARES: &str = "spec: {a: {{ deepEqual .spec (deepCopy .spec) }} }";

pub fn keys(count: usize) -> Value {
    map_of(count, |index| (format!("{index:x}"), json!("a")))
}

fn nested(value: Value, depth: usize) -> Value {
    (0..depth).fold(value, |value, _| [("a", value)].into_iter().collect())
}

fn typed(object: Value, patch_type: &str, patch: &str) -> Value {
    with_patch_type(annotated(object, patch), patch_type)
}

fn operations(count: usize, items: usize, operation: &str) -> Scenario {
    let object = widget(json!({"list": (0..items).collect::<Value>()}));
    let patch = lines(count, &format!("- {operation}"));
    Scenario::create(typed(object, JSON_PATCH, &patch))
}

/// The patch names the items in another order than the object has them.
pub fn keyed_list(count: usize, patch_type: &str, item: &str) -> Scenario {
    let variable = |index| json!({"name": format!("v{index}"), "value": "a"});
    let mut object = deployment(1);
    object["spec"]["template"]["spec"]["containers"][0]["env"] =
        (0..count).rev().map(variable).collect();
    let items = lines(count, &format!("      - {item}"));
    let path = "spec:\n template:\n  spec:\n   containers:\n    - name: part-0\n      env:";
    Scenario::create(typed(object, patch_type, &format!("{path}\n{items}")))
}

fn finalizers(count: usize, patch_type: &str) -> Scenario {
    let mut object = config_map("app", json!({}));
    object["metadata"]["finalizers"] = (0..count).rev().map(|i| format!("f{i}0")).collect();
    let items = lines(count, "  - f{{ $i }}");
    let patch = format!("metadata:\n finalizers:\n{items}");
    Scenario::create(typed(object, patch_type, &patch))
}

/// An object whose patch changes `count` keys, each so many maps down.
pub fn changing_keys(count: usize, depth: usize) -> Value {
    let members = map_of(count, |index| (format!("k{index}"), json!(0)));
    let (open, close) = ("{a: ".repeat(depth), "}".repeat(depth));
    let changes: String = (0..count).map(|index| format!("k{index}: 1,")).collect();
    let patch = format!("spec: {open}{{{changes}}}{close}");
    typed(widget(nested(members, depth)), MERGE, &patch)
}

fn dense(value: Value, patch: &str) -> Value {
    let mut object = annotated(widget(json!({})), patch);
    object["spec"]["dense"] = value;
    object
}

fn many_annotations(count: usize) -> Scenario {
    let mut object = config_map("app", json!({}));
    object["metadata"]["annotations"] = keys(count);
    Scenario::create(annotated(object, "data: {a: b}"))
}

/// Every rule matches, changes the object and checks it.
fn rules(count: usize, object_keys: usize) -> Scenario {
    let rule = |index| {
        let validate = r#"{{ if not .data }}{{ invalid "data" "must not be empty" }}{{ end }}"#;
        json!({"patch": format!("data: {{rule-{index}: done}}"), "validate": validate})
    };
    Scenario::create(config_map("app", keys(object_keys))).with_rules((0..count).map(rule))
}
