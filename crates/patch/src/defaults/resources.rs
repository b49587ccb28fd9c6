//! The API server refuses a request above its limit, so a default gives way to the object's own.

use inlay_budget::Budget;
use inlay_kubernetes::Quantity;

use crate::Error;
use crate::node::{Fields, Node, Scalar};

/// Takes out of filled `resources` each default that is on the wrong side of the object's own value.
pub(super) fn keep_requests_within_limits(
    resources: &mut Fields,
    budget: &Budget,
) -> Result<(), Error> {
    let amounts = |side: &str| {
        let amounts = resources.get(side).cloned().unwrap_or(Node::NULL);
        amounts.into_fields(budget)
    };
    let limits = amounts("limits")?;
    for (name, request) in amounts("requests")? {
        let (side, limit) = match (&request, limits.get(&name)) {
            (Node::Given(_), Some(limit @ Node::Kept(_))) => ("requests", limit),
            (Node::Kept(_), Some(limit @ Node::Given(_))) => ("limits", limit),
            _ => continue,
        };
        let both = quantity(&request, budget)?.zip(quantity(limit, budget)?);
        if both.is_some_and(|(request, limit)| request > limit)
            && let Some(Node::Map(amounts)) = resources.get_mut(side)
        {
            amounts.remove(&name);
            if amounts.is_empty() {
                resources.remove(side);
            }
        }
    }
    Ok(())
}

fn quantity(node: &Node, budget: &Budget) -> Result<Option<Quantity>, Error> {
    budget.steps(32)?;
    Ok(match node.scalar(budget)? {
        Some(Scalar::String(text)) => Quantity::parse(&text),
        Some(Scalar::Number(number)) => Quantity::parse(&number.to_string()),
        _ => None,
    })
}
