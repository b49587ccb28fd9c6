//! Lazy reading gives what serde_json gives, and leaves the rest as it arrived.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use fastrand::Rng;
use inlay_budget::{Budget, Limit};
use inlay_json::{Error, Json, Kind, pointer};
use serde_json::{Value, json};

fn parse(text: &str) -> Json {
    Json::parse(text.to_owned()).unwrap()
}

#[test]
fn untouched_members_are_written_back_as_they_arrived() {
    let budget = Budget::new();
    let object = parse(r#" {"b": [1.50, "\u003c"], "a\"": 1, "c": 2} "#);
    let mut members = object.members(&budget).unwrap().unwrap().clone();
    members.set("c", None);
    members.set("d", Some(Json::from(&json!("new"))));
    let changed = Json::from(members);
    assert_eq!(
        changed.text(),
        r#"{"a\"":1,"b":[1.50, "\u003c"],"d":"new"}"#
    );
    assert_eq!(changed.size(), changed.text().len());
}

#[test]
fn the_last_of_a_repeated_key_wins() {
    let object = parse(r#"{"a":1,"b":2,"a":3}"#);
    let found = object.get("a", &Budget::new()).unwrap().unwrap();
    assert_eq!(found.text(), "3");
}

#[test]
fn items_have_their_kinds() {
    let list = parse(r#"[null, true, -1, "a\nb", [], {}]"#);
    let items = list.items(&Budget::new()).unwrap().unwrap();
    let kinds: Vec<Kind> = items.iter().map(Json::kind).collect();
    use Kind::{Boolean, List, Null, Number, Object, String};
    assert_eq!(kinds, [Null, Boolean, Number, String, List, Object]);
    assert_eq!(items[3].as_str().as_deref(), Some("a\nb"));
}

#[test]
fn a_tree_is_charged_before_it_is_built() {
    let dense = parse(&format!("[{}0]", r#"{"":0},"#.repeat(250_000)));
    let refusal = dense.to_value(&Budget::new());
    assert_eq!(refusal, Err(Error::Limit(Limit::Memory)));
}

#[test]
fn nesting_is_limited_but_brackets_in_strings_do_not_count() {
    let nested = |depth: usize| parse(&("[".repeat(depth) + &"]".repeat(depth)));
    assert!(nested(100).to_value(&Budget::new()).is_ok());
    let refusal = nested(101).to_value(&Budget::new());
    assert_eq!(refusal, Err(Error::Limit(Limit::Nesting)));
    let text = json!(format!("\\\"{}", "[".repeat(200)));
    assert_eq!(Json::from(&text).to_value(&Budget::new()), Ok(text));
}

#[test]
fn an_error_does_not_quote_the_text() {
    let error = Json::parse(r#"{"token": hunter2}"#.into()).unwrap_err();
    assert_eq!(error.to_string(), "invalid JSON at line 1, column 11");
}

#[test]
fn equality_is_of_values_not_of_texts() {
    let equal = |one: &str, other: &str| parse(one).equals(&parse(other), &Budget::new()).unwrap();
    assert!(equal(
        r#"{"a":[1.0,"<"],"b":null}"#,
        r#"{ "b":null, "a":[1,"\u003c"] }"#
    ));
    assert!(!equal("9007199254740993", "9007199254740992"));
    assert!(!equal("[1,2]", "[2,1]"));
    assert!(!equal(r#"{"a":null}"#, "{}"));
    assert!(!equal("true", "false"));
}

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    let text = |rng: &mut Rng| -> String {
        let length = rng.usize(..4).pow(4);
        (0..length)
            .map(|_| {
                rng.choice("\"\\[]{},: é\na".chars().collect::<Vec<_>>())
                    .unwrap()
            })
            .collect()
    };
    let count = if depth == 0 { 0 } else { rng.usize(..5) };
    match rng.usize(..6) {
        0 => rng
            .choice([json!(null), json!(true), json!(-1.5e-9), json!(7)])
            .unwrap(),
        1 => text(rng).into(),
        2 | 3 => (0..count).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..count)
            .map(|_| (text(rng), random_value(rng, depth - 1)))
            .collect(),
    }
}

fn assert_splits_as(json: &Json, expected: &Value, budget: &Budget) {
    assert_eq!(json.to_value(budget).unwrap(), *expected);
    assert_eq!(json.text().trim().len(), json.size());
    if let Some(members) = json.members(budget).unwrap() {
        let expected = expected.as_object().unwrap();
        assert!(members.iter().map(|(key, _)| &**key).eq(expected.keys()));
        for ((_, member), expected) in members.iter().zip(expected.values()) {
            assert_splits_as(member, expected, budget);
        }
        let assembled = Json::from(members.clone());
        assert_eq!(assembled.size(), assembled.text().len());
        assert_eq!(assembled.to_value(budget), json.to_value(budget));
    }
    if let Some(items) = json.items(budget).unwrap() {
        assert_eq!(items.len(), expected.as_array().unwrap().len());
        for (item, expected) in items.iter().zip(expected.as_array().unwrap()) {
            assert_splits_as(item, expected, budget);
        }
    }
}

#[test]
fn splitting_agrees_with_serde_json() {
    for seed in 0..1000 {
        let value = random_value(&mut Rng::with_seed(seed), 4);
        for text in [format!("{value}"), format!("\r\n {value:#}\t")] {
            assert_splits_as(&parse(&text), &value, &Budget::new());
        }
    }
}

#[test]
fn each_member_stands_beside_the_others_value_at_its_key() {
    let (mut rng, budget) = (Rng::with_seed(1), Budget::times(10));
    let mut object = |value: usize| {
        let keys = (0..rng.usize(..8)).map(|_| rng.usize(..12).to_string());
        Value::from_iter(keys.map(|key| (key, value)))
    };
    for _ in 0..1000 {
        let (one, other) = (object(1), object(2));
        let objects = [Json::from(&one), Json::from(&other)];
        let [ones, others] = objects
            .each_ref()
            .map(|it| it.members(&budget).unwrap().unwrap());
        let found = ones
            .beside(others)
            .map(|(key, _, theirs)| (key.to_string(), theirs.map(|it| it.text().into_owned())));
        let keys = one.as_object().unwrap().keys();
        assert!(found.eq(keys.map(|key| (key.clone(), other.get(key).map(Value::to_string)))));
    }
}

#[test]
fn a_pointer_is_read_as_rfc_6901_says_and_a_stray_tilde_stands_for_itself() {
    for (text, expected) in [
        ("", &[][..]),
        ("/", &[""]),
        ("/a~1b/m~0n//~01", &["a/b", "m~n", "", "~1"]),
        ("ignored/~/~~1/~2/é~", &["~", "~/", "~2", "é~"]),
    ] {
        assert_eq!(Vec::from_iter(pointer::tokens(text)), expected, "{text}");
    }
}
