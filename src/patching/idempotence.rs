//! Tells whether a patch is idempotent: a second run on its own result must change nothing.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use inlay_template::REDACTED;

use crate::object::diff::{self, ChangeKind};
use crate::object::path;
use crate::problem::{Cause, Problem};

/// Returns the fields that differ between `result` and the `second` run's result. An added or
/// removed item is reported as its list.
pub(crate) fn changed_again(
    result: &Json,
    second: &Json,
    budget: &Budget,
) -> Result<Vec<String>, Problem> {
    let kind_at = |field| Ok::<_, Problem>(path::find(result, field, budget)?.map(Json::kind));
    let changes = diff::between(result, second, budget)?;
    let mut found: Vec<String> = Vec::new();
    for change in &changes {
        let parent = path::parent(&change.path).unwrap_or_default();
        // As with kubectl, a null in a new list item is stored at first and removed the next time.
        let drops_null =
            change.kind == ChangeKind::Removed && kind_at(&change.path)? == Some(Kind::Null);
        if drops_null
            || found
                .last()
                .is_some_and(|last| path::is_within(&change.path, last))
        {
            continue;
        }
        let is_item = change.kind != ChangeKind::Replaced && kind_at(parent)? == Some(Kind::List);
        found.push(if is_item { parent } else { &change.path }.to_owned());
    }
    Ok(found)
}

/// The refusal for a `field` of `result` that [`changed_again`] has found.
pub(crate) fn problem(
    field: &str,
    result: &Json,
    is_secret: bool,
    budget: &Budget,
) -> Result<Problem, Problem> {
    let place = match is_secret {
        true => REDACTED.to_owned(),
        false => path::to_pointer(result, field, budget)?
            .unwrap_or_else(|| path::shown(field).to_owned()),
    };
    let message = format!(
        "the patch is not idempotent at {place}, which it changes again when it \
         runs on its own result, as an append does unless an if guards it"
    );
    Ok(Problem::new(message).caused_by(Cause::NotIdempotent))
}

/// The refusal for a second run that fails with this `problem`.
pub(crate) fn failure(problem: Problem) -> Problem {
    let message = format!(
        "the patch is not idempotent: run on its own result, it fails ({})",
        problem.message
    );
    Problem { message, ..problem }
}
