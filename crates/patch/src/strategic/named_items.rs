//! Keeps a patch from silently dropping named items when it replaces a list that has no schema.

use std::collections::HashSet;

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::{Value, json};

use super::directive::{Marker, PATCH, marker};
use crate::node::{Node, Scalar, charge_list, charge_map};
use crate::{Error, Schema};

/// Fails if replacing the `current` list with `patch` would drop an item that has a name.
pub(super) fn refuse_loss(current: Node, patch: &[Value], budget: &Budget) -> Result<(), Error> {
    charge_list(patch.len(), budget)?;
    if patch
        .iter()
        .any(|it| marker(it) == Ok(Some(Marker::Replace)))
    {
        return Ok(());
    }
    let names = patch.iter().filter_map(|item| item.get("name")?.as_str());
    let names: HashSet<&str> = names.collect();
    let items = current.into_items(budget)?;
    for (index, item) in items.iter().enumerate() {
        if let Some(name) = item.member("name", budget)?
            && let Some(Scalar::String(name)) = name.scalar(budget)?
            && !names.contains(&*name)
            && !(items.len() == patch.len() && fills_in(patch.get(index), &name))
        {
            return Err(Error::new(format!(
                "no schema says how this list merges, and replacing it would drop its item \
                 {index}, which has a name; let the policy read the kind's CRD, name a pod \
                 template in podTemplateKinds, or give every item; to replace the list, add the \
                 item `$patch: replace`, or use the patch type merge"
            )));
        }
    }
    Ok(())
}

/// Whether `item` has `name` up to its last `/`, as when `kubernetes.io/cluster/ID` is filled in.
fn fills_in(item: Option<&Value>, name: &str) -> bool {
    let new = item.and_then(|it| it.get("name")?.as_str()?.rsplit_once('/'));
    new.zip(name.rsplit_once('/'))
        .is_some_and(|(new, old)| new.0 == old.0)
}

/// Adds `$patch: replace` to each list of `patch` that has no schema and keeps its length.
pub(crate) fn allow_renaming(
    patch: &mut Value,
    current: &Json,
    schema: &Schema,
    budget: &Budget,
) -> Result<(), Error> {
    match patch {
        Value::Object(members) => {
            for (key, member) in members {
                budget.steps(4)?;
                if let Some(current) = current.get(key, budget)? {
                    allow_renaming(member, current, &schema.field(key), budget)?;
                }
            }
        }
        Value::Array(items)
            if schema.is_undescribed()
                && current.items(budget)?.map(<[Json]>::len) == Some(items.len()) =>
        {
            charge_map(1, budget)?;
            items.push(json!({PATCH: "replace"}));
        }
        _ => {}
    }
    Ok(())
}
