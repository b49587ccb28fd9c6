//! Tells a requester when a patch has overruled a value that they have just set.

use inlay_budget::Budget;
use inlay_json::Json;

use super::{metadata, path};
use crate::problem::Problem;

/// A warning about the first of the patch's `changed` fields that the request changed too.
pub(crate) fn warning(
    changed: &[String],
    stored: &Json,
    sent: &Json,
    budget: &Budget,
) -> Result<Option<Problem>, Problem> {
    let mut manifest = None;
    for field in changed {
        if path::same_at(field, stored, sent, budget)? {
            continue;
        }
        if manifest.is_none() {
            manifest = metadata::last_applied(sent, budget)?;
        }
        if let Some(manifest) = &manifest
            && path::find(manifest, field, budget)?.is_some()
            && path::same_at(field, manifest, sent, budget)?
        {
            continue;
        }
        let field = path::shown(field);
        return Ok(Some(Problem::new(format!(
            "the patch sets {field}, so your change there is overruled; change the patch or its source"
        ))));
    }
    Ok(None)
}
