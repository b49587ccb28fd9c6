//! The example in `examples/machineset`, which `make demo` shows.

use std::process::Command;

use inlay_testhost::{MemoryCluster, Outcome, Request, Right, read_document, read_objects};
use serde_json::{Value, json};

use crate::support::{Admit, Expect, PATCH, PATCH_TYPE, alice, module_path, path, policy};

const SHARE: &str =
    "can_i inlay:namespace:openshift-machine-api get infrastructures.config.openshift.io cluster";
const REVIEW: &str = "can_i alice get infrastructures.config.openshift.io cluster";
const GET: &str = "get config.openshift.io/v1/Infrastructure cluster";

fn example(name: &str) -> Value {
    read_document(path("examples/machineset").join(name)).unwrap()
}

fn admit(request: Request) -> Outcome {
    let objects = read_objects(path("examples/machineset/infrastructure.yaml")).unwrap();
    let right = Right::to("get", "infrastructures.config.openshift.io").named("cluster");
    let cluster = MemoryCluster::new(objects)
        .sharing_all()
        .allow("alice", right);
    let policy = policy().settings(example("settings.yaml")).cluster(cluster);
    assert_eq!(policy.validate_settings().unwrap(), Ok(()));
    policy.admit(&request.by(&alice()))
}

#[test]
fn every_placeholder_is_filled_and_nothing_else_changes() {
    let manifest = example("machineset.yaml");
    let filled = (manifest.to_string())
        .replace("__CLUSTER_ID__", "heron-7kq2x")
        .replace("__REGION__", "eu-west-1")
        .replace("__ZONE__", "eu-west-1a");
    let mut filled: Value = serde_json::from_str(&filled).unwrap();
    filled["metadata"]["annotations"] = manifest["metadata"]["annotations"].clone();
    let outcome = admit(Request::create(manifest));
    assert_eq!(outcome.admitted(), filled);
    assert_eq!(outcome.warnings(), [""; 0]);
}

#[test]
fn applying_the_manifest_again_gives_the_stored_object() {
    let stored = admit(Request::create(example("machineset.yaml")))
        .object
        .unwrap();
    let again = admit(Request::update(stored.clone(), example("machineset.yaml")));
    assert_eq!(again.calls(), [SHARE, GET]);
    assert_eq!(again.object, Some(stored));
}

#[test]
fn the_example_costs_two_reviews_and_one_get() {
    let outcome = admit(Request::create(example("machineset.yaml")));
    assert_eq!(outcome.calls(), [SHARE, REVIEW, GET]);
}

fn strategic() -> Value {
    let mut manifest: Value = read_document(path("test_data/machineset-merge.yaml")).unwrap();
    manifest["metadata"]["annotations"][PATCH_TYPE] =
        json!("application/strategic-merge-patch+json");
    manifest
}

#[test]
fn a_strategic_patch_of_lists_also_gets_the_crd() {
    let outcome = admit(Request::create(strategic()));
    let replaced = admit(Request::create(example("machineset.yaml")));
    assert_eq!(outcome.admitted()["spec"], replaced.admitted()["spec"]);
    let definition =
        "get apiextensions.k8s.io/v1/CustomResourceDefinition machinesets.machine.openshift.io";
    assert_eq!(outcome.calls(), [SHARE, REVIEW, GET, definition]);
}

#[test]
fn a_strategic_patch_of_the_selector_costs_two_reviews_and_one_get() {
    let mut manifest = strategic();
    manifest["metadata"]["annotations"][PATCH] = json!(
        r#"spec:
          selector:
            matchLabels:
              machine.openshift.io/cluster-api-cluster: {{ (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status.infrastructureName }}"#
    );
    let outcome = admit(Request::create(manifest));
    let labels = &outcome.admitted()["spec"]["selector"]["matchLabels"];
    assert_eq!(
        labels["machine.openshift.io/cluster-api-cluster"],
        "heron-7kq2x"
    );
    assert_eq!(outcome.calls(), [SHARE, REVIEW, GET]);
}

#[test]
fn the_demo_shows_the_lookup_and_the_changed_lines() {
    let output = Command::new(env!("CARGO_BIN_EXE_inlay-testhost"))
        .current_dir(path("examples/machineset"))
        .args(["demo", "--object", "machineset.yaml", "-s", "settings.yaml"])
        .args(["--cluster", "infrastructure.yaml"])
        .arg(module_path().canonicalize().expect("run make policy.wasm"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let shown = String::from_utf8(output.stdout).unwrap();
    for line in [
        &format!("  {GET} -> found"),
        "-            id: __CLUSTER_ID__-worker-profile",
        "+            id: heron-7kq2x-worker-profile",
    ] {
        assert!(shown.lines().any(|each| each == line), "{shown}");
    }
}
