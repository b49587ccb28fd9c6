//! The objects that workloads are made of.

use std::path::{Path, PathBuf};

use anyhow::Result;
use inlay_testhost::read_document;
use serde_json::{Map, Value, json};

pub const PATCH: &str = "redhat-cop.redhat.io/patch";
pub const PATCH_TYPE: &str = "redhat-cop.redhat.io/patch-type";
pub const RECEIPT: &str = "redhat-cop.redhat.io/patch-receipt";
pub const STRATEGIC: &str = "application/strategic-merge-patch+json";
pub const APPLY: &str = "application/apply-patch+yaml";
pub const MERGE: &str = "application/merge-patch+json";
pub const JSON_PATCH: &str = "application/json-patch+json";
/// The group, version and name of a custom kind.
pub const WIDGET: [&str; 3] = ["example.com", "v1", "Widget"];

/// A path from the top of the repository.
pub fn path(relative: &str) -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.join("../..").join(relative)
}

/// A file of the MachineSet example.
pub fn example(name: &str) -> Result<Value> {
    read_document(path("examples/machineset").join(name))
}

/// An object in the namespace `shop`.
pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    let metadata = json!({"namespace": "shop", "name": name});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

pub fn config_map(name: &str, data: Value) -> Value {
    let mut config_map = object("v1", "ConfigMap", name);
    config_map["data"] = data;
    config_map
}

pub fn widget(spec: Value) -> Value {
    let [group, version, kind] = WIDGET;
    let mut widget = object(&format!("{group}/{version}"), kind, "app");
    widget["spec"] = spec;
    widget
}

/// Settings that let a core kind be listed.
pub fn listable(kind: &str) -> Value {
    json!({"lookups": {"kinds": [{"apiVersion": "v1", "kind": kind, "list": true}]}})
}

pub fn annotated(mut object: Value, template: &str) -> Value {
    object["metadata"]["annotations"][PATCH] = json!(template);
    object
}

pub fn with_patch_type(mut object: Value, patch_type: &str) -> Value {
    object["metadata"]["annotations"][PATCH_TYPE] = json!(patch_type);
    object
}

/// A map of `count` members, each made from its index.
pub fn map_of(count: usize, member: impl Fn(usize) -> (String, Value)) -> Value {
    Value::Object((0..count).map(member).collect())
}

/// The object with each placeholder replaced by its value, wherever it stands.
pub fn filled(object: &Value, values: &[(&str, &str)]) -> Result<Value> {
    let fill = |text: String, (placeholder, value): &(&str, &str)| text.replace(placeholder, value);
    let text = values.iter().fold(object.to_string(), fill);
    Ok(serde_json::from_str(&text)?)
}

/// A Deployment as the API server has defaulted it, with placeholders in each container.
pub fn deployment(containers: usize) -> Value {
    let labels = json!({"app.kubernetes.io/name": "checkout", "app.kubernetes.io/part-of": "shop"});
    let mut deployment = object("apps/v1", "Deployment", "checkout");
    deployment["metadata"]["labels"] = labels.clone();
    deployment["metadata"]["annotations"] = json!({"argocd.argoproj.io/sync-wave": "2"});
    deployment["spec"] = json!({
        "replicas": 3, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600,
        "selector": {"matchLabels": labels},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
        "template": {"metadata": {"labels": labels}, "spec": {
            "containers": (0..containers).map(container).collect::<Value>(),
            "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "serviceAccountName": "checkout",
            "volumes": [{"name": "config", "configMap": {"name": "checkout", "defaultMode": 420}}],
        }},
    });
    deployment
}

fn container(index: usize) -> Value {
    let port = 8000 + index;
    json!({
        "name": format!("part-{index}"),
        "image": format!("REGISTRY/shop/part-{index}:1.42.0"),
        "imagePullPolicy": "IfNotPresent",
        "env": [
            {"name": "CLUSTER", "value": "__CLUSTER_ID__"},
            {"name": "SERVICE", "value": format!("TEAM-part-{index}")},
            {"name": "LOG_LEVEL", "value": "VERBOSITY"},
            {"name": "LISTEN", "value": format!(":{port}")},
        ],
        "ports": [{"containerPort": port, "protocol": "TCP"}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": port, "scheme": "HTTP"}, "periodSeconds": 10},
        "resources": {"limits": {"memory": "256Mi"}, "requests": {"cpu": "100m", "memory": "128Mi"}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/shop", "readOnly": true}],
    })
}

/// The CustomResourceDefinition of a namespaced kind whose `spec` has this schema.
pub fn definition([group, version, kind]: [&str; 3], spec: Value) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let mut definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true}],
        },
    });
    let schema = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["type"] = json!("object");
    schema["properties"]["spec"] = spec;
    definition
}

/// The schema that a value has, described at the length that real definitions are.
pub fn schema_of(value: &Value) -> Value {
    let mut schema = match value {
        Value::Object(members) => {
            let field = |(key, value): (&String, _)| (key.clone(), schema_of(value));
            json!({"type": "object", "properties": members.iter().map(field).collect::<Map<_, _>>()})
        }
        Value::Array(_) => json!({"type": "array", "items": schema_of(&value[0])}),
        Value::Number(_) => json!({"type": "integer"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::String(_) | Value::Null => json!({"type": "string"}),
    };
    schema["description"] = json!("What this field means, and what holds without it.\n".repeat(6));
    schema
}
