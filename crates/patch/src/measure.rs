//! How large and how deep a value is.

use inlay_budget::Budget;
use serde_json::Value;

use crate::Error;
use crate::document::children;
use crate::node::Node;

/// About the bytes that `node` takes as JSON. Escapes are not counted.
pub(crate) fn size(node: &Node, budget: &Budget) -> Result<usize, Error> {
    budget.steps(1)?;
    let member = |key: &str, value: &Node| {
        Ok::<_, Error>(size(value, budget)?.saturating_add(key.len() + 4))
    };
    let item = |item: &Node| Ok::<_, Error>(size(item, budget)?.saturating_add(1));
    match node {
        Node::Kept(json) | Node::Moved(json) => {
            let size = json.size();
            budget.steps(size / 64)?;
            Ok(size)
        }
        Node::Given(Value::String(string)) => Ok(string.len() + 2),
        Node::Given(Value::Object(members)) => total(
            &mut members
                .iter()
                .map(|(key, value)| member(key, &Node::Given(value))),
        ),
        Node::Given(Value::Array(items)) => {
            total(&mut items.iter().map(|value| item(&Node::Given(value))))
        }
        Node::Given(_) => Ok(4),
        Node::Map(fields) => total(&mut fields.iter().map(|(key, value)| member(key, value))),
        Node::List(items) => total(&mut items.iter().map(item)),
    }
}

fn total(sizes: &mut dyn Iterator<Item = Result<usize, Error>>) -> Result<usize, Error> {
    let mut total = 2_usize;
    for size in sizes {
        total = total.saturating_add(size?);
    }
    Ok(total)
}

/// The nesting depth of `node`: 0 for a scalar, and 1 for a map or a list of scalars.
pub(crate) fn depth(node: &Node, budget: &Budget) -> Result<usize, Error> {
    budget.steps(1)?;
    let depths: &mut dyn Iterator<Item = Result<usize, Error>> = match node {
        Node::Kept(json) | Node::Moved(json) => {
            budget.scan(json.size())?;
            return Ok(text_depth(&json.text()));
        }
        Node::Given(value @ (Value::Object(_) | Value::Array(_))) => {
            &mut children(value).map(|child| depth(&Node::Given(child), budget))
        }
        Node::Given(_) => return Ok(0),
        Node::Map(fields) => &mut fields.values().map(|child| depth(child, budget)),
        Node::List(items) => &mut items.iter().map(|child| depth(child, budget)),
    };
    let mut deepest = 0;
    for depth in depths {
        deepest = depth?.max(deepest);
    }
    Ok(deepest + 1)
}

fn text_depth(text: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => {
                depth += 1;
                deepest = depth.max(deepest);
            }
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}
