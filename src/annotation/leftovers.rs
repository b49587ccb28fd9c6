//! Handles leftovers: fields that an earlier patch added and the current patch does not set.
//! No field manager owns a leftover, so no apply would remove it.

use inlay_budget::Budget;
use inlay_json::Json;

use super::receipt::Receipt;
use crate::object::managed_fields::{Ownership, managers};
use crate::object::{metadata, path};
use crate::problem::Problem;
use crate::settings::Annotations;
use crate::undo::Claims;

const MOST_NAMED: usize = 10;
const MOST_REMEMBERED: usize = 200;

/// A path, and whether it has a name that was made from a Secret.
pub(super) type Leftover = (String, bool);

/// Returns every field that the patch of `receipt`, or an earlier patch, added to `stored`.
pub(super) fn of(
    receipt: &Receipt,
    stored: &Json,
    keys: &Annotations,
    budget: &Budget,
) -> Result<Vec<Leftover>, Problem> {
    let key = keys.receipt_key();
    let undone = receipt
        .undo
        .undo((stored, stored), &Claims::new(stored, &key, budget), budget)?;
    let left = receipt.left.iter().map(|field| (field.as_str(), false));
    let all = undone.additions().chain(left);
    Ok(all
        .map(|(field, is_secret)| (field.to_owned(), is_secret))
        .collect())
}

/// Returns the outermost fields of `added` that are still as stored and that nobody owns.
///
/// `named` are the fields that the present patch sets in `object`.
pub(super) fn find(
    added: Vec<Leftover>,
    named: &[String],
    stored: &Json,
    object: &Json,
    budget: &Budget,
) -> Result<Vec<Leftover>, Problem> {
    if added.is_empty() {
        return Ok(Vec::new());
    }
    let managers = managers(object, budget)?;
    // Client-side apply does not come to own a field whose value it leaves as it is.
    let manifest = metadata::last_applied(object, budget)?;
    let mut in_use = Vec::new();
    for field in named {
        in_use.extend(path::to_pointer(object, field, budget)?);
    }
    let mut found: Vec<Leftover> = Vec::new();
    for (field, is_secret) in &added {
        let Some(pointer) = path::to_pointer(object, field, budget)? else {
            continue;
        };
        budget.steps(in_use.len() + found.len())?;
        let overlaps =
            |used: &String| path::is_within(used, &pointer) || path::is_within(&pointer, used);
        let mut is_claimed =
            in_use.iter().any(overlaps) || !path::same_at(field, stored, object, budget)?;
        if let Some(manifest) = &manifest {
            is_claimed |= path::find(manifest, field, budget)?.is_some();
        }
        for manager in &managers {
            is_claimed = is_claimed || manager.ownership(object, field, budget)? != Ownership::None;
        }
        if !is_claimed && !found.iter().any(|(outer, _)| path::is_within(field, outer)) {
            found.retain(|(inner, _)| !path::is_within(inner, field));
            found.push((field.clone(), *is_secret));
        }
    }
    Ok(found)
}

/// Returns the leftovers to record in the receipt, without any whose name came from a Secret.
pub(super) fn to_remember(found: Vec<Leftover>) -> Vec<String> {
    let public = found.into_iter().filter(|(_, is_secret)| !is_secret);
    public
        .map(|(field, _)| field)
        .take(MOST_REMEMBERED)
        .collect()
}

pub(super) fn remove(fields: &[Leftover], object: &Json, budget: &Budget) -> Result<Json, Problem> {
    let mut object = object.clone();
    for (field, _) in fields {
        object = path::with(&object, field, None, budget)?;
        let parent = path::parent(field).unwrap_or_default();
        if path::find(&object, parent, budget)?
            .is_some_and(|it| it.size() == 2 && it.text() == "[]")
        {
            object = path::with(&object, parent, None, budget)?;
        }
    }
    Ok(object)
}

/// Says what was pruned, or else what was left.
pub(super) fn warning(fields: &[Leftover], is_pruned: bool) -> Option<Problem> {
    let mut names: Vec<&str> = fields
        .iter()
        .take(MOST_NAMED)
        .map(|(field, is_secret)| match is_secret {
            true => path::outermost_field(field),
            false => path::shown(field),
        })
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
