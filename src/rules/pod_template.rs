//! Shows a workload's pod template to a rule as a Pod.

use inlay_budget::Budget;
use inlay_json::{Json, Members};
use serde_json::Value;

use crate::object::path;
use crate::problem::Problem;

/// The fields that a Pod has and a template lacks.
const POD_FIELDS: [&str; 3] = ["/apiVersion", "/kind", "/metadata/namespace"];

/// The template at `pointer`, as a Pod in `namespace`.
pub(super) fn as_pod(
    workload: &Json,
    pointer: &str,
    namespace: &str,
    budget: &Budget,
) -> Result<Json, Problem> {
    let template = workload.at_pointer(pointer, budget)?.cloned();
    let mut pod = template.unwrap_or_else(|| Members::default().into());
    for (field, value) in POD_FIELDS.into_iter().zip(["v1", "Pod", namespace]) {
        pod = path::with(&pod, field, Some(Json::from(&Value::from(value))), budget)?;
    }
    Ok(pod)
}

/// `workload` with `pod` as its template, and with nothing that [`as_pod`] added.
pub(super) fn put_back(
    workload: &Json,
    pointer: &str,
    mut pod: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let original = |field| {
        path::find(workload, &format!("{pointer}{field}"), budget).map(Option::<&Json>::cloned)
    };
    for field in POD_FIELDS {
        pod = path::with(&pod, field, original(field)?, budget)?;
    }
    let metadata = pod.get("metadata", budget)?.map(|it| it.members(budget));
    if metadata
        .transpose()?
        .flatten()
        .is_some_and(Members::is_empty)
    {
        let original = original("/metadata")?;
        if original
            .as_ref()
            .is_none_or(|it| it.kind() == inlay_json::Kind::Null)
        {
            pod = path::with(&pod, "/metadata", original, budget)?;
        }
    }
    path::with(workload, pointer, Some(pod), budget)
}
