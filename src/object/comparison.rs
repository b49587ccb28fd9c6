//! Whether an update changes any of some fields.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::Json;

use super::path;
use crate::problem::Problem;

/// The first of `paths` at which `object` differs from `stored`.
pub(crate) fn first_changed<'p>(
    paths: impl IntoIterator<Item = &'p String>,
    stored: &Json,
    object: &Json,
    budget: &Budget,
) -> Result<Option<&'p String>, Problem> {
    for field in paths {
        let steps: Vec<Cow<'_, str>> = path::steps(field).collect();
        if !is_as_stored(&steps, Some(stored), Some(object), budget)? {
            return Ok(Some(field));
        }
    }
    Ok(None)
}

fn is_as_stored(
    steps: &[Cow<'_, str>],
    old: Option<&Json>,
    new: Option<&Json>,
    budget: &Budget,
) -> Result<bool, Problem> {
    let Some((step, rest)) = steps.split_first().filter(|_| old.or(new).is_some()) else {
        return path::same(old, new, budget);
    };
    let items = |value: Option<_>| {
        value
            .map(|it| Json::items(it, budget))
            .transpose()
            .map(Option::flatten)
    };
    let (old_items, new_items) = (items(old)?, items(new)?);
    if old_items.or(new_items).is_none() {
        let member = |value: Option<_>| {
            value
                .map(|it| Json::get(it, step, budget))
                .transpose()
                .map(Option::flatten)
        };
        return is_as_stored(rest, member(old)?, member(new)?, budget);
    }
    if path::same(old, new, budget)? {
        return Ok(true);
    }
    let (old_items, new_items) = (old_items.unwrap_or_default(), new_items.unwrap_or_default());
    // Compare every item with this key, or a duplicate item could bring a placeholder in.
    let (olds, news) = (
        path::select(old_items, step, budget)?,
        path::select(new_items, step, budget)?,
    );
    for position in 0..olds.len().max(news.len()) {
        let old = olds.get(position).and_then(|&index| old_items.get(index));
        let new = news.get(position).and_then(|&index| new_items.get(index));
        if !is_as_stored(rest, old, new, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn is_changed(field: &str, stored: Value, object: Value) -> bool {
        let (stored, object, paths) =
            (Json::from(&stored), Json::from(&object), [field.to_owned()]);
        first_changed(&paths, &stored, &object, &Budget::new())
            .unwrap()
            .is_some()
    }

    #[test]
    fn an_item_is_guarded_wherever_it_moves_and_however_often_it_is_there() {
        let item = |name: &str, value: &str| json!({"name": name, "value": value});
        let stored = || json!({"env": [item("A", "real")]});
        for (env, expected) in [
            (vec![item("B", "x"), item("A", "real")], false),
            (vec![item("B", "real"), item("A", "x")], true),
            (vec![item("A", "real"), item("A", "x")], true),
            (vec![], true),
        ] {
            assert_eq!(
                is_changed("/env/name=A/value", stored(), json!({"env": env})),
                expected
            );
        }
    }

    #[test]
    fn an_absent_field_must_stay_absent() {
        assert!(is_changed("/a/b", json!({}), json!({"a": {"b": 1}})));
        assert!(!is_changed("/a/b", json!({}), json!({"a": {"c": 1}})));
    }
}
