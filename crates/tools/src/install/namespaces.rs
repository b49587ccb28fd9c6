//! Narrows the rules' webhook to the namespaces that they select, so that objects elsewhere do
//! not depend on the policy server.

use serde_json::{Value, json};

use crate::fields::Fields;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// A webhook's `namespaceSelector` of the requirements that every rule has, if there are any.
pub fn common_selector(rules: &[Value]) -> Option<Value> {
    let mut each = rules.iter().map(requirements);
    let mut common = each.next()?;
    for others in each {
        common.retain(|requirement| others.contains(requirement));
    }
    // Kubewarden's controller would drop matchLabels.
    (!common.is_empty()).then(|| json!({"matchExpressions": common}))
}

fn requirements(rule: &Value) -> Vec<Value> {
    let expression = |key: &str, operator: &str, value: &Value| json!({"key": key, "operator": operator, "values": [value]});
    let labels = rule.pointer("/namespaceSelector/matchLabels");
    let labels = labels.and_then(Value::as_object).into_iter().flatten();
    let mut all: Vec<Value> = labels
        .map(|(key, value)| expression(key, "In", value))
        .collect();
    all.extend_from_slice(rule.items("/namespaceSelector/matchExpressions"));
    let excluded = rule.items("/exclude/namespaces").iter();
    all.extend(excluded.map(|name| expression(NAME_LABEL, "NotIn", name)));
    let only = rule.pointer("/targetObjectRef/namespace");
    let only = only.filter(|name| name.as_str().is_some_and(|name| !name.is_empty()));
    all.extend(only.map(|name| expression(NAME_LABEL, "In", name)));
    all
}
