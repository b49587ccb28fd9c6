//! Keeps a value that defaults have made at random for as long as its object exists.
//!
//! Losing a database's password is losing data, so such a value is never undone, and one that a
//! request leaves out is taken from the stored object.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::Value;

use super::effects::{Effects, GeneratedField};
use super::patcher::Patcher;
use crate::object::metadata::annotation;
use crate::object::{digest, path, secret};
use crate::problem::Problem;
use crate::request::Request;
use crate::undo::Generated;

/// The most values of the annotation `<key>-regenerate` that are remembered.
const MOST_REQUESTS: usize = 100;

impl Patcher<'_, '_> {
    /// Records the generated fields of `defaults`, even if the object already has them.
    pub(super) fn note_generated(&mut self, defaults: &Value) -> Result<(), Problem> {
        let (budget, calls) = (&self.renderer.budget, &self.renderer.calls);
        let (mut pending, mut found) = (vec![(String::new(), Json::from(defaults))], Vec::new());
        while let Some((at, value)) = pending.pop() {
            if let Some(members) = value.members(budget)? {
                pending.extend(
                    members
                        .iter()
                        .map(|(key, it)| (path::join(&at, key), it.clone())),
                );
            } else if let Some(items) = value.items(budget)?
                && let Some(key) = path::item_key(&[items], budget)?
            {
                for item in items {
                    pending.push((
                        path::join(&at, &path::step_by_key(item, key, budget)?),
                        item.clone(),
                    ));
                }
            } else if !self.effects.secrets.is_public_value(&value, budget)? {
                let text = value.as_str().unwrap_or_else(|| value.text());
                let decoded = secret::decode(&text).unwrap_or_default();
                budget.scan(text.len() * calls.draws.len())?;
                let holds =
                    |(_, draw): &(usize, &String)| text.contains(*draw) || decoded.contains(*draw);
                let draws = calls.draws.iter().enumerate().filter(holds).map(|it| it.0);
                found.push(GeneratedField {
                    path: at,
                    draws: draws.collect(),
                });
            }
        }
        // A secret field that holds no random value may come from a Secret, so drop it.
        // If no field holds the last random value, that value may have been transformed: keep all.
        let seen: BTreeSet<usize> = found
            .iter()
            .flat_map(|it| it.draws.iter().copied())
            .collect();
        if calls.has_read_secret && seen.contains(&calls.draws.len().saturating_sub(1)) {
            found.retain(|it| !it.draws.is_empty());
        }
        let paths = self.real_paths(found.iter().map(|it| it.path.clone()).collect());
        let fields = found
            .into_iter()
            .zip(paths)
            .map(|(it, path)| GeneratedField { path, ..it });
        self.effects.generated.extend(fields);
        Ok(())
    }
}

/// The digest of the request's `<key>-regenerate`.
fn asked_for(request: &Request<'_>, budget: &Budget) -> Result<Option<String>, Problem> {
    let key = request.settings.annotations.regenerate_key();
    let value = annotation(&request.sent, &key, budget)?;
    Ok(value.map(|value| digest::short([&*value])))
}

/// Whether the request asks for new values with a `<key>-regenerate` that was not seen before.
/// A rollback brings back an old value of the annotation, which must not count.
fn is_regenerated(
    request: &Request<'_>,
    last: &Generated,
    budget: &Budget,
) -> Result<bool, Problem> {
    let is_new = asked_for(request, budget)?.is_some_and(|it| !last.requests.contains(&it));
    Ok(is_new && !last.fields.is_empty() && request.stored.is_some())
}

/// `object` without its `last` generated values, if the request asks for new ones.
pub(crate) fn clear(
    request: &Request<'_>,
    last: &Generated,
    mut object: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let stored = request.stored.as_ref();
    let (Some(stored), true) = (stored, is_regenerated(request, last, budget)?) else {
        return Ok(object);
    };
    for field in &last.fields {
        if path::same_at(field, stored, &object, budget)? {
            // Remove the whole env var: defaults skip an existing one even if it has no value.
            let variable = field
                .strip_suffix("/value")
                .filter(|it| path::innermost_item(it) == Some(it));
            object = path::with(&object, variable.unwrap_or(field), None, budget)?;
        }
    }
    Ok(object)
}

/// Gives each generated field its stored value, if there is one. Also copies the field into
/// `before`, so that it is never undone. Returns the record for the next run.
pub(crate) fn keep(
    request: &Request<'_>,
    (last, effects): (&Generated, &Effects),
    (before, after): (&mut Json, &mut Json),
    budget: &Budget,
) -> Result<Generated, Problem> {
    let is_regenerated = is_regenerated(request, last, budget)?;
    let stored = request.stored.as_ref().filter(|_| !is_regenerated);
    let (given, mut fields, mut new, mut kept) =
        (before.clone(), Vec::new(), Vec::new(), Vec::new());
    for generated in &effects.generated {
        let field = path::from_pointer(after, &generated.path, budget)?;
        if effects.secrets.shown(&field) != field {
            return Err(Problem::new(
                "a key or an item's name cannot be random, as each write would add another",
            ));
        }
        let Some(made) = path::find(after, &field, budget)?.cloned() else {
            continue;
        };
        let earlier = stored
            .map(|it| path::find(it, &field, budget))
            .transpose()?
            .flatten();
        let is_given = path::find(&given, &field, budget)?
            .is_some_and(|it| it.kind() != inlay_json::Kind::Null);
        match is_given || earlier.is_some() {
            true => kept.push(generated),
            false => new.push(generated),
        }
        if !is_given {
            *after = path::with(
                after,
                &field,
                Some(earlier.cloned().unwrap_or(made)),
                budget,
            )?;
            *before = path::copy_into(before, after, &field, budget)?;
        }
        fields.push(field);
    }
    let is_related = |one: &GeneratedField, other: &GeneratedField| {
        one.draws.is_empty() || other.draws.is_empty() || !one.draws.is_disjoint(&other.draws)
    };
    budget.steps(new.len() * kept.len())?;
    if let Some((one, other)) = new
        .iter()
        .find_map(|one| Some((one, kept.iter().find(|it| is_related(one, it))?)))
    {
        return Err(Problem::new(format!(
            "{} would be made from another random value than {} has; set both by hand, or give {} \
             a new value",
            one.path,
            other.path,
            request.settings.annotations.regenerate_key()
        )));
    }
    let mut requests = last.requests.clone();
    requests.extend(asked_for(request, budget)?.filter(|it| !last.requests.contains(it)));
    requests.drain(..requests.len().saturating_sub(MOST_REQUESTS));
    requests.retain(|_| !fields.is_empty());
    fields.sort();
    Ok(Generated { fields, requests })
}
