//! What is refused or reported about a patch and its result.

use inlay_patch::PatchType::{Apply, Json, Merge, Strategic};
use inlay_patch::{Patch, PatchType};
use serde_json::{Value, json};

use crate::support::{gadget, pod, refusal, run, steps, value_of, widget};

const MERGING: [PatchType; 3] = [Strategic, Merge, Apply];

fn unknown_fields(patch_type: PatchType, object: &Value, patch: Value) -> Vec<String> {
    let patched = run(patch_type, object, &patch).unwrap();
    patched
        .unknown_fields
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn media_types_are_read_and_an_unknown_one_lists_them() {
    let message = "text/x-diff".parse::<PatchType>().unwrap_err().to_string();
    assert!(message.contains("text/x-diff"));
    for patch_type in PatchType::KUBERNETES {
        assert_eq!(patch_type.media_type().parse(), Ok(patch_type));
        assert!(message.contains(patch_type.media_type()));
    }
}

#[test]
fn a_patch_of_another_types_shape_names_that_type() {
    let message = |patch_type, document| Patch::new(patch_type, document).unwrap_err().to_string();
    assert!(message(Strategic, json!([])).ends_with("its type to application/json-patch+json"));
    assert!(
        message(Json, json!({})).ends_with("its type to application/strategic-merge-patch+json")
    );
    assert!(message(Apply, json!("hunter2")).ends_with("must be a map, not a string"));
}

#[test]
fn a_wrong_type_is_refused_with_its_place_in_the_object_and_in_the_patch() {
    let object = pod(json!({"containers": [{"name": "a"}, {"name": "b"}]}));
    let error = refusal(
        Strategic,
        &object,
        json!({"spec": {"containers": [{"name": "b", "ports": {"name": "hunter2"}}]}}),
    );
    assert_eq!(
        error.to_string(),
        r#"spec.containers[1].ports: this field takes a list, but the patch gives it a map; start each item with "- ""#
    );
    assert_eq!(error.patch_path(), steps("spec/containers/0/ports"));

    let error = refusal(
        Json,
        &object,
        json!([{"op": "add", "path": "/metadata/labels", "value": {"a.b/c": 1}}]),
    );
    assert!(
        error
            .to_string()
            .starts_with(r#"metadata.labels["a.b/c"]: this field takes a string"#)
    );
    assert_eq!(error.patch_path().last(), Some(&"a.b/c".into()));
}

#[test]
fn each_scalar_type_takes_its_own_values() {
    let container = |fields: Value| pod(json!({"containers": [fields]}));
    for (patch, fits) in [
        (pod(json!({"priority": 2_147_483_647})), true),
        (pod(json!({"priority": 2_147_483_648_i64})), false),
        (pod(json!({"priority": 1.5})), false),
        (pod(json!({"activeDeadlineSeconds": i64::MAX})), true),
        (pod(json!({"activeDeadlineSeconds": u64::MAX})), false),
        (pod(json!({"hostNetwork": "true"})), false),
        (
            pod(json!({"overhead": {"cpu": 0.5, "memory": "1Gi"}})),
            true,
        ),
        (pod(json!({"overhead": {"cpu": true}})), false),
        (
            container(
                json!({"name": "a", "livenessProbe": {"tcpSocket": {"port": 80}, "httpGet": {"port": "web"}}}),
            ),
            true,
        ),
        (
            container(json!({"name": "a", "livenessProbe": {"tcpSocket": {"port": 0.5}}})),
            false,
        ),
        (
            widget(json!({"ratio": 1, "port": "web", "free": {"any": [true]}})),
            true,
        ),
        (
            widget(json!({"template": {"metadata": {"labels": {"a": 1}}}})),
            false,
        ),
        (
            json!({"kind": "Gadget", "metadata": {"labels": {"a": 1}}}),
            false,
        ),
    ] {
        let mut object = patch.clone();
        object["spec"] = json!({});
        object["metadata"].as_object_mut().unwrap().remove("labels");
        for patch_type in MERGING {
            assert_eq!(
                run(patch_type, &object, &patch).is_ok(),
                fits,
                "{patch_type:?} {patch}"
            );
        }
    }
}

#[test]
fn a_moved_value_is_checked_in_its_new_field() {
    for op in ["move", "copy"] {
        let patch = json!([{"op": op, "from": "/spec/hostname", "path": "/spec/priority"}]);
        let error = refusal(Json, &pod(json!({"hostname": "a"})), patch);
        assert!(
            error
                .to_string()
                .starts_with("spec.priority: this field takes a 32-bit integer")
        );
    }
}

#[test]
fn what_the_object_already_had_wrong_is_not_the_patchs_fault() {
    let odd = json!({"port": 1, "host": 7, "newer": true});
    let object = widget(json!({"size": "big", "listeners": [odd]}));
    let shifted = json!({"spec": {"size": "big", "listeners": [{"port": 2}, odd]}});
    for patch_type in MERGING {
        assert_eq!(
            unknown_fields(patch_type, &object, shifted.clone()),
            [""; 0]
        );
        refusal(patch_type, &object, json!({"spec": {"size": "bigger"}}));
    }
}

#[test]
fn unknown_fields_are_kept_and_reported_with_a_near_name() {
    let patch = json!({"spec": {"containers": [{"name": "a", "imagePullPolcy": "Never"}], "hostnetwork": true, "zzz": {"a": 1}}});
    for patch_type in MERGING {
        assert_eq!(
            unknown_fields(patch_type, &pod(json!({})), patch.clone()),
            [
                r#"unknown field spec.containers[0].imagePullPolcy; did you mean "imagePullPolicy"?"#,
                r#"unknown field spec.hostnetwork; did you mean "hostNetwork"?"#,
                "unknown field spec.zzz",
            ]
        );
        let patched = run(patch_type, &pod(json!({})), &patch).unwrap();
        assert_eq!(patched.unknown_fields[2].patch_path(), steps("spec/zzz"));
        assert!(value_of(&patched).pointer("/spec/zzz/a").is_some());
    }
}

#[test]
fn a_crd_says_which_fields_are_unknown_and_no_schema_knows_only_metadata() {
    let patch = json!({"metadata": {"lables": {}}, "spec": {"sise": 1, "free": {"a": 1}, "options": {"a": "b"}}});
    let labels = r#"unknown field metadata.lables; did you mean "labels"?"#;
    let size = r#"unknown field spec.sise; did you mean "size"?"#;
    assert_eq!(
        unknown_fields(Merge, &widget(json!({})), patch.clone()),
        [labels, size]
    );
    assert_eq!(unknown_fields(Merge, &gadget(json!({})), patch), [labels]);
}

#[test]
fn a_directive_under_another_patch_type_is_an_unknown_field() {
    let fields = unknown_fields(
        Merge,
        &pod(json!({})),
        json!({"spec": {"$patch": "replace"}}),
    );
    assert_eq!(
        fields,
        ["unknown field spec.$patch; only a strategic merge patch has directives"]
    );
}

#[test]
fn whole_numbers_are_written_as_integers() {
    let patch = json!({"spec": [3.0, -0.0, 1e6, 1.5, 1.2345678901234567e18]});
    let text = run(Merge, &gadget(json!({})), &patch)
        .unwrap()
        .object
        .text()
        .into_owned();
    assert!(
        text.contains("[3,0,1000000,1.5,1234567890123456800]"),
        "{text}"
    );
}

#[test]
fn the_result_stays_the_same_object() {
    let object = gadget(json!({}));
    for (patch, place) in [
        (json!({"apiVersion": "example.com/v2"}), "apiVersion:"),
        (json!({"kind": null}), "kind:"),
        (
            json!({"metadata": {"namespace": "other"}}),
            "metadata.namespace:",
        ),
        (
            json!({"metadata": {"namespace": null}}),
            "metadata.namespace:",
        ),
        (json!({"metadata": "text"}), "metadata:"),
    ] {
        for patch_type in MERGING {
            assert!(
                refusal(patch_type, &object, patch.clone())
                    .to_string()
                    .starts_with(place)
            );
        }
    }
    refusal(Strategic, &object, json!({"$patch": "delete"}));
    refusal(
        Json,
        &object,
        json!([{"op": "remove", "path": "/metadata"}]),
    );
    refusal(
        Json,
        &object,
        json!([{"op": "replace", "path": "", "value": []}]),
    );
    refusal(
        Json,
        &object,
        json!([{"op": "copy", "from": "/metadata/name", "path": "/metadata/namespace"}]),
    );
    refusal(
        Json,
        &object,
        json!([{"op": "move", "from": "/spec", "path": "/metadata"}]),
    );
    refusal(
        Merge,
        &json!({"metadata": {}}),
        json!({"metadata": {"namespace": "shop"}}),
    );
    assert_eq!(
        value_of(&run(Apply, &object, &gadget(json!(1))).unwrap())["spec"],
        1
    );
}
