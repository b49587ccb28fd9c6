//! Runs a rule's patch where it may touch only the fields that the request changes.

use inlay_json::Json;

use super::changes;
use super::ledger::Ledger;
use super::pipeline::Pipeline;
use super::run::{Finished, RuleRun};
use super::selection::Selected;
use crate::object::{diff, path};
use crate::problem::{Cause, Problem};
use crate::trace::Reason;

/// Patches only the fields that the request changes, because more could restart a container or roll
/// out a workload. `mismatch` says why the rule does not match `object`, if it does not.
pub(super) fn patch(
    pipeline: &mut Pipeline<'_, '_>,
    selected: &Selected,
    mismatch: Option<Reason>,
    object: &Json,
    ledger: &mut Ledger<'_>,
) -> Result<Option<(Json, Finished)>, Problem> {
    let (request, budget) = (pipeline.context.request, pipeline.budget);
    let was_matched =
        mismatch != Some(Reason::Revision) && pipeline.matching_stored(selected)?.is_some();
    let Some(stored) = request
        .stored
        .as_ref()
        .filter(|_| mismatch.is_none() || was_matched)
    else {
        return Ok(None);
    };
    let mut run_on = |object: &Json, budget| {
        let mut run = RuleRun::new(pipeline.context, selected, budget);
        let result = run.patch(object, ledger);
        let mut finished = run.finish();
        finished
            .refusal
            .take()
            .map_or(result, Err)
            .map(|result| (result, finished))
    };
    let (patched, finished) =
        match run_on(object, budget) {
            Ok(outcome) => outcome,
            Err(problem) if !was_matched || matches!(problem.cause, Cause::Limit | Cause::Host) => {
                return Err(problem);
            }
            Err(problem) => {
                // Allow a fault that the stored object has too, because this request cannot fix it.
                if run_on(stored, budget).err().as_ref() != Some(&problem) {
                    return Err(problem);
                }
                pipeline.report.warn(problem.followed_by(
                    "the stored object has this fault too, so the write goes through",
                ));
                return Ok(None);
            }
        };
    ledger.held.clear();
    let mut fields = changes::overruled(stored, (object, &patched), budget)?;
    // The labels may have been changed while the rule did not match the object.
    if !was_matched {
        let all = diff::fields(object, &patched, budget)?.into_iter();
        fields.extend(all.filter(|field| path::is_within(field, "/metadata")));
    }
    Ok(Some((
        changes::only(&fields, (object, &patched), budget)?,
        finished,
    )))
}
