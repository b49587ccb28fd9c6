//! What the API server does to an object before any webhook sees it.

use data_encoding::BASE64;
use serde_json::Value;

use crate::objects::fields::{Fields, NAMESPACE_NAME_LABEL, map_under};
use crate::policy::Policy;

/// Moves a Secret's `stringData` into `data`. The object is taken to be a Secret.
pub(crate) fn fold_string_data(secret: &mut Value) {
    let plain = secret
        .map_mut("")
        .and_then(|secret| secret.remove("stringData"));
    if let Some(Value::Object(plain)) = plain
        && !plain.is_empty()
        && let Some(data) = map_under(secret, "data")
    {
        for (key, value) in plain {
            let text = match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                other => other.to_string(),
            };
            data.insert(key, BASE64.encode(text.as_bytes()).into());
        }
    }
}

/// Whether some rule selects Namespaces by the label that holds their name.
pub(super) fn selects_by_name_label(policies: &[Policy]) -> bool {
    let mut rules = policies
        .iter()
        .flat_map(|policy| policy.json.items("/rules"));
    rules.any(|rule| {
        let selector = rule.get("namespaceSelector");
        selector.is_some_and(|selector| selector.to_string().contains(NAMESPACE_NAME_LABEL))
    })
}

/// Gives a Namespace the label that holds its name.
pub(super) fn label_with_name(namespace: &mut Value) {
    let name = namespace.name().into();
    let metadata = namespace.get_mut("metadata");
    if let Some(labels) = metadata.and_then(|metadata| map_under(metadata, "labels")) {
        labels.insert(NAMESPACE_NAME_LABEL.into(), name);
    }
}
