//! The lists of a large cluster.

use serde_json::{Value, json};

use crate::objects::{listable, map_of, object};
use crate::scaling::filling;
use crate::scenario::Workload;

const NODES_PATCH: &str = r#"data:
  nodes: |
  {{- range (lookup "v1" "Node" "" "").items }}
    {{ .metadata.name }} {{ index .metadata.labels "topology.kubernetes.io/zone" }} {{ (first .status.addresses).address }}
  {{- end }}
"#;

/// A template that prints three fields of each Node, which takes 11 KB.
pub fn masked_nodes(count: usize) -> Workload {
    let line = |index| format!("{} {} {}\n", name(index), zone(index), address(index));
    let lines: String = (0..count).map(line).collect();
    let Workload { scenario, expected } = filling(NODES_PATCH, json!({"nodes": lines}), |it| it);
    let mut settings = listable("Node");
    settings["lookups"]["kinds"][0]["fields"] = json!(["status.addresses"]);
    let nodes = (0..count).map(node);
    scenario.settings(settings).cluster(nodes).giving(expected)
}

/// A selector that matches none of so many Secrets of 100 KB.
pub fn unselected_secrets(count: usize) -> Workload {
    let patch = r#"data: {found: "{{ len (lookup "v1" "Secret" "shop" "" "use=ca").items }}"}"#;
    let secret = |index| {
        let mut secret = object("v1", "Secret", &format!("release-{index}"));
        secret["metadata"]["labels"] = json!({"owner": "helm", "status": "superseded"});
        secret["data"] = json!({"release": "QUFB".repeat(25_000)});
        secret
    };
    let Workload { scenario, expected } = filling(patch, json!({"found": "0"}), |it| it);
    let scenario = scenario.settings(listable("Secret"));
    scenario.cluster((0..count).map(secret)).giving(expected)
}

fn name(index: usize) -> String {
    format!("worker-{index:06}.eu-west-1.compute.internal")
}

fn zone(index: usize) -> String {
    format!("eu-west-1{}", ["a", "b", "c"][index % 3])
}

fn address(index: usize) -> String {
    format!("10.0.{}.{}", index / 250, index % 250)
}

/// A Node of a cloud's cluster, whose metadata no mask can shorten.
fn node(index: usize) -> Value {
    let (name, zone) = (name(index), zone(index));
    let resources = json!({"cpu": "4", "memory": "16073492Ki", "pods": "250"});
    let image = |image| {
        let digest = format!("registry.example.com/shop/part-{image}@sha256:{image:064}");
        let tag = format!("registry.example.com/shop/part-{image}:1.42.0");
        json!({"names": [digest, tag], "sizeBytes": 400_000_000})
    };
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {
            "name": name, "uid": format!("00000000-0000-4000-8000-{index:012}"),
            "resourceVersion": "184467440", "creationTimestamp": "2026-01-01T00:00:00Z",
            "labels": {
                "beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux",
                "beta.kubernetes.io/instance-type": "m6i.xlarge",
                "failure-domain.beta.kubernetes.io/region": "eu-west-1",
                "failure-domain.beta.kubernetes.io/zone": zone,
                "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name,
                "kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": "",
                "node.kubernetes.io/instance-type": "m6i.xlarge",
                "topology.ebs.csi.aws.com/zone": zone,
                "topology.kubernetes.io/region": "eu-west-1", "topology.kubernetes.io/zone": zone,
            },
            "annotations": map_of(6, |it| {
                (format!("machineconfiguration.example.com/setting-{it}"), json!(format!("rendered-{index:032}")))
            }),
        },
        "spec": {"providerID": format!("aws:///{zone}/i-{index:017x}")},
        "status": {
            "addresses": [
                {"type": "InternalIP", "address": address(index)},
                {"type": "InternalDNS", "address": name}, {"type": "Hostname", "address": name},
            ],
            "allocatable": resources, "capacity": resources,
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
            "images": (0..47).map(image).collect::<Value>(),
        },
    })
}
