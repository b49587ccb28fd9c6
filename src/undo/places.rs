//! Finds the fields of an object that a record describes.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use serde_json::Value;

use super::locate::{Items, item_step};
use super::record::{Before, Change, Record, is_unrecorded_form_of, size};
use crate::object::path;
use crate::problem::Problem;

/// One thing that a run did.
struct Place<'r> {
    /// `None` if it is in a list's item that is not there.
    path: Option<String>,
    change: &'r Change,
}

impl Record {
    /// The [paths](path) of all that the run has set or removed in `object`.
    pub fn fields(&self, object: &Json, budget: &Budget) -> Result<Vec<String>, Problem> {
        let places = self.places(object, budget)?.into_iter();
        Ok(places.filter_map(|place| place.path).collect())
    }

    /// Whether `object` has, anywhere, what the run overwrote.
    pub fn finds_placeholder(&self, object: &Json, budget: &Budget) -> Result<bool, Problem> {
        for (change, value) in self.values(object, budget)? {
            if let (Before::Replaced { was, size: new, .. }, Some(value)) = (&change.before, value)
                && is_unrecorded_form_of(&Json::from(was), value, budget)?
                && (size(value) != *new || Json::from(was).equals(value, budget)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether every place of `object` looks as the run left it.
    pub fn finds_its_values(&self, object: &Json, budget: &Budget) -> Result<bool, Problem> {
        for (change, value) in self.values(object, budget)? {
            let is_as_left = match (&change.before, value) {
                (Before::Removed { .. }, value) => value.is_none(),
                // The API server drops what is empty or false.
                (Before::Replaced { size, .. }, None) => *size == 0,
                (Before::Replaced { was, size: new, .. }, Some(value)) => {
                    size(value) == *new && !is_unrecorded_form_of(&Json::from(was), value, budget)?
                }
                (Before::Spliced(spans), Some(value)) => spans.fits(value, budget)?,
                (_, value) => value.is_some() || change.key.is_some(),
            };
            if !is_as_left {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every text that the record holds of what was overwritten or removed.
    pub(super) fn earlier_texts(&self) -> BTreeSet<&str> {
        let (mut changes, mut values) = (Vec::from_iter(&self.changes), Vec::new());
        while let Some(change) = changes.pop() {
            changes.extend(change.within.iter().map(|(_, change)| change));
            if let Before::Replaced { was, .. } | Before::Removed { was, .. } = &change.before {
                values.push(was);
            }
        }
        let mut texts = BTreeSet::new();
        while let Some(value) = values.pop() {
            match value {
                Value::Array(items) => values.extend(items),
                Value::Object(members) => values.extend(members.values()),
                scalar => texts.extend(scalar.as_str()),
            }
        }
        texts
    }

    fn values<'j>(
        &self,
        object: &'j Json,
        budget: &Budget,
    ) -> Result<Vec<(&Change, Option<&'j Json>)>, Problem> {
        let value = |Place { path, change }| {
            let found = path.map(|field: String| path::find(object, &field, budget));
            Ok((change, found.transpose()?.flatten()))
        };
        self.places(object, budget)?
            .into_iter()
            .map(value)
            .collect()
    }

    fn places(&self, object: &Json, budget: &Budget) -> Result<Vec<Place<'_>>, Problem> {
        let mut found = Vec::new();
        let root = self
            .changes
            .iter()
            .map(|it| (it, Some(object), String::new()));
        let mut pending: Vec<_> = root.collect();
        while let Some((change, value, at)) = pending.pop() {
            budget.allocate(at.len() + 4 * size_of::<String>())?;
            if let (Some(key), Some(parent)) = (&change.key, path::parent(&at)) {
                found.push(Place {
                    path: Some(path::join(parent, key)),
                    change,
                });
            }
            if change.within.is_empty() {
                found.push(Place {
                    path: Some(at),
                    change,
                });
                continue;
            }
            let is_list = value.map_or(change.holds_items(), |it| it.kind() == Kind::List);
            if !is_list {
                let members = value.map(|it| it.members(budget)).transpose()?.flatten();
                for (step, child) in &change.within {
                    match step
                        .member(members.unwrap_or(&Default::default()), budget)?
                        .at()
                    {
                        Some(key) => pending.push((
                            child,
                            members.and_then(|it| it.get(&key)),
                            path::join(&at, &key),
                        )),
                        None => found.push(Place {
                            path: None,
                            change: child,
                        }),
                    }
                }
                continue;
            }
            let items = value.map(|it| it.items(budget)).transpose()?.flatten();
            let (items, key) = (items.unwrap_or_default(), change.item_key());
            let mut finder = Items::new(items, key, budget)?;
            for (step, child) in &change.within {
                if let Before::Removed { was, .. } = &child.before {
                    let step = item_step(&Json::from(was), 0, key, child, budget)?;
                    found.push(Place {
                        path: Some(path::join(&at, &step)),
                        change: child,
                    });
                    continue;
                }
                let index = finder.find(step, child, budget)?.at();
                match index.and_then(|index| Some((index, items.get(index)?))) {
                    Some((index, item)) => {
                        let step = item_step(item, index, key, child, budget)?;
                        pending.push((child, Some(item), path::join(&at, &step)));
                    }
                    None => found.push(Place {
                        path: None,
                        change: child,
                    }),
                }
            }
        }
        Ok(found)
    }
}
