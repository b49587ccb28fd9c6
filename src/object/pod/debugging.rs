//! The containers that `kubectl debug` adds. Once added, none may be changed or removed.

use std::borrow::Cow;
use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::metadata::{items_at, text_at};
use crate::object::path;
use crate::problem::Problem;

pub(crate) const SUBRESOURCE: &str = "ephemeralcontainers";
pub(crate) const LIST: &str = "/spec/ephemeralContainers";

/// What the API server refuses on a debug container, though a rule for each container may set it.
const FORBIDDEN: [&str; 9] = [
    "/lifecycle",
    "/livenessProbe",
    "/ports",
    "/readinessProbe",
    "/resizePolicy",
    "/resources",
    "/restartPolicy",
    "/restartPolicyRules",
    "/startupProbe",
];

fn containers<'j>(pod: &'j Json, budget: &Budget) -> Result<&'j [Json], Problem> {
    items_at(pod, ["spec", "ephemeralContainers"], budget)
}

/// The indexes of the debug containers in `pod` that the `stored` Pod already has.
pub(crate) fn earlier(
    stored: &Json,
    pod: &Json,
    budget: &Budget,
) -> Result<BTreeSet<usize>, Problem> {
    let name = |container| text_at(container, ["name"], budget);
    let names = containers(stored, budget)?.iter().map(name);
    let names: BTreeSet<Cow<'_, str>> = names.collect::<Result<_, _>>()?;
    let mut found = BTreeSet::new();
    for (index, container) in containers(pod, budget)?.iter().enumerate() {
        budget.steps(8)?;
        found.extend(names.contains(&name(container)?).then_some(index));
    }
    Ok(found)
}

/// `patched`, with the earlier debug containers as they were `given`, and then the new ones
/// without the forbidden fields that the patch gave them.
pub(crate) fn keep_earlier(
    stored: &Json,
    given: &Json,
    patched: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let mut all = Vec::new();
    for (pod, is_earlier) in [(given, true), (&patched, false)] {
        let earlier = earlier(stored, pod, budget)?;
        let containers = containers(pod, budget)?.iter().enumerate();
        let wanted = containers.filter(|(index, _)| earlier.contains(index) == is_earlier);
        for (_, container) in wanted {
            let step = path::step_by_key(container, "name", budget)?;
            let (own, mut container) = (path::join(LIST, &step), container.clone());
            for field in FORBIDDEN {
                let sent = path::find(given, &format!("{own}{field}"), budget)?;
                container = path::with(&container, field, sent.cloned(), budget)?;
            }
            all.push(container);
        }
    }
    match all.is_empty() {
        true => Ok(patched),
        false => path::with(&patched, LIST, Some(Json::list(&all, budget)?), budget),
    }
}
