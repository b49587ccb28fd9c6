//! Turns the result into [`Json`], sharing or copying the text of all that was left alone.

use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::{Json, Members};
use serde_json::Value;

use crate::Error;
use crate::measure::size;
use crate::node::{ENTRY_SIZE, Node, charge_list};

pub(crate) fn to_json(node: &Node, budget: &Budget) -> Result<Json, Error> {
    match node {
        Node::Kept(json) | Node::Moved(json) => Ok((*json).clone()),
        Node::Map(fields) => {
            charge_list(fields.len(), budget)?;
            let mut members = Vec::with_capacity(fields.len());
            for (key, member) in fields {
                members.push((Rc::clone(key), to_json(member, budget)?));
            }
            Ok(members.into_iter().collect::<Members>().into())
        }
        Node::Given(value) => {
            // The text doubles as it grows.
            let size = size(node, budget)?;
            budget.allocate(size.saturating_add(ENTRY_SIZE).saturating_mul(2))?;
            budget.scan(size)?;
            let json = Json::from(*value);
            // Escapes may have made it longer.
            budget.allocate(json.size().saturating_sub(size).saturating_mul(2))?;
            Ok(json)
        }
        Node::List(_) => {
            let size = size(node, budget)?;
            budget.allocate(size.saturating_add(2 * ENTRY_SIZE))?;
            budget.scan(size.saturating_mul(2))?;
            let mut text = String::with_capacity(size);
            write_text(node, &mut text);
            // Escapes may have made it longer.
            budget.allocate(text.capacity().saturating_sub(size))?;
            Ok(Json::parse(text)?)
        }
    }
}

fn write_text(node: &Node, text: &mut String) {
    match node {
        Node::Kept(json) | Node::Moved(json) => json.write_to(text),
        Node::Given(value) => write_value(value, text),
        Node::Map(fields) => {
            text.push('{');
            for (index, (key, member)) in fields.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write_string(key, text);
                text.push(':');
                write_text(member, text);
            }
            text.push('}');
        }
        Node::List(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write_text(item, text);
            }
            text.push(']');
        }
    }
}

fn write_value(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => write_string(string, text),
        _ => text.push_str(&serde_json::to_string(value).unwrap_or_default()),
    }
}

fn write_string(string: &str, text: &mut String) {
    if string
        .bytes()
        .any(|byte| matches!(byte, ..b' ' | b'"' | b'\\'))
    {
        text.push_str(&serde_json::to_string(string).unwrap_or_default());
    } else {
        text.extend(["\"", string, "\""]);
    }
}
