//! Values stay values: the five steps, in annotations and in rules.

mod empty_blocks;
mod flaws;
mod large;
mod rule_steps;

use serde_json::{Value, json};

use crate::harness::*;

/// Runs a template in which `$v` is `value`, as an annotation.
pub fn annotation(target: &Value, patch_type: &str, template: &str, value: &Value) -> Answer {
    let object = target
        .patched_by(&with_value(template))
        .annotated(TYPE, patch_type);
    World::holding([holder(value)]).create(ADMIN, &object)
}

/// The same, as a rule.
pub fn rule(target: &Value, patch_type: &str, template: &str, value: &Value) -> Answer {
    let rule = json!({"patch": with_value(template), "patchType": patch_type});
    World::holding([holder(value)])
        .with_settings(&one_rule(target, rule))
        .create(ADMIN, target)
}

fn holder(value: &Value) -> Value {
    source("ConfigMap", "shop", "holder", json!({"v": value}))
}

fn with_value(template: &str) -> String {
    format!(r#"{{{{ $v := fromConfigMap "shop" "holder" "v" }}}}{template}"#)
}

/// Asserts what is at `pointer` after both kinds of template.
#[track_caller]
fn both(
    target: &Value,
    template: &str,
    value: impl Into<Value>,
    pointer: &str,
    expected: impl Into<Value>,
) {
    let (value, expected) = (value.into(), expected.into());
    for run in [annotation, rule] {
        let object = run(target, "", template, &value).object();
        assert_eq!(
            object.pointer(pointer),
            Some(&expected),
            "{template} with {value}"
        );
    }
}

#[track_caller]
fn in_spec(template: &str, value: impl Into<Value>, expected: Value) {
    both(&widget(json!({})), template, value, "/spec", expected);
}

#[track_caller]
fn in_data(template: &str, value: impl Into<Value>, expected: &str) {
    both(&config_map(json!({})), template, value, "/data/a", expected);
}

#[test]
fn serialised_text_is_read_as_yaml() {
    let value = json!({"list": [1, "2", {"a": "x\ny\n"}], "no": "no", "text": "a: b"});
    for template in [
        "spec: {{ toJson $v }}",
        "spec: {{ toPrettyJson $v | nindent 2 }}",
        "spec:\n  {{- toYaml $v | nindent 2 }}",
        "spec:\n{{ toYaml $v | indent 4 }}\n",
        "spec:\n  {{ toYaml $v | indent 2 | trim }}\n",
        "{{ toYaml (dict \"spec\" $v) }}",
        "{{ define \"x\" }}{{ toYaml . }}{{ end }}spec: {{ include \"x\" $v | nindent 2 }}",
    ] {
        in_spec(template, value.clone(), value.clone());
    }
    in_spec(
        "spec: {a: {{ quote $v }}, b: {{ squote $v }} }",
        3,
        json!({"a": "3", "b": "3"}),
    );
    in_spec(
        "spec: { {{ quote $v }}: {{ printf \"%q\" $v }} }",
        "a\"\u{1}",
        json!({"a\"\u{1}": "a\"\u{1}"}),
    );
}

#[test]
fn serialised_entries_and_items_join_those_around_them() {
    let template = "spec:\n  a: 1\n  {{- toYaml $v | nindent 2 }}\n  z: 2";
    in_spec(
        template,
        json!({"b": [1], "c": 1}),
        json!({"a": 1, "b": [1], "c": 1, "z": 2}),
    );
    let template = "spec:\n  l:\n  - a\n  {{- toYaml $v | nindent 2 }}\n  - z";
    in_spec(
        template,
        json!([[1], {"b": 1}]),
        json!({"l": ["a", [1], {"b": 1}, "z"]}),
    );
    in_spec(
        "spec:\n  l:\n  - {{ toYaml $v | nindent 4 }}",
        json!([1, 2]),
        json!({"l": [[1, 2]]}),
    );
}

#[test]
fn serialised_text_in_a_scalar_is_text() {
    let value = json!({"a": [1], "b": {"c": 2}});
    let text = "a:\n- 1\nb:\n  c: 2\n";
    in_data(
        "data:\n  a: |\n    {{- toYaml $v | nindent 4 }}\n",
        value.clone(),
        text,
    );
    let nested = "top:\n  a:\n  - 1\n  b:\n    c: 2";
    in_data(
        "data:\n  a: |-\n    top:\n    {{- toYaml $v | nindent 6 }}\n",
        value.clone(),
        nested,
    );
    in_data(
        "data:\n  a: |\n    {{- toYaml $v | nindent 4 }}\n",
        json!([1, 2]),
        "- 1\n- 2\n",
    );
    in_data(
        "data: {a: '{{ toJson $v }}'}",
        value,
        r#"{"a":[1],"b":{"c":2}}"#,
    );
}

#[test]
fn text_made_from_serialised_or_laid_out_is_yaml_only_in_an_annotation() {
    let target = widget(json!({}));
    let template = r#"spec: {a: {{ toJson $v | replace "1" "2" }} }"#;
    assert_eq!(
        annotation(&target, "", template, &json!([1])).object()["spec"]["a"],
        json!([2])
    );
    assert_eq!(
        rule(&target, "", template, &json!([1])).object()["spec"]["a"],
        "[2]"
    );
    let (template, lines) = ("spec:\n  a: {{ $v | nindent 4 }}", json!("b: 1\nc: 2"));
    assert_eq!(
        annotation(&target, "", template, &lines).object()["spec"]["a"],
        json!({"b": 1, "c": 2})
    );
    assert_eq!(
        rule(&target, "", template, &lines).object()["spec"]["a"],
        lines
    );
}

#[test]
fn a_digest_or_encoding_of_serialised_text_is_a_plain_value() {
    in_data(
        "data:\n  a: {{ toJson $v | adler32sum }}",
        json!([]),
        "18153657",
    );
    in_data("data:\n  a: {{ toJson $v | b64enc }}", json!([]), "W10=");
}

#[test]
fn a_string_field_takes_text_byte_for_byte() {
    for text in [
        "012345", "no", "", " a ", "a: b", "[x]", "\"q\"", "it's", "# c", "~", "a\r\nb\n",
        "\u{FDD0}",
    ] {
        in_data("data:\n  a: {{ $v }}", text, text);
        in_data("data:\n  a:\n    {{ $v }}\n", text, text);
        in_data(
            "data:\n  a: <{{ $v }}> # {{ $v }}",
            text,
            &format!("<{text}>"),
        );
    }
    in_data("data:\n  a: {{ $v }}", 8080, "8080");
    in_data("data:\n  a: run {{ $v }}", "", "run");
}

#[test]
fn a_block_scalar_ends_with_one_line_break() {
    for template in [
        "data:\n  a: |\n    {{ $v }}\n",
        "data:\n  a: |\n    {{- $v | nindent 4 }}\n",
    ] {
        in_data(template, "x\n y", "x\n y\n");
        in_data(template, "x\n y\n", "x\n y\n");
    }
    in_data("data:\n  a: |- # {{ $v }}\n    {{ $v }}\n", "x\n", "x\n");
    in_data("data:\n  a: |-\n    {{- $v | nindent 4 }}\n", "x\n", "x");
}

#[test]
fn a_json_patch_is_guided_by_its_path() {
    let template = "- {op: add, value: {{ $v }}, path: /metadata/labels}\n";
    let template = template.replace("{{ $v }}", "{n: {{ $v }} }")
        + "- op: replace\n  path: {{ quote \"/spec/replicas\" }}\n  value: {{ $v }}";
    for run in [annotation, rule] {
        let object = run(
            &deployment(),
            JSON_PATCH,
            &template.replace("{n:", "{k:"),
            &json!("3"),
        )
        .object();
        assert_eq!(object["metadata"]["labels"]["k"], "3");
        assert_eq!(object["spec"]["replicas"], 3);
    }
}

#[test]
fn a_number_or_boolean_field_takes_its_type() {
    let target = deployment();
    both(
        &target,
        "spec:\n  replicas: {{ $v }}",
        "3\n",
        "/spec/replicas",
        3,
    );
    both(
        &target,
        "spec:\n  replicas: {{ $v }}0",
        "3",
        "/spec/replicas",
        30,
    );
    both(
        &target,
        "spec:\n  paused: {{ $v }}",
        "true",
        "/spec/paused",
        true,
    );
    for (template, text) in [
        ("spec:\n  replicas: {{ $v }}", "many"),
        ("spec:\n  replicas: '{{ $v }}'", "3"),
    ] {
        let answer = annotation(&target, "", template, &json!(text));
        answer.assert_refused(&["spec.replicas", "line 2, column 3"]);
    }
}

#[test]
fn without_a_schema_only_what_prints_back_is_a_number_or_boolean() {
    for (text, value) in [
        ("3", json!(3)),
        ("-1.5", json!(-1.5)),
        ("true", json!(true)),
    ] {
        in_spec("spec:\n  a: {{ $v }}", text, json!({"a": value}));
        in_spec("spec:\n  a: \"{{ $v }}\"", text, json!({"a": text}));
    }
    let long = "12345678901234567890";
    for text in [
        "012345", "1.10", "1.0", "1e3", "-0", "+1", "no", "True", "null", "", "a: b", "a #b", long,
    ] {
        in_spec("spec:\n  a: {{ $v }}", text, json!({"a": text}));
    }
    in_spec("spec:\n  a: {{ $v }}", 1.5e21, json!({"a": 1.5e21}));
}

#[test]
fn a_field_that_takes_both_follows_the_same_step() {
    let template = "spec:\n  strategy:\n    rollingUpdate:\n      maxSurge: {{ $v }}";
    for (text, value) in [
        ("2", json!(2)),
        ("25%", json!("25%")),
        ("02", json!("02")),
        ("0.5", json!("0.5")),
        ("true", json!("true")),
    ] {
        both(
            &deployment(),
            template,
            text,
            "/spec/strategy/rollingUpdate/maxSurge",
            value,
        );
    }
}

#[test]
fn an_annotation_may_paste_yaml_and_a_rule_may_not() {
    let target = widget(json!({}));
    for (template, text, pasted) in [
        (
            "spec:\n  a: {{ $v }}",
            "[x, {b: 1}]",
            json!({"a": ["x", {"b": 1}]}),
        ),
        ("spec:\n  a: [{{ $v }}]", "x,z", json!({"a": ["x", "z"]})),
        ("spec:\n  a:\n    {{ $v }}", "b: 1", json!({"a": {"b": 1}})),
        (
            "spec:\n  a: 1\n  {{ $v }}\n  c: 3",
            "b: 2",
            json!({"a": 1, "b": 2, "c": 3}),
        ),
        ("spec:\n  a: 1\n{{ $v }}", "  b: 2", json!({"a": 1, "b": 2})),
        ("spec: { {{ $v }} }", "a: 1, b: 2", json!({"a": 1, "b": 2})),
        ("spec:\n  a: {{ $v }}\n    b: 1", "", json!({"a": {"b": 1}})),
        ("{{ $v }}", "spec:\n  a: 1", json!({"a": 1})),
    ] {
        assert_eq!(
            annotation(&target, "", template, &json!(text)).object()["spec"],
            pasted
        );
        assert_ne!(
            rule(&target, "", template, &json!(text)).reply["mutated_object"]["spec"],
            pasted
        );
    }
}

#[test]
fn pasting_one_value_leaves_the_others_as_they_are() {
    let template = "data:\n  a: {{ $v }}\n  {{ \"b: pasted\" }}\n  c: |-\n    {{ $v }}\n";
    let text = "x: 1\ny: '2'";
    let object = annotation(&config_map(json!({})), "", template, &json!(text)).object();
    assert_eq!(object["data"], json!({"a": text, "b": "pasted", "c": text}));
}

#[test]
fn what_prints_nothing_is_no_value() {
    in_spec(
        "{{ $v }}\nspec:\n  {{ warn \"w\" }}\n  a: 1\n  {{ $v }}\n  b: 'x'{{ $v }}\n",
        "",
        json!({"a": 1, "b": "x"}),
    );
    for template in [
        "{{ $v }}",
        "# {{ $v }}\n{{ $v }}",
        "---\n",
        "{{ toYaml nil }}",
    ] {
        in_spec(template, "", json!({}));
    }
}

#[test]
fn values_stay_values_inside_a_definition_and_behind_an_alias() {
    let defined =
        "{{ define \"x\" }}a: {{ . }}\nb: 1{{ end }}spec:{{ include \"x\" $v | nindent 2 }}";
    in_spec(defined, "01\n2", json!({"a": "01\n2", "b": 1}));
    in_spec(
        "spec:\n  a: &x {{ $v }}\n  b: *x",
        "01",
        json!({"a": "01", "b": "01"}),
    );
    in_spec(
        "spec:\n  a: !!str {{ $v }}\n  b: !!int {{ $v }}",
        "3",
        json!({"a": "3", "b": 3}),
    );
}

#[test]
fn a_template_with_crlf_or_a_bom_gives_the_same() {
    let object = |template: &str| {
        World::default()
            .create(ADMIN, &config_map(json!({})).patched_by(template))
            .object()
    };
    let clean = "# note\ndata:\n  a: {{ \"01\" }}\n  {{ \"b: c\" }}\n  d: |\n    {{ \"e\" }}\n";
    for saved in [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("---\n{clean}---\n"),
    ] {
        assert_eq!(
            object(&saved)["data"],
            json!({"a": "01", "b": "c", "d": "e\n"})
        );
    }
}

#[test]
fn a_printed_key_is_a_directive_only_in_an_annotation() {
    let target = widget(json!({"keep": 1}));
    for (template, value) in [
        ("spec:\n  {{ $v }}: replace", json!("$patch")),
        ("spec:\n  {{ quote $v }}: replace", json!("$patch")),
        ("spec:\n  ${{ $v }}: replace", json!("patch")),
        ("spec: {{ toJson $v }}", json!({"$patch": "replace"})),
        (
            "spec: {{ toYaml $v | nindent 2 }}",
            json!({"$patch": "replace"}),
        ),
    ] {
        assert_eq!(
            annotation(&target, "", template, &value).object()["spec"],
            json!({})
        );
        rule(&target, "", template, &value).assert_refused(&["directive"]);
    }
    in_spec("spec:\n  {{ $v }}: {a: 1}", "<<", json!({"<<": {"a": 1}}));
}

#[test]
fn a_map_sent_in_place_of_a_list_adds_no_key_to_a_rule() {
    let template = "- op: add\n  path: /spec/a\n  value:\n  {{- toYaml $v | nindent 2 }}";
    let run = |value: Value| rule(&widget(json!({})), JSON_PATCH, template, &value);
    assert_eq!(run(json!([1])).object()["spec"], json!({"a": [1]}));
    run(json!({"path": "/spec/b", "value": 1})).assert_refused(&["indent it"]);
}
