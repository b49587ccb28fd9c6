//! Runs each rule's `validate` on the final object.

use inlay_budget::Budget;
use inlay_json::Json;

use super::pipeline::Pipeline;
use super::run::RuleRun;
use super::selection::Selected;
use super::{changes, matching};
use crate::object::{metadata, path};
use crate::problem::{Cause, Problem};
use crate::report;
use crate::trace::{Reason, Rights};

pub(super) fn run(pipeline: &mut Pipeline<'_, '_>, object: &Json) -> Result<(), Problem> {
    for (index, selected) in pipeline.rules.iter().enumerate() {
        let outcome = check(pipeline, (index, selected), object);
        match pipeline.conclude(index, outcome) {
            Err(problem) if problem.cause == Cause::Limit => return Err(problem),
            outcome => pipeline.refusals.extend(outcome.err()),
        }
    }
    Ok(())
}

fn check(
    pipeline: &mut Pipeline<'_, '_>,
    (index, selected): (usize, &Selected),
    object: &Json,
) -> Result<(), Problem> {
    let (request, budget) = (pipeline.context.request, pipeline.budget);
    let (Some(source), Some(step)) = (&selected.rule.validate, pipeline.steps.get(index)) else {
        return Ok(());
    };
    if step.failure.is_some() {
        return Ok(());
    }
    // A refresh skips the check of a rule without `follow` only if the object stays unchanged.
    if let Some(stored) = request
        .updated()
        .filter(|_| step.reason == Reason::NotFollowed)
        && !metadata::is_changed_besides(&[], stored, object, budget)?
    {
        return Ok(());
    }
    // A later patch may have made the object match the rule, so match again.
    let is_matched = step.ran() || pipeline.mismatch(selected, object)?.is_none();
    // A write that removes a selected label is still checked, so that it cannot evade the rule.
    let is_lenient = !is_matched || matching::is_implied(request, selected, budget)?;
    let stored = match is_lenient {
        true => pipeline.matching_stored(selected)?,
        false => None,
    };
    if !is_matched && stored.is_none() {
        return Ok(());
    }
    let earlier = stored
        .map(|it| Findings::of(pipeline, selected, source, it))
        .transpose()?;
    let mut run = RuleRun::new(pipeline.context, selected, budget);
    let mut outcome = run.validate(source, object);
    if let Some(earlier) = earlier {
        let renderer = &mut run.patcher.renderer;
        renderer
            .calls
            .invalid
            .retain(|it| !earlier.has_violation(it, object, budget));
        renderer
            .warnings
            .retain(|it| !earlier.warnings.contains(it));
        // A failure names no field and hides later violations, so excuse a failure that the stored
        // object shares only if the write changes nothing but metadata.
        if outcome.as_ref().err() == earlier.failure.as_ref()
            && !metadata::differ_besides(&["metadata"], earlier.stored, object, budget)?
        {
            outcome = Ok(());
        }
    }
    let finished = run.finish();
    if let Some(step) = pipeline.steps.get_mut(index) {
        if is_matched && step.reason != Reason::NotFollowed {
            (step.reason, step.rights) = (Reason::Matched, Some(Rights::Policy));
        }
        step.failure = finished.refusal.as_ref().map(report::failure);
    }
    pipeline.refusals.extend(finished.refusal);
    pipeline.report.warn_of_all(finished.warnings);
    outcome
}

/// What a check says of the stored object.
struct Findings<'j> {
    stored: &'j Json,
    invalid: Vec<String>,
    warnings: Vec<Problem>,
    failure: Option<Problem>,
}

impl<'j> Findings<'j> {
    fn of(
        pipeline: &mut Pipeline<'_, '_>,
        selected: &Selected,
        source: &str,
        stored: &'j Json,
    ) -> Result<Self, Problem> {
        let budget = pipeline.second_runs;
        let mut run = RuleRun::new(pipeline.context, selected, budget);
        let failure = match run.validate(source, stored) {
            Err(problem) if matches!(problem.cause, Cause::Limit | Cause::Host) => {
                return Err(problem);
            }
            outcome => outcome.err(),
        };
        let finished = run.finish();
        Ok(Self {
            stored,
            invalid: finished.calls.invalid,
            warnings: finished.warnings,
            failure,
        })
    }

    /// Whether the stored object has the same violation, with the same value in that field.
    fn has_violation(&self, violation: &String, object: &Json, budget: &Budget) -> bool {
        let field = violation.split_once(": ").map_or("", |(field, _)| field);
        let value = |object| changes::value_at(object, field, budget);
        let is_same = || path::same(value(self.stored)?, value(object)?, budget);
        self.invalid.contains(violation) && is_same() == Ok(true)
    }
}
