//! Inputs whose cost is in the rendered text: its YAML, and the values printed into it.

use serde_json::{Value, json};

use super::{Family, lines, patching};
use crate::objects::{annotated, config_map, map_of, widget};
use crate::scenario::Scenario;

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    ("yaml-long-template", 120_000, |n| patching(&format!("data:\n{}", numbered(n, |i| format!("  k{i}: a\n"))))),
    ("yaml-flat-list", 1_000_000, |n| list_of(n, "1,")),
    ("yaml-floats", 200_000, |n| list_of(n, "1.7e-308,")),
    ("yaml-small-maps", 300_000, |n| list_of(n, "{a: b},")),
    ("yaml-deep-lists", 10_000, |n| list_of(n, &format!("{}{},", "[".repeat(90), "]".repeat(90)))),
    ("yaml-deep-maps", 4000, |n| list_of(n, &format!("{}1{},", "{a: ".repeat(90), "}".repeat(90)))),
    ("yaml-anchored-flat-list", 1_000_000, |n| anchored_list_of(n, "1,")),
    ("yaml-anchored-floats", 200_000, |n| anchored_list_of(n, "1.7e-308,")),
    ("yaml-anchored-small-maps", 300_000, |n| anchored_list_of(n, "{a: b},")),
    ("yaml-anchored-deep-lists", 10_000, |n| anchored_list_of(n, &format!("{}{},", "[".repeat(90), "]".repeat(90)))),
    ("yaml-anchored-deep-maps", 4000, |n| anchored_list_of(n, &format!("{}1{},", "{a: ".repeat(90), "}".repeat(90)))),
    ("yaml-late-anchor", 300_000, |n| spec(&format!("[{} &a 1]", repeated(n, "{a: b},")))),
    ("yaml-repeated-keys", 300_000, |n| spec(&format!("{{ {} }}", repeated(n, "a: b,")))),
    ("yaml-aliases", 50_000, |n| spec(&format!("[&a [{}], {}]", repeated(20, "{a: b},"), repeated(n, "*a,")))),
    ("yaml-anchors", 150_000, |n| spec(&format!("[{}]", numbered(n, |i| format!("&a{i} 1,"))))),
    ("yaml-merge-keys", 20_000, merge_keys),
    ("yaml-long-scalar", 1_000_000, |n| spec(&format!("\"{}\"", repeated(n, r"\0")))),
    ("yaml-comments", 1_000_000, |n| patching(&repeated(n, "#\n"))),
    ("values-bare", 150_000, |n| patching(&data(n, r#"{{ "v" }}"#))),
    ("values-quoted", 150_000, |n| patching(&data(n, r#""{{ "a: b" }}""#))),
    ("values-in-one-scalar", 1_000_000, |n| patching(&format!("data:\n  k: a{{{{ range {n} }}}}{{{{ \"b\" }}}}{{{{ end }}}}"))),
    ("values-in-a-block", 400_000, |n| patching(&format!("data:\n  k: |\n{}", lines(n, r#"    {{ "a\nb" }}"#)))),
    ("values-as-keys", 150_000, |n| patching(&format!("data:\n{}", lines(n, r#"  {{ print "k" $i }}: a"#)))),
    ("values-pasted", 100_000, |n| spec(&lines(n, r#"  - {{ "{a: [b, c]}" }}"#))),
    ("values-pasted-lines", 100_000, |n| patching(&format!("data:\n{}", lines(n, r#"  {{ printf "k%d: a" $i }}"#)))),
    ("values-to-yaml", 100_000, |n| spec(&lines(n, r#"  - {{ dict "a" $i | toYaml | nindent 4 }}"#))),
    ("rule-bare", 150_000, |n| by_rule(n, r#"{{ "a: b" }}"#)),
    ("rule-quote", 150_000, |n| by_rule(n, "{{ quote $i }}")),
    ("rule-to-yaml", 100_000, |n| by_rule(n, r#"{{ dict "a" $i | toYaml | nindent 4 }}"#)),
    ("rule-to-json", 100_000, |n| by_rule(n, r#"{{ dict "a" $i | toJson }}"#)),
    ("rule-object-to-yaml", 120_000, |n| copying(n, "toYaml .data | nindent 2")),
    ("rule-object-to-json", 120_000, |n| copying(n, "toJson .data")),
];

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// An action that prints YAML for a few steps, so that reading it gets the whole budget.
fn repeated(count: usize, yaml: &str) -> String {
    format!("{{{{ repeat {count} `{yaml}` | indent 0 }}}}")
}

/// A patch of a kind that has no schema.
fn spec(yaml: &str) -> Scenario {
    Scenario::create(annotated(
        widget(json!({})),
        &format!("spec:\n value: {yaml}"),
    ))
}

fn list_of(count: usize, item: &str) -> Scenario {
    spec(&format!("[{}]", repeated(count, item)))
}

/// An anchor sends the text to the reader that knows all of YAML.
fn anchored_list_of(count: usize, item: &str) -> Scenario {
    spec(&format!("&a [{}]", repeated(count, item)))
}

fn merge_keys(count: usize) -> Scenario {
    let members = numbered(50, |index| format!("k{index}: a,"));
    let merges = repeated(count, "{<<: [*a, *a]},");
    spec(&format!("[&a {{{members}}}, {merges}]"))
}

fn data(count: usize, value: &str) -> String {
    format!(
        "data:\n{}",
        lines(count, &format!("  k{{{{ $i }}}}: {value}"))
    )
}

fn by_rule(count: usize, item: &str) -> Scenario {
    let patch = format!("spec:\n list:\n{}", lines(count, &format!("  - {item}")));
    Scenario::create(widget(json!({}))).with_rules([json!({"patch": patch})])
}

/// A rule that serialises all the requester's data back into its patch.
fn copying(keys: usize, pipeline: &str) -> Scenario {
    let data = map_of(keys, |index| (format!("k{index}"), Value::from("a")));
    let patch = format!("data: {{{{ {pipeline} }}}}");
    Scenario::create(config_map("app", data)).with_rules([json!({"patch": patch})])
}
