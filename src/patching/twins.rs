//! Keeps `replace` from colliding with an earlier result that no receipt can undo.
//!
//! An apply merges the manifest's key `cluster/TOKEN` into a stored map that has `cluster/heron-7`,
//! so the request holds both. The stored key is called the twin, and is removed.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members};
use inlay_patch::{Patch, Schema};
use serde_json::Value;

use crate::object::path;
use crate::problem::Problem;

/// Returns `sent` without each stored key or item that a new one would collide with after `patch`.
pub(super) fn remove(
    patch: &Patch,
    stored: &Json,
    sent: &Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let walk = Walk { patch, budget };
    Ok(walk.value(stored, sent, 0)?.unwrap_or_else(|| sent.clone()))
}

struct Walk<'w> {
    patch: &'w Patch,
    budget: &'w Budget,
}

impl Walk<'_> {
    /// The value without its twins, if it has any.
    fn value(&self, stored: &Json, sent: &Json, depth: usize) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        if depth > MAX_NESTING {
            return Err(budget.exceed(Limit::Nesting).into());
        }
        if !matches!(sent.kind(), Kind::Object | Kind::List) || stored.equals(sent, budget)? {
            return Ok(None);
        }
        if let (Some(old), Some(new)) = (stored.members(budget)?, sent.members(budget)?) {
            return self.map(old, new, depth);
        }
        match (stored.items(budget)?, sent.items(budget)?) {
            (Some(old), Some(new)) => self.list(old, new, depth),
            _ => Ok(None),
        }
    }

    fn map(&self, stored: &Members, sent: &Members, depth: usize) -> Result<Option<Json>, Problem> {
        let mut edits = Vec::new();
        for (key, member) in sent.iter().filter(|(key, _)| &***key != "managedFields") {
            match stored.get(key) {
                Some(old) => edits.extend(
                    self.value(old, member, depth + 1)?
                        .map(|new| (key.to_string(), Some(new))),
                ),
                None => {
                    let twin = self
                        .replaced(key)?
                        .filter(|twin| stored.get(twin).and(sent.get(twin)).is_some());
                    edits.extend(twin.map(|twin| (twin, None)));
                }
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        self.budget
            .steps(sent.len() * edits.len().ilog2() as usize + sent.len())?;
        // Apply removals last, so that an edit inside a twin does not bring the twin back.
        edits.sort_by_key(|(_, value)| value.is_none());
        let mut members = sent.clone();
        edits
            .into_iter()
            .for_each(|(key, value)| members.set(&key, value));
        Ok(Some(members.into()))
    }

    fn list(&self, stored: &[Json], sent: &[Json], depth: usize) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let key = path::item_key(&[stored, sent], budget)?;
        // Strings are their own names, as in `finalizers`.
        let name = |item: &Json| match key {
            Some(key) => Ok::<_, Problem>(
                item.get(key, budget)?
                    .map(|name| name.as_str().unwrap_or_else(|| name.text()).into_owned()),
            ),
            None => Ok(item.as_str().map(String::from)),
        };
        let names = |items: &[Json]| items.iter().map(name).collect::<Result<Vec<_>, _>>();
        let (old_names, new_names) = (names(stored)?, names(sent)?);
        budget.allocate((stored.len() + sent.len()) * 4 * size_of::<String>())?;
        // Reversed, so that the first position of a repeated name wins.
        let named = old_names.iter().enumerate().rev();
        let positions: BTreeMap<&String, usize> = named
            .filter_map(|(position, name)| Some((name.as_ref()?, position)))
            .collect();
        let (mut twins, mut items, mut is_changed) = (BTreeSet::new(), Vec::new(), false);
        for (index, (item, name)) in sent.iter().zip(&new_names).enumerate() {
            let position = match name {
                Some(name) => positions.get(name).copied(),
                None => Some(index),
            };
            let new = match (position.and_then(|position| stored.get(position)), name) {
                (Some(old), _) => self.value(old, item, depth + 1)?,
                (None, Some(name)) => {
                    twins.extend(
                        self.replaced(name)?
                            .filter(|twin| positions.contains_key(twin)),
                    );
                    None
                }
                (None, None) => None,
            };
            is_changed |= new.is_some();
            items.push((name, new.unwrap_or_else(|| item.clone())));
        }
        items.retain(|(name, _)| name.as_ref().is_none_or(|name| !twins.contains(name)));
        if !is_changed && items.len() == sent.len() {
            return Ok(None);
        }
        let items: Vec<Json> = items.into_iter().map(|(_, item)| item).collect();
        Ok(Some(Json::list(&items, budget)?))
    }

    /// `name` with its tokens replaced, if it has any.
    fn replaced(&self, name: &str) -> Result<Option<String>, Problem> {
        let text = Json::from(&Value::from(name));
        let patched =
            self.patch
                .apply_to_item(&text, "/name", &Schema::schemaless(), self.budget)?;
        let changed = patched.filter(|patched| patched.is_changed);
        Ok(changed.and_then(|patched| patched.object.as_str().map(String::from)))
    }
}
