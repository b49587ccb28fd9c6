//! What Kubernetes has done to a Pod before admission, and what it will refuse afterwards.

pub(crate) mod computed;
mod containers;
pub(crate) mod debugging;
pub(crate) mod resources;
pub(crate) mod windows;

use inlay_budget::Budget;
use inlay_json::Json;

use super::metadata;
use crate::problem::Problem;

/// Whether this is the mirror Pod of a static Pod. Anyone may write the annotation, so it counts
/// only if the requester is a node.
pub(crate) fn is_mirror(pod: &Json, requester: &str, budget: &Budget) -> Result<bool, Problem> {
    Ok(requester.starts_with("system:node:")
        && metadata::annotation(pod, "kubernetes.io/config.mirror", budget)?.is_some())
}
