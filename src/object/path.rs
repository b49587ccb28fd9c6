//! Field paths: JSON pointers that keep their meaning when a list's items move.
//!
//! In a list, a step is `name=web` for the item with that key, `#1f2e3d4c5b6a` for the item with
//! that digest, or an index. Other webhooks insert items, so an index is the last resort.

use std::borrow::Cow;
use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use inlay_budget::Budget;
pub(crate) use inlay_json::pointer::tokens as steps;
use inlay_json::{Json, Kind, Members, pointer};
use inlay_patch::ITEM_KEYS;
use sha2::{Digest, Sha256};

use crate::problem::Problem;

/// A longer value would crowd the other paths out of a receipt.
pub(crate) const LONGEST_KEY_VALUE: usize = 255;
const DIGEST_BYTES: usize = 6;

pub(crate) fn join(path: &str, step: &str) -> String {
    let mut joined = String::with_capacity(path.len() + 1 + step.len());
    joined.push_str(path);
    pointer::push(&mut joined, step);
    joined
}

pub(crate) fn depth(path: &str) -> usize {
    path.bytes().filter(|&byte| byte == b'/').count()
}

/// The path for a message: an item that is named by its digest is shown as its list.
pub(crate) fn shown(path: &str) -> &str {
    path.split_once("/#").map_or(path, |(list, _)| list)
}

/// The start of a path, as far as every kind has fixed names: `/data` or `/metadata/labels`.
pub(crate) fn outermost_field(path: &str) -> &str {
    let depth = if path.starts_with("/metadata/") { 2 } else { 1 };
    let end = path.match_indices('/').nth(depth);
    end.and_then(|(end, _)| path.get(..end)).unwrap_or(path)
}

/// Whether the last step names an item by its digest.
pub(crate) fn is_by_digest(path: &str) -> bool {
    path.rsplit('/')
        .next()
        .is_some_and(|step| step.starts_with('#'))
}

/// The start of `path` that ends with its last step into a list.
pub(crate) fn innermost_item(mut path: &str) -> Option<&str> {
    loop {
        let (parent, step) = path.rsplit_once('/')?;
        if step.contains('=') || step.starts_with('#') || step.parse::<usize>().is_ok() {
            return Some(path);
        }
        path = parent;
    }
}

pub(crate) fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(parent, _)| parent)
}

/// The first `level` steps of a path that has more.
pub(crate) fn ancestor(path: &str, level: usize) -> Option<&str> {
    let mut slashes = path.bytes().enumerate().filter(|&(_, byte)| byte == b'/');
    path.get(..slashes.nth(level)?.0)
}

/// Whether `path` is `ancestor` or lies below it.
pub(crate) fn is_within(path: &str, ancestor: &str) -> bool {
    let rest = path.strip_prefix(ancestor);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A key that every item has, and that no two items of one list share.
pub(crate) fn item_key(
    lists: &[&[Json]],
    budget: &Budget,
) -> Result<Option<&'static str>, Problem> {
    'keys: for key in ITEM_KEYS {
        let mut checked: &[Json] = &[];
        for items in lists {
            let values = items.iter().map(|item| key_value(item, key, budget));
            if !have_same_keys((checked, items), key, budget)? && !are_distinct(values, budget)? {
                continue 'keys;
            }
            checked = items;
        }
        return Ok(Some(key));
    }
    Ok(None)
}

/// Whether both lists have the same text at `key`, item by item. Mostly no item has moved.
pub(crate) fn have_same_keys(
    (ones, others): (&[Json], &[Json]),
    key: &str,
    budget: &Budget,
) -> Result<bool, Problem> {
    if ones.len() != others.len() {
        return Ok(false);
    }
    for (one, other) in ones.iter().zip(others) {
        budget.steps(2)?;
        match (one.get(key, budget)?, other.get(key, budget)?) {
            (Some(one), Some(other)) if one.has_same_text(other, budget)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// Whether each item of a list has a value for a key, and no two have the same.
pub(crate) fn are_distinct<'v>(
    values: impl Iterator<Item = Result<Option<Cow<'v, str>>, Problem>>,
    budget: &Budget,
) -> Result<bool, Problem> {
    let mut all = Vec::new();
    for value in values {
        budget.steps(4)?;
        match value? {
            // Names mostly differ at their ends, and a number is quicker to sort by than a text.
            Some(value) => all.push((
                value
                    .bytes()
                    .rev()
                    .take(8)
                    .fold(0, |end, it| end << 8 | u64::from(it)),
                value,
            )),
            None => return Ok(false),
        }
    }
    all.sort_unstable();
    Ok(all.is_sorted_by(|one, next| one != next))
}

pub(crate) fn key_value<'j>(
    item: &'j Json,
    key: &str,
    budget: &Budget,
) -> Result<Option<Cow<'j, str>>, Problem> {
    let value = item.get(key, budget)?;
    let value = value.filter(|value| value.size() <= LONGEST_KEY_VALUE);
    Ok(value.and_then(|value| match value.kind() {
        Kind::Number => Some(value.text()),
        _ => value.as_str(),
    }))
}

pub(crate) fn step_by_key(item: &Json, key: &str, budget: &Budget) -> Result<String, Problem> {
    let value = key_value(item, key, budget)?.unwrap_or_default();
    let mut step = String::with_capacity(key.len() + 1 + value.len());
    step.push_str(key);
    step.push('=');
    Ok(step + &value)
}

/// The index of the first item for each step such as `name=web`.
pub(crate) fn by_step(
    items: &[Json],
    key: &str,
    budget: &Budget,
) -> Result<BTreeMap<String, usize>, Problem> {
    budget.allocate(items.len() * 3 * size_of::<String>())?;
    let mut found = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        let step = step_by_key(item, key, budget)?;
        found.entry(step).or_insert(index);
    }
    Ok(found)
}

pub(crate) fn step_by_digest(item: &Json, budget: &Budget) -> Result<String, Problem> {
    budget.steps(16 + item.size() / 2)?;
    let hash = Sha256::digest(item.normal_text(budget)?);
    let digest = HEXLOWER.encode(hash.get(..DIGEST_BYTES).unwrap_or_default());
    Ok(["#", &digest].concat())
}

/// The indexes of the items that a step names.
pub(crate) fn select(items: &[Json], step: &str, budget: &Budget) -> Result<Vec<usize>, Problem> {
    let mut found: Vec<usize> = Vec::new();
    while let Some(index) = next_named(items, step, found.last().map_or(0, |it| it + 1), budget)? {
        found.push(index);
    }
    Ok(found)
}

/// The first item that a step names, from the index `from` on.
fn next_named(
    items: &[Json],
    step: &str,
    from: usize,
    budget: &Budget,
) -> Result<Option<usize>, Problem> {
    let by_key = step.split_once(['=']);
    if by_key.is_none() && !step.starts_with('#') {
        return Ok(step
            .parse()
            .ok()
            .filter(|index| (from..items.len()).contains(index)));
    }
    for (index, item) in items.iter().enumerate().skip(from) {
        budget.steps(2)?;
        let is_named = match by_key {
            Some((key, value)) => key_value(item, key, budget)?.as_deref() == Some(value),
            None => step_by_digest(item, budget)? == step,
        };
        if is_named {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// What one step leads to, and its index if `parent` is a list.
pub(crate) fn child<'j>(
    parent: &'j Json,
    step: &str,
    budget: &Budget,
) -> Result<Option<(&'j Json, Option<usize>)>, Problem> {
    child_from(parent, step, 0, budget)
}

/// Like [`child`], but searches a list from the index `from` first.
pub(crate) fn child_from<'j>(
    parent: &'j Json,
    step: &str,
    from: usize,
    budget: &Budget,
) -> Result<Option<(&'j Json, Option<usize>)>, Problem> {
    budget.steps(2)?;
    let Some(items) = parent.items(budget)? else {
        return Ok(parent.get(step, budget)?.map(|member| (member, None)));
    };
    let index = match next_named(items, step, from, budget)? {
        None => next_named(items.get(..from).unwrap_or(items), step, 0, budget)?,
        found => found,
    };
    Ok(index.and_then(|index| Some((items.get(index)?, Some(index)))))
}

pub(crate) fn find<'j>(
    root: &'j Json,
    path: &str,
    budget: &Budget,
) -> Result<Option<&'j Json>, Problem> {
    let mut value = root;
    for step in steps(path) {
        match child(value, &step, budget)? {
            Some((next, _)) => value = next,
            None => return Ok(None),
        }
    }
    Ok(Some(value))
}

/// The plain JSON pointer to what `path` leads to in `root`, if that is there.
pub(crate) fn to_pointer(
    root: &Json,
    path: &str,
    budget: &Budget,
) -> Result<Option<String>, Problem> {
    let (mut value, mut pointer) = (root, String::new());
    for step in steps(path) {
        let Some((next, index)) = child(value, &step, budget)? else {
            return Ok(None);
        };
        pointer = join(
            &pointer,
            &index.map_or(step, |index| index.to_string().into()),
        );
        value = next;
    }
    Ok(Some(pointer))
}

/// A JSON pointer into `root`, with keys in place of indexes wherever the items have keys.
pub(crate) fn from_pointer(root: &Json, pointer: &str, budget: &Budget) -> Result<String, Problem> {
    let (mut value, mut path) = (Some(root), String::new());
    for mut step in steps(pointer) {
        let next = value.map(|value| child(value, &step, budget)).transpose()?;
        let next = next.flatten().map(|(next, _)| next);
        if let (Some(list), Some(item)) = (value, next)
            && let Some(items) = list.items(budget)?
            && let Some(key) = item_key(&[items], budget)?
        {
            step = step_by_key(item, key, budget)?.into();
        }
        (path, value) = (join(&path, &step), next);
    }
    Ok(path)
}

/// `root` with `value` at `path`, or with nothing there. Absent maps on the way are added.
pub(crate) fn with(
    root: &Json,
    path: &str,
    value: Option<Json>,
    budget: &Budget,
) -> Result<Json, Problem> {
    let steps: Vec<Cow<'_, str>> = steps(path).collect();
    let result = replace(Some(root), &steps, value, budget)?;
    Ok(result.unwrap_or_else(|| root.clone()))
}

/// Copies the value at `path` from `other` to `root`. An item that `root` lacks is copied whole.
pub(crate) fn copy_into(
    root: &Json,
    other: &Json,
    path: &str,
    budget: &Budget,
) -> Result<Json, Problem> {
    let (mut field, mut rest) = (path, path);
    while let Some(item) = innermost_item(rest) {
        rest = parent(item).unwrap_or_default();
        if find(root, item, budget)?.is_none() {
            field = item;
        }
    }
    let mut root = root.clone();
    if let Some(list) = parent(field).filter(|_| innermost_item(field) == Some(field))
        && find(&root, list, budget)?.is_none()
        && find(other, list, budget)?.is_some_and(|it| it.kind() == Kind::List)
    {
        root = with(&root, list, Some(Json::list(&[], budget)?), budget)?;
    }
    with(&root, field, find(other, field, budget)?.cloned(), budget)
}

fn replace(
    parent: Option<&Json>,
    steps: &[Cow<'_, str>],
    value: Option<Json>,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    let Some((step, rest)) = steps.split_first() else {
        return Ok(value);
    };
    let found = parent.map(|parent| child(parent, step, budget));
    let found = found.transpose()?.flatten();
    if found.is_none() && value.is_none() {
        return Ok(parent.cloned());
    }
    let new = replace(found.map(|(old, _)| old), rest, value, budget)?;
    let Some(parent) = parent else {
        return Ok(Some(with_member(&Members::default(), step, new)));
    };
    if let Some(items) = parent.items(budget)? {
        let mut items = items.to_vec();
        let end = items.len();
        let replaced = found.and_then(|(_, index)| index);
        items.splice(replaced.map_or(end..end, |index| index..index + 1), new);
        return Ok(Some(Json::list(&items, budget)?));
    }
    let members = parent.members(budget)?;
    budget.steps(members.map_or(0, Members::len))?;
    Ok(Some(with_member(
        members.unwrap_or(&Members::default()),
        step,
        new,
    )))
}

fn with_member(members: &Members, key: &str, value: Option<Json>) -> Json {
    let mut members = members.clone();
    members.set(key, value);
    members.into()
}

/// Whether both are absent, or both are there and equal.
pub(crate) fn same(
    one: Option<&Json>,
    other: Option<&Json>,
    budget: &Budget,
) -> Result<bool, Problem> {
    match (one, other) {
        (Some(one), Some(other)) => Ok(one.equals(other, budget)?),
        (one, other) => Ok(one.is_none() && other.is_none()),
    }
}

/// Whether two objects agree at `path`.
pub(crate) fn same_at(
    path: &str,
    one: &Json,
    other: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    same(find(one, path, budget)?, find(other, path, budget)?, budget)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod() -> Json {
        Json::from(&json!({"containers": [{"name": "a/b"}, {"name": "web", "args": ["x", "y"]}]}))
    }

    #[test]
    fn a_path_names_items_by_key_where_they_have_one() {
        let budget = Budget::new();
        for (pointer, path) in [
            ("/containers/1/args/1", "/containers/name=web/args/1"),
            ("/containers/0/name", "/containers/name=a~1b/name"),
        ] {
            assert_eq!(from_pointer(&pod(), pointer, &budget).unwrap(), path);
            assert_eq!(to_pointer(&pod(), path, &budget).unwrap().unwrap(), pointer);
        }
    }

    #[test]
    fn an_item_is_found_by_its_digest_however_it_is_written() {
        let budget = Budget::new();
        let item = Json::parse(r#""\u0079""#.to_owned()).unwrap();
        let path = join(
            "/containers/name=web/args",
            &step_by_digest(&item, &budget).unwrap(),
        );
        let without = with(&pod(), &path, None, &budget).unwrap();
        let expected = json!({"containers": [{"name": "a/b"}, {"name": "web", "args": ["x"]}]});
        assert_eq!(without.to_value(&budget).unwrap(), expected);
    }

    #[test]
    fn setting_adds_absent_maps_and_removing_adds_none() {
        let (budget, empty) = (Budget::new(), Json::from(&json!({})));
        let set = with(&empty, "/a/b", Some(Json::from(&json!(1))), &budget).unwrap();
        assert_eq!(set.text(), r#"{"a":{"b":1}}"#);
        assert_eq!(with(&empty, "/a/b", None, &budget).unwrap().text(), "{}");
    }
}
