//! The security settings that the API server refuses in a Windows Pod.
//!
//! `cluster-tests/conflicts.bats` checks these lists against the API server.

use inlay_budget::Budget;
use inlay_json::Json;

use super::containers::CONTAINER_LISTS;
use crate::object::metadata::{items_at, text_at};
use crate::object::path;
use crate::problem::Problem;

/// The fields of a Pod's or a container's `securityContext` that only Linux has.
const LINUX_ONLY: [&str; 16] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
];

/// `filled` without the Linux-only defaults, if `given` is for Windows. `spec` is the JSON pointer
/// to the Pod's spec.
pub(crate) fn without_linux_defaults(
    spec: &str,
    given: &Json,
    mut filled: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    let Some(own) = path::find(given, spec, budget)? else {
        return Ok(filled);
    };
    if text_at(own, ["os", "name"], budget)? != "windows" {
        return Ok(filled);
    }
    let mut contexts = vec![format!("{spec}/securityContext")];
    for list in CONTAINER_LISTS {
        let indexes = 0..items_at(own, [list], budget)?.len();
        contexts.extend(indexes.map(|index| format!("{spec}/{list}/{index}/securityContext")));
    }
    for context in contexts {
        for field in LINUX_ONLY.map(|name| path::join(&context, name)) {
            if path::find(given, &field, budget)?.is_none()
                && path::find(&filled, &field, budget)?.is_some()
            {
                filled = path::with(&filled, &field, None, budget)?;
            }
        }
        if path::find(&filled, &context, budget)?.is_some_and(|it| it.size() == "{}".len()) {
            let own = path::find(given, &context, budget)?.cloned();
            filled = path::with(&filled, &context, own, budget)?;
        }
    }
    Ok(filled)
}
