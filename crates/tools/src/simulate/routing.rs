//! Which policies the API server sends a request to.

use inlay_kubernetes::Operation;
use inlay_policy::settings::Coverage;
use serde_json::Value;

use super::payload::Payload;
use crate::objects::fields::{Fields, NAMESPACE_NAME_LABEL};
use crate::objects::selector::Selector;
use crate::objects::subresource::resource_path;
use crate::output::diagnostic::Diagnostic;
use crate::policy::{Policy, webhook};

/// Whether the policy's `spec.rules` cover the request.
pub(super) fn is_covered(payload: &Payload<'_>, policy: &Policy) -> bool {
    policy.manifest.is_none()
        || webhook::covers(
            policy.spec(),
            payload.operation,
            &payload.request.kind().group,
            &resource(payload),
        )
}

/// Warns of an annotation or a rule that is for the request, but whose policy is not sent it.
pub(super) fn missed_policy(payload: &Payload<'_>, policies: &[Policy]) -> Option<Diagnostic> {
    let (request, operation) = (payload.request, payload.operation);
    let (called, missed): (Vec<_>, Vec<_>) = policies
        .iter()
        .partition(|policy| is_covered(payload, policy));
    let runs_patch = |policy: &&Policy| {
        operation != Operation::Delete
            && request.subresource.is_none()
            && policy.runs_annotation_of(&request.object.value)
    };
    let is_patch_run = called.iter().any(runs_patch);
    let policy = missed
        .into_iter()
        .find(|each| has_rule_for(payload, each) || (runs_patch(each) && !is_patch_run))?;
    Some(request.object.warning(format!(
        "ClusterAdmissionPolicy {} does not see it: its spec.rules lack {} of {}",
        policy.name(),
        operation.as_str(),
        resource(payload),
    )))
}

fn has_rule_for(
    Payload {
        request, operation, ..
    }: &Payload<'_>,
    Policy { settings, .. }: &Policy,
) -> bool {
    let kind = request.kind();
    let mut targets = settings.rules.iter().map(|rule| settings.target(rule));
    targets.any(|target| {
        target.subresource() == request.subresource_name()
            && matches!(target.coverage(&kind), Coverage::Covered(covered) if covered.operations.contains(operation))
    })
}

fn resource(payload: &Payload<'_>) -> String {
    resource_path(&payload.plural, payload.request.subresource_name())
}

/// Whether the webhook's `namespaceSelector` matches. A missing Namespace matches, so that a rule
/// with a selector can report it as missing.
pub(super) fn is_in_selected_namespace(
    payload: &Payload<'_>,
    policy: &Policy,
    read_namespace: impl FnOnce(&str) -> Option<Value>,
) -> bool {
    let (object, mut selector) = (
        &payload.request.object.value,
        Selector::at(policy.spec(), "/namespaceSelector"),
    );
    let is_namespace = object.is("", "Namespace");
    let name = if is_namespace {
        object.name()
    } else {
        object.namespace()
    };
    let by_name = Vec::from_iter(
        selector
            .0
            .extract_if(.., |each| each.key == NAMESPACE_NAME_LABEL),
    );
    let is_selected_by_labels = || {
        let namespace = match is_namespace {
            true => serde_json::from_str(&payload.object).ok(),
            false => read_namespace(name),
        };
        namespace.is_none_or(|it| {
            selector.matches(it.pointer("/metadata/labels").unwrap_or(&Value::Null))
        })
    };
    name.is_empty()
        || (by_name.iter().all(|each| each.holds(Some(name)))
            && (selector.0.is_empty() || is_selected_by_labels()))
}
