//! Values that defaults make at random. `model/passwords.rs` shows that they last.

use data_encoding::BASE64;
use serde_json::{Value, json};

use crate::harness::*;

fn secret(defaults: &str) -> Value {
    object("v1", "Secret", json!({}))
        .patched_by(defaults)
        .annotated(TYPE, "defaults")
}

fn text(secret: &Value, key: &str) -> String {
    let encoded = secret["data"][key].as_str().unwrap();
    String::from_utf8(BASE64.decode(encoded.as_bytes()).unwrap()).unwrap()
}

fn generate(call: &str) -> String {
    let sent = secret(&format!("stringData: {{value: {{{{ {call} | quote }}}} }}"));
    text(&World::default().create(TENANT, &sent).object(), "value")
}

#[test]
fn each_function_draws_from_sprigs_alphabet() {
    let is_all = |call: &str, is_allowed: fn(&u8) -> bool| {
        let text = generate(&format!("{call} 200"));
        text.len() == 200
            && text.as_bytes().iter().all(is_allowed)
            && text != generate(&format!("{call} 200"))
    };
    assert!(is_all("randAlpha", u8::is_ascii_alphabetic));
    assert!(is_all("randAlphaNum", u8::is_ascii_alphanumeric));
    assert!(is_all("randNumeric", u8::is_ascii_digit));
    assert!(is_all("randAscii", |it| (32..127).contains(it)));
    assert_eq!(
        BASE64
            .decode(generate("randBytes 7").as_bytes())
            .unwrap()
            .len(),
        7
    );
    assert_eq!(generate("randInt 5 6"), "5");
    let uuid = generate("uuidv4");
    assert_eq!(
        uuid.split('-').map(str::len).collect::<Vec<_>>(),
        [8, 4, 4, 4, 12]
    );
    assert!(uuid.as_bytes()[14] == b'4' && b"89ab".contains(&uuid.as_bytes()[19]));
}

#[test]
fn only_defaults_may_be_random() {
    let sent = config_map(json!({})).patched_by("data: {a: {{ randAlpha 5 }} }");
    World::default()
        .create(TENANT, &sent)
        .assert_refused(&["randAlpha", "only defaults"]);
}

#[test]
fn a_key_cannot_be_random() {
    let sent = secret("stringData: { {{ randAlpha 5 }}: {{ randAlpha 5 }} }");
    World::default()
        .create(TENANT, &sent)
        .assert_refused(&["cannot be random"]);
}

#[test]
fn no_message_shows_a_generated_value() {
    let sent = secret(r#"{{ fail (print "is " (randNumeric 12)) }}"#);
    let answer = World::default().create(TENANT, &sent);
    assert!(
        answer.message().matches(char::is_numeric).count() < 12,
        "{}",
        answer.message()
    );
}

#[test]
fn a_new_field_cannot_be_made_from_a_value_that_was_drawn_before() {
    let first = "{{ $it := randAlpha 20 }}stringData:\n  password: {{ $it }}\n";
    let mut world = World::default();
    let stored = world.create(TENANT, &secret(first)).object();
    let related = stored.patched_by(&format!("{first}  url: db://app:{{{{ $it }}}}@host"));
    world
        .update(TENANT, &stored, &related)
        .assert_refused(&["/data/url", "another random value"]);
    let regenerated = world
        .update(TENANT, &stored, &related.annotated(REGENERATE, "1"))
        .object();
    assert_eq!(
        text(&regenerated, "url"),
        format!("db://app:{}@host", text(&regenerated, "password"))
    );

    let unrelated = stored.patched_by(&format!("{first}  token: {{{{ randAlpha 20 }}}}"));
    let updated = world.update(TENANT, &stored, &unrelated).object();
    assert_eq!(updated["data"]["password"], stored["data"]["password"]);
    assert_eq!(text(&updated, "token").len(), 20);
}

#[test]
fn a_generated_variable_outlasts_a_replace_and_is_made_anew_on_request() {
    let defaults = "spec: {template: {spec: {containers: [{name: web, env: [{name: KEY, value: {{ uuidv4 }} }]}]}}}";
    let manifest = deployment()
        .patched_by(defaults)
        .annotated(TYPE, "defaults");
    let mut world = World::default();
    let stored = world.create(TENANT, &manifest).object();
    assert_eq!(world.update(TENANT, &stored, &manifest).object(), stored);
    let key = |object: &Value| {
        object
            .pointer("/spec/template/spec/containers/0/env/0/value")
            .unwrap()
            .clone()
    };
    assert_ne!(
        key(&world
            .update(TENANT, &stored, &stored.annotated(REGENERATE, "1"))
            .object()),
        key(&stored)
    );
}

#[test]
fn a_password_outlasts_its_patch_and_a_rule_that_fails_or_stops_matching() {
    let defaults = "stringData: {password: {{ randAlpha 20 }} }";
    let mut world = World::default().with_settings("annotations: {prune: true}");
    let stored = world.create(TENANT, &secret(defaults)).object();
    let unpatched = stored.without_annotation(PATCH).without_annotation(TYPE);
    assert_eq!(
        world.update(TENANT, &stored, &unpatched).object()["data"],
        stored["data"]
    );

    let manifest = object("v1", "Secret", json!({})).with("metadata.labels.generate", "yes");
    let rule = |defaults: &str| {
        let target = json!({"apiVersion": "v1", "kind": "Secret", "labelSelector": {"matchLabels": {"generate": "yes"}}});
        let rule = json!({"name": "password", "targetObjectRef": target, "failurePolicy": "Ignore", "defaults": defaults});
        World::default().with_settings(&json!({"rules": [rule]}).to_string())
    };
    let stored = rule(defaults).create(TENANT, &manifest).object();
    let unlabelled = stored.with("metadata.labels.generate", "no");
    assert_eq!(
        rule(defaults).update(TENANT, &stored, &unlabelled).object()["data"],
        stored["data"]
    );
    for sent in [&stored, &manifest] {
        assert_eq!(
            rule("{{ fail \"no\" }}")
                .update(TENANT, &stored, sent)
                .object()["data"],
            stored["data"]
        );
    }
}
