//! Pod-level resources, which the containers' resources must not exceed.

use inlay_budget::Budget;
use inlay_json::{Json, Members};
use inlay_kubernetes::Quantity;

use super::containers::CONTAINER_LISTS;
use crate::object::metadata::{items_at, text_at};
use crate::object::path;
use crate::object::quantity::amount;
use crate::problem::Problem;

/// `filled`, with its containers' resources as they were `given` if the defaults have made them
/// exceed the Pod's own. `spec` is the JSON pointer to the Pod's spec.
pub(crate) fn keep_within_pod(
    spec: &str,
    given: &Json,
    mut filled: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let specs = path::find(given, spec, budget)?.zip(path::find(&filled, spec, budget)?.cloned());
    let Some((before, after)) = specs else {
        return Ok(filled);
    };
    if !is_exceeded(&after, budget)? || is_exceeded(before, budget)? {
        return Ok(filled);
    }
    for list in CONTAINER_LISTS {
        // Defaults add items only at the end, so the others have kept their indexes.
        for (index, container) in items_at(before, [list], budget)?.iter().enumerate() {
            let own = container.get("resources", budget)?.cloned();
            filled = path::with(
                &filled,
                &format!("{spec}/{list}/{index}/resources"),
                own,
                budget,
            )?;
        }
    }
    Ok(filled)
}

fn is_exceeded(spec: &Json, budget: &Budget) -> Result<bool, Problem> {
    for side in ["limits", "requests"] {
        let amounts = spec
            .at(["resources", side], budget)?
            .map(|it| it.members(budget));
        for (resource, most) in amounts
            .transpose()?
            .flatten()
            .into_iter()
            .flat_map(Members::iter)
        {
            let (requested, largest_limit) = demand(spec, resource, budget)?;
            let needed = if side == "limits" {
                requested.max(largest_limit)
            } else {
                requested
            };
            if amount(Some(most)).is_some_and(|most| needed > most) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The most that the containers request at any one time, and the largest of their limits.
fn demand(spec: &Json, resource: &str, budget: &Budget) -> Result<(Quantity, Quantity), Problem> {
    let [mut running, mut peak, mut largest_limit] = [Quantity::default(); 3];
    for list in CONTAINER_LISTS {
        for container in items_at(spec, [list], budget)? {
            budget.steps(64)?;
            let of = |side| {
                container
                    .at(["resources", side, resource], budget)
                    .map(amount)
            };
            let limit = of("limits")?.unwrap_or_default();
            let with_this = running.plus(of("requests")?.unwrap_or(limit));
            (peak, largest_limit) = (peak.max(with_this), largest_limit.max(limit));
            // An init container has ended before the next starts, unless it is a sidecar.
            if list == "containers" || text_at(container, ["restartPolicy"], budget)? == "Always" {
                running = with_this;
            }
        }
    }
    Ok((peak, largest_limit))
}
