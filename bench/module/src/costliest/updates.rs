//! Updates that run a patch three times, each time on a budget of its own.

use inlay_testhost::Request;
use serde_json::json;

use super::{Family, lines};
use crate::objects::{JSON_PATCH, annotated, map_of, widget, with_patch_type};
use crate::scenario::Scenario;

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    ("three-runs-of-loops", 400_000, |n| three_runs(&lines(n, r#"{{- $_ := printf "%d" $i }}"#), 0)),
    ("three-runs-of-memory", 80, |n| three_runs(&keeping(n), 0)),
    ("three-runs-of-yaml", 100_000, |n| three_runs(&adding(n), 0)),
    ("three-runs-of-operations", 9999, |n| three_runs(&lines(n, "- {op: add, path: /spec/keys/k{{ $i }}, value: b}"), 60_000)),
    ("three-runs-on-many-keys", 400_000, |n| three_runs(&lines(n, r#"{{- $_ := printf "%d" $i }}"#), 60_000)),
];

/// Actions that keep so many megabytes in the object's map, which outlives the run.
fn keeping(megabytes: usize) -> String {
    lines(
        megabytes,
        r#"{{- $_ := set $ (print $i) (repeat 1000 (repeat 1000 "a")) }}"#,
    )
}

fn adding(maps: usize) -> String {
    format!(
        "- {{op: add, path: /spec/new, value: [{{{{ repeat {maps} `{{a: b}},` | indent 0 }}}}]}}"
    )
}

/// A new patch whose unguarded append finds its item in the list already. The second run shows
/// that, and the third is on the list without the item.
fn three_runs(work: &str, keys: usize) -> Scenario {
    let keys = map_of(keys, |index| (format!("k{index}"), json!(0)));
    let stored = widget(json!({"list": ["a"], "keys": keys}));
    let patch = format!("- {{op: add, path: /spec/list/-, value: a}}\n{work}");
    let object = with_patch_type(annotated(stored.clone(), &patch), JSON_PATCH);
    Scenario::of(Request::update(stored, object))
}
