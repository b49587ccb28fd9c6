//! Puts the fields that a step has patched into its trace.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::condense::condense;
use crate::object::{diff, path};
use crate::problem::Problem;
use crate::trace::Step;

/// A trace comes back in an annotation, so each of its lists is kept to this many bytes.
const MOST_BYTES: usize = 8192;

/// `named` are the fields that the step's patch names. If `has_secret_keys`, no key below the
/// object's own fields is shown.
pub(crate) fn record_fields(
    step: &mut Step,
    named: &[String],
    (given, result): (&Json, &Json),
    has_secret_keys: bool,
) -> Result<(), Problem> {
    // Asking for a trace must not make a request run into a limit.
    let budget = Budget::new();
    let pointers = |fields: &[String]| {
        let mut found = Vec::new();
        for field in fields {
            let field = if has_secret_keys {
                path::outermost_field(field)
            } else {
                field
            };
            found.push(match path::to_pointer(result, field, &budget)? {
                Some(pointer) => pointer,
                None => path::to_pointer(given, field, &budget)?.unwrap_or_default(),
            });
        }
        found.retain(|pointer| !pointer.is_empty());
        condense(&found, MOST_BYTES, &budget)
    };
    step.changed = pointers(&diff::fields(given, result, &budget)?)?;
    step.sets = pointers(named)?;
    Ok(())
}
