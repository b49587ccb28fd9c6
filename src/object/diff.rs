//! What differs between two objects, as [field paths](super::path).

use std::collections::BTreeMap;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Members};

use super::path;
use crate::problem::Problem;

/// A map or a list with more changed children than this counts as replaced whole.
pub(crate) const MOST_CHILDREN: usize = 200;
/// Finding an item by its digest takes a pass over its list, so few are named that way.
const MOST_DIGESTS: usize = 16;

pub(crate) struct Change {
    pub path: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChangeKind {
    Added,
    /// A new map, or a new list whose items have keys. Its contents follow as further changes.
    AddedParent,
    Replaced,
    Removed,
}

/// A child's path step, its old value and its new value.
type Pair<'j> = (String, Option<&'j Json>, Option<&'j Json>);

pub(crate) fn between(
    before: &Json,
    after: &Json,
    budget: &Budget,
) -> Result<Vec<Change>, Problem> {
    let mut changes = Vec::new();
    if !before.equals(after, budget)? {
        let root = (Some(before), Some(after));
        compare(String::new(), root, 0, &mut changes, budget)?;
    }
    Ok(changes)
}

/// The fields that differ, without the new maps and lists that lead to them.
pub(crate) fn fields(before: &Json, after: &Json, budget: &Budget) -> Result<Vec<String>, Problem> {
    let changes = between(before, after, budget)?.into_iter();
    Ok(changes
        .filter(|change| change.kind != ChangeKind::AddedParent)
        .map(|change| change.path)
        .collect())
}

/// Adds the differences to `changes`. The caller has checked that `before` and `after` differ.
fn compare(
    path: String,
    (before, after): (Option<&Json>, Option<&Json>),
    depth: usize,
    changes: &mut Vec<Change>,
    budget: &Budget,
) -> Result<(), Problem> {
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    budget.allocate(path.len() + 2 * size_of::<Change>())?;
    let children = after.map(|after| changed_children(before, after, budget));
    let children = children.transpose()?.flatten();
    let kind = match (before, after, &children) {
        (_, None, _) => Some(ChangeKind::Removed),
        (None, _, None) => Some(ChangeKind::Added),
        (None, _, Some(_)) => Some(ChangeKind::AddedParent),
        (Some(_), _, None) => Some(ChangeKind::Replaced),
        (Some(_), _, Some(_)) => None,
    };
    changes.extend(kind.map(|kind| Change {
        path: path.clone(),
        kind,
    }));
    for (step, old, new) in children.into_iter().flatten() {
        compare(
            path::join(&path, &step),
            (old, new),
            depth + 1,
            changes,
            budget,
        )?;
    }
    Ok(())
}

/// The children that differ, or `None` if the value counts as changed whole.
fn changed_children<'j>(
    before: Option<&'j Json>,
    after: &'j Json,
    budget: &Budget,
) -> Result<Option<Vec<Pair<'j>>>, Problem> {
    if before.is_some_and(|before| before.kind() != after.kind()) {
        return Ok(None);
    }
    if let Some(new) = after.members(budget)? {
        let old = before.map(|old| old.members(budget)).transpose()?.flatten();
        return changed_members(old, new, budget);
    }
    let Some(new) = after.items(budget)? else {
        return Ok(None);
    };
    let old = before.map(|old| old.items(budget)).transpose()?.flatten();
    let changed = changed_items(old, new, budget)?;
    // If the lists differ but no item does, the items were reordered.
    Ok(changed.filter(|changed| before.is_none() || !changed.is_empty()))
}

fn changed_members<'j>(
    old: Option<&'j Members>,
    new: &'j Members,
    budget: &Budget,
) -> Result<Option<Vec<Pair<'j>>>, Problem> {
    budget.steps(new.len() + old.map_or(0, Members::len))?;
    let kept = beside(Some(new), old).map(|(key, new, old)| (key, old, Some(new)));
    let gone = beside(old, Some(new)).filter(|(_, _, new)| new.is_none());
    let gone = gone.map(|(key, old, _)| (key, Some(old), None));
    differing(kept.chain(gone), budget)
}

/// Each member, with the value that `others` has for its key. Both are sorted, so this is one pass.
fn beside<'j>(
    members: Option<&'j Members>,
    others: Option<&'j Members>,
) -> impl Iterator<Item = (&'j str, &'j Json, Option<&'j Json>)> {
    let mut others = others.into_iter().flat_map(Members::iter).peekable();
    let members = members.into_iter().flat_map(Members::iter);
    members.map(move |(key, member)| {
        while others.next_if(|(other, _)| *other < key).is_some() {}
        let other = others.next_if(|(other, _)| *other == key);
        (&**key, member, other.map(|(_, value)| value))
    })
}

fn changed_items<'j>(
    old: Option<&'j [Json]>,
    new: &'j [Json],
    budget: &Budget,
) -> Result<Option<Vec<Pair<'j>>>, Problem> {
    let earlier = old.unwrap_or_default();
    if let Some(key) = path::item_key(&[earlier, new], budget)? {
        let mut by_key = BTreeMap::<String, (Option<&Json>, Option<&Json>)>::new();
        budget.allocate((earlier.len() + new.len()) * 4 * size_of::<String>())?;
        for item in earlier {
            by_key
                .entry(path::step_by_key(item, key, budget)?)
                .or_default()
                .0 = Some(item);
        }
        for item in new {
            by_key
                .entry(path::step_by_key(item, key, budget)?)
                .or_default()
                .1 = Some(item);
        }
        let pairs = by_key
            .into_iter()
            .map(|(step, (old, new))| (step, old, new));
        return differing(pairs, budget);
    }
    match old {
        None => Ok(None),
        Some(old) if old.len() == new.len() => {
            let pairs = old.iter().zip(new).enumerate();
            differing(
                pairs.map(|(at, (old, new))| (at, Some(old), Some(new))),
                budget,
            )
        }
        Some(old) => came_and_went(old, new, budget),
    }
}

/// The items between the common head and tail of two lists without keys.
fn came_and_went<'j>(
    old: &'j [Json],
    new: &'j [Json],
    budget: &Budget,
) -> Result<Option<Vec<Pair<'j>>>, Problem> {
    let head = count_equal(old.iter().zip(new), budget)?;
    let (old, new) = (old.iter().skip(head), new.iter().skip(head));
    let tail = count_equal(old.clone().rev().zip(new.clone().rev()), budget)?;
    let (old, new) = (old.rev().skip(tail), new.rev().skip(tail));
    if old.len() + new.len() > MOST_DIGESTS {
        return Ok(None);
    }
    let mut by_digest = BTreeMap::<String, (Option<&Json>, Option<&Json>)>::new();
    for item in old {
        by_digest
            .entry(path::step_by_digest(item, budget)?)
            .or_default()
            .0 = Some(item);
    }
    for item in new {
        by_digest
            .entry(path::step_by_digest(item, budget)?)
            .or_default()
            .1 = Some(item);
    }
    let pairs = by_digest
        .into_iter()
        .map(|(step, (old, new))| (step, old, new));
    differing(pairs, budget)
}

fn count_equal<'j>(
    pairs: impl Iterator<Item = (&'j Json, &'j Json)>,
    budget: &Budget,
) -> Result<usize, Problem> {
    let mut count = 0;
    for (one, other) in pairs {
        if !one.equals(other, budget)? {
            break;
        }
        count += 1;
    }
    Ok(count)
}

fn differing<'j>(
    pairs: impl Iterator<Item = (impl ToString, Option<&'j Json>, Option<&'j Json>)>,
    budget: &Budget,
) -> Result<Option<Vec<Pair<'j>>>, Problem> {
    let mut found = Vec::new();
    for (step, old, new) in pairs {
        if path::same(old, new, budget)? {
            continue;
        }
        if found.len() == MOST_CHILDREN {
            return Ok(None);
        }
        found.push((step.to_string(), old, new));
    }
    Ok(Some(found))
}
