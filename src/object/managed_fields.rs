//! Reads [`managedFields`](https://kubernetes.io/docs/reference/using-api/server-side-apply/#field-management).
//!
//! The API server brings them up to date before admission. Whoever may update an object can also
//! write them, so they never decide what a patch may read, nor whether it runs.

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};

use super::metadata::{items_at, text_at};
use super::path;
use crate::problem::Problem;

/// One entry of `managedFields`.
pub(crate) struct Manager {
    /// Whether the entry is one of server-side apply.
    pub applies: bool,
    fields: Option<Json>,
}

/// How much of a field a manager owns, from the least to the most certain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ownership {
    None,
    /// The manager owns an atomic value that contains the field.
    InWhole,
    /// The manager owns something inside the field.
    Part,
    /// The manager owns the field as one value of a set.
    InSet,
    Whole,
}

pub(crate) fn managers(object: &Json, budget: &Budget) -> Result<Vec<Manager>, Problem> {
    let mut found = Vec::new();
    for entry in items_at(object, ["metadata", "managedFields"], budget)? {
        if text_at(entry, ["subresource"], budget)?.is_empty() {
            found.push(Manager {
                applies: text_at(entry, ["operation"], budget)? == "Apply",
                fields: entry.get("fieldsV1", budget)?.cloned(),
            });
        }
    }
    Ok(found)
}

impl Manager {
    pub fn owns_annotation(&self, key: &str, budget: &Budget) -> Result<bool, Problem> {
        let keys = ["f:metadata", "f:annotations", &format!("f:{key}")];
        let found = self.fields.as_ref().map(|fields| fields.at(keys, budget));
        Ok(found.transpose()?.flatten().is_some())
    }

    /// How much this manager owns of the field at `path` in `object`.
    pub fn ownership(
        &self,
        object: &Json,
        path: &str,
        budget: &Budget,
    ) -> Result<Ownership, Problem> {
        let (mut value, Some(mut fields)) = (object, self.fields.as_ref()) else {
            return Ok(Ownership::None);
        };
        let mut is_in_set = false;
        for (depth, step) in path::steps(path).enumerate() {
            let (Some((child, index)), Some(owned)) =
                (path::child(value, &step, budget)?, fields.members(budget)?)
            else {
                return Ok(Ownership::None);
            };
            // An update also owns the empty maps that its client wrote, such as `resources`.
            if owned.is_empty() && depth > 0 && (index.is_some() || self.applies) {
                return Ok(Ownership::InWhole);
            }
            let below = match index {
                Some(_) => fields_of_item(owned, child, budget)?,
                None => owned.get(&format!("f:{step}")),
            };
            let Some(below) = below else {
                return Ok(Ownership::None);
            };
            is_in_set = index.is_some() && child.kind() != Kind::Object;
            (value, fields) = (child, below);
        }
        Ok(
            match fields.members(budget)?.is_some_and(Members::is_empty) {
                true if is_in_set => Ownership::InSet,
                true => Ownership::Whole,
                false => Ownership::Part,
            },
        )
    }
}

/// An item is named by `k:` and its keys, or by `v:` and its value.
fn fields_of_item<'j>(
    owned: &'j Members,
    item: &Json,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    for (name, below) in owned.iter() {
        budget.allocate(name.len() + 64)?;
        let Some((prefix, Ok(named))) = name
            .split_once(':')
            .map(|(prefix, json)| (prefix, Json::parse(json.to_owned())))
        else {
            continue;
        };
        let mut is_item = prefix == "k" || named.equals(item, budget)?;
        for (key, value) in named.members(budget)?.into_iter().flat_map(Members::iter) {
            is_item &= path::same(Some(value), item.get(key, budget)?, budget)?;
        }
        if is_item {
            return Ok(Some(below));
        }
    }
    Ok(None)
}
