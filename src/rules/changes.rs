//! Tells which of a rule's findings are about what a request itself changes.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::{diff, path};
use crate::problem::Problem;

/// Returns the fields that the request changes (`stored` to `given`) and the patch changes again.
pub(super) fn overruled(
    stored: &Json,
    (given, patched): (&Json, &Json),
    budget: &Budget,
) -> Result<Vec<String>, Problem> {
    let mut found = Vec::new();
    for field in diff::fields(given, patched, budget)? {
        let mut is_changed = !path::same_at(&field, stored, given, budget)?;
        let mut rest = field.as_str();
        while let Some(item) = path::parent(rest).and_then(path::innermost_item) {
            is_changed |= path::find(stored, item, budget)?.is_none()
                && path::find(given, item, budget)?.is_some();
            rest = item;
        }
        found.extend(is_changed.then_some(field));
    }
    Ok(found)
}

/// Returns `given` with only these `fields` copied from `patched`.
pub(super) fn only(
    fields: &[String],
    (given, patched): (&Json, &Json),
    budget: &Budget,
) -> Result<Json, Problem> {
    let mut result = given.clone();
    for field in fields {
        result = path::copy_into(&result, patched, field, budget)?;
    }
    Ok(result)
}

/// Returns the value at a field path in the API server's style, such as `spec.containers[1].image`.
pub(super) fn value_at<'j>(
    mut value: &'j Json,
    mut field: &str,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    loop {
        field = field.trim_start_matches(['.', '[', ']']);
        if field.is_empty() {
            return Ok(Some(value));
        }
        // A label's key may contain dots, so take the longest key that exists.
        let ends = field.match_indices(['.', '[', ']']).map(|(at, _)| at);
        let mut next = None;
        for end in ends.chain([field.len()]) {
            let (step, rest) = field.split_at_checked(end).unwrap_or_default();
            next = path::child(value, step, budget)?
                .map(|(child, _)| (child, rest))
                .or(next);
        }
        match next {
            Some(found) => (value, field) = found,
            None => return Ok(None),
        }
    }
}
