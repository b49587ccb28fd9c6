//! A custom resource follows its CRD, which is read only when the patch needs it.

use inlay_kubernetes::ClusterError;
use serde_json::{Value, json};

use crate::harness::*;

const READ_CRD: [&str; 1] = ["get CustomResourceDefinition widgets.example.com"];

fn world() -> World {
    World::holding([yaml(
        "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              text: {type: string}
              count: {type: integer}
              zones: {type: array, items: {type: string}, x-kubernetes-list-type: set}
",
    )])
}

fn patched(world: &mut World, template: &str) -> Answer {
    world.create(
        COLLEAGUE,
        &widget(json!({"zones": ["a"]})).patched_by(template),
    )
}

fn spec(world: &mut World, template: &str) -> Value {
    patched(world, template).object()["spec"].clone()
}

#[test]
fn it_is_not_read_for_a_patch_that_means_the_same_without_it() {
    let mut world = world();
    let template = "metadata: {labels: {a: {{ \"1\" }} }, finalizers: [b]}\nspec: {text: {{ \"x\" }}, count: 1}";
    assert_eq!(
        spec(&mut world, template),
        json!({"zones": ["a"], "text": "x", "count": 1})
    );
    assert_eq!(world.calls, [""; 0]);
}

#[test]
fn it_is_read_once_for_lists_and_for_ambiguous_values() {
    let mut world = world();
    for (template, field, expected) in [
        ("spec: {zones: [b]}", "zones", json!(["a", "b"])),
        ("spec: {text: {{ \"3\" }} }", "text", json!("3")),
        ("spec: {text: {{ \"[x]\" }} }", "text", json!("[x]")),
        (
            "spec: {count: {{ \"1e3\" }}, zones: [b]}",
            "count",
            json!(1000),
        ),
    ] {
        assert_eq!(spec(&mut world, template)[field], expected);
        assert_eq!(world.calls, READ_CRD);
    }
}

#[test]
fn without_the_grant_lists_are_replaced_but_a_passing_failure_refuses() {
    for error in [
        ClusterError::KindNotGranted,
        ClusterError::Forbidden,
        ClusterError::ObjectAbsent,
    ] {
        let mut world = world();
        world.failing.push(("CustomResourceDefinition", error));
        assert_eq!(
            spec(&mut world, "spec: {zones: [b]}")["zones"],
            json!(["b"])
        );
    }
    let mut world = world();
    world.failing.push((
        "CustomResourceDefinition",
        ClusterError::Failed("timeout".into()),
    ));
    patched(&mut world, "spec: {zones: [b]}").assert_refused(&["widgets.example.com", "timeout"]);
}

#[test]
fn strict_field_validation_reads_it() {
    let mut world = world().with_settings("fieldValidation: Strict");
    patched(&mut world, "spec: {txet: a}").assert_refused(&["spec.txet", "Strict"]);
    assert_eq!(spec(&mut world, "spec: {text: a}")["text"], "a");
}
