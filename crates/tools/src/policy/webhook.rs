//! Which requests the API server sends to a ClusterAdmissionPolicy.

use inlay_kubernetes::Operation;
use inlay_policy::settings::RULES_RECEIPT;
use serde_json::Value;

use crate::objects::fields::Fields;

/// The names of the two `matchConditions` that divide requests by the rules' receipt.
pub(crate) const WITH_RECEIPT: &str = "updates-with-receipt";
pub(crate) const WITHOUT_RECEIPT: &str = "not-updates-with-receipt";

/// Whether the policy has the entry of `matchConditions` with this name.
pub(crate) fn has_condition(spec: &Value, name: &str) -> bool {
    let mut conditions = spec.items("/matchConditions").iter();
    conditions.any(|condition| condition.text("/name") == name)
}

/// Whether those two conditions give the request to another policy. `updated` is the stored object
/// of an update.
pub(crate) fn is_left_to_another(spec: &Value, updated: Option<&Value>) -> bool {
    match updated.and_then(|stored| stored.annotation(RULES_RECEIPT)) {
        Some(_) => has_condition(spec, WITHOUT_RECEIPT),
        None => has_condition(spec, WITH_RECEIPT),
    }
}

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
