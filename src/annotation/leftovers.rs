//! What only an earlier patch added. No field manager owns it, so no apply would remove it.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::managed_fields::managers;
use crate::object::{metadata, path};
use crate::problem::Problem;

const MOST_NAMED: usize = 10;

/// Those of `added` that are still as stored, and that nobody has claimed. None lies within another.
///
/// `named` are the fields that the present patch sets in `object`.
pub(super) fn find<'p>(
    added: impl IntoIterator<Item = &'p String>,
    named: &[&String],
    stored: &Json,
    object: &Json,
    budget: &Budget,
) -> Result<Vec<String>, Problem> {
    let mut added = added.into_iter().peekable();
    if added.peek().is_none() {
        return Ok(Vec::new());
    }
    let managers = managers(object, budget)?;
    // Client-side apply does not come to own a field whose value it leaves as it is.
    let manifest = metadata::last_applied(object, budget)?;
    let mut in_use = Vec::new();
    for field in named {
        in_use.extend(path::to_pointer(object, field, budget)?);
    }
    let mut found: Vec<String> = Vec::new();
    for field in added {
        let Some(pointer) = path::to_pointer(object, field, budget)? else {
            continue;
        };
        budget.steps(in_use.len() + found.len())?;
        let overlaps =
            |used: &String| path::is_within(used, &pointer) || path::is_within(&pointer, used);
        let mut is_claimed = in_use.iter().any(overlaps)
            || is_key_of_item(field)
            || !path::same_at(field, stored, object, budget)?;
        if let Some(manifest) = &manifest {
            is_claimed |= path::find(manifest, field, budget)?.is_some();
        }
        for manager in &managers {
            is_claimed = is_claimed || manager.owns(object, field, budget)?;
        }
        if !is_claimed && !found.iter().any(|outer| path::is_within(field, outer)) {
            found.retain(|inner| !path::is_within(inner, field));
            found.push(field.clone());
        }
    }
    Ok(found)
}

/// Whether the path is like `/env/name=A/name`. A key goes only with its item.
fn is_key_of_item(field: &str) -> bool {
    let mut steps = field.rsplit('/');
    let (key, item) = (steps.next(), steps.next());
    item.and_then(|item| item.split_once('='))
        .map(|(key, _)| key)
        == key
}

pub(super) fn remove(fields: &[String], object: &Json, budget: &Budget) -> Result<Json, Problem> {
    let remove = |object: Json, field: &String| path::with(&object, field, None, budget);
    fields.iter().try_fold(object.clone(), remove)
}

/// Says what was pruned, or else what was left.
pub(super) fn warning(fields: &[String], is_pruned: bool) -> Option<Problem> {
    let mut names: Vec<&str> = fields
        .iter()
        .take(MOST_NAMED)
        .map(|it| path::shown(it))
        .collect();
    names.extend((fields.len() > MOST_NAMED).then_some("more"));
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(Problem::new(match is_pruned {
        true => format!("pruned what only an earlier patch added: {names}"),
        false => format!(
            "an earlier patch added what is now left behind: {names}; remove it yourself, or have \
             an administrator set annotations.prune"
        ),
    }))
}
