//! Seeded properties of printed text.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::*;
use crate::values::{annotation, rule};

const ROUNDS: u64 = 300;
#[rustfmt::skip]
const FRAGMENTS: [&str; 48] = [
    "\n", "\r\n", "\r", "\n  ", "\n    ", "\n- ", "\n---\n", " ", "\t", ": ", ":", ", ", "#", " #",
    "\"", "'", "''", "\\", "\\uFDD0", "\u{FDD0}", "\u{85}", "\u{2028}", "\u{feff}", "\u{0}", "\u{7f}",
    "é", "😀", "{", "}", "[", "]", "|", ">", "&a ", "*a", "!!int ", "? ", "<<", "$patch", "replace",
    "op: add", "path: /spec/planted", "planted", "value", "0", "12", "no", "null",
];

fn hostile_text(rng: &mut Rng) -> String {
    (0..rng.usize(..9))
        .map(|_| rng.choice(FRAGMENTS).unwrap())
        .collect()
}

#[test]
fn any_string_printed_into_a_string_field_is_stored_byte_for_byte() {
    let template = "data:
  bare: {{ $v }}
  double: \"{{ $v }}\"
  single: '{{ $v }}'
  literal: |-
    ({{ $v }})
  folded: >-
    ({{ $v }})
  ({{ $v }}): key
metadata: {labels: {flow: {{ $v }} } }";
    for seed in 0..ROUNDS {
        let text = hostile_text(&mut Rng::with_seed(seed));
        let inside = format!("({text})");
        let expected = json!({
            "bare": text, "double": text, "single": text,
            "literal": inside, "folded": inside, &inside: "key",
        });
        for run in [annotation, rule] {
            let object = run(&config_map(json!({})), "", template, &json!(text)).object();
            assert_eq!(object["data"], expected, "seed {seed}");
            assert_eq!(object["metadata"]["labels"]["flow"], text, "seed {seed}");
        }
    }
}

const WAYS_TO_PRINT: [&str; 20] = [
    "{{ $v }}",
    "x{{ $v }}",
    "\"{{ $v }}\"",
    "'{{ $v }}'",
    "{{ quote $v }}",
    "{{ squote $v }}",
    "{{ toJson $v }}",
    "{{ toYaml $v }}",
    "'{{ toJson $v }}'",
    "\"{{ toYaml $v }}\"",
    "{{ toYaml $v | nindent 6 }}",
    "{{ toYaml $v | indent 1 }}",
    "{{ $v | indent 2 }}",
    "{{ $v | nindent 6 }}",
    "{{ toJson $v | replace \"\\\\n\" \"\\n\" }}",
    "{{ quote $v | trimAll \"\\\"\" }}",
    "{{ printf \"%s-%s\" (quote $v) $v }}",
    "{{ tpl \"{{ . }}\" $v }}",
    "{{ include \"print\" $v }}",
    "|\n      {{- $v | nindent 6 }}",
];

const PATCHES: [(&str, &str); 4] = [
    ("", "spec:\n  into:\n    it: PRINT\n    last: 1\n"),
    ("", "{spec: {into: {it: PRINT , last: 1} } }"),
    (
        JSON_PATCH,
        "- op: add\n  path: /spec/into\n  value:\n    it: PRINT\n    last: 1\n",
    ),
    (
        JSON_PATCH,
        "[{op: add, path: /spec/into, value: {it: PRINT , last: 1} }]",
    ),
];

#[test]
fn no_text_in_the_object_adds_a_key_a_directive_or_an_operation_to_a_rule() {
    let mut admitted = 0;
    for seed in 0..10 * ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let (patch_type, patch) = rng.choice(PATCHES).unwrap();
        let print = rng.choice(WAYS_TO_PRINT).unwrap();
        if print.starts_with('|') && !patch.contains('\n') {
            continue;
        }
        let prelude = r#"{{ define "print" }}{{ . }}{{ end }}{{ $v := .spec.text }}"#;
        let patch = format!("{prelude}{}", patch.replace("PRINT", print));
        let sent = widget(json!({"text": hostile_text(rng), "keep": 1}));
        let settings = one_rule(&sent, json!({"patch": patch, "patchType": patch_type}));
        let answer = World::default()
            .with_settings(&settings)
            .create(TENANT, &sent);
        let object = answer.object();
        let printed = &object["spec"]["into"]["it"];
        assert!(
            !printed.is_object() && !printed.is_array(),
            "seed {seed}: {printed}"
        );
        let mut into = json!({"last": 1});
        if object["spec"]["into"].get("it").is_some() {
            into["it"] = printed.clone();
        }
        assert_eq!(
            object.without_annotation(RULES_RECEIPT),
            sent.with("spec.into", into),
            "seed {seed}"
        );
        admitted += 1;
    }
    assert!(admitted > 9 * ROUNDS);
}

/// A rule's step that stores the requester's text in the first container, where `PRINT` stands.
const STEPS: [(&str, &str, &str); 6] = [
    ("", "replace", "TOKEN: PRINT\n"),
    (
        "",
        "defaults",
        "spec:\n containers:\n  - name: web\n    workingDir: PRINT\n",
    ),
    (
        "",
        "patch",
        "spec:\n containers:\n  - name: web\n    workingDir: PRINT\n",
    ),
    ("containers", "replace", "TOKEN: PRINT\n"),
    ("containers", "defaults", "workingDir: PRINT\n"),
    (
        ".spec.containers[?(@.name=='web')]",
        "patch",
        "workingDir: PRINT\n",
    ),
];

#[test]
fn no_text_in_the_object_adds_a_key_through_any_step_of_a_rule() {
    let mut admitted = 0;
    for seed in 0..5 * ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let (for_each, step, body) = rng.choice(STEPS).unwrap();
        let body = body.replace("PRINT", rng.choice(WAYS_TO_PRINT).unwrap());
        let text = "{{ $v := (object).metadata.annotations.text }}";
        let mut templates = r#"{{ define "print" }}{{ . }}{{ end }}"#.to_owned();
        let mut rule = json!({"name": "only", "podTemplates": true});
        rule["targetObjectRef"] = json!({"apiVersion": "v1", "kind": "Pod"});
        rule[step] = format!("{text}{body}").into();
        if rng.bool() {
            templates += &format!("{{{{ define \"step\" }}}}{text}{body}{{{{ end }}}}");
            rule[step] = r#"{{ include "step" . }}"#.into();
        }
        if !for_each.is_empty() {
            rule["forEach"] = for_each.into();
        }
        let mut container = json!({"name": "web", "image": "web:1"});
        if step == "replace" {
            container["workingDir"] = "TOKEN".into();
        }
        let template = json!({
            "metadata": {"annotations": {"text": hostile_text(rng)}},
            "spec": {"containers": [container]},
        });
        let (sent, path) = match rng.bool() {
            true => (object("v1", "Pod", template), "/spec/containers/0"),
            false => (
                deployment().with("spec.template", template),
                "/spec/template/spec/containers/0",
            ),
        };
        let settings = json!({"templates": templates, "rules": [rule]}).to_string();
        let mut world = World::default().with_settings(&settings);
        let answer = world.create(TENANT, &sent);
        if answer.reply["accepted"] == false {
            continue;
        }
        let without_field = |mut object: Value| {
            let container = object.pointer_mut(path).unwrap().as_object_mut().unwrap();
            let field = container.remove("workingDir");
            assert!(field.is_none_or(|it| it.is_string()), "seed {seed}");
            object
        };
        admitted += u64::from(answer.object() != sent);
        assert_eq!(
            without_field(answer.object().without_annotation(RULES_RECEIPT)),
            without_field(sent),
            "seed {seed}"
        );
    }
    assert!(admitted > 4 * ROUNDS, "{admitted}");
}

#[test]
fn a_damaged_payload_gets_an_answer() {
    let object = deployment().patched_by("spec:\n  replicas: {{ add .spec.replicas 1 }}");
    let request = request("UPDATE", TENANT, &object, Some(&deployment()));
    let payload = json!({"request": request, "settings": {}})
        .to_string()
        .into_bytes();
    for seed in 0..10 * ROUNDS {
        let (rng, mut damaged) = (&mut Rng::with_seed(seed), payload.clone());
        let at = rng.usize(..damaged.len());
        let end = (at + rng.usize(..4)).min(damaged.len());
        damaged.splice(at..end, hostile_text(rng).bytes());
        let reply = inlay_policy::admit(&damaged, &mut World::default()).to_reply();
        let reply: Value = serde_json::from_str(&reply).unwrap();
        assert_eq!(
            reply["accepted"] == false,
            reply["message"].is_string(),
            "seed {seed}"
        );
    }
}
