//! A document as large as a ConfigMap can be read, changed and written within the budget.

use serde_json::{Value, json};

use crate::harness::*;

const LARGEST_CONFIG_MAP: usize = 1 << 20;
const PRELUDE: &str = r#"{{ $it := fromConfigMap "shop" "alerts" "rules.yaml" | fromYaml }}"#;

/// Alert rules as people write them, and as `toYaml` does.
fn alerts(count: usize) -> (String, String) {
    let written = |index| {
        format!(
            "  - alert: Errors{index:04}
    expr: rate(http_errors_total{{job=\"s{index:04}\"}}[5m]) > 0.05
    for: 10m
    labels: {{severity: page}}
    annotations:
      summary: \"Service s{index:04} fails very often\"\n"
        )
    };
    let sorted = |index| {
        format!(
            "  - alert: Errors{index:04}
    annotations:
      summary: Service s{index:04} fails very often
    expr: rate(http_errors_total{{job=\"s{index:04}\"}}[5m]) > 0.05
    for: 10m
    labels:
      severity: page\n"
        )
    };
    let document = |rule: &dyn Fn(usize) -> String| {
        let rules: String = (0..count).map(rule).collect();
        format!("groups:\n- name: services\n  rules:\n{rules}")
    };
    (document(&written), document(&sorted))
}

/// The object as an annotation patches it, and as a rule does.
fn patched(object: &Value, alerts: &str, patch: &str) -> [Value; 2] {
    let world = || {
        let data = json!({"rules.yaml": alerts});
        World::holding([source("ConfigMap", "shop", "alerts", data)])
    };
    let patch = format!("{PRELUDE}{patch}");
    let settings = one_rule(object, json!({"patch": patch}));
    [
        world().create(ADMIN, &object.patched_by(&patch)).object(),
        world()
            .with_settings(&settings)
            .create(ADMIN, object)
            .object(),
    ]
}

#[test]
fn five_thousand_alert_rules_become_text() {
    let (written, sorted) = alerts(5000);
    assert!((LARGEST_CONFIG_MAP / 100 * 85..LARGEST_CONFIG_MAP).contains(&written.len()));
    for patch in [
        "data:\n  copy: |\n    {{- toYaml $it | nindent 4 }}\n",
        "data:\n  copy: {{ toYaml $it | quote }}",
    ] {
        for object in patched(&config_map(json!({})), &written, patch) {
            let copy = object["data"]["copy"].as_str().unwrap();
            assert!(copy.trim_end() == sorted.trim_end(), "{patch}");
        }
    }
}

#[test]
fn five_thousand_alert_rules_become_a_spec() {
    let patch = "spec:\n  {{- toYaml $it | nindent 2 }}";
    for object in patched(&widget(json!({})), &alerts(5000).0, patch) {
        let rules = object["spec"]["groups"][0]["rules"].as_array().unwrap();
        assert_eq!(rules.len(), 5000);
        assert_eq!(rules[4999]["alert"], "Errors4999");
        assert_eq!(rules[4999]["labels"], json!({"severity": "page"}));
    }
}

#[test]
fn four_thousand_items_that_the_template_reads_are_overwritten_and_undone() {
    let at = "spec.template.spec.containers.0.env";
    let variables = |value: &str| {
        Value::from_iter((0..4000).map(|it| json!({"name": format!("V{it}"), "value": value})))
    };
    let patch = r#"spec: {template: {spec: {containers: [{name: web, env: [
        {{- range (first .spec.template.spec.containers).env }}
        {name: {{ .name }}, value: {{ fromConfigMap "shop" "facts" "a" }} },
        {{- end }} ]}]}}}"#;
    let mut object = deployment().with(at, variables("empty")).patched_by(patch);
    for (index, value) in ["first", "second"].into_iter().enumerate() {
        let mut world = World::holding([source("ConfigMap", "shop", "facts", json!({"a": value}))]);
        let answer = match index {
            0 => world.create(ADMIN, &object),
            _ => world.update(ADMIN, &object, &object),
        };
        assert_eq!(answer.warnings(), [""; 0]);
        object = answer.object();
        assert!(object == object.with(at, variables(value)));
    }
}
