//! What a patch does not name is neither changed nor parsed, and `changed` names the rest.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Patch, PatchType, Schema};
use serde_json::{Value, json};

use crate::support::{gadget, run};

/// Patches of each type that set one key of a map.
fn setting(map: &str, key: &str) -> [Patch; 4] {
    PatchType::KUBERNETES.map(|patch_type| {
        let document = match patch_type {
            PatchType::Json => {
                json!([{"op": "add", "path": format!("/{map}/{key}"), "value": "new"}])
            }
            _ => json!({map: {key: "new"}}),
        };
        Patch::new(patch_type, document).unwrap()
    })
}

const ODD: &str =
    r#"{ "z":1.50, "big":123456789012345678901234567890,"a":[1e999,-0,"\u00e9\/\ud800"] }"#;

#[test]
fn members_beside_the_patch_keep_their_text() {
    let object = Json::parse(format!(r#"{{"spec":{{"odd":{ODD}}}}}"#)).unwrap();
    for patch in setting("spec", "a") {
        let patched = patch
            .apply(&object, &Schema::schemaless(), &Budget::new())
            .unwrap();
        assert_eq!(
            patched.object.text(),
            format!(r#"{{"spec":{{"a":"new","odd":{ODD}}}}}"#)
        );
    }
}

#[test]
fn items_and_their_members_keep_their_text_when_a_list_is_merged() {
    let (a, b) = (
        format!(r#"{{"odd":{ODD}, "name":"a"}}"#),
        format!(r#""name":"\u0062","odd":{ODD}"#),
    );
    let object = Json::parse(format!(r#"{{"spec":{{"volumes":[{a},{{{b}}}]}}}}"#)).unwrap();
    let schema = Schema::built_in("v1", "Pod").unwrap();
    for patch_type in [PatchType::Strategic, PatchType::Apply] {
        let patch = Patch::new(
            patch_type,
            json!({"spec": {"volumes": [{"name": "b", "nfs": {}}, {"name": "c"}]}}),
        );
        let patched = patch
            .unwrap()
            .apply(&object, &schema, &Budget::new())
            .unwrap();
        let text = patched.object.text();
        assert!(
            text.contains(&a)
                && text.contains(&format!(r#"{{"name":"b","nfs":{{}},"odd":{ODD}}}"#)),
            "{text}"
        );
    }
}

#[test]
fn one_key_of_a_large_config_map_costs_no_more_than_skipping_over_it() {
    let data: Value = (0..100)
        .map(|key| (format!("file-{key}"), "line\n".repeat(1700)))
        .collect();
    let text = json!({"data": data}).to_string();
    let schema = Schema::built_in("v1", "ConfigMap").unwrap();
    for patch in setting("data", "file-7") {
        let (object, budget) = (Json::parse(text.clone()).unwrap(), Budget::new());
        object.at(["data", "file-7"], &budget).unwrap();
        let skipping = budget.steps_spent();
        assert!(patch.apply(&object, &schema, &budget).unwrap().is_changed);
        // A tenth of what one pass over the text is charged.
        assert!(budget.steps_spent() - skipping < text.len() / 80);
        assert!(budget.memory_spent() < text.len() / 10);
    }
}

#[test]
fn another_spelling_of_the_same_value_is_no_change() {
    let object =
        Json::parse(r#"{"spec":{"a":1.0,"b":"\u00e9","c":[{"y":1e2,"x":0.10}]}}"#.into()).unwrap();
    let patch = Patch::new(
        PatchType::Merge,
        json!({"spec": {"a": 1, "b": "é", "c": [{"x": 0.1, "y": 100}]}}),
    );
    let patched = patch
        .unwrap()
        .apply(&object, &Schema::schemaless(), &Budget::new())
        .unwrap();
    assert!(!patched.is_changed && patched.object.is_same_node(&object));
}

#[test]
fn integers_that_one_float_stands_for_differ() {
    let object = gadget(json!({"big": 9_007_199_254_740_992_u64}));
    let patch = json!({"spec": {"big": 9_007_199_254_740_993_u64}});
    assert!(run(PatchType::Merge, &object, &patch).unwrap().is_changed);
}
