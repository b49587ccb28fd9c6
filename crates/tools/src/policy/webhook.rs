//! Which requests the API server sends to a ClusterAdmissionPolicy.

use inlay_policy::Operation;
use serde_json::Value;

use crate::fields::Fields;

/// Whether a policy's `spec.rules`, if it has any, cover the request in some API version.
pub(crate) fn covers(spec: &Value, operation: Operation, group: &str, resource: &str) -> bool {
    spec.items("/rules").is_empty() || rules_for(spec, operation, group, resource).next().is_some()
}

/// The entries of `spec.rules` that cover the request, whatever their API versions.
pub(crate) fn rules_for<'a>(
    spec: &'a Value,
    operation: Operation,
    group: &'a str,
    resource: &'a str,
) -> impl Iterator<Item = &'a Value> {
    spec.items("/rules").iter().filter(move |rule| {
        let lists = |field, wanted| {
            let mut listed = rule.items(field).iter();
            listed.any(|each| each == wanted || each == "*")
        };
        let mut resources = rule.items("/resources").iter().filter_map(Value::as_str);
        lists("/operations", operation.as_str())
            && lists("/apiGroups", group)
            && resources.any(|pattern| matches_resource(pattern, resource))
    })
}

/// `*` is every resource but no subresource, and `*/*` is every resource and subresource.
fn matches_resource<'a>(pattern: &'a str, resource: &'a str) -> bool {
    let parts = |text: &'a str| text.split_once('/').unwrap_or((text, ""));
    let (pattern, resource) = (parts(pattern), parts(resource));
    (pattern.0 == "*" || pattern.0 == resource.0) && (pattern.1 == "*" || pattern.1 == resource.1)
}
