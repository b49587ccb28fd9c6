//! Turns the result into [`Json`], sharing the unchanged parts with the original object.

use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use crate::Error;
use crate::measure::size;
use crate::node::{ENTRY_SIZE, Node, charge_list};

pub(crate) fn to_json(node: &Node, budget: &Budget) -> Result<Json, Error> {
    match node {
        Node::Kept(json) | Node::Moved(json) => Ok((*json).clone()),
        Node::Map(fields) => {
            charge_list(1 + fields.len(), budget)?;
            let mut members = Vec::with_capacity(fields.len());
            for (key, member) in fields.iter() {
                members.push((Rc::clone(key), to_json(member, budget)?));
            }
            Ok(members.into_iter().collect::<Members>().into())
        }
        Node::List(items) => {
            budget.steps(items.len())?;
            let items = items.iter().map(|item| to_json(item, budget));
            Ok(Json::list(&items.collect::<Result<Vec<_>, _>>()?, budget)?)
        }
        Node::Given(value) => {
            // Charge twice the size, because the string doubles as it grows.
            let size = size(node, budget)?;
            budget.allocate(size.saturating_add(ENTRY_SIZE).saturating_mul(2))?;
            budget.scan(size)?;
            let json = Json::from(*value);
            // Escapes may have made the text longer than estimated.
            budget.allocate(json.size().saturating_sub(size).saturating_mul(2))?;
            Ok(json)
        }
    }
}
