//! Runs each rule's `validate` on the final object.

use inlay_json::Json;

use super::execution::Execution;
use super::pipeline::Pipeline;
use super::selection::Selected;
use crate::object::metadata;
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
    let (request, budget) = (pipeline.renderer.request, pipeline.budget);
    let (Some(source), Some(step)) = (&selected.rule.validate, pipeline.steps.get(index)) else {
        return Ok(());
    };
    if step.failure.is_some() {
        return Ok(());
    }
    // Once the controller's write changes anything, every check runs.
    if let Some(stored) = request
        .updated()
        .filter(|_| step.reason == Reason::NotFollowed)
        && !metadata::is_changed_besides(&[], stored, object, budget)?
    {
        return Ok(());
    }
    // A later patch may have brought the object within the rule, so it is matched once more.
    if !step.ran() && pipeline.mismatch(selected, object)?.is_some() {
        return Ok(());
    }
    let mut execution = Execution::new(pipeline.renderer, selected, budget);
    let outcome = execution.validate(source, object);
    let (notes, invalidity) = execution.finish();
    if let Some(step) = pipeline.steps.get_mut(index) {
        if step.reason != Reason::NotFollowed {
            (step.reason, step.rights) = (Reason::Matched, Some(Rights::Policy));
        }
        step.failure = invalidity.as_ref().map(report::failure);
    }
    pipeline.refusals.extend(invalidity);
    pipeline.report.warn_of_all(notes.warnings);
    outcome
}
