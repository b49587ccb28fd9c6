//! Runs the patches of some rules, and then their checks.

use inlay_budget::Budget;
use inlay_json::Json;

use super::pipeline::Pipeline;
use super::selection::Selected;
use super::{checks, matching, patches};
use crate::problem::Problem;
use crate::render::Context;
use crate::report::Report;
use crate::trace::Reason;

/// Returns the object after `rules`, or every problem that they find.
pub(super) fn enforce(
    context: &mut Context<'_>,
    report: &mut Report,
    rules: &[Selected],
    object: Json,
    budgets: (&Budget, &Budget),
) -> Result<Json, Vec<Problem>> {
    if rules.is_empty() {
        return Ok(object);
    }
    let mut pipeline = Pipeline::new(context, report, rules, budgets);
    let outcome = run(&mut pipeline, object);
    let mut refusals = pipeline.finish();
    match outcome {
        Ok(object) if refusals.is_empty() => Ok(object),
        outcome => {
            refusals.extend(outcome.err());
            Err(refusals)
        }
    }
}

fn run(pipeline: &mut Pipeline<'_, '_>, object: Json) -> Result<Json, Problem> {
    if matching::finishes_deletion(pipeline.context.request, &object, pipeline.budget)? {
        pipeline.pass_over_all(Reason::OnlyFinalizers);
        return Ok(object);
    }
    let object = patches::apply(pipeline, object)?;
    checks::run(pipeline, &object)?;
    Ok(object)
}
