//! Keeps a patch from changing immutable fields on an update.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::{immutable, metadata, path};
use crate::problem::Problem;
use crate::request::Request;

/// Restores the stored value of each immutable field that `patched` changes, and lists the fields.
pub(crate) fn hold(
    request: &Request<'_>,
    given: &Json,
    mut patched: Json,
    budget: &Budget,
) -> Result<(Json, Vec<String>), Problem> {
    let Some(stored) = request.updated() else {
        return Ok((patched, Vec::new()));
    };
    if metadata::is_terminating(stored, budget)? {
        // A terminating object accepts no new finalizer, and a removed finalizer must stay removed.
        let finalizers = metadata::field(given, "finalizers", budget)?.cloned();
        patched = path::with(&patched, "/metadata/finalizers", finalizers, budget)?;
    }
    immutable::keep(request.kind, stored, given, patched, budget)
}

/// Tells the requester which fields were `held`.
pub(crate) fn warning(held: &[String]) -> Option<Problem> {
    (!held.is_empty()).then(|| {
        Problem::new(format!(
            "the patch would change what is immutable in {}, so the stored value stays; to have \
             the new one, make the object again",
            held.join(", ")
        ))
    })
}
