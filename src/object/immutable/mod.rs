//! Keeps a patch from changing an immutable field of a built-in kind.
//!
//! The API server would refuse the update, and every later one, although the requester asked for
//! no such change. What the requester changes themselves still reaches the API server.

mod conditions;
mod restore;
mod table;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::GroupVersionKind;

use self::conditions::Change;
use self::restore::{Versions, restore};
use super::{path, selector};
use crate::problem::Problem;

const TEMPLATE_LABELS: &str = "/spec/template/metadata/labels";

/// `patched`, with the stored value wherever the patch changed an immutable field of `given`.
/// Also gives the paths of those fields.
pub(crate) fn keep(
    kind: &GroupVersionKind,
    stored: &Json,
    given: &Json,
    mut patched: Json,
    budget: &Budget,
) -> Result<(Json, Vec<String>), Problem> {
    let (mut immutable, mut mutable) = (vec!["/metadata/name"], Vec::new());
    for &(field, conditions) in table::fields_of(kind) {
        let change = Change {
            field,
            stored,
            patched: &patched,
            budget,
        };
        match change.meets(conditions)? {
            true => mutable.push(field),
            false => immutable.push(field),
        }
    }
    let mut kept = Vec::new();
    for field in immutable {
        let below = mutable.iter().filter(|it| path::is_within(it, field));
        let below: Vec<&str> = below.filter_map(|it| it.strip_prefix(field)).collect();
        let versions = Versions {
            stored: path::find(stored, field, budget)?,
            given: path::find(given, field, budget)?,
            patched: path::find(&patched, field, budget)?,
        };
        let value = restore(versions, "", &below, 0, budget)?;
        if !path::same(value.as_ref(), versions.patched, budget)? {
            patched = path::with(&patched, field, value, budget)?;
            kept.push(field.to_owned());
            // Also remove the parent map, if the patch added it only to hold this field.
            let parent = path::parent(field).unwrap_or_default();
            if path::find(&patched, parent, budget)?.is_some_and(|it| it.size() == "{}".len())
                && path::find(given, parent, budget)?.is_none()
            {
                patched = path::with(&patched, parent, None, budget)?;
            }
        }
    }
    if kind.group == "apps" || kind.is("", "ReplicationController") || kind.is("batch", "Job") {
        // The pod template's labels must go on matching the selector.
        let workload = patched.clone();
        let labels = selector::keep_selected(&workload, TEMPLATE_LABELS, stored, patched, budget)?;
        patched = labels.0;
        kept.extend(labels.1);
    }
    Ok((patched, kept))
}
