//! Strategic merge on custom resources, with a CRD and without one.

use inlay_patch::Patch;
use inlay_patch::PatchType::{Apply, Json, Merge, Strategic};
use serde_json::json;

use crate::support::{gadget, merged_spec, pod, refusal, result, widget};

#[test]
fn a_map_list_merges_by_all_its_keys_in_place_and_new_items_go_last() {
    let object = widget(
        json!({"listeners": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}, {"port": 80}]}),
    );
    let patch = json!({"listeners": [{"port": 1, "host": null}, {"port": 80, "protocol": "TCP"}, {"port": 53, "host": "h"}]});
    let expected = json!({"listeners": [
        {"port": 53, "protocol": "UDP"},
        {"port": 53, "protocol": "TCP", "host": "h"},
        {"port": 80, "protocol": "TCP"},
        {"port": 1},
    ]});
    assert_eq!(merged_spec(&object, patch), expected);
}

#[test]
fn sets_unite_and_other_lists_are_replaced() {
    let object = widget(
        json!({"tags": ["b", "a"], "steps": ["a"], "pairs": [{"a": "1", "b": "2"}], "groups": {"g": ["a"]}}),
    );
    let patch = json!({"tags": ["c", "a", "c"], "steps": ["b"], "pairs": [{"a": "3"}, {"b": "2", "a": "1"}], "groups": {"g": ["b"]}});
    let expected = json!({"tags": ["b", "a", "c"], "steps": ["b"], "pairs": [{"a": "1", "b": "2"}, {"a": "3"}], "groups": {"g": ["a", "b"]}});
    assert_eq!(merged_spec(&object, patch), expected);
}

#[test]
fn directives_go_by_the_crds_keys() {
    let object = widget(
        json!({"listeners": [{"port": 1, "protocol": "UDP"}, {"port": 1}, {"port": 2}], "tags": ["a", "b"]}),
    );
    let patch = json!({
        "listeners": [{"port": 1, "$patch": "delete"}],
        "$setElementOrder/listeners": [{"port": 2}, {"port": 1, "protocol": "UDP"}],
        "$deleteFromPrimitiveList/tags": ["a"],
    });
    let expected =
        json!({"listeners": [{"port": 2}, {"port": 1, "protocol": "UDP"}], "tags": ["b"]});
    assert_eq!(merged_spec(&object, patch), expected);

    let patch = json!({"listeners": [{"$patch": "replace"}, {"port": 3}], "tags": ["c", {"$patch": "replace"}]});
    assert_eq!(
        merged_spec(&object, patch),
        json!({"listeners": [{"port": 3}], "tags": ["c"]})
    );
}

#[test]
fn a_patchs_item_needs_its_keys_but_the_objects_odd_items_stay() {
    let object = widget(json!({"listeners": [{"host": "h"}, 7]}));
    let merged = merged_spec(&object, json!({"listeners": [{"port": 1}]}));
    assert_eq!(
        merged,
        json!({"listeners": [{"host": "h"}, 7, {"port": 1}]})
    );
    assert_eq!(
        refusal(
            Strategic,
            &object,
            json!({"spec": {"listeners": [{"host": "h"}]}})
        )
        .to_string(),
        r#"spec.listeners[0]: the item has no "port", by which this list merges; add it"#
    );
}

#[test]
fn metadata_merges_as_on_any_object_at_the_root_and_in_embedded_resources() {
    let finalizers = |names: &[&str]| json!({"metadata": {"finalizers": names}});
    for mut object in [widget(json!({})), gadget(json!({}))] {
        object["metadata"]["finalizers"] = json!(["a"]);
        let merged = result(Strategic, &object, &finalizers(&["b"])).unwrap();
        assert_eq!(merged["metadata"]["finalizers"], json!(["b", "a"]));
    }
    let spec = |name| json!({"template": finalizers(&[name]), "free": finalizers(&[name])});
    let expected = json!({"template": finalizers(&["b", "a"]), "free": finalizers(&["b"])});
    assert_eq!(merged_spec(&widget(spec("a")), spec("b")), expected);
}

#[test]
fn with_no_schema_maps_merge_and_lists_are_replaced() {
    let newer = |name: &str| json!({"newer": {name: 1, "list": [{"id": name}]}});
    let expected = json!({"newer": {"a": 1, "b": 1, "list": [{"id": "b"}]}});
    for object in [gadget(newer("a")), widget(newer("a")), pod(newer("a"))] {
        for patch_type in [Strategic, Apply] {
            let merged = result(patch_type, &object, &json!({"spec": newer("b")})).unwrap();
            assert_eq!(merged["spec"], expected);
        }
    }
}

#[test]
fn an_order_does_not_fail_for_lack_of_a_schema() {
    let list = json!([{"name": "b"}, {"name": "a"}]);
    let object = gadget(json!({"list": [{"name": "a"}], "empty": []}));
    let patch = json!({"list": list, "$setElementOrder/list": list, "$setElementOrder/empty": []});
    assert_eq!(
        merged_spec(&object, patch),
        json!({"list": list, "empty": []})
    );
}

#[test]
fn a_crd_is_needed_only_where_it_could_change_the_merge() {
    for (patch_type, document, needed) in [
        (
            Strategic,
            json!({"spec": {"a": {"b": null}, "$retainKeys": ["a"]}}),
            false,
        ),
        (Strategic, json!({"metadata": {"finalizers": ["a"]}}), false),
        (
            Strategic,
            json!({"spec": {"metadata": {"finalizers": ["a"]}}}),
            true,
        ),
        (
            Strategic,
            json!({"spec": {"$setElementOrder/a": [1]}}),
            true,
        ),
        (
            Apply,
            json!({"kind": "Widget", "metadata": {"finalizers": ["a"]}}),
            false,
        ),
        (Apply, json!({"spec": {"a": 1}}), true),
        (Merge, json!({"spec": {"a": [1]}}), false),
        (
            Json,
            json!([{"op": "add", "path": "/spec", "value": [1]}]),
            false,
        ),
    ] {
        let patch = Patch::new(patch_type, document).unwrap();
        assert_eq!(patch.needs_schema(), needed, "{patch:?}");
    }
}
