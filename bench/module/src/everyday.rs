//! Workloads like those of a real cluster.

use anyhow::{Context, Result};
use inlay_testhost::{Module, Request};
use serde_json::{Value, json};

use crate::objects::{
    STRATEGIC, annotated, config_map, definition, deployment, example, filled, map_of, schema_of,
    with_patch_type,
};
use crate::scenario::{Scenario, Workload};

const CLUSTER_ID: (&str, &str) = ("__CLUSTER_ID__", "heron-7kq2x");
/// The example's object, with a patch that names each field.
const MERGED: &str = "../../test_data/machineset-merge.yaml";

/// A 3 KB object with no annotation.
pub fn unannotated() -> Workload {
    Scenario::create(deployment(4)).giving(deployment(4))
}

/// The README's: one lookup and a strategic patch of the selector, on the example's object.
pub fn machine_set_selector() -> Result<Workload> {
    let short = example("../selector/machineset.yaml")?;
    let patch = short["metadata"]["annotations"]["redhat-cop.redhat.io/patch"].as_str();
    let patch = patch.unwrap_or_default();
    let manifest = with_patch_type(annotated(example(MERGED)?, patch), STRATEGIC);
    let mut expected = manifest.clone();
    let labels = &mut expected["spec"]["selector"]["matchLabels"];
    labels["machine.openshift.io/cluster-api-cluster"] = CLUSTER_ID.1.into();
    Ok(on_openshift(manifest, None)?.giving(expected))
}

/// The example as it stands, with `replace`.
pub fn machine_set() -> Result<Workload> {
    filling_machine_set(example("machineset.yaml")?, None)
}

/// The example as a merge patch.
pub fn merged_machine_set() -> Result<Workload> {
    filling_machine_set(example(MERGED)?, None)
}

/// The example as a strategic patch, whose lists make the policy read the CRD.
pub fn strategic_machine_set() -> Result<Workload> {
    let manifest = with_patch_type(example(MERGED)?, STRATEGIC);
    let kind = ["machine.openshift.io", "v1beta1", "MachineSet"];
    let definition = definition(kind, schema_of(&manifest["spec"]));
    filling_machine_set(manifest, Some(definition))
}

fn filling_machine_set(manifest: Value, definition: Option<Value>) -> Result<Workload> {
    let values = [
        CLUSTER_ID,
        ("__REGION__", "eu-west-1"),
        ("__ZONE__", "eu-west-1a"),
    ];
    let mut expected = filled(&manifest, &values)?;
    expected["metadata"]["annotations"] = manifest["metadata"]["annotations"].clone();
    Ok(on_openshift(manifest, definition)?.giving(expected))
}

/// A CREATE under the example's settings, in its cluster with some more objects.
fn on_openshift(manifest: Value, more: impl IntoIterator<Item = Value>) -> Result<Scenario> {
    Ok(Scenario::create(manifest)
        .settings(example("settings.yaml")?)
        .cluster(more.into_iter().chain([example("infrastructure.yaml")?])))
}

const CONTAINERS_PATCH: &str = r#"
{{- $cluster := (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status }}
{{- $facts := (lookup "v1" "ConfigMap" .metadata.namespace "facts").data }}
{{- $team := (lookup "v1" "Namespace" "" .metadata.namespace).metadata.labels.team }}
spec:
  template:
    spec:
      containers:
      {{- range .spec.template.spec.containers }}
        - name: {{ .name }}
          image: {{ $facts.registry }}/{{ splitList "/" .image | rest | join "/" }}
          env:
            - name: CLUSTER
              value: {{ $cluster.infrastructureName | quote }}
            - name: SERVICE
              value: {{ printf "%s-%s" (lower $team) .name | trunc 63 | trimSuffix "-" }}
            - name: LOG_LEVEL
              value: {{ $facts.logLevel | default "info" }}
      {{- end }}
"#;

/// Twenty containers: three lookups, lists merged by key, and Sprig's functions.
pub fn large_deployment() -> Result<Workload> {
    let manifest = annotated(deployment(20), CONTAINERS_PATCH);
    let registry = "mirror.example.com:5000";
    let facts = config_map("facts", json!({"registry": registry}));
    let metadata = json!({"name": "shop", "labels": {"team": "Payments"}});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let values = [
        CLUSTER_ID,
        ("REGISTRY", registry),
        ("TEAM", "payments"),
        ("VERBOSITY", "info"),
    ];
    let expected = filled(&manifest, &values)?;
    Ok(on_openshift(manifest, [facts, namespace])?.giving(expected))
}

/// A megabyte in four files of JSON, as dashboards are kept.
pub fn few_large_values() -> Value {
    let panel = |index| {
        format!(
            "  {{\"id\": {index:5}, \"type\": \"timeseries\", \"expr\": \"sum(rate(http_requests_total[5m])) by (pod)\"}},\n"
        )
    };
    let dashboard: String = (0..2300).map(panel).collect();
    map_of(4, |index| (format!("board-{index}.json"), json!(dashboard)))
}

/// A megabyte in 20,000 keys.
pub fn many_small_keys() -> Value {
    map_of(20_000, |index| {
        let address = format!("https://t{index:05}.example.com");
        (format!("tenant.{index:05}.route"), json!(address))
    })
}

/// A CREATE that fills in one key beside `data`.
pub fn large_config_map(mut data: Value) -> Result<Workload> {
    let patch = r#"data:
  cluster: {{ (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status.infrastructureName }}
"#;
    data["cluster"] = json!(CLUSTER_ID.0);
    let manifest = annotated(config_map("large", data), patch);
    let expected = filled(&manifest, &[CLUSTER_ID])?;
    Ok(on_openshift(manifest, None)?.giving(expected))
}

/// The author's UPDATE that sends the same manifest again.
pub fn applied_again(workload: Workload, module: &Module) -> Result<Workload> {
    Ok(workload
        .scenario
        .applied_again(module)?
        .giving(workload.expected))
}

/// An UPDATE that sends the stored object with one more label, so that the last run is undone.
pub fn relabelled(
    Workload {
        scenario,
        mut expected,
    }: Workload,
    module: &Module,
) -> Result<Workload> {
    let scenario = scenario.applied_again(module)?;
    let stored = scenario
        .request
        .old_object()
        .context("no stored object")?
        .clone();
    let mut sent = stored.clone();
    for object in [&mut sent, &mut expected] {
        object["metadata"]["labels"]["edited"] = json!("true");
    }
    let request = Request::update(stored, sent);
    Ok(Scenario {
        request,
        ..scenario
    }
    .giving(expected))
}

const RULE_TARGETS: [(&str, &str); 10] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("batch/v1", "CronJob"),
    ("networking.k8s.io/v1", "Ingress"),
    ("route.openshift.io/v1", "Route"),
    ("v1", "ConfigMap"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "Pod"),
    ("v1", "Service"),
    ("v1", "ServiceAccount"),
];

const RULE_PATCH: &str = r#"{{- $facts := (lookup "v1" "ConfigMap" .metadata.namespace "facts").data }}
metadata:
  labels:
    example.com/cost-centre: {{ $facts.costCentre | quote }}
  annotations:
    example.com/owner: {{ printf "%s/%s" .metadata.namespace .metadata.name }}
"#;

/// A Deployment under `count` rules for ten kinds, of which one matches.
pub fn rules(count: usize) -> Workload {
    let mut expected = deployment(4);
    expected["metadata"]["labels"]["example.com/cost-centre"] = json!("0420");
    expected["metadata"]["annotations"]["example.com/owner"] = json!("shop/checkout");
    let mut rules: Vec<Value> = (0..count).map(rule).collect();
    rules.rotate_right(count / 2);
    Scenario::create(deployment(4))
        .settings(json!({"rules": rules}))
        .cluster([config_map("facts", json!({"costCentre": "0420"}))])
        .giving(expected)
}

/// Only the first is for the Deployment. The others differ by kind, label, name or namespace.
fn rule(index: usize) -> Value {
    let (api_version, kind) = RULE_TARGETS[index % RULE_TARGETS.len()];
    let mut target = json!({"apiVersion": api_version, "kind": kind});
    let wanted = match index {
        0 => "shop".to_owned(),
        _ => format!("team-{index}"),
    };
    match index % 3 {
        0 => {
            target["labelSelector"] = json!({"matchLabels": {"app.kubernetes.io/part-of": wanted}})
        }
        1 => target["name"] = json!(wanted),
        _ => target["namespace"] = json!(wanted),
    }
    json!({
        "name": format!("cost-centre-{index}"),
        "targetObjectRef": target,
        "exclude": {"namespaces": ["kube-system"]},
        "patch": RULE_PATCH,
    })
}
