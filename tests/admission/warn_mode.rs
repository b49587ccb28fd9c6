//! A rule of the mode `Warn` changes and refuses nothing.

use serde_json::{Value, json};

use crate::harness::*;

fn answer(mut rule: Value) -> Answer {
    rule["mode"] = "Warn".into();
    let login = source("Secret", "shop", "login", json!({"pin": "MTIzNA=="}));
    let sent = config_map(json!({"a": "1"}));
    let answer = World::holding([login])
        .with_settings(&one_rule(&sent, rule))
        .create(TENANT, &sent);
    answer.assert_unchanged();
    answer
}

#[test]
fn it_names_the_paths_that_it_would_change_and_no_value() {
    let answer =
        answer(json!({"patch": r#"data: {b: "{{ fromSecret "shop" "login" "pin" | b64dec }}"}"#}));
    answer.assert_warned(&["would change /data/b"]);
    assert!(!answer.warnings().concat().contains("1234"));
    let reply = &answer.reply;
    assert!(reply["audit_annotations"]["warned"].is_string(), "{reply}");
}

#[test]
fn it_says_what_it_would_refuse() {
    answer(json!({"validate": r#"{{ invalid "data.a" "must be 2" }}"#}))
        .assert_warned(&["would refuse", "must be 2"]);
    answer(json!({"patch": r#"{{ fail "broken" }}"#})).assert_warned(&["would refuse", "broken"]);
}

#[test]
fn no_limit_of_its_own_refuses_the_request() {
    let endless = "{{ range until 9000 }}{{ range until 9000 }}{{ range until 9000 }}{{ end }}{{ end }}{{ end }}";
    answer(json!({"patch": endless})).assert_warned(&["would refuse"]);
}

#[test]
fn it_is_silent_if_it_would_do_nothing() {
    assert_eq!(
        answer(json!({"patch": "data: {a: '1'}"})).warnings(),
        [""; 0]
    );
}

#[test]
fn a_rule_that_goes_back_to_warning_leaves_its_additions() {
    let (sent, patch) = (config_map(json!({})), "data: {b: added}");
    let world = |mode: &str| {
        World::default().with_settings(&one_rule(&sent, json!({"mode": mode, "patch": patch})))
    };
    let stored = world("Enforce").create(TENANT, &sent).object();
    assert_eq!(stored["data"]["b"], "added");
    world("Warn")
        .update(TENANT, &stored, &stored)
        .assert_unchanged();
}
