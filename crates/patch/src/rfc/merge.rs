//! JSON merge patch (RFC 7386), as Kubernetes has it.

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::Value;

use crate::Error;
use crate::document::children;
use crate::node::{Fields, Node, charge_key, charge_list, charge_map};

pub(crate) fn apply<'a>(
    target: Node<'a>,
    patch: &'a Value,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    let (members, mut fields) = match (patch, target.kind()) {
        (Value::Object(members), Kind::Object) => (members, target.into_fields(budget)?),
        (Value::Object(members), _) => {
            (members, charge_map(0, budget).map(|()| Fields::default())?)
        }
        // Kubernetes drops the null members inside a list too, unless that list replaces a map.
        (_, Kind::Object) => return Ok(Node::Given(patch)),
        _ => return without_null_members(patch, budget),
    };
    for (key, member) in members {
        charge_key(key, budget)?;
        if member.is_null() {
            fields.remove(key);
            continue;
        }
        let current = fields.remove(key).unwrap_or(Node::NULL);
        fields.insert(key, apply(current, member, budget)?);
    }
    Ok(Node::Map(fields))
}

fn without_null_members<'a>(value: &'a Value, budget: &Budget) -> Result<Node<'a>, Error> {
    if !has_null_member(value, budget)? {
        return Ok(Node::Given(value));
    }
    match value {
        Value::Object(members) => {
            charge_map(0, budget)?;
            let mut fields = Fields::default();
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                charge_key(key, budget)?;
                fields.insert(key, without_null_members(member, budget)?);
            }
            Ok(Node::Map(fields))
        }
        Value::Array(items) => {
            charge_list(items.len(), budget)?;
            let items = items.iter().map(|item| without_null_members(item, budget));
            items.collect::<Result<_, _>>().map(Node::List)
        }
        _ => Ok(Node::Given(value)),
    }
}

fn has_null_member(value: &Value, budget: &Budget) -> Result<bool, Error> {
    budget.steps(1)?;
    for child in children(value) {
        if (value.is_object() && child.is_null()) || has_null_member(child, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}
