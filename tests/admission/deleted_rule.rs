//! What a deleted rule added is taken back by its receipt alone.

use inlay_json::Json;
use inlay_policy::take_back_rule;
use serde_json::{Value, json};

use crate::harness::*;

const CONTAINERS: &str = "spec.template.spec.containers";
const TARGET: &str = "targetObjectRef: {apiVersion: apps/v1, kind: Deployment}";
const SIDECAR: &str =
    "patch: 'spec: {template: {spec: {containers: [{name: shipper, image: v1}]}}}'";
const LABELS: &str = "patch: 'metadata: {labels: {team: shop, tier: web}}'";

fn world(rules: &[(&str, &str)]) -> World {
    let rule = |(name, body): &(&str, &str)| format!("{{name: {name}, {TARGET}, {body}}}");
    let rules = Vec::from_iter(rules.iter().map(rule)).join(", ");
    World::holding([]).with_settings(&format!("rules: [{rules}]"))
}

fn created(rules: &[(&str, &str)], object: &Value) -> Value {
    world(rules).create(TENANT, object).object()
}

fn without(rule: &str, stored: &Value) -> (Value, Vec<String>) {
    let stored = Json::parse(stored.to_string()).unwrap();
    let taken = take_back_rule(&stored, rule).unwrap().unwrap();
    assert!(!taken.is_incomplete);
    let mut object: Value = serde_json::from_str(&taken.object.text()).unwrap();
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.remove("managedFields");
    (object, taken.edited)
}

/// As the API server records a `kubectl edit` of these fields.
fn edited(object: &Value, fields: Value) -> Value {
    let manager = json!({"manager": "kubectl-edit", "operation": "Update", "fieldsV1": fields});
    object.with("metadata.managedFields", json!([manager]))
}

#[test]
fn the_object_becomes_what_the_other_rules_would_have_made() {
    let (sidecar, labels) = (("sidecar", SIDECAR), ("labels", LABELS));
    let stored = created(&[sidecar, labels], &deployment());
    for (deleted, kept) in [(sidecar, labels), (labels, sidecar)] {
        let (object, _) = without(deleted.0, &stored);
        assert_eq!(object, created(&[kept], &deployment()));
        (world(&[kept]).update(TENANT, &stored, &object)).assert_unchanged();
        assert_eq!(without(kept.0, &object).0, deployment());
    }
    let stored = Json::parse(stored.to_string()).unwrap();
    assert!(take_back_rule(&stored, "unknown").unwrap().is_none());
}

#[test]
fn no_token_comes_back_and_a_generated_value_stays() {
    let rule = r#"replace: 'TOKEN: filled', defaults: 'metadata: {labels: {id: "{{ randAlphaNum 8 }}", plain: x}}'"#;
    let with_image = |image| deployment().with(&format!("{CONTAINERS}.0.image"), image);
    let stored = created(&[("only", rule)], &with_image("web:TOKEN"));
    let labels = json!({"id": stored["metadata"]["labels"]["id"].as_str().unwrap()});
    let expected = with_image("web:filled").with("metadata.labels", labels);
    assert_eq!(without("only", &stored).0, expected);
}

#[test]
fn a_value_that_was_edited_after_the_rule_went_stays() {
    let stored = created(&[("only", LABELS)], &deployment()).with("metadata.labels.team", "mine");
    let stored = edited(&stored, json!({"f:metadata": {"f:labels": {"f:team": {}}}}));
    let expected = deployment().with("metadata.labels", json!({"team": "mine"}));
    let paths = vec!["/metadata/labels/team".to_owned()];
    assert_eq!(without("only", &stored), (expected, paths));
}

#[test]
fn an_edited_item_stays_whole_unless_an_export_was_restored() {
    let stored = created(&[("only", SIDECAR)], &deployment());
    let stored = stored.with(&format!("{CONTAINERS}.0.image"), "v2");
    let containers = json!({"f:containers": {r#"k:{"name":"shipper"}"#: {"f:image": {}}}});
    let mut fields = json!({"f:spec": {"f:template": {"f:spec": containers}}});
    let (object, _) = without("only", &edited(&stored, fields.clone()));
    assert_eq!(object["spec"], stored["spec"]);
    fields["f:metadata"] = json!({"f:annotations": {"f:inlay/receipt": {}}});
    assert_eq!(without("only", &edited(&stored, fields)).0, deployment());
}
