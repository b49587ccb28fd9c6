//! Which policies the API server sends a request to.

use inlay_policy::Operation;
use inlay_policy::settings::Coverage;
use serde_json::Value;

use super::request::Request;
use crate::diagnostic::Diagnostic;
use crate::fields::{Fields, NAMESPACE_NAME_LABEL};
use crate::policy::{Policy, webhook};
use crate::selector::Selector;
use crate::subresource::resource_path;

/// A request, as a webhook's configuration is matched with it.
pub(super) struct Route<'a> {
    pub request: &'a Request,
    pub plural: &'a str,
}

impl Route<'_> {
    /// Whether the policy's `spec.rules` cover the request.
    pub fn leads_to(&self, policy: &Policy) -> bool {
        policy.manifest.is_none()
            || webhook::covers(
                policy.spec(),
                self.request.operation(),
                &self.request.kind().group,
                &self.resource(),
            )
    }

    /// Warns of an annotation or a rule that is for the request, but whose policy is not sent it.
    pub fn missed_policy(&self, policies: &[Policy]) -> Option<Diagnostic> {
        let (request, operation) = (self.request, self.request.operation());
        let (called, missed): (Vec<_>, Vec<_>) =
            policies.iter().partition(|policy| self.leads_to(policy));
        let runs_patch = |policy: &&Policy| {
            operation != Operation::Delete
                && request.subresource.is_none()
                && policy.runs_annotation_of(&request.object.value)
        };
        let is_patch_run = called.iter().any(runs_patch);
        let policy = missed
            .into_iter()
            .find(|each| self.has_rule_in(each) || (runs_patch(each) && !is_patch_run))?;
        Some(request.object.warning(format!(
            "ClusterAdmissionPolicy {} does not see it: its spec.rules lack {} of {}",
            policy.name(),
            operation.as_str(),
            self.resource(),
        )))
    }

    fn has_rule_in(&self, Policy { settings, .. }: &Policy) -> bool {
        let (kind, operation) = (self.request.kind(), self.request.operation());
        let mut targets = settings.rules.iter().map(|rule| settings.target(rule));
        targets.any(|target| {
            target.subresource() == self.request.subresource_name()
                && matches!(target.coverage(&kind), Coverage::Covered(covered) if covered.operations.contains(&operation))
        })
    }

    fn resource(&self) -> String {
        resource_path(self.plural, self.request.subresource_name())
    }
}

/// Whether the webhook's `namespaceSelector` matches. If `read_namespace` finds nothing the answer
/// is yes, so that a rule with a selector can report that.
pub(super) fn is_in_selected_namespace(
    policy: &Policy,
    object: &Value,
    read_namespace: impl FnOnce(&str) -> Option<Value>,
) -> bool {
    let is_namespace = object.is("", "Namespace");
    let name = if is_namespace {
        object.name()
    } else {
        object.namespace()
    };
    let mut selector = Selector::at(policy.spec(), "/namespaceSelector");
    let by_name = Vec::from_iter(
        selector
            .0
            .extract_if(.., |each| each.key == NAMESPACE_NAME_LABEL),
    );
    if name.is_empty() {
        return true;
    }
    let selects = |namespace: &Value| {
        selector.matches(
            namespace
                .pointer("/metadata/labels")
                .unwrap_or(&Value::Null),
        )
    };
    by_name.iter().all(|each| each.holds(Some(name)))
        && match is_namespace || selector.0.is_empty() {
            true => selects(object),
            false => read_namespace(name).as_ref().is_none_or(selects),
        }
}
