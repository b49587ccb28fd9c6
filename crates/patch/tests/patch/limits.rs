//! Each limit, from the side that it allows and the side that it refuses.

use inlay_budget::{Budget, Limit, MAX_NESTING, MAX_OBJECT_SIZE, MAX_OPERATIONS};
use inlay_json::Json;
use inlay_patch::{Patch, PatchType};
use serde_json::{Value, json};

use crate::support::{gadget, pod, run, schema_of, widget};

/// The limit that the patch meets. Any other failure fails the test.
fn limit(patch_type: PatchType, object: &Value, patch: Value) -> Option<Limit> {
    run(patch_type, object, &patch)
        .err()
        .map(|error| error.limit().unwrap())
}

fn nested(depth: usize) -> Value {
    (0..depth).fold(json!(1), |inner, _| json!({"a": inner}))
}

fn steps(patch_type: PatchType, object: &Value, patch: Value) -> usize {
    let budget = Budget::new();
    let patch = Patch::new(patch_type, patch).unwrap();
    assert!(
        patch
            .apply(&Json::from(object), &schema_of(object), &budget)
            .unwrap()
            .is_changed
    );
    budget.steps_spent()
}

#[test]
fn operations() {
    let appends =
        |count| vec![json!({"op": "add", "path": "/spec/-", "value": "item"}); count].into();
    let object = gadget(json!([]));
    assert_eq!(
        limit(PatchType::Json, &object, appends(MAX_OPERATIONS)),
        None
    );
    assert_eq!(
        limit(PatchType::Json, &object, appends(MAX_OPERATIONS + 1)),
        Some(Limit::Operations)
    );
}

#[test]
fn object_size() {
    let room = MAX_OBJECT_SIZE - gadget(json!("")).to_string().len();
    let fill = |length| {
        limit(
            PatchType::Merge,
            &gadget(json!("")),
            json!({"spec": "x".repeat(length)}),
        )
    };
    assert_eq!(
        [fill(room), fill(room + 1)],
        [None, Some(Limit::ObjectSize)]
    );
}

#[test]
fn growth_by_copy() {
    let doublings =
        |count| vec![json!({"op": "copy", "from": "/spec", "path": "/spec/-"}); count].into();
    let object = gadget(json!(["x".repeat(1000)]));
    assert_eq!(limit(PatchType::Json, &object, doublings(10)), None);
    assert_eq!(
        limit(PatchType::Json, &object, doublings(40)),
        Some(Limit::ObjectSize)
    );
    assert!(limit(PatchType::Json, &gadget(json!([])), doublings(40)).is_some());
}

#[test]
fn nesting_of_a_patch() {
    for patch_type in [PatchType::Strategic, PatchType::Merge, PatchType::Apply] {
        assert_eq!(limit(patch_type, &nested(50), nested(MAX_NESTING)), None);
        assert_eq!(
            limit(patch_type, &nested(50), nested(MAX_NESTING + 1)),
            Some(Limit::Nesting)
        );
    }
}

#[test]
fn nesting_built_by_operations() {
    let object = json!({"a": {}});
    let add =
        |round: usize| vec![json!({"op": "add", "path": "/a".repeat(round + 2), "value": {}})];
    let copy = |_| vec![json!({"op": "copy", "from": "/a", "path": "/a/a"})];
    let wrap = |_| {
        vec![
            json!({"op": "add", "path": "/b", "value": {}}),
            json!({"op": "move", "from": "/a", "path": "/b/a"}),
            json!({"op": "move", "from": "/b", "path": "/a"}),
        ]
    };
    for deepen in [add, copy, wrap] {
        let rounds = |count| {
            limit(
                PatchType::Json,
                &object,
                (0..count).flat_map(deepen).collect(),
            )
        };
        assert_eq!(
            [rounds(MAX_NESTING - 2), rounds(MAX_NESTING - 1)],
            [None, Some(Limit::Nesting)]
        );
    }
}

#[test]
fn a_deep_object_is_refused_only_where_the_patch_has_to_read_it() {
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    let object = Json::parse(format!(r#"{{"a":{deep},"b":[{deep}],"c":{{}}}}"#)).unwrap();
    let limit = |operation: Value| {
        let patch = Patch::new(PatchType::Json, json!([operation])).unwrap();
        let patched = patch.apply(&object, &schema_of(&Value::Null), &Budget::new());
        patched.err().map(|error| error.limit().unwrap())
    };
    assert_eq!(
        limit(json!({"op": "add", "path": "/b/-", "value": 1})),
        None
    );
    for operation in [
        json!({"op": "test", "path": "/a", "value": []}),
        json!({"op": "copy", "from": "/a", "path": "/b"}),
        json!({"op": "move", "from": "/a", "path": "/c/a"}),
        json!({"op": "remove", "path": format!("/a{}", "/0".repeat(4000))}),
    ] {
        assert_eq!(limit(operation), Some(Limit::Nesting));
    }
}

#[test]
fn shifting_a_long_list_is_charged() {
    let object = gadget(vec![0; 50_000].into());
    let inserts = |path| vec![json!({"op": "add", "path": path, "value": 1}); 5000].into();
    assert_eq!(limit(PatchType::Json, &object, inserts("/spec/-")), None);
    assert_eq!(
        limit(PatchType::Json, &object, inserts("/spec/0")),
        Some(Limit::Work)
    );
}

#[test]
fn the_steps_for_a_keyed_list_are_in_proportion_to_its_length() {
    type Build = fn(Vec<usize>) -> Value;
    let built_in: Build = |keys| {
        pod(
            json!({"volumes": Value::from_iter(keys.iter().map(|key| json!({"name": key.to_string()})))}),
        )
    };
    let custom: Build = |keys| {
        widget(json!({"listeners": Value::from_iter(keys.iter().map(|key| json!({"port": key})))}))
    };
    for build in [built_in, custom] {
        for patch_type in [PatchType::Strategic, PatchType::Apply] {
            let [short, long] = [500, 5000].map(|length| {
                let overlapping = (length / 2..length * 3 / 2).rev();
                steps(
                    patch_type,
                    &build((0..length).collect()),
                    build(overlapping.collect()),
                )
            });
            assert!(long <= 11 * short, "{patch_type:?}: {short} then {long}");
        }
    }
}
