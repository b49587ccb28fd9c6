//! Takes one request through admission: the annotation, the rules' patches, then their checks.

use inlay_budget::{Budget, Limit, MAX_OBJECT_SIZE};
use inlay_json::Json;
use inlay_kubernetes::{Cluster, Operation};

use crate::annotation;
use crate::gate::Gate;
use crate::object::metadata::{self, with_annotation};
use crate::object::size;
use crate::parents;
use crate::problem::Problem;
use crate::render::Context;
use crate::report::{Outcome, Report, Verdict};
use crate::request::{Payload, Request};
use crate::rules::{self, Selected};
use crate::trace::{self, Trace};

/// Answers the payload of Kubewarden's `validate` call: `{"request": ..., "settings": ...}`.
///
/// Assumes that the settings have passed [`Settings::from_json`](crate::settings::Settings).
pub fn admit(payload: &[u8], cluster: &mut dyn Cluster) -> Verdict {
    let verdict = Payload::decode(payload).and_then(|payload| decide(&payload, cluster, false));
    verdict.unwrap_or_else(Verdict::refusal)
}

/// Like [`admit`], and the verdict has a [`trace`](Verdict::trace).
pub fn admit_traced(payload: &[u8], cluster: &mut dyn Cluster) -> Verdict {
    let verdict = Payload::decode(payload).and_then(|payload| decide(&payload, cluster, true));
    verdict.unwrap_or_else(Verdict::refusal)
}

pub(crate) fn decide(
    payload: &Payload<'_>,
    cluster: &mut dyn Cluster,
    is_traced: bool,
) -> Result<Verdict, Problem> {
    let Payload {
        request: received,
        settings,
    } = payload;
    let is_traced = is_traced || received.asks_for_trace();
    if received.operation == Operation::Connect {
        return Ok(Verdict::unchanged());
    }
    let mut rules = rules::for_request(settings, received, is_traced)?;
    let may_be_annotated =
        settings.annotations.enabled && received.may_concern(&settings.annotations.key);
    if !may_be_annotated && rules.is_empty() && !is_traced && !settings.only_guards_controller() {
        return Ok(Verdict::unchanged());
    }

    let budget = Budget::new();
    let sent = received.object()?;
    // Stand aside, so that `inlay plan` can dry-run an object that other settings have patched.
    if received.asks_for_trace()
        && metadata::annotation(&sent, trace::ANNOTATION, &budget)?.as_deref()
            == Some(trace::STAND_ASIDE)
    {
        return Ok(Verdict::unchanged());
    }
    // Remove the trace annotation, so that no template sees it and it is never stored.
    let without_trace = match received.operation {
        Operation::Delete => sent.clone(),
        _ => with_annotation(&sent, trace::ANNOTATION, None, &budget)?,
    };
    let mut report = Report::new(is_traced);
    let for_parent: Vec<Selected> = rules.extract_if(.., |it| it.parent.is_some()).collect();
    let payload = (received, settings);
    let checked = parents::admit(
        payload,
        cluster,
        &mut report,
        &for_parent,
        without_trace.clone(),
        &budget,
    );
    let request = Request::new(received, checked.clone().unwrap_or(without_trace), settings)?;
    let gate = Gate::new(cluster, settings, &request, is_traced, &budget);
    let mut context = Context::new(&request, gate);
    let result = checked
        .and_then(|_| transform(&mut context, &mut report, may_be_annotated, &rules, &budget));
    if received.asks_for_trace() {
        for step in report.steps.iter_mut().flatten() {
            context.gate.hide_from_requester(&mut step.reads);
        }
    }
    let mut verdict = report.into_verdict(result, &sent, &request.sent);
    if received.asks_for_trace() {
        verdict.outcome = Outcome::Patched(with_trace(&verdict, &sent, &request)?);
    }
    Ok(verdict)
}

/// Returns the final object, which is the same node as `request.sent` if nothing has changed.
fn transform(
    context: &mut Context<'_>,
    report: &mut Report,
    may_be_annotated: bool,
    rules: &[Selected],
    budget: &Budget,
) -> Result<Json, Vec<Problem>> {
    let request = context.request;
    let only = |problem: Problem| vec![problem];
    if request.settings.only_guards_controller() {
        check_is_refresh(request, budget).map_err(only)?;
    }
    let annotated = match may_be_annotated {
        true => annotation::admit(context, report, budget).map_err(only)?,
        false => request.sent.clone(),
    };
    let object = rules::admit(context, report, rules, annotated.clone(), budget)?;
    // A rule that only warns may have spent the request's budget on its reads.
    let budget = &Budget::new();
    if object.size() > MAX_OBJECT_SIZE && !object.is_same_node(&request.sent) {
        return Err(only(Limit::ObjectSize.into()));
    }
    if object.is_same_node(&annotated) {
        return Ok(object);
    }
    if rules
        .iter()
        .any(|rule| rule.kind.operations.contains(&Operation::Update))
    {
        report.warn_of_all(size::check(&request.sent, &object, budget).map_err(only)?);
    }
    // One patch may have undone another. If the comparison fails, the host's diff notices that.
    let is_undone = object.is_unchanged_from(&request.sent, budget) == Ok(true);
    Ok(if is_undone {
        request.sent.clone()
    } else {
        object
    })
}

/// Refuses an update by Inlay's controller that changes the object.
/// RBAC cannot limit the controller to empty patches.
fn check_is_refresh(request: &Request<'_>, budget: &Budget) -> Result<(), Problem> {
    let Some(stored) = request.stored.as_ref().filter(|_| request.is_unattended) else {
        return Ok(());
    };
    let stored = with_annotation(stored, trace::ANNOTATION, None, budget)?;
    let is_update = request.operation == Operation::Update;
    if is_update && metadata::is_changed_besides(&[], &stored, &request.sent, budget)? {
        return Err(Problem::new(
            "the account of Inlay's controller may only refresh an object, and this write changes it",
        ));
    }
    Ok(())
}

/// Returns the dry run's object, with this policy's trace appended to those of earlier policies.
fn with_trace(verdict: &Verdict, sent: &Json, request: &Request<'_>) -> Result<Json, Problem> {
    let budget = Budget::new();
    let text_in = |object| metadata::annotation(object, trace::ANNOTATION, &budget);
    let stored = request.stored.as_ref().map(text_in).transpose()?.flatten();
    let earlier = text_in(sent)?.filter(|text| Some(text) != stored.as_ref());
    let mut trace = earlier
        .and_then(|text| Trace::parse(&text))
        .unwrap_or_default();
    trace.policies.extend(verdict.trace.clone());
    let object = match &verdict.outcome {
        Outcome::Patched(object) => object,
        _ => sent,
    };
    let text = serde_json::to_string(&trace).unwrap_or_default();
    with_annotation(object, trace::ANNOTATION, Some(&text), &budget)
}
