//! A value is kept out of messages by where it came from, whatever its text.

use serde_json::{Value, json};

use crate::harness::*;

const PRELUDE: &str = r#"{{ $o := lookup "v1" "Secret" "shop" "login" }}{{ $s := b64dec $o.data.key }}{{ define "say" }}it is {{ . }}!{{ end }}"#;

fn world(secret: &str) -> World {
    let data = json!({"key": data_encoding::BASE64.encode(secret.as_bytes())});
    World::holding([source("Secret", "shop", "login", data)])
}

fn annotation(secret: &str, rest: &str) -> Answer {
    world(secret).create(
        TENANT,
        &deployment().patched_by(&format!("{PRELUDE}{rest}")),
    )
}

fn said(answer: &Answer) -> String {
    format!("{} {}", answer.reply["message"], answer.reply["warnings"])
}

#[test]
fn a_guess_is_echoed_the_same_whether_it_is_right_or_wrong() {
    let check = format!(r#"{PRELUDE}{{{{ invalid "data.guess" (print "not " .data.guess) }}}}"#);
    for guess in ["hunter2", "hunter2X", "hunte", "other"] {
        let object = config_map(json!({"guess": guess}));
        let settings = one_rule(&object, json!({"validate": check}));
        let answer = world("hunter2")
            .with_settings(&settings)
            .create(TENANT, &object);
        assert!(answer.message().ends_with(&format!("not {guess}")));
    }
}

#[test]
fn messages_do_not_depend_on_the_secret() {
    for (secrets, uses) in [
        (
            ["a\"b\\c\td/e", "z\"y\\x\tw/v"],
            &[
                "{{ warn (upper $s | quote) }}",
                "{{ warn (toJson $o) }}",
                "{{ warn (print $o.data) }}",
                r#"{{ range splitList "/" $s }}{{ warn . }}{{ end }}"#,
                r#"{{ range $k, $v := dict $s 1 }}{{ warn $k }}{{ end }}"#,
                r#"{{ $d := dict }}{{ $_ := set $d $s 1 }}{{ warn (keys $d | first) }}"#,
                r#"{{ warn (merge (dict) $o.data).key }}"#,
                r#"{{ warn (values $o.data | first) }}"#,
                r#"{{ warn (jsonPath "..key" $o | first) }}"#,
                "{{ warn $o.Object.data.key }}",
                "spec: { {{ $s }}: 1}",
                "spec: {{ dict $s 1 | toJson }}",
                "spec: {replicas: { {{ $s }}: 1} }",
            ][..],
        ),
        (
            ["replicaz", "pausedzz"],
            &[
                "{{ index .spec $s }}",
                "{{ index .spec $s | quote }}",
                r#"{{ fromConfigMap "shop" "gone" $s }}"#,
                r#"{{ fromConfigMap "bank" $s "a" }}"#,
                r#"{{ lookup "v1" $s "shop" "a" }}"#,
            ],
        ),
        (
            ["alpha: 1", "omega: 2"],
            &["spec:{{ $s | nindent 2 }}", "{{ (fromYaml $s).alphx }}"],
        ),
        (
            [r#"{{ warn "alpha" }}"#, r#"{{ warn "omega" }}"#],
            &["{{ tpl $s . }}"],
        ),
    ] {
        for rest in uses {
            let [first, second] = secrets.map(|secret| said(&annotation(secret, rest)));
            assert_ne!(first, "null null", "{rest}");
            assert_eq!(first, second, "{rest}");
        }
    }
}

#[test]
fn a_json_patchs_path_from_a_secret_is_not_shown() {
    let template = format!("{PRELUDE}- {{op: remove, path: /spec/{{{{ $s }}}} }}");
    let object = deployment()
        .patched_by(&template)
        .annotated(TYPE, JSON_PATCH);
    let answer = world("alpha/omega").create(TENANT, &object);
    answer.assert_refused(&["does not exist", "line 1"]);
    assert!(!answer.message().contains("alpha"));
}

#[test]
fn what_is_public_in_a_message_stays() {
    for (rest, shown) in [
        (
            r#"{{ warn (printf "%s has %d bytes" $o.metadata.name (len $s)) }}"#,
            "login has [redacted] bytes",
        ),
        (r#"{{ warn (include "say" $s) }}"#, "it is [redacted]!"),
        (
            r#"{{ range $k, $v := $o.data }}{{ warn (cat $k "is" $v) }}{{ end }}"#,
            "key is [redacted]",
        ),
        ("{{ $o.data.kye }}", "did you mean \\\"key\\\""),
        (
            r#"{{ (lookup "v1" "ConfigMap" "shop" (print $s "-x")).a }}"#,
            "shop/[redacted]-x was not found",
        ),
        ("spec: {paused: {{ $s }} }", "spec.paused"),
    ] {
        assert_holds(&said(&annotation("hunter2", rest)), &[shown]);
    }
}

#[test]
fn a_name_from_a_secret_is_not_in_the_receipt() {
    let answer = annotation(
        "hunter2",
        r#"{{ $_ := lookup "v1" "ConfigMap" "shop" $s }}"#,
    );
    let reads: Vec<Value> = answer
        .object()
        .receipt()
        .reads
        .iter()
        .map(|read| read.name.as_str().into())
        .collect();
    assert_eq!(reads, ["login"]);
}

#[test]
fn a_list_items_name_from_a_secret_is_not_in_the_receipt_or_a_warning() {
    let containers = "/spec/template/spec/containers";
    let in_web = |rest: &str| {
        format!("spec:\n template:\n  spec:\n   containers:\n   - name: web\n     {rest}")
    };
    for (patch_type, patch) in [
        ("", in_web("env: [{name: {{ $s }}, value: a}]")),
        ("", in_web("env: [{ {{ `name` }}: {{ $s }}, value: a}]")),
        (
            "",
            in_web("volumeMounts: [{name: a, mountPath: /{{ $s }} }]"),
        ),
        (
            "",
            in_web("env: {{ dict `name` $s `value` `a` | list | toJson }}"),
        ),
        ("defaults", in_web("env: [{name: {{ $s }}, value: a}]")),
        ("merge", in_web("env: [{name: {{ $s }}, value: a}]")),
        (
            "json",
            format!("- {{op: add, path: {containers}/0/env/-, value: {{name: {{{{ $s }}}} }} }}"),
        ),
        (
            "json",
            format!("- {{op: add, path: {containers}/0/env/0/name, value: {{{{ $s }}}} }}"),
        ),
    ] {
        let sent = deployment()
            .with(
                "spec.template.spec.containers.0.env",
                json!([{"name": "A"}]),
            )
            .patched_by(&format!("{PRELUDE}{patch}"))
            .annotated(TYPE, patch_type);
        let stored = world("hunter2").create(TENANT, &sent).object();
        assert!(stored["spec"].to_string().contains("hunter2"), "{patch}");
        assert!(
            !stored["metadata"].to_string().contains("hunter2"),
            "{patch}"
        );
        let next = stored.patched_by("spec: {replicas: 2}").annotated(TYPE, "");
        let answer = world("hunter2").update(TENANT, &stored, &next);
        assert!(!said(&answer).contains("hunter2"), "{patch}");
    }
}

#[test]
fn a_sources_name_from_a_secret_is_not_shown() {
    let name = format!("{PRELUDE}{{{{ $s }}}}");
    let source =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop", "name": name});
    let rule = json!({"sourceObjectRefs": [source], "patchTemplate": "{}"});
    let settings = one_rule(&deployment(), rule);
    let answer = world("hunter2")
        .with_settings(&settings)
        .create(TENANT, &deployment());
    answer.assert_refused(&["ConfigMap shop/[redacted] was not found"]);
}
