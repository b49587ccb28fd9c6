//! What refusals and warnings say, and what they never do.

mod secrets;

use serde_json::json;

use crate::harness::*;

fn admit(template: &str) -> Answer {
    World::default().create(TENANT, &deployment().patched_by(template))
}

#[test]
fn a_refusal_names_the_annotation_and_the_place_in_the_template() {
    let lines = "{{ range 3 }}\n# {{ \"a\\nb\" }}\n{{ end }}\n";
    for (last, place, cause) in [
        ("a: {{ if }}", "line 4", "if"),
        ("a: {{ .spec.replcas }}", "line 4, column 7", "replicas"),
        ("a: b: c", "line 4, column 5", "not valid YAML"),
        ("a: 1\n---\nb: 2", "line 6", "document"),
        ("spec:\n  paused: [1]", "line 5, column 3", "spec.paused"),
        ("kind: Pod", "line 4, column 1", "kind"),
    ] {
        let answer = admit(&format!("{lines}{last}"));
        answer.assert_refused(&[&format!("annotation {PATCH}, {place}"), cause]);
    }
}

#[test]
fn unknown_fields_and_repeated_keys_follow_field_validation() {
    for (template, doubt) in [
        ("spec: {replcas: 2}", "spec.replcas"),
        (
            "spec: {replicas: 1, replicas: 2}",
            "\"replicas\" is repeated",
        ),
    ] {
        let under = |level: &str| {
            let mut world = World::default().with_settings(&format!("fieldValidation: {level}"));
            world.create(TENANT, &deployment().patched_by(template))
        };
        under("Strict").assert_refused(&[doubt, "line 1"]);
        admit(template).assert_warned(&[doubt]);
        assert_eq!(under("Ignore").warnings(), [""; 0]);
        assert_eq!(under("Ignore").object(), under("Warn").object());
    }
}

#[test]
fn a_key_that_overrides_a_merged_one_is_not_repeated() {
    let overriding = "spec: {<<: {replicas: 2}, replicas: 3";
    assert_eq!(admit(&format!("{overriding}}}")).warnings(), [""; 0]);
    admit(&format!("{overriding}, replicas: 4}}")).assert_warned(&["repeated"]);
}

#[test]
fn quoting_a_missing_value_is_warned_of() {
    let answer = admit("metadata:\n  labels:\n    a: {{ .absent | quote }}");
    answer.assert_warned(&["line 3, column 8", "a missing value was quoted"]);
    assert_eq!(
        admit("metadata: {labels: {a: {{ quote \"\" }} } }").warnings(),
        [""; 0]
    );
}

#[test]
fn warnings_are_single_lines_and_few() {
    let answer = admit(
        r#"{{ warn "one\r\ntwo" }}{{ warn "one\r\ntwo" }}{{ range 1000 }}{{ warn (print .) }}{{ end }}"#,
    );
    assert_eq!(answer.warnings()[0], format!("annotation {PATCH}: one two"));
    assert_eq!(answer.warnings().len(), 32);
}

#[test]
fn invalid_refuses_in_an_annotation_too() {
    let answer = admit(r#"{{ invalid "spec.a" "is wrong" }}{{ invalid "spec.b" "is too" }}"#);
    answer.assert_refused(&[r#"Deployment "app" is invalid: [spec.a: is wrong, spec.b: is too]"#]);
}

#[test]
fn no_message_holds_a_secrets_value() {
    // `correct-horse-battery`
    let encoded = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";
    let reply = |rest: &str| {
        let prelude = r#"{{ $raw := fromSecret "shop" "login" "key" }}{{ $s := b64dec $raw }}"#;
        let mut world =
            World::holding([source("Secret", "shop", "login", json!({"key": encoded}))]);
        let reply = world
            .create(
                TENANT,
                &deployment().patched_by(&format!("{prelude}{rest}")),
            )
            .reply;
        format!("{} {}", reply["message"], reply["warnings"])
    };
    for rest in [
        "spec: {replicas: {{ $s }} }",
        "spec: { {{ $s }}: 1}",
        "spec: { {{ $raw }}: 1, {{ $raw }}: 2}",
        "spec: {{ $s | nindent 1 }}: *{{ $s }}",
        "{{ warn $s }}",
        "{{ warn (print (repeat 1005 \"x\") $s) }}",
        "{{ invalid $raw $s }}",
        "{{ required $s nil }}",
        "{{ (lookup \"v1\" \"ConfigMap\" \"shop\" $s).data }}",
        "{{ lookup \"v1\" \"ConfigMap\" $s \"a\" }}",
        "{{ tpl (print \"{{ \" $s \" }}\") . }}",
        "{{ mustFromJson $s }}",
        "{{ index .spec $s }}",
        "{{ include $s . }}",
    ] {
        let said = reply(rest);
        assert_ne!(said, "null null", "{rest}");
        assert!(
            !said.contains("correct") && !said.contains(encoded),
            "{rest}: {said}"
        );
    }
    assert_holds(
        &reply("{{ fail (print \"bad: \" $s) }}"),
        &["bad: [redacted]"],
    );
}

#[test]
fn the_admitted_secrets_own_values_are_kept_out_too() {
    let secret = object("v1", "Secret", json!({"data": {"pin": "NDI="}}));
    let secret = secret.patched_by(r#"{{ warn (print "pin " (b64dec .data.pin) " of 1042") }}"#);
    World::default()
        .create(TENANT, &secret)
        .assert_warned(&["pin [redacted] of 1042"]);
}

#[test]
fn a_malformed_request_is_refused_without_being_quoted() {
    let good = request(
        "UPDATE",
        TENANT,
        &deployment().patched_by("{}"),
        Some(&deployment()),
    );
    for (path, cause) in [
        ("operation", "request.operation"),
        ("kind", "request.kind"),
        ("userInfo.groups", "request.userInfo"),
        ("object", "request.object"),
        ("oldObject", "request.oldObject"),
    ] {
        let answer = World::default().send(good.with(path, "hunter2"));
        answer.assert_refused(&["malformed", cause]);
        assert!(!answer.message().contains("hunter2"));
    }
}
