//! Inputs whose cost is in what the cluster answers.

use data_encoding::BASE64;
use serde_json::{Value, json};

use super::{Family, lines, patching};
use crate::objects::{
    WIDGET, annotated, config_map, definition, listable, map_of, object, schema_of, widget,
};
use crate::scenario::Scenario;

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    ("list-many-objects", 60_000, |n| listing(n, 1, r#"{{ len (lookup "v1" "ConfigMap" "shop" "").items }}"#)),
    ("list-large-objects", 1000, |n| listing(n, 50_000, r#"{{ len (lookup "v1" "ConfigMap" "shop" "").items }}"#)),
    ("list-selected-again", 1000, |n| listing(2000, 1, &lines(n, r#"{{ $_ := lookup "v1" "ConfigMap" "shop" "" "a notin (b)" }}"#))),
    ("list-large-selected", 3000, |n| listing(n, 50_000, r#"{{ len (lookup "v1" "ConfigMap" "shop" "" "!a").items }}"#)),
    ("reads-100", 400_000, hundred_reads),
    ("crd-described", 2700, |n| defined_by(schema_of(&map_of(n, |i| (format!("k{i}"), json!("a")))))),
    ("crd-dense", 35_000, |n| defined_by(json!({"type": "object", "properties": map_of(n, |i| (format!("k{i}"), json!({"type": "string"})))}))),
    ("redaction-many-lines", 250_000, |n| redacting(&"ab\n".repeat(n))),
    ("redaction-near-matches", 40_000, |n| redacting(&"aaaaaaaaaaaaaaab\n".repeat(n))),
    ("redaction-matches", 40_000, |n| redacting(&"a\n".repeat(n))),
];

fn sources(count: usize, bytes: usize) -> impl Iterator<Item = Value> {
    (0..count).map(move |i| config_map(&format!("source-{i}"), json!({"a": "a".repeat(bytes)})))
}

fn listing(count: usize, bytes: usize, actions: &str) -> Scenario {
    patching(&format!("data:\n  found: \"{actions}\""))
        .settings(listable("ConfigMap"))
        .cluster(sources(count, bytes))
}

fn hundred_reads(bytes: usize) -> Scenario {
    let read = r#"  k{{ $i }}: {{ fromConfigMap "shop" (print "source-" $i) "a" | len | quote }}"#;
    patching(&format!("data:\n{}", lines(100, read))).cluster(sources(100, bytes))
}

/// A patch that needs the schema, and sets as many of its fields as it has.
fn defined_by(mut schema: Value) -> Scenario {
    let fields = schema["properties"].as_object().map_or(0, |all| all.len());
    schema["properties"]["list"] = schema_of(&json!(["a"]));
    let patch = format!("spec:\n  list: [b]\n{}", lines(fields, "  k{{ $i }}: a"));
    let object = annotated(widget(json!({"list": ["a"]})), &patch);
    Scenario::create(object).cluster([definition(WIDGET, schema)])
}

/// As many long warnings as are kept, after reading a Secret that holds `text`.
fn redacting(text: &str) -> Scenario {
    let mut secret = object("v1", "Secret", "large");
    secret["data"] = json!({"a": BASE64.encode(text.as_bytes())});
    let warnings = lines(100, r#"{{ print $i (repeat 1000 "a") | warn }}"#);
    patching(&format!(
        r#"{{{{ $_ := fromSecret "shop" "large" "a" }}}}{warnings}"#
    ))
    .cluster([secret])
}
