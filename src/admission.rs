//! The way of one request: decode, the annotation, the rules' patches, their checks, answer.

use inlay_budget::{Budget, Limit, MAX_OBJECT_SIZE};
use inlay_json::Json;

use crate::cluster::Cluster;
use crate::context::Context;
use crate::problem::Problem;
use crate::request::{Operation, Payload};
use crate::requester::Requester;
use crate::settings::{Annotations, Rule};
use crate::verdict::{Outcome, Verdict};
use crate::{annotation, rules};

/// Answers the payload of Kubewarden's `validate` call: `{"request": ..., "settings": ...}`.
///
/// The settings are taken to have passed [`Settings::from_json`](crate::settings::Settings).
pub fn admit(payload: &[u8], cluster: &mut dyn Cluster) -> Verdict {
    Payload::decode(payload)
        .and_then(|payload| decide(payload, cluster))
        .unwrap_or_else(Verdict::refusal)
}

pub(crate) fn decide(payload: Payload<'_>, cluster: &mut dyn Cluster) -> Result<Verdict, Problem> {
    let Payload { request, settings } = payload;
    let mut verdict = Verdict::unchanged();
    if request.operation == Operation::Connect || !request.sub_resource.is_empty() {
        return Ok(verdict);
    }
    let rules = rules::for_request(&settings.rules, &request)?;
    let annotations = &settings.annotations;
    let may_be_annotated = annotations.enabled
        && request.operation != Operation::Delete
        && request.may_carry(&annotations.key);
    if !may_be_annotated && rules.is_empty() {
        return Ok(verdict);
    }
    let budget = Budget::new();
    let sent = request.object()?;
    let is_annotated = may_be_annotated
        && sent
            .at(["metadata", "annotations", &annotations.key], &budget)?
            .is_some();
    if !is_annotated && rules.is_empty() {
        return Ok(verdict);
    }

    let requester = Requester::of(&request)?;
    let policy = (&settings.lookups, settings.field_validation);
    let mut context = Context::new(&request, &requester, sent, policy, cluster, budget)?;
    let annotations = is_annotated.then_some(annotations);
    match transform(&mut context, annotations, &rules) {
        Ok((object, _)) if object.is_same_node(&context.sent) => {}
        Ok((object, changed_by_rules)) => {
            verdict.outcome = Outcome::Patched(object);
            verdict.changed_by_rules = changed_by_rules;
        }
        Err(problems) => {
            let problems = problems.into_iter().map(|problem| context.refusal(problem));
            verdict.outcome = Outcome::Refused(problems.collect());
        }
    }
    verdict.warnings = context.warnings;
    Ok(verdict)
}

/// The final object, and the names of the rules that changed it.
fn transform(
    context: &mut Context<'_>,
    annotations: Option<&Annotations>,
    rules: &[Rule],
) -> Result<(Json, Vec<String>), Vec<Problem>> {
    let object = match annotations {
        Some(keys) => annotation::admit(context, keys).map_err(|problem| vec![problem])?,
        None => context.sent.clone(),
    };
    let (object, changed_by_rules) = rules::admit(context, rules, object)?;
    if object.is_same_node(&context.sent) {
        return Ok((object, changed_by_rules));
    }
    if object.size() > MAX_OBJECT_SIZE {
        return Err(vec![Limit::ObjectSize.into()]);
    }
    // One patch may have undone another. In doubt, the host's diff will find that out.
    let undone = !changed_by_rules.is_empty()
        && object.size() == context.sent.size()
        && object.equals(&context.sent, &context.budget) == Ok(true);
    let object = if undone { context.sent.clone() } else { object };
    Ok((object, changed_by_rules))
}
