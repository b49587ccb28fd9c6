//! Inputs that cost more than one run: an update's undo, a rule's check of its idempotence, and a
//! rule that only warns. Each has a budget of its own.

use serde_json::{Value, json};

use super::objects::{changing_keys, keyed_list, keys};
use super::{Family, lines};
use crate::objects::{STRATEGIC, annotated, map_of, widget, with_patch_type};
use crate::scenario::Scenario;

/// Each is a CREATE. What is timed is the UPDATE that sends the same manifest again.
#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    ("update-of-keys", 20_000, |n| Scenario::create(changing_keys(n, 1))),
    ("update-of-deep-keys", 20_000, |n| Scenario::create(changing_keys(n, 90))),
    ("update-of-items", 10_000, |n| keyed_list(n, STRATEGIC, "{name: v{{ $i }}, value: b}")),
    ("update-of-new-items", 10_000, |n| keyed_list(n, STRATEGIC, "{name: w{{ $i }}}")),
    ("update-of-tokens", 10_000, tokens),
    ("update-of-a-dense-object", 450_000, |n| patched(json!({"dense": vec![0; n]}), "spec: {a: {{ len .spec.dense }} }")),
    ("update-of-keys-and-a-loop", 400_000, |n| patched(keys(6000), &(setting(6000) + &looping(n)))),
];

/// The same, for rules that overwrite a value and so run twice.
#[rustfmt::skip]
pub const RULE_FAMILIES: &[Family] = &[
    ("update-by-a-rule-of-keys", 60_000, |n| ruled(keys(n), [json!({"patch": setting(n)})])),
    ("update-by-a-rule-of-a-loop", 400_000, |n| ruled(keys(1), [overwriting(n, "Enforce")])),
    ("update-by-a-rule-that-warns", 400_000, |n| ruled(keys(1), [overwriting(n, "Enforce"), overwriting(n, "Warn")])),
];

fn looping(rounds: usize) -> String {
    lines(rounds, r#"{{- $_ := printf "%d" $i }}"#)
}

/// A patch that overwrites the first of [`keys`].
fn setting(count: usize) -> String {
    format!("spec:\n{}", lines(count, r#"  "{{ printf "%x" $i }}": b"#))
}

/// Such a rule runs twice on an update.
fn overwriting(rounds: usize, mode: &str) -> Value {
    json!({"patch": setting(1) + &looping(rounds), "mode": mode})
}

fn patched(spec: Value, patch: &str) -> Scenario {
    Scenario::create(annotated(widget(spec), patch))
}

fn ruled(spec: Value, rules: impl IntoIterator<Item = Value>) -> Scenario {
    Scenario::create(widget(spec)).with_rules(rules)
}

fn tokens(count: usize) -> Scenario {
    let spec = map_of(count, |index| (format!("k{index}"), json!("a-ID")));
    Scenario::create(with_patch_type(annotated(widget(spec), "ID: b"), "replace"))
}
