//! Existing variables keep their order, since each expands only those before it.

use inlay_patch::PatchType::{self, Apply, Strategic};
use serde_json::{Value, json};

use crate::support::*;

/// Each letter is a variable.
fn variables(names: &str) -> Value {
    names.chars().map(|name| json!({"name": name})).collect()
}

fn merged(patch_type: PatchType, own: &str, mut container: Value) -> Value {
    let object = pod(json!({"containers": [{"name": "app", "env": variables(own)}]}));
    container["name"] = "app".into();
    let patch = json!({"spec": {"containers": [container]}});
    result(patch_type, &object, &patch).unwrap()["spec"]["containers"][0]["env"].take()
}

#[test]
fn a_new_variable_follows_all_that_the_patch_gives_before_it() {
    for (patch_type, own, given, expected) in [
        (Strategic, "abc", "ca", "abc"),
        (Strategic, "abc", "xcyaz", "xabcyz"),
        (Strategic, "abc", "axc", "axbc"),
        (Strategic, "aba", "x", "xaba"),
        (Apply, "abc", "ca", "abc"),
        (Apply, "abc", "xcyaz", "xabcyz"),
        (Apply, "abc", "x", "abcx"),
    ] {
        let env = merged(patch_type, own, json!({"env": variables(given)}));
        assert_eq!(env, variables(expected), "{patch_type:?} {own} {given}");
    }
}

#[test]
fn a_stated_order_is_obeyed() {
    let container = json!({"env": variables("ca"), "$setElementOrder/env": variables("cba")});
    assert_eq!(merged(Strategic, "abc", container), variables("cba"));
}
