//! Whether a patch's result differs from the object. The caller works out where.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::Json;

use crate::Error;
use crate::node::Node;

pub(crate) fn is_changed(before: &Json, after: &Node, budget: &Budget) -> Result<bool, Error> {
    differs(before, after, 0, budget)
}

fn differs(before: &Json, after: &Node, depth: usize, budget: &Budget) -> Result<bool, Error> {
    budget.steps(2)?;
    if matches!(after, Node::Kept(json) | Node::Moved(json) if json.is_same_node(before)) {
        return Ok(false);
    }
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    if let Some(scalar) = after.scalar(budget)? {
        return Ok(Node::Kept(before).scalar(budget)? != Some(scalar));
    }
    match (
        &*after.opened(budget)?,
        before.members(budget)?,
        before.items(budget)?,
    ) {
        (Node::Map(fields), Some(members), _) if fields.len() == members.len() => {
            for ((old_key, old), (key, new)) in members.iter().zip(fields.iter()) {
                if old_key != key || differs(old, new, depth + 1, budget)? {
                    return Ok(true);
                }
            }
        }
        (Node::List(items), _, Some(old_items)) if items.len() == old_items.len() => {
            for (old, new) in old_items.iter().zip(items) {
                if differs(old, new, depth + 1, budget)? {
                    return Ok(true);
                }
            }
        }
        _ => return Ok(true),
    }
    Ok(false)
}
