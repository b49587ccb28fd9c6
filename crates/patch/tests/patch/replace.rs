//! Tokens are replaced in every string and key.

use inlay_budget::{Budget, Limit};
use inlay_json::Json;
use inlay_patch::{Error, Patch, PatchType, Patched, Schema};
use serde_json::{Value, json};

use crate::support::*;

fn replace(object: &str, tokens: Value, left_alone: &[&str]) -> Result<Patched, Error> {
    let left_alone = left_alone
        .iter()
        .map(|&pointer| pointer.to_owned())
        .collect();
    let object = Json::parse(object.to_owned()).unwrap();
    Patch::new(PatchType::Replace, tokens)?
        .leaving_alone(left_alone)
        .apply(&object, &Schema::schemaless(), &Budget::new())
}

#[test]
fn one_pass_takes_the_longest_token_and_does_not_search_what_it_put_in() {
    let tokens = json!({"ID": "ID-2", "ID-LONG": "<ID>", "é": "", "N": 7});
    let patched = replace(r#"{"a":"ID-LONG ID ID-LON IéD N"}"#, tokens, &[]).unwrap();
    assert_eq!(value_of(&patched), json!({"a": "<ID> ID-2 ID-2-LON ID 7"}));
}

#[test]
fn decoded_strings_and_keys_are_replaced_and_the_rest_keeps_its_text() {
    let object = r#"{"a":[{"x/ID":{"b":"ID"}},"\u0049D",1.50],"big":9007199254740993,"n":"\n","z":{"y":1,"x":2}}"#;
    let patched = replace(
        object,
        json!({"ID": "\",\"k\":\"", "n\"": "never", "1": "2"}),
        &[],
    )
    .unwrap();
    let text = r#"\",\"k\":\""#;
    let expected = format!(
        r#"{{"a":[{{"x/{text}":{{"b":"{text}"}}}},"{text}",1.50],"big":9007199254740993,"n":"\n","z":{{"y":1,"x":2}}}}"#
    );
    assert_eq!(patched.object.text(), expected);
    assert_eq!(
        patched.replaced_at,
        ["/a/0/x~1ID", "/a/0/x~1\",\"k\":\"", "/a/1"]
    );
}

#[test]
fn what_is_left_alone_keeps_its_value_and_the_keys_that_lead_to_it() {
    let object = r#"{"status":{"a":"at"},"metadata":{"name":"at","names":"at"}}"#;
    let patched = replace(object, json!({"at": "on"}), &["/status", "/metadata/name"]).unwrap();
    let expected = json!({"status": {"a": "at"}, "metadata": {"name": "at", "names": "on"}});
    assert_eq!(value_of(&patched), expected);
    let planted = replace(
        r#"{"m":{"ID":"x"}}"#,
        json!({"ID": "receipt"}),
        &["/m/receipt"],
    );
    assert!(planted.unwrap_err().to_string().starts_with("m.ID: "));
    assert!(replace(r#"{"kind":"ID"}"#, json!({"ID": "x"}), &[]).is_err());
}

#[test]
fn keys_that_would_collide_are_refused_with_their_path() {
    let tokens = || json!({"A": "x", "B": "x", "C": "D", "D": "C"});
    for tags in [r#"{"B":1,"x":2}"#, r#"{"A":1,"B":2}"#] {
        let error = replace(&format!(r#"{{"spec":[{{"tags":{tags}}}]}}"#), tokens(), &[]);
        assert!(
            error
                .unwrap_err()
                .to_string()
                .starts_with("spec[0].tags.B: ")
        );
    }
    let swapped = replace(r#"{"C":1,"D":2}"#, tokens(), &[]).unwrap();
    assert_eq!(value_of(&swapped), json!({"D": 1, "C": 2}));
}

#[test]
fn no_token_and_a_token_that_stands_for_itself_change_nothing() {
    for tokens in [json!(null), json!({}), json!({"a": "a"})] {
        assert_eq!(
            replace(r#"{"a":"a"}"#, tokens, &[]).unwrap().replaced_at,
            [""; 0]
        );
    }
}

#[test]
fn a_token_map_holds_only_text() {
    for tokens in [
        json!({"": "a"}),
        json!({"a": null}),
        json!({"a": {}}),
        json!(["a"]),
    ] {
        assert!(Patch::new(PatchType::Replace, tokens).is_err());
    }
}

#[test]
fn a_result_that_grows_too_large_meets_a_limit() {
    let object = json!({"a": "x".repeat(100_000)}).to_string();
    let error = replace(&object, json!({"x": "y".repeat(1000)}), &[]).unwrap_err();
    assert_eq!(error.limit(), Some(Limit::ObjectSize));
}

#[test]
fn base64_is_left_alone_but_its_key_is_not() {
    let object = json!({
        "binaryData": {"ID.der": "/4ID"},
        "hooks": [{"caBundle": "/4ID"}, {"caBundle": "BUNDLEID"}],
    });
    let tokens = json!({"ID": "one", "BUNDLEID": "Y2E="});
    let patched = replace(&object.to_string(), tokens, &["/binaryData/*"]).unwrap();
    let expected = json!({
        "binaryData": {"one.der": "/4ID"},
        "hooks": [{"caBundle": "/4ID"}, {"caBundle": "Y2E="}],
    });
    assert_eq!(value_of(&patched), expected);
}

fn in_deployment(spec: Value, tokens: Value) -> Result<Value, String> {
    let object = object("apps/v1", "Deployment", spec);
    let patch = Patch::new(PatchType::Replace, tokens).unwrap();
    let patched = patch.apply(&Json::from(&object), &schema_of(&object), &Budget::new());
    Ok(value_of(&patched.map_err(|error| error.to_string())?)["spec"].take())
}

#[test]
fn a_token_that_is_a_whole_value_takes_the_type_of_its_field() {
    let spec = |count: Value, on: Value, selector: Value, label: &str| {
        json!({
            "replicas": count, "paused": on, "selector": selector, "newer": label,
            "strategy": {"rollingUpdate": {"maxSurge": count, "maxUnavailable": format!("{label}%")}},
            "template": {"metadata": {"labels": {"count": label}}},
        })
    };
    let tokens = json!({"COUNT": "3", "ON": "true", "SELECTOR": r#"{"matchLabels": {}}"#});
    assert_eq!(
        in_deployment(
            spec("COUNT".into(), "ON".into(), "SELECTOR".into(), "COUNT"),
            tokens
        ),
        Ok(spec(3.into(), true.into(), json!({"matchLabels": {}}), "3"))
    );
    for text in ["many", "1.5", "null", "true"] {
        let error = in_deployment(json!({"replicas": "COUNT"}), json!({"COUNT": text}));
        assert!(
            error
                .unwrap_err()
                .starts_with("spec.replicas: this field takes")
        );
    }
}

#[test]
fn a_token_renames_the_key_of_a_map_but_no_field() {
    let labelled = |key: &str| json!({"selector": {"matchLabels": {key: "a"}}});
    let tokens = || json!({"replicas": "5"});
    assert_eq!(
        in_deployment(labelled("replicas"), tokens()),
        Ok(labelled("5"))
    );
    let error = in_deployment(json!({"replicas": 2}), tokens()).unwrap_err();
    assert!(error.starts_with("spec.replicas: a token would rename"));
}
