//! Compares an admitted object with a whole expected one, or with a part of one.

use serde_json::{Map, Value};

use crate::objects::fields::Fields;
use crate::output::format::diff;

/// How a list in a part is matched.
#[derive(Clone, Copy)]
pub(super) enum Lists {
    /// It has all the items, in order.
    Whole,
    /// It has some of the items, in any order.
    Some,
}

/// A diff of two objects, each with its heading, unless they are equal.
pub(super) fn difference(one: (&str, &Value), other: (&str, &Value)) -> Option<String> {
    Some(diff(one, other)).filter(|diff| !diff.is_empty())
}

pub(super) fn without_annotations(mut object: Value, keys: &[String]) -> Value {
    if let Some(annotations) = object.map_mut("/metadata/annotations") {
        annotations.retain(|key, _| !keys.contains(key));
        // The API server stores no empty map, and a receipt may be the only annotation.
        if annotations.is_empty() {
            object
                .map_mut("/metadata")
                .map(|it| it.remove("annotations"));
        }
    }
    object
}

/// As much of `whole` as `part` names. It equals `part` if they match. What is absent shows as null.
pub(super) fn project(whole: &Value, part: &Value, lists: Lists) -> Value {
    match (whole, part, lists) {
        (Value::Object(whole), Value::Object(part), _) => {
            let members = part.iter().map(|(key, part)| {
                let found = whole.get(key).unwrap_or(&Value::Null);
                (key.clone(), project(found, part, lists))
            });
            members.collect::<Map<_, _>>().into()
        }
        (Value::Null, Value::Object(members), _) if !members.is_empty() => {
            project(&Map::new().into(), part, lists)
        }
        // An empty list would match any list, so it keeps its strict meaning.
        (Value::Array(items), Value::Array(parts), Lists::Some) if !parts.is_empty() => parts
            .iter()
            .filter_map(|part| nearest_item(items, part))
            .collect(),
        (Value::Array(items), Value::Array(parts), _) => {
            let parts = parts.iter().chain(std::iter::repeat(&Value::Null));
            let pairs = items.iter().zip(parts);
            pairs
                .map(|(item, part)| project(item, part, lists))
                .collect()
        }
        _ => whole.clone(),
    }
}

/// The item that matches `part`. Failing that, the diff is clearest against the item that agrees
/// on most fields, which in a keyed list is the one with the same key.
fn nearest_item(items: &[Value], part: &Value) -> Option<Value> {
    let agreement = |item: &Value| {
        let fields = part.as_object().into_iter().flatten();
        let agreeing = fields.filter(|(key, value)| item.get(key) == Some(value));
        (
            item == part,
            item.get("name")
                .is_some_and(|name| part.get("name") == Some(name)),
            agreeing.count(),
        )
    };
    let projected = items.iter().map(|item| project(item, part, Lists::Some));
    projected
        .max_by_key(agreement)
        .filter(|item| agreement(item) != (false, false, 0))
}
