//! Reads [`managedFields`](https://kubernetes.io/docs/reference/using-api/server-side-apply/#field-management).
//!
//! The API server brings them up to date before admission. Whoever may update an object can also
//! write them, so only what one request changes in them says anything about that request.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::metadata::{items_at, text_at};
use super::path;
use crate::problem::Problem;

/// One entry of `managedFields`.
pub(crate) struct Manager<'j> {
    pub name: Cow<'j, str>,
    /// Whether the entry is one of server-side apply.
    pub applies: bool,
    pub time: Cow<'j, str>,
    fields: Option<&'j Json>,
}

pub(crate) fn managers<'j>(object: &'j Json, budget: &Budget) -> Result<Vec<Manager<'j>>, Problem> {
    let mut found = Vec::new();
    for entry in items_at(object, ["metadata", "managedFields"], budget)? {
        if text_at(entry, ["subresource"], budget)?.is_empty() {
            found.push(Manager {
                name: text_at(entry, ["manager"], budget)?,
                applies: text_at(entry, ["operation"], budget)? == "Apply",
                time: text_at(entry, ["time"], budget)?,
                fields: entry.get("fieldsV1", budget)?,
            });
        }
    }
    Ok(found)
}

impl Manager<'_> {
    /// Whether both are the same entry, perhaps at different times.
    pub fn is(&self, other: &Manager<'_>) -> bool {
        self.name == other.name && self.applies == other.applies
    }

    pub fn owns_annotation(&self, key: &str, budget: &Budget) -> Result<bool, Problem> {
        let keys = ["f:metadata", "f:annotations", &format!("f:{key}")];
        let found = self.fields.map(|fields| fields.at(keys, budget));
        Ok(found.transpose()?.flatten().is_some())
    }

    /// Whether it owns what is at `path` in `object`, a part of that, or an atomic whole above it.
    pub fn owns(&self, object: &Json, path: &str, budget: &Budget) -> Result<bool, Problem> {
        let (mut value, Some(mut fields)) = (object, self.fields) else {
            return Ok(false);
        };
        for (depth, step) in path::steps(path).enumerate() {
            let Some((child, index)) = path::child(value, &step, budget)? else {
                return Ok(false);
            };
            let Some(owned) = fields.members(budget)? else {
                return Ok(false);
            };
            if owned.is_empty() && depth > 0 {
                // An update also owns the empty maps that its client wrote, such as `resources`.
                return Ok(index.is_some() || self.applies);
            }
            let below = match index {
                Some(_) => fields_of_item(owned, child, budget)?,
                None => owned.get(&format!("f:{step}")),
            };
            match below {
                Some(below) => (value, fields) = (child, below),
                None => return Ok(false),
            }
        }
        Ok(true)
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
