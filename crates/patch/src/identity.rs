//! Builds identities: strings that are equal only for equal values, or for matching list items.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::Kind;

use crate::Error;
use crate::node::{Node, Scalar, charge_list, describe};
use crate::path::Quoted;
use crate::schema::{Key, ListType};

/// What the merges spend on one identity: building it, and looking it up a few times.
const STEPS_PER_IDENTITY: usize = 32;

/// Hashed once, so that maps of identities mostly compare numbers.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    hash: u64,
    text: Rc<str>,
}

/// A list's item with its identity.
pub(crate) struct Item<'a> {
    pub(crate) identity: Identity,
    pub(crate) node: Node<'a>,
}

/// Which of a list's keys an item must have, or get by default.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Required {
    EveryKey,
    Nothing,
}

/// Identifies an item by its keys, or by its whole value in a list that has none.
pub(crate) fn identify(
    item: &Node,
    list_type: &ListType,
    required: Required,
    budget: &Budget,
) -> Result<Identity, Error> {
    budget.steps(STEPS_PER_IDENTITY)?;
    let mut text = String::with_capacity(32);
    match list_type {
        ListType::Keyed(keys) => write_keys(item, keys, required, &mut text, budget)?,
        ListType::Set | ListType::Whole => write_value(item, 0, &mut text, budget)?,
    }
    budget.scan(text.len())?;
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    Ok(Identity {
        hash: hasher.finish(),
        text: text.into(),
    })
}

/// Identifies each of the object's own items.
pub(crate) fn identify_all<'a>(
    nodes: Vec<Node<'a>>,
    list_type: &ListType,
    required: Required,
    budget: &Budget,
) -> Result<Vec<Item<'a>>, Error> {
    charge_list(nodes.len().saturating_mul(2), budget)?;
    let mut items = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.into_iter().enumerate() {
        match identify(&node, list_type, required, budget) {
            Ok(identity) => items.push(Item { identity, node }),
            Err(error) if error.limit().is_some() => return Err(error),
            Err(error) => {
                return Err(Error::new(format!(
                    "item {index} of the object's own list cannot be merged: {error}"
                )));
            }
        }
    }
    Ok(items)
}

/// Whether two values mean the same: key order and the spelling of scalars do not count.
pub(crate) fn equal(left: &Node, right: &Node, budget: &Budget) -> Result<bool, Error> {
    if left.kind() != right.kind() {
        return Ok(false);
    }
    let whole = |node| identify(node, &ListType::Whole, Required::Nothing, budget);
    Ok(whole(left)? == whole(right)?)
}

fn write_keys(
    item: &Node,
    keys: &[Key],
    required: Required,
    text: &mut String,
    budget: &Budget,
) -> Result<(), Error> {
    if item.kind() != Kind::Object && required != Required::Nothing {
        return Err(Error::new(format!(
            "this list holds maps, not {}",
            describe(item.kind())
        )));
    }
    for key in keys {
        match (item.member(&key.name, budget)?, &key.default) {
            (Some(value), _) => write_value(&value, 0, text, budget)?,
            (None, Some(default)) => write_value(&Node::Kept(default), 0, text, budget)?,
            (None, None) if required == Required::Nothing => text.push('-'),
            (None, None) => {
                let name = Quoted(&key.name);
                return Err(Error::new(format!(
                    "the item has no {name}, by which this list merges; add it"
                )));
            }
        }
    }
    Ok(())
}

fn write_value(node: &Node, depth: usize, text: &mut String, budget: &Budget) -> Result<(), Error> {
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    if let Some(scalar) = node.scalar(budget)? {
        return write_scalar(&scalar, text, budget);
    }
    match &*node.opened(budget)? {
        Node::Map(fields) => {
            text.push('{');
            for (key, value) in fields.iter() {
                write_scalar(&Scalar::String((**key).into()), text, budget)?;
                write_value(value, depth + 1, text, budget)?;
            }
        }
        Node::List(items) => {
            text.push('[');
            for item in items {
                write_value(item, depth + 1, text, budget)?;
            }
        }
        _ => {}
    }
    text.push(')');
    Ok(())
}

fn write_scalar(scalar: &Scalar, text: &mut String, budget: &Budget) -> Result<(), Error> {
    let length = match scalar {
        Scalar::String(string) | Scalar::Unreadable(string) => string.len(),
        _ => 0,
    };
    // Charge three times the length: the string doubles as it grows, and is then copied once.
    budget.allocate(length.saturating_add(32).saturating_mul(3))?;
    // Writing to a string cannot fail.
    let _ = match scalar {
        Scalar::Null => text.write_char('n'),
        Scalar::Boolean(boolean) => text.write_char(if *boolean { 't' } else { 'f' }),
        Scalar::Number(number) => write!(text, "#{number};"),
        // Most keys are short strings, and formatting their length would take longer than the rest.
        Scalar::String(string) if length < 128 => {
            text.extend(['S', char::from(length as u8)]);
            text.write_str(string)
        }
        Scalar::String(string) => write!(text, "s{length}:{string}"),
        Scalar::Unreadable(raw) => write!(text, "u{length}:{raw}"),
    };
    Ok(())
}
