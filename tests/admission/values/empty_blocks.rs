//! A block that prints nothing removes no map and no list.

use serde_json::{Value, json};

use super::{annotation, rule};
use crate::harness::*;

const MERGE_PATCH: &str = "application/merge-patch+json";
const APPLY: &str = "application/apply-patch+yaml";

/// What is at `pointer` after the template, which must be the same in an annotation and a rule.
#[track_caller]
fn after(target: &Value, patch_type: &str, template: &str, pointer: &str) -> Option<Value> {
    let [first, second] = [annotation, rule].map(|run| {
        let object = run(target, patch_type, template, &json!("")).object();
        object.pointer(pointer).cloned()
    });
    assert_eq!(first, second, "{template}");
    first
}

#[test]
fn a_map_stays_whatever_printed_nothing() {
    let built_in = deployment().with("metadata.labels", json!({"a": "b"}));
    let custom = widget(json!({"labels": {"a": "b"}}));
    for nothing in [
        "\n  {{- if $v }}\n    x: y\n  {{- end }}",
        "\n  {{ if $v }}\n    x: y\n  {{ end }}\n  # a comment\n",
        " # a comment\n  {{- range list }}\n    x: y\n  {{- end }}\n",
        " {{- with $v }}{{ toYaml . | nindent 4 }}{{ end }}",
        " {{- include \"none\" . | nindent 4 }}",
        "\n    {{ template \"none\" }}",
        " {{ $v }}",
    ] {
        for (target, parent) in [(&built_in, "metadata"), (&custom, "spec")] {
            for patch_type in ["", MERGE_PATCH, APPLY] {
                let template =
                    format!("{{{{ define \"none\" }}}}{{{{ end }}}}{parent}:\n  labels:{nothing}");
                let labels = after(target, patch_type, &template, &format!("/{parent}/labels"));
                assert_eq!(labels, Some(json!({"a": "b"})), "{template}");
            }
        }
    }
}

#[test]
fn a_list_stays_also_in_an_item() {
    let pointer = "/spec/template/spec/containers/0/args";
    let item =
        "spec:\n  template:\n    spec:\n      containers:\n      - name: web\n        args:\n";
    for template in [
        format!("{item}        {{{{- range list }}}}\n        - a\n        {{{{- end }}}}"),
        "spec:\n{{ if $v }}  paused: true{{ end }}".to_owned(),
    ] {
        assert_eq!(
            after(&deployment(), "", &template, pointer),
            Some(json!(["serve"]))
        );
    }
    let operation =
        format!("- op: replace\n  path: {pointer}\n  value:\n  {{{{- range list }}}}{{{{ end }}}}");
    assert_eq!(
        after(&deployment(), JSON_PATCH, &operation, pointer),
        Some(json!(["serve"]))
    );
}

#[test]
fn an_atomic_map_is_not_replaced_by_what_is_left_of_its_patch() {
    let selector = json!({"matchLabels": {"a": "b"}});
    let target = deployment().with("spec.selector", selector.clone());
    let template = "spec:\n  selector:\n    matchLabels:\n    {{- if $v }}{{ end }}";
    assert_eq!(
        after(&target, APPLY, template, "/spec/selector"),
        Some(selector)
    );
}

#[test]
fn a_written_null_removes_a_map_and_an_empty_block_a_scalar() {
    let target = widget(json!({"map": {"a": 1}, "text": "a"}));
    for (template, pointer) in [
        ("spec:\n  map: null", "/spec/map"),
        ("spec:\n  map: {{ if not $v }}null{{ end }}", "/spec/map"),
        ("spec:\n  map: {{ toJson nil }}", "/spec/map"),
        ("spec:\n  map:\n  other: {{ 1 }}", "/spec/map"),
        ("spec:\n{{- if not $v }}\n  map:\n{{- end }}", "/spec/map"),
        ("spec:\n  text: {{ if $v }}b{{ end }}", "/spec/text"),
    ] {
        assert_eq!(after(&target, "", template, pointer), None, "{template}");
    }
}

#[test]
fn a_rule_that_passes_a_map_through_text_is_told_of_replace() {
    let template = r#"spec: {{ toJson .spec | replace "a" "b" }}"#;
    for target in [deployment(), widget(json!({"a": 1}))] {
        let answer = rule(&target, "", template, &json!(""));
        answer.assert_refused(&["line 1", "rule's `replace`", "fromJson"]);
        assert!(!answer.message().contains("toJson"));
    }
}
