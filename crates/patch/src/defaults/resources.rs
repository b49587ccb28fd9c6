//! Drops defaults that would put a resource request above its limit, which the API server refuses.

use inlay_budget::Budget;
use inlay_kubernetes::Quantity;

use crate::Error;
use crate::node::{Fields, Node, Scalar};

/// Removes each default request above the object's limit, and each default limit below its request.
pub(super) fn keep_requests_within_limits(
    resources: &mut Fields,
    budget: &Budget,
) -> Result<(), Error> {
    let amounts = |side: &str| {
        let amounts = resources.get(side).cloned().unwrap_or(Node::NULL);
        amounts.into_fields(budget)
    };
    let limits = amounts("limits")?;
    for (name, request) in amounts("requests")?.iter() {
        let (side, limit) = match (request, limits.get(name)) {
            (Node::Given(_), Some(limit @ Node::Kept(_))) => ("requests", limit),
            (Node::Kept(_), Some(limit @ Node::Given(_))) => ("limits", limit),
            _ => continue,
        };
        let both = quantity(request, budget)?.zip(quantity(limit, budget)?);
        if both.is_some_and(|(request, limit)| request > limit)
            && let Some(Node::Map(amounts)) = resources.get_mut(side)
        {
            amounts.remove(name);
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
