//! Decides whether a rule that targets the request's kind matches this particular request.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;

use super::selection::Selected;
use crate::object::metadata::{self, text_at};
use crate::object::path;
use crate::problem::Problem;
use crate::render::Context;
use crate::request::Request;
use crate::settings::{Candidate, Target};
use crate::trace::Reason;

/// Returns why the rule does not match `object`, or `None` if it does. Ignores the API version.
pub(super) fn mismatch(
    context: &mut Context<'_>,
    selected: &Selected,
    object: &Json,
    budget: &Budget,
) -> Result<Option<Reason>, Problem> {
    let (request, target) = (
        context.request,
        context.request.settings.target(&selected.rule),
    );
    if !selected.kind.operations.contains(&request.operation) {
        return Ok(Some(Reason::OtherOperation));
    }
    if let Some(reason) = name_mismatch(request, &target, object, budget)? {
        return Ok(Some(reason));
    }
    let labelled = match &selected.kind.pod_template {
        Some(pointer) => object.at_pointer(pointer, budget)?,
        None => Some(object),
    };
    let Some(labelled) = labelled.filter(|it| it.kind() == inlay_json::Kind::Object) else {
        return Ok(Some(Reason::NoPodTemplate));
    };
    if let Some(reason) = target.selector_mismatch(labelled, budget)? {
        return Ok(Some(reason));
    }
    let is_in_namespace = namespace_matches(context, selected, object, budget)?;
    Ok((!is_in_namespace).then_some(Reason::NamespaceSelector))
}

fn name_mismatch(
    request: &Request<'_>,
    target: &Target<'_>,
    object: &Json,
    budget: &Budget,
) -> Result<Option<Reason>, Problem> {
    let candidate = Candidate {
        namespace: request.namespace,
        name: &text_at(object, ["metadata", "name"], budget)?,
        generate_name: &text_at(object, ["metadata", "generateName"], budget)?,
        requester: Some((&request.requester.username, &request.requester.groups)),
    };
    Ok(target.name_mismatch(&candidate))
}

/// As in a webhook configuration: a Namespace is judged by its own labels, and any other
/// cluster-scoped object matches.
fn namespace_matches(
    context: &mut Context<'_>,
    Selected { rule, .. }: &Selected,
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let selector = &rule.namespace_selector;
    if context.request.kind.is("", "Namespace") {
        return selector.matches(object, "labels", budget);
    }
    if selector.is_empty() || context.request.namespace.is_empty() {
        return Ok(true);
    }
    let home = context.gate.home();
    let home = home.map_err(|problem| problem.about(&rule.origin("namespaceSelector")))?;
    selector.matches(&home, "labels", budget)
}

/// Whether the object's controller makes it from a template, and would make another if a rule
/// changed it.
pub(super) fn is_left_to_controller(
    request: &Request<'_>,
    selected: &Selected,
    budget: &Budget,
) -> Result<bool, Problem> {
    // Anyone can forge an owner reference, so trust it only from Kubernetes' controllers.
    // A rule for pod templates can trust it anyway, because the rule also runs on the Pods.
    let is_believed =
        selected.kind.pod_template.is_some() || request.requester.is_kubernetes_controller();
    Ok(is_believed && is_made_by_controller(request, selected, budget)?)
}

fn is_made_by_controller(
    request: &Request<'_>,
    selected: &Selected,
    budget: &Budget,
) -> Result<bool, Problem> {
    let object = request.stored.as_ref().unwrap_or(&request.sent);
    let mut is_made = request.subresource.is_empty();
    for object in [object, &request.sent] {
        let owner = metadata::controller_kind(object, budget)?;
        is_made &= selected
            .kind
            .leaves_to_controller(request.kind, owner.as_deref());
    }
    Ok(is_made)
}

/// Whether the rule looks only at what the update changes. Doing more would block a finalizer, or
/// make a workload's controller replace its revision.
pub(super) fn is_implied(
    request: &Request<'_>,
    selected: &Selected,
    budget: &Budget,
) -> Result<bool, Problem> {
    Ok(selected.is_implied
        || selected.is_held_back.get()
        || changes_only_finalizers(request, &request.sent, budget)?
        || (request.updated().is_some() && is_made_by_controller(request, selected, budget)?))
}

/// Whether the request takes back what the rule last added, and records what it adds now.
pub(super) fn is_recorded(
    request: &Request<'_>,
    selected: &Selected,
    budget: &Budget,
) -> Result<bool, Problem> {
    let target = request.settings.target(&selected.rule);
    // The installed policy is not sent objects that the rule excludes by name or namespace.
    let is_left_out = name_mismatch(request, &target, &request.sent, budget)?.is_some();
    Ok(selected.kind.keeps_receipt(&selected.rule)
        && selected.is_for_version
        && request.operation != Operation::Delete
        && selected.kind.operations.contains(&request.operation)
        && !request.kind.is("", "Pod")
        && !is_left_out
        && !is_left_to_controller(request, selected, budget)?
        && !is_implied(request, selected, budget)?)
}

/// Whether the update changes only the finalizers of a terminating object.
/// Refusing that update would block the deletion forever.
pub(super) fn finishes_deletion(
    request: &Request<'_>,
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let is_terminating = request
        .updated()
        .map(|it| metadata::is_terminating(it, budget));
    Ok(is_terminating.transpose()? == Some(true)
        && changes_only_finalizers(request, object, budget)?)
}

fn changes_only_finalizers(
    request: &Request<'_>,
    object: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let Some(stored) = request.updated() else {
        return Ok(false);
    };
    Ok(
        !path::same_at("/metadata/finalizers", stored, object, budget)?
            && !metadata::is_changed_besides(&["finalizers"], stored, object, budget)?,
    )
}
