//! Lists of kinds that the table does not have.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{PatchType::Strategic, Schema};
use serde_json::{Value, json};

use crate::support::*;

fn holding(pod_spec: Value) -> Value {
    json!({"template": {"spec": pod_spec}})
}

#[test]
fn a_pod_template_merges_as_a_deployments_and_keeps_the_kinds_own_fields() {
    let map = |properties| json!({"type": "object", "properties": properties});
    let pod_spec = map(json!({"containers": {"type": "array"}, "burst": {"type": "integer"}}));
    let root = map(json!({"spec": map(json!({"template": map(json!({"spec": pod_spec}))}))}));
    let crd = json!({"spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": root}}]}});
    let from_crd = Schema::from_crd(&Json::from(&crd), "v1", &Budget::new());
    let object = gadget(holding(
        json!({"containers": [{"name": "a", "tty": true}, {"name": "b"}]}),
    ));
    let patch =
        json!({"spec": holding(json!({"containers": [{"name": "a", "image": "a"}], "burst": 2}))});
    for (schema, unknown) in [(from_crd.unwrap().unwrap(), 0), (Schema::schemaless(), 1)] {
        let schema = schema.with_pod_template("/spec/template");
        let patched = run_with(&schema, Strategic, &object, &patch).unwrap();
        let containers = json!([{"name": "a", "image": "a", "tty": true}, {"name": "b"}]);
        let expected = holding(json!({"containers": containers, "burst": 2}));
        assert_eq!(value_of(&patched)["spec"], expected);
        assert_eq!(patched.unknown_fields.len(), unknown);
    }
}

#[test]
fn with_no_schema_a_named_item_is_dropped_only_on_request() {
    let object = gadget(json!({"steps": [{"name": "a"}, {"name": "b"}]}));
    for spec in [
        json!({"steps": [{"name": "a"}]}),
        json!({"steps": []}),
        json!({"steps": [{"name": "a"}], "$setElementOrder/steps": [{"name": "a"}, {"name": "b"}]}),
    ] {
        let error = refusal(Strategic, &object, json!({"spec": spec})).to_string();
        assert!(error.starts_with("spec.steps: ") && error.contains("`$patch: replace`"));
    }
    let replacing = json!({"steps": [{"$patch": "replace"}, {"name": "c"}]});
    assert_eq!(
        merged_spec(&object, replacing),
        json!({"steps": [{"name": "c"}]})
    );
    let all = json!({"steps": [{"name": "b"}, {"name": "c"}, {"name": "a"}]});
    assert_eq!(merged_spec(&object, all.clone()), all);
}

#[test]
fn a_newer_version_of_a_built_in_kind_takes_the_latest_schema() {
    let metrics = |version| {
        let schema = Schema::built_in(version, "HorizontalPodAutoscaler");
        schema.map(|it| !it.at_pointer("/spec/metrics").is_unknown())
    };
    assert_eq!(metrics("autoscaling/v1"), Some(false));
    assert_eq!(metrics("autoscaling/v3alpha1"), Some(true));
    assert_eq!(metrics("autoscaling/v1beta1"), None);
    assert_eq!(metrics("example.com/v3"), None);
}
