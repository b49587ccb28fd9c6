//! Missing values, failed results and Secrets are followed through every way of writing a rule.

use serde_json::{Value, json};

use crate::harness::*;

const TEMPLATES: &str = r#"
{{ define "facts" }}{{ toJson (lookup "v1" "ConfigMap" "shop" "facts").data }}{{ end }}
{{ define "zone" }}{{ (lookup "v1" "ConfigMap" "shop" "facts").data.zome | toString }}{{ end }}
{{ define "login" }}{{ fromSecret "shop" "login" "key" | b64dec }}{{ end }}"#;
const PRELUDE: &str = r#"{{ $cm := lookup "v1" "ConfigMap" "shop" "facts" }}"#;

/// A rule's `forEach`, its step, and that step's text, which stores what `VALUE` prints.
const STEPS: [(&str, &str, &str); 6] = [
    ("", "replace", "serve: VALUE"),
    ("", "defaults", "spec: {hostname: VALUE }"),
    ("", "patch", "spec: {hostname: VALUE }"),
    ("containers", "replace", "serve: VALUE"),
    ("containers", "defaults", "workingDir: VALUE"),
    (".spec.containers[*]", "patch", "workingDir: VALUE"),
];

fn admit(secret: &str, (for_each, step, body): (&str, &str, &str), sent: &Value) -> Answer {
    let mut rule = json!({"name": "only", "podTemplates": true});
    rule["targetObjectRef"] = json!({"apiVersion": "v1", "kind": "Pod"});
    rule[step] = format!("{PRELUDE}{body}").into();
    if !for_each.is_empty() {
        rule["forEach"] = for_each.into();
    }
    let key = data_encoding::BASE64.encode(secret.as_bytes());
    let sources = [
        source(
            "ConfigMap",
            "shop",
            "facts",
            json!({"zone": "b", "count": "4"}),
        ),
        source("Secret", "shop", "login", json!({"key": key})),
    ];
    let settings = json!({"templates": TEMPLATES, "rules": [rule]});
    let mut world = World::holding(sources).with_settings(&settings.to_string());
    world.create(TENANT, sent)
}

/// The answers for a Pod and for a Deployment, under each step.
fn answers(secret: &str, value: &str) -> Vec<Answer> {
    let pod = object("v1", "Pod", deployment()["spec"]["template"].clone());
    let mut answers = Vec::new();
    for (for_each, step, body) in STEPS {
        let body = body.replace("VALUE", value);
        for sent in [&pod, &deployment()] {
            answers.push(admit(secret, (for_each, step, &body), sent));
        }
    }
    answers
}

#[test]
fn what_is_made_from_a_sources_missing_value_is_refused() {
    for pipeline in [
        r#"printf "%s-a" $cm.data.zome"#,
        r#"include "zone" ."#,
        r#"include "zone" . | upper"#,
        r#"(include "facts" . | fromJson).zome | toString"#,
        r#"(parseImage (print "app-" (int $cm.data.zome))).repository"#,
        r#"jsonPath ".a" (dict "a" $cm.data.zome) | join "" | print "x""#,
        r#"jsonPath "..a" (dict "a" (toString $cm.data.zome)) | first"#,
        r#"append (until 20) $cm.data.zome | toJson | sha256sum"#,
        r#"concat (until 20) (list (int $cm.data.zome)) (until 20) | join "-""#,
        r#"print (repeat 300 "x") $cm.data.zome | trunc 9"#,
        r#"(dict "a" $cm.data.zome | toYaml | fromYaml).a | toString"#,
    ] {
        for answer in answers("", &format!("{{{{ {pipeline} }}}}")) {
            assert_eq!(answer.reply["accepted"], false, "{pipeline}");
            answer.assert_refused(&["shop/facts", "\"zome\""]);
        }
    }
}

#[test]
fn a_path_that_matches_nothing_in_a_source_gives_nothing_to_store() {
    for pipeline in [
        r#"jsonPath ".data.zome" $cm | first"#,
        r#"jsonPath ".data.zome" $cm | first | quote"#,
        r#"jsonPath ".data.zome" $cm | last | int"#,
    ] {
        for answer in answers("", &format!("{{{{ {pipeline} }}}}")) {
            assert_eq!(answer.reply["accepted"], false, "{pipeline}");
        }
    }
}

#[test]
fn gos_fault_texts_are_refused() {
    for (pipeline, cause) in [
        (r#"printf "%d" $cm.data.count"#, "complaint"),
        (
            r#"printf "%s%d" (repeat 300 "x") $cm.data.count"#,
            "complaint",
        ),
        ("b64dec $cm.data.zone", "stand-in"),
        (r#"parseImage "redis""#, "Go's notation"),
        (r#"jsonPath ".data.*" $cm"#, "Go's notation"),
        (r#"b64dec "/w==" | toYaml"#, "not valid UTF-8"),
        (
            r#"dict (b64dec "/w==") 1 | toYaml | sha256sum"#,
            "not valid UTF-8",
        ),
    ] {
        for answer in answers("", &format!("{{{{ {pipeline} }}}}")) {
            assert_eq!(answer.reply["accepted"], false, "{pipeline}");
            answer.assert_refused(&[cause]);
        }
    }
}

#[test]
fn a_missing_field_of_the_object_warns() {
    for pipeline in [".absent | toString", "(object).spec.absent | toString"] {
        for answer in answers("", &format!("{{{{ {pipeline} }}}}")) {
            answer.assert_warned(&["a missing value", "\"absent\""]);
        }
    }
}

#[test]
fn a_block_that_prints_nothing_removes_no_list_of_an_item() {
    for step in ["defaults", "patch"] {
        for body in [
            "args:\n{{- range $cm.data.absent }}\n- a\n{{- end }}",
            "{{ if $cm.data.absent }}$patch: delete{{ end }}",
        ] {
            admit("", ("containers", step, body), &deployment()).assert_unchanged();
        }
    }
}

#[test]
fn messages_do_not_depend_on_the_secret() {
    let secret = r#"{{ $s := include "login" . }}"#;
    for rest in [
        "{{ warn $s }}x",
        "{{ warn (parseImage $s).repository }}x",
        "{{ warn (parseImage $s | toJson) }}x",
        "{{ parseImage (upper $s) }}",
        r#"{{ warn (jsonPath ".a" (dict "a" $s) | first) }}x"#,
        r#"{{ warn (jsonPath (print "." $s) (dict "alpha" "1" "omega" "2") | first) }}x"#,
        r#"{{ jsonPath (print "[" $s) . }}"#,
        r#"{{ warn (print (repeat 300 "x") $s | trunc -9) }}x"#,
        r#"{{ warn (append (until 20) $s | toYaml) }}x"#,
        r#"{{ warn (fromYaml (print "a: " $s)).a }}x"#,
        r#"{{ include $s . }}"#,
    ] {
        let [first, second] = ["alpha", "omega"].map(|text| {
            let said = |it: Answer| format!("{} {}", it.reply["message"], it.reply["warnings"]);
            let answers = answers(text, &format!("{secret}{rest}"));
            answers.into_iter().map(said).collect::<Vec<_>>()
        });
        assert!(!first.contains(&"null null".to_owned()), "{rest}");
        assert_eq!(first, second, "{rest}");
    }
}
