//! What holds for every patch, shown on seeded cases.

use fastrand::Rng;
use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Patch, PatchType, Patched, Schema};
use serde_json::{Value, json};

use crate::generate::Generator;
use crate::support::{holds_directive, run, run_with, schema_of, value_of};

const SEEDS: u64 = 600;

struct Case {
    patch_type: PatchType,
    object: Value,
    patch: Value,
}

/// Calls `check` on each case that applies. A failure prints its seed.
fn for_each_result(check: impl Fn(&Case, &Patched)) {
    for patch_type in PatchType::KUBERNETES {
        let mut applied = 0;
        for seed in 0..SEEDS {
            let case = case(patch_type, seed);
            if let Ok(patched) = run(patch_type, &case.object, &case.patch) {
                println!("{patch_type:?}, seed {seed}");
                check(&case, &patched);
                applied += 1;
            }
        }
        assert!(
            applied > SEEDS / 2,
            "{patch_type:?} applied only {applied} times"
        );
    }
}

fn case(patch_type: PatchType, seed: u64) -> Case {
    let directives = patch_type == PatchType::Strategic;
    let (object, mut patch) = Generator {
        rng: Rng::with_seed(seed),
        directives,
    }
    .case();
    if patch_type == PatchType::Json {
        let mut goal = object.clone();
        json_patch::merge(&mut goal, &patch);
        patch = json!(json_patch::diff(&object, &goal));
    }
    Case {
        patch_type,
        object,
        patch,
    }
}

#[test]
fn the_diff_of_request_and_result_applies_to_the_raw_request() {
    for_each_result(|case, patched| {
        let result = value_of(patched);
        let diff = json!(json_patch::diff(&case.object, &result));
        assert_eq!(
            value_of(&run(PatchType::Json, &case.object, &diff).unwrap()),
            result
        );
        if case.patch_type == PatchType::Json {
            let mut expected = case.object.clone();
            json_patch::patch(
                &mut expected,
                &serde_json::from_value::<json_patch::Patch>(case.patch.clone()).unwrap(),
            )
            .unwrap();
            assert_eq!(result, expected);
        }
    });
}

#[test]
fn a_result_is_changed_just_if_it_differs() {
    for_each_result(|case, patched| {
        assert_eq!(patched.is_changed, value_of(patched) != case.object)
    });
}

#[test]
fn no_directive_reaches_an_object() {
    for seed in 0..SEEDS * 2 {
        let Case { object, patch, .. } = case(PatchType::Strategic, seed);
        for schema in [schema_of(&object), Schema::schemaless()] {
            for (patch_type, object) in [
                (PatchType::Strategic, &object),
                (PatchType::Strategic, &json!({})),
                (PatchType::Apply, &object),
            ] {
                if let Ok(patched) = run_with(&schema, patch_type, object, &patch) {
                    assert!(!holds_directive(&value_of(&patched)), "seed {seed}");
                }
            }
        }
    }
}

const STRANGER: &str = r#"[ 1.50,9007199254740993, 1E2,"\u0041" ,{"b":null,"a":{}}]"#;

#[test]
fn what_a_patch_does_not_name_comes_back_as_sent() {
    for_each_result(|case, plain| {
        // Every map gets a member that no patch names, in a spelling that no writer would choose.
        let mut marked = case.object.clone();
        mark(&mut marked);
        let text = marked.to_string().replace("\"STRANGER\"", STRANGER);
        let patch = Patch::new(case.patch_type, case.patch.clone()).unwrap();
        let patched = patch
            .apply(
                &Json::parse(text).unwrap(),
                &schema_of(&case.object),
                &Budget::new(),
            )
            .unwrap();

        let text = patched.object.text().replace(STRANGER, "\"STRANGER\"");
        let mut result: Value = serde_json::from_str(&text).unwrap();
        if !holds_directive(&case.patch) {
            assert_eq!(
                [&result["stranger"], &result["spec"]["stranger"]],
                ["STRANGER"; 2]
            );
        }
        unmark(&mut result);
        assert_eq!(result, value_of(plain));
    });
}

fn mark(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mark),
        Value::Object(members) => {
            members.values_mut().for_each(mark);
            members.insert("stranger".into(), "STRANGER".into());
        }
        _ => {}
    }
}

fn unmark(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(unmark),
        Value::Object(members) => {
            members.retain(|_, member| member != "STRANGER");
            members.values_mut().for_each(unmark);
        }
        _ => {}
    }
}
