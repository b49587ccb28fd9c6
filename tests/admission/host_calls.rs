//! A host call costs more than all of the policy's own work, so each common request is held to the
//! numbers in `docs/performance.md`.

use serde_json::{Value, json};

use crate::harness::*;

const MANUAL: &str = include_str!("../../docs/performance.md");
const PUBLIC: &str = "lookups: {public: [{apiVersion: v1, kind: ConfigMap, namespace: platform}]}";

/// It reads one source twice for each container.
fn reading(namespace: &str) -> String {
    let value = format!(r#"{{{{ fromConfigMap "{namespace}" "facts" "url" }}}}"#);
    let container =
        format!("{{name: {{{{ .name }}}}, image: {value}, env: [{{name: A, value: {value} }}] }}");
    format!(
        "spec: {{template: {{spec: {{containers: [{{{{ range .spec.template.spec.containers }}}}{container},{{{{ end }}}}] }} }} }}"
    )
}

fn workload() -> Value {
    let containers = json!([{"name": "a", "image": "a"}, {"name": "b", "image": "b"}]);
    deployment().with("spec.template.spec.containers", containers)
}

fn rule(more: Value) -> String {
    let mut rule = more;
    rule["patch"] = reading("platform").into();
    one_rule(&workload(), rule)
}

/// The calls of a create, and of an update after the source has changed.
fn calls(settings: &str, manifest: &Value) -> [String; 2] {
    let world = |url: &str| {
        let facts =
            ["shop", "platform"].map(|it| source("ConfigMap", it, "facts", json!({"url": url})));
        let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
        World::holding(facts.into_iter().chain([home])).with_settings(settings)
    };
    let (mut first, mut second) = (world("first"), world("second"));
    let stored = first.create(ADMIN, manifest).object();
    let updated = second.update(ADMIN, &stored, &stored).object();
    assert_eq!(updated == stored, first.calls.is_empty());
    [first, second].map(|world| world.calls.len().to_string())
}

#[test]
fn each_common_request_makes_as_many_calls_as_the_manual_says() {
    let annotated = |namespace| workload().patched_by(&reading(namespace));
    let unlabelled = json!({"matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]});
    let other = json!({"targetObjectRef": {"name": "other"}, "namespaceSelector": unlabelled});
    let requests = [
        (rule(other), workload()),
        (PUBLIC.to_owned(), annotated("platform")),
        ("{}".to_owned(), annotated("shop")),
        ("{}".to_owned(), annotated("platform")),
        (rule(json!({})), workload()),
        (rule(json!({"namespaceSelector": unlabelled})), workload()),
    ];
    let table = MANUAL
        .split_once("| Request | Create | Update |")
        .unwrap()
        .1;
    let rows = Vec::from_iter(table.lines().skip(2).take_while(|it| it.starts_with('|')));
    assert_eq!(rows.len(), requests.len());
    for (row, (settings, manifest)) in rows.into_iter().zip(requests) {
        let cells = Vec::from_iter(row.split('|').map(str::trim));
        assert_eq!(calls(&settings, &manifest), cells[2..4], "{row}");
    }
}
