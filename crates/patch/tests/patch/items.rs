//! An item is patched with its own schema, and put back.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Error, Patch, PatchType, Patched, with_items};
use serde_json::{Value, json};

use crate::support::*;

fn on_item(patch_type: &str, patch: Value, pointer: &str) -> Result<Option<Patched>, Error> {
    let container = json!({"name": "a", "args": ["x"], "env": [{"name": "A", "value": "1"}]});
    let object = pod(json!({"containers": [container]}));
    let item = Json::from(object.pointer(pointer).unwrap());
    let schema = schema_of(&object).at_pointer(pointer);
    Patch::new(patch_type.parse()?, patch)?.apply_to_item(&item, pointer, &schema, &Budget::new())
}

#[test]
fn kubectls_short_names_are_patch_types() {
    let parsed = ["strategic", "merge", "json", "apply"].map(|name| name.parse().unwrap());
    assert_eq!(PatchType::KUBERNETES, parsed);
}

#[test]
fn an_item_merges_by_its_schema_and_messages_give_its_real_path() {
    let pointer = "/spec/containers/0";
    let patch = json!({"env": [{"name": "B"}], "kind": "x"});
    let patched = on_item("strategic", patch, pointer).unwrap().unwrap();
    assert_eq!(
        value_of(&patched)["env"],
        json!([{"name": "B"}, {"name": "A", "value": "1"}])
    );
    assert!(
        patched.unknown_fields[0]
            .to_string()
            .contains("spec.containers[0].kind")
    );
    let error = on_item("merge", json!({"tty": "x"}), pointer).unwrap_err();
    assert!(error.to_string().starts_with("spec.containers[0].tty: "));
    assert!(
        on_item("strategic", json!({"$patch": "delete"}), pointer)
            .unwrap()
            .is_none()
    );
}

#[test]
fn only_a_json_patch_takes_an_item_that_is_no_map() {
    let pointer = "/spec/containers/0/args/0";
    let replace = json!([{"op": "replace", "path": "", "value": "y"}]);
    assert_eq!(
        value_of(&on_item("json", replace, pointer).unwrap().unwrap()),
        "y"
    );
    assert!(on_item("strategic", json!({"a": 1}), pointer).is_err());
    assert!(
        on_item("strategic", json!({"$patch": "delete"}), pointer)
            .unwrap()
            .is_none()
    );
}

fn put_back(items: &[(&str, Option<Value>)]) -> Result<Patched, Error> {
    let object = gadget(json!({"list": (0..12).collect::<Vec<_>>(), "map": {"a/b": 1, "c": 2}}));
    let edit = |(pointer, item): &(&str, Option<Value>)| {
        ((*pointer).to_owned(), item.as_ref().map(Json::from))
    };
    let items: Vec<_> = items.iter().map(edit).collect();
    with_items(&Json::from(&object), &items, &Budget::new())
}

#[test]
fn a_removal_shifts_no_other_item() {
    let patched = put_back(&[
        ("/spec/list/0", None),
        ("/spec/list/2", Some(json!("two"))),
        ("/spec/list/10", None),
        ("/spec/list/10", None),
        ("/spec/map/a~1b", None),
        ("/spec/map/c", Some(json!(2))),
    ])
    .unwrap();
    let expected = json!({"list": [1, "two", 3, 4, 5, 6, 7, 8, 9, 11], "map": {"c": 2}});
    assert_eq!(value_of(&patched)["spec"], expected);
    assert!(patched.is_changed && !put_back(&[]).unwrap().is_changed);
}

#[test]
fn items_that_overlap_are_absent_or_change_the_envelope_are_refused() {
    for items in [
        &[("/spec/map", Some(json!({}))), ("/spec/map/c", None)][..],
        &[("/spec/list/12", None)],
        &[("/kind", Some(json!("Pod")))],
        &[("", None)],
    ] {
        assert!(put_back(items).is_err(), "{items:?}");
    }
}
