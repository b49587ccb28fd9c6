//! Walks over the patch document itself.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use serde_json::{Map, Value};

use crate::node::Node;
use crate::{Error, PathStep, number};

/// A map's values or a list's items.
pub(crate) fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value.as_object().into_iter().flat_map(Map::values);
    members.chain(value.as_array().into_iter().flatten())
}

/// Checks the nesting of `value`, which is `depth` levels down, and turns whole floats to integers.
pub(crate) fn normalize(value: &mut Value, depth: usize) -> Result<(), Limit> {
    match value {
        Value::Object(_) | Value::Array(_) if depth >= MAX_NESTING => Err(Limit::Nesting),
        Value::Object(members) => members
            .values_mut()
            .try_for_each(|member| normalize(member, depth + 1)),
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| normalize(item, depth + 1)),
        Value::Number(number) => {
            *number = number::plain(number.clone());
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Returns the path in `document` that `node` came from. Empty if none of `node` is from the patch.
pub(crate) fn origin(
    node: &Node,
    document: &Value,
    budget: &Budget,
) -> Result<Vec<PathStep>, Error> {
    let Some((given, levels_below)) = first_given(node) else {
        return Ok(Vec::new());
    };
    let mut path = reversed_path(given, document, budget)?.unwrap_or_default();
    path.reverse();
    path.truncate(path.len().saturating_sub(levels_below));
    Ok(path)
}

fn first_given<'a>(node: &Node<'a>) -> Option<(&'a Value, usize)> {
    let below = match node {
        Node::Given(value) => return Some((value, 0)),
        Node::Map(fields) => fields.values().find_map(first_given),
        Node::List(items) => items.iter().find_map(first_given),
        Node::Kept(_) | Node::Moved(_) => None,
    };
    below.map(|(value, levels)| (value, levels + 1))
}

fn reversed_path(
    wanted: &Value,
    within: &Value,
    budget: &Budget,
) -> Result<Option<Vec<PathStep>>, Error> {
    budget.steps(1)?;
    if std::ptr::eq(wanted, within) {
        return Ok(Some(Vec::new()));
    }
    for (index, child) in children(within).enumerate() {
        if let Some(mut path) = reversed_path(wanted, child, budget)? {
            let key = within
                .as_object()
                .and_then(|members| members.keys().nth(index));
            path.push(key.map_or(PathStep::Index(index), |key| key.as_str().into()));
            return Ok(Some(path));
        }
    }
    Ok(None)
}
