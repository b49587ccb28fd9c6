//! Workloads of any size, to show that time grows no faster than the work.

use serde_json::{Value, json};

use crate::objects::{
    JSON_PATCH, annotated, config_map, deployment, listable, map_of, with_patch_type,
};
use crate::scenario::{Scenario, Workload};

/// A strategic patch that changes every item of a list that merges by key.
pub fn list_items(count: usize) -> Workload {
    let patch = r#"spec:
  template:
    spec:
      containers:
        - name: part-0
          env:
          {{- range (first .spec.template.spec.containers).env }}
            - name: {{ .name }}
              value: filled
          {{- end }}
"#;
    let with_values = |value: &str| {
        let variable = |index| json!({"name": format!("SETTING_{index}"), "value": value});
        let mut object = annotated(deployment(1), patch);
        object["spec"]["template"]["spec"]["containers"][0]["env"] =
            (0..count).map(variable).collect();
        object
    };
    Scenario::create(with_values("empty")).giving(with_values("filled"))
}

/// A template that prints a key and a value for each number.
pub fn printed_values(count: usize) -> Workload {
    let member = r#"{{ print "host-" . }}: {{ printf "%d.%s" . $.metadata.namespace }}"#;
    let patch = format!(
        "data:\n{{{{- range {} }}}}\n  {member}\n{{{{- end }}}}",
        count / 2
    );
    let data = map_of(count / 2, |index| {
        (format!("host-{index}"), json!(format!("{index}.shop")))
    });
    filling(&patch, data, |object| object)
}

/// A JSON patch that adds a key with each operation.
pub fn operations(count: usize) -> Workload {
    let operation = "- {op: add, path: /data/key-{{ . }}, value: added}";
    let patch = format!("{{{{- range {count} }}}}\n{operation}\n{{{{- end }}}}");
    let data = map_of(count, |index| (format!("key-{index}"), json!("added")));
    filling(&patch, data, |object| with_patch_type(object, JSON_PATCH))
}

/// A template that lists Nodes and prints the zone of each.
pub fn listed_objects(count: usize) -> Workload {
    let patch = r#"data:
  zones: "{{ range (lookup "v1" "Node" "" "").items }}{{ index .metadata.labels "topology.kubernetes.io/zone" }} {{ end }}"
"#;
    let zones: String = (0..count).map(|index| zone(index) + " ").collect();
    let Workload { scenario, expected } = filling(patch, json!({"zones": zones}), |object| object);
    scenario
        .settings(listable("Node"))
        .cluster((0..count).map(node))
        .giving(expected)
}

/// A patch that gives an empty ConfigMap this data.
fn filling(patch: &str, data: Value, adjust: impl Fn(Value) -> Value) -> Workload {
    let with_data = |data| adjust(annotated(config_map("app", data), patch));
    Scenario::create(with_data(json!({}))).giving(with_data(data))
}

fn zone(index: usize) -> String {
    format!("zone-{}", index % 3)
}

fn node(index: usize) -> Value {
    let name = format!("worker-{index:06}");
    let resources = json!({"cpu": "4", "memory": "16073492Ki", "pods": "250"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {
            "kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name,
            "node-role.kubernetes.io/worker": "", "topology.kubernetes.io/zone": zone(index),
        }},
        "spec": {"providerID": format!("aws:///{}/i-{index:017x}", zone(index))},
        "status": {
            "allocatable": resources, "capacity": resources,
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        },
    })
}
