//! Workloads of any size, to show that time grows no faster than the work.

use serde_json::{Value, json};

use crate::objects::{JSON_PATCH, annotated, config_map, deployment, map_of, with_patch_type};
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

/// A loop that adds an item to a list with `append`.
pub fn appended(count: usize) -> Workload {
    gathering("list", "append $all .", r#"join "," $all"#, count)
}

/// The same with `concat`.
pub fn concatenated(count: usize) -> Workload {
    gathering("list", "concat $all (list .)", r#"join "," $all"#, count)
}

/// A loop that adds to a string with `print`.
pub fn printed_onto(count: usize) -> Workload {
    gathering(
        r#""""#,
        r#"print $all . ",""#,
        r#"trimSuffix "," $all"#,
        count,
    )
}

fn gathering(start: &str, step: &str, end: &str, count: usize) -> Workload {
    let patch = format!(
        "{{{{ $all := {start} }}}}{{{{ range {count} }}}}{{{{ $all = {step} }}}}{{{{ end }}}}\
         data: {{all: {{{{ {end} | quote }}}} }}"
    );
    let numbers: Vec<String> = (0..count).map(|number| number.to_string()).collect();
    filling(&patch, json!({"all": numbers.join(",")}), |object| object)
}

/// A ConfigMap's alert rules through `fromYaml` and `toYaml`. 5,000 of them nearly fill it.
pub fn alert_rules(count: usize) -> Workload {
    let patch = r#"data:
  copy: {{ fromConfigMap "shop" "alerts" "rules" | fromYaml | toYaml | quote }}
"#;
    // With sorted keys and in Go's layout, so the text must come back as it is.
    let rule = |index| {
        format!(
            "\n  - alert: HighErrorRate{index}\n    annotations:\n      summary: Service {index} \
             fails often\n    expr: rate(errors_total{{job=\"s{index}\"}}[5m]) > 0.05\n    for: 10m\n    \
             labels:\n      severity: page"
        )
    };
    let rules: String = (0..count).map(rule).collect();
    let text = format!("groups:\n- name: shop\n  rules:{rules}");
    let Workload { scenario, expected } = filling(patch, json!({"copy": text}), |object| object);
    let source = config_map("alerts", json!({"rules": text}));
    scenario.cluster([source]).giving(expected)
}

/// A patch that gives an empty ConfigMap this data.
pub fn filling(patch: &str, data: Value, adjust: impl Fn(Value) -> Value) -> Workload {
    let with_data = |data| adjust(annotated(config_map("app", data), patch));
    Scenario::create(with_data(json!({}))).giving(with_data(data))
}
