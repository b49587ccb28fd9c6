//! `patches.jsonl`: results recorded from `kubectl patch --local`.

use inlay_patch::PatchType;
use serde_json::{Value, json};

use crate::support::{assert_none, cases, holds_directive, result, with_sorted_env};

/// kubectl stores these values of the wrong type. We refuse them, at this path.
const WRONG_TYPES: [(&str, &str); 6] = [
    ("strategic-type-mismatch-2ac3e9", "spec:"),
    ("strategic-type-mismatch-46c67f", "spec.ports[2].name:"),
    ("strategic-type-mismatch-93e0c9", "spec.ports[0].port:"),
    ("strategic-type-mismatch-e4441a", "spec:"),
    ("strategic-type-mismatch-f37a36", "spec.ports:"),
    ("strategic-type-mismatch-fdb774", "spec.ports:"),
];
/// kubectl fails on a map that it has no schema for. We merge it.
const NO_SCHEMA: &str = "strategic-unknown-field-f1de1f";
/// kubectl moves existing variables here.
const MOVED_VARIABLES: [&str; 4] = [
    "strategic-duplicates-15d81f",
    "strategic-duplicates-304d5c",
    "strategic-duplicates-d59d67",
    "strategic-random-plain-da3f1f",
];

fn failure(case: &Value) -> Option<String> {
    let name = case["name"].as_str().unwrap();
    let patch_type = match case["type"].as_str().unwrap() {
        "json" => PatchType::Json,
        "merge" => PatchType::Merge,
        _ => PatchType::Strategic,
    };
    let ours = result(patch_type, &case["object"], &case["patch"]);
    let passes = if let Some((_, path)) = WRONG_TYPES.iter().find(|(known, _)| *known == name) {
        ours.as_ref()
            .is_err_and(|error| error.to_string().starts_with(path))
    } else if name == NO_SCHEMA {
        ours.as_ref()
            .is_ok_and(|ours| ours["spec"]["futureMap"] == json!({"a": 1, "b": 2}))
    } else if MOVED_VARIABLES.contains(&name) {
        ours.clone().map(with_sorted_env) == Ok(with_sorted_env(case["result"].clone()))
    } else if case["leakedDirective"] == true {
        !ours.as_ref().is_ok_and(holds_directive)
    } else {
        ours.as_ref().ok() == case.get("result")
    };
    let ours = ours
        .map(|ours| ours.to_string())
        .map_err(|error| error.to_string());
    (!passes).then(|| format!("{case}\n  gave {}", ours.unwrap_or_else(|message| message)))
}

#[test]
fn recorded_results_are_ours() {
    let cases = cases("patches.jsonl");
    assert!(cases.len() > 400);
    assert_none(&cases.iter().filter_map(failure).collect::<Vec<_>>());
}
