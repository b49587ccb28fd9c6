//! What the tests share.

use std::path::Path;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Error, Patch, PatchType, Patched, PathStep, Schema};
use serde_json::{Value, json};

/// The lines of a file in `test_data/cases`.
pub fn cases(file: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../test_data/cases")
        .join(file);
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(parse)
        .collect()
}

pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub fn widget_crd() -> Json {
    Json::parse(include_str!("widget-crd.json").to_owned()).unwrap()
}

/// The schema of a built-in kind, that of a Widget with a namespace, or none.
pub fn schema_of(object: &Value) -> Schema {
    let text = |key| object[key].as_str().unwrap_or_default();
    // The Widgets of `patches.jsonl` have neither a namespace nor a CRD.
    if text("kind") == "Widget" && object["metadata"]["namespace"].is_string() {
        return Schema::from_crd(&widget_crd(), "v1", &Budget::new())
            .unwrap()
            .unwrap();
    }
    Schema::built_in(text("apiVersion"), text("kind")).unwrap_or_else(Schema::schemaless)
}

pub fn run_with(
    schema: &Schema,
    patch_type: PatchType,
    object: &Value,
    patch: &Value,
) -> Result<Patched, Error> {
    Patch::new(patch_type, patch.clone())?.apply(&Json::from(object), schema, &Budget::new())
}

pub fn run(patch_type: PatchType, object: &Value, patch: &Value) -> Result<Patched, Error> {
    run_with(&schema_of(object), patch_type, object, patch)
}

pub fn result(patch_type: PatchType, object: &Value, patch: &Value) -> Result<Value, Error> {
    run(patch_type, object, patch).map(|patched| value_of(&patched))
}

pub fn value_of(patched: &Patched) -> Value {
    parse(&patched.object.text())
}

/// Whether any key in `value` is a directive.
pub fn holds_directive(value: &Value) -> bool {
    let names = [
        "$patch",
        "$retainKeys",
        "$setElementOrder",
        "$deleteFromPrimitiveList",
    ];
    let text = value.to_string();
    names.iter().any(|name| text.contains(&format!("\"{name}")))
}

/// Fails with every one of `failures`.
#[track_caller]
pub fn assert_none(failures: &[String]) {
    assert!(
        failures.is_empty(),
        "{} failed:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

pub fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x", "namespace": "shop"}, "spec": spec})
}

pub fn pod(spec: Value) -> Value {
    object("v1", "Pod", spec)
}

/// A custom resource that follows `widget-crd.json`.
pub fn widget(spec: Value) -> Value {
    object("example.com/v1", "Widget", spec)
}

/// A custom resource with no schema.
pub fn gadget(spec: Value) -> Value {
    object("example.com/v1", "Gadget", spec)
}

/// The `spec` that a strategic merge patch of `spec` leaves.
#[track_caller]
pub fn merged_spec(object: &Value, spec: Value) -> Value {
    result(PatchType::Strategic, object, &json!({"spec": spec})).unwrap()["spec"].take()
}

#[track_caller]
pub fn refusal(patch_type: PatchType, object: &Value, patch: Value) -> Error {
    run(patch_type, object, &patch).unwrap_err()
}

/// A path in a patch, written as `spec/containers/0`.
pub fn steps(path: &str) -> Vec<PathStep> {
    let step = |step: &str| step.parse().map_or_else(|_| step.into(), PathStep::Index);
    path.split('/').map(step).collect()
}

/// `value` with each `env` sorted by name. kubectl moves existing variables, and we do not.
pub fn with_sorted_env(mut value: Value) -> Value {
    fn sort(value: &mut Value) {
        if let Some(Value::Array(variables)) = value.get_mut("env") {
            variables.sort_by_key(|variable| variable["name"].to_string());
        }
        match value {
            Value::Object(members) => members.values_mut().for_each(sort),
            Value::Array(items) => items.iter_mut().for_each(sort),
            _ => {}
        }
    }
    sort(&mut value);
    value
}
