//! Takes back what a patch changed in an immutable field, and keeps what is mutable below it.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members};

use crate::object::{metadata, path};
use crate::problem::Problem;

/// One value as it is stored, as it was given to the patch, and as the patch left it.
#[derive(Clone, Copy)]
pub(super) struct Versions<'j> {
    pub stored: Option<&'j Json>,
    pub given: Option<&'j Json>,
    pub patched: Option<&'j Json>,
}

/// The patched value with the patch's changes taken back to what is stored.
pub(super) fn restore(
    versions: Versions<'_>,
    at: &str,
    mutable: &[&str],
    depth: usize,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    let Versions {
        stored,
        given,
        patched,
    } = versions;
    if mutable.contains(&at) || path::same(given, patched, budget)? {
        return Ok(patched.cloned());
    }
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    let is_all_immutable = !mutable.iter().any(|path| path::is_within(path, at));
    if is_all_immutable && path::same(given, stored, budget)? {
        return Ok(stored.cloned());
    }
    let kind = patched.map(Json::kind);
    let children = match kind {
        _ if given.or(stored).is_some_and(|old| Some(old.kind()) != kind) => None,
        Some(Kind::Object) => Some(member_names(versions, budget)?),
        Some(Kind::List) => item_steps(versions, budget)?,
        _ => None,
    };
    let Some(children) = children else {
        return Ok(stored.cloned());
    };
    let mut restored = Vec::with_capacity(children.len());
    for step in children {
        let child = |parent: Option<_>| {
            let child = parent.map(|parent| path::child(parent, &step, budget));
            Ok::<_, Problem>(child.transpose()?.flatten().map(|(child, _)| child))
        };
        let versions = Versions {
            stored: child(stored)?,
            given: child(given)?,
            patched: child(patched)?,
        };
        let below = path::join(at, if kind == Some(Kind::List) { "*" } else { &step });
        if stored.is_some()
            && versions.stored.or(versions.given).is_none()
            && kind == Some(Kind::List)
        {
            continue;
        }
        let value = restore(versions, &below, mutable, depth + 1, budget)?;
        restored.extend(value.map(|value| (step.into(), value)));
    }
    if restored.is_empty() && stored.is_none() {
        return Ok(None);
    }
    Ok(Some(match kind {
        Some(Kind::List) => {
            let items: Vec<Json> = restored.into_iter().map(|(_, item)| item).collect();
            Json::list(&items, budget)?
        }
        _ => restored.into_iter().collect::<Members>().into(),
    }))
}

fn member_names(versions: Versions<'_>, budget: &Budget) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    for map in [versions.stored, versions.given, versions.patched]
        .into_iter()
        .flatten()
    {
        let members = map.members(budget)?.into_iter().flat_map(Members::iter);
        names.extend(members.map(|(name, _)| name.to_string()));
    }
    budget.allocate(names.len() * 4 * size_of::<String>())?;
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// A step for each item, the stored ones first. `None` if the items cannot be paired.
fn item_steps(versions: Versions<'_>, budget: &Budget) -> Result<Option<Vec<String>>, Problem> {
    let items =
        |list: Option<_>| list.map_or(Ok(&[][..]), |list| metadata::items_at(list, [], budget));
    let lists = [
        items(versions.stored)?,
        items(versions.given)?,
        items(versions.patched)?,
    ];
    let Some(key) = path::item_key(&lists, budget)? else {
        let [length, others @ ..] = lists.map(<[Json]>::len);
        let steps = (0..length).map(|index| index.to_string());
        return Ok((others == [length; 2]).then(|| steps.collect()));
    };
    let mut steps = Vec::new();
    for item in lists.into_iter().flatten() {
        let step = path::step_by_key(item, key, budget)?;
        budget.steps(steps.len())?;
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    Ok(Some(steps))
}
