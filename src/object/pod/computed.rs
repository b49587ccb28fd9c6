//! What the API server derives from a new Pod's fields before any webhook changes them.
//!
//! It derives them again after a webhook's change, but only where they are absent.

use inlay_budget::Budget;
use inlay_json::Json;

use super::containers::CONTAINER_LISTS;
use crate::object::metadata::{items_at, text_at};
use crate::object::path;
use crate::problem::Problem;

/// A field, and another that the API server computes from it.
const COMPUTED: [(&str, &str); 3] = [
    ("/spec/priorityClassName", "/spec/preemptionPolicy"),
    ("/spec/priorityClassName", "/spec/priority"),
    ("/spec/runtimeClassName", "/spec/overhead"),
];
const AUTOMOUNT: &str = "/spec/automountServiceAccountToken";
const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";

/// `patched` without what was computed from a field that the patch has changed.
pub(crate) fn drop_stale(
    given: &Json,
    mut patched: Json,
    budget: &Budget,
) -> Result<Json, Problem> {
    for (source, derived) in COMPUTED {
        if !path::same_at(source, given, &patched, budget)?
            && path::same_at(derived, given, &patched, budget)?
        {
            patched = path::with(&patched, derived, None, budget)?;
        }
    }
    Ok(patched)
}

/// `patched` without the service account's token, if the patch has turned off its mounting.
pub(crate) fn unmount_token(
    given: &Json,
    patched: &Json,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    let is_off = |pod| {
        Ok::<_, Problem>(path::find(pod, AUTOMOUNT, budget)?.is_some_and(|it| it.text() == "false"))
    };
    if !is_off(patched)? || is_off(given)? {
        return Ok(None);
    }
    let Some(mut pod) = without_token(patched, "volumes", "/spec", budget)? else {
        return Ok(None);
    };
    for list in CONTAINER_LISTS {
        for index in 0..items_at(patched, ["spec", list], budget)?.len() {
            let container = format!("/spec/{list}/{index}");
            pod = without_token(&pod, "volumeMounts", &container, budget)?.unwrap_or(pod);
        }
    }
    Ok(Some(pod))
}

/// `pod` without the token's entry in `holder`'s `list`, or `None` if there is no token entry.
fn without_token(
    pod: &Json,
    list: &str,
    holder: &str,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    let items = path::find(pod, holder, budget)?.map(|it| items_at(it, [list], budget));
    let (items, mut kept) = (items.transpose()?.unwrap_or_default(), Vec::new());
    for item in items {
        if !text_at(item, ["name"], budget)?.starts_with(TOKEN_VOLUME_PREFIX) {
            kept.push(item.clone());
        }
    }
    if kept.len() == items.len() {
        return Ok(None);
    }
    let kept = (!kept.is_empty())
        .then(|| Json::list(&kept, budget))
        .transpose()?;
    path::with(pod, &path::join(holder, list), kept, budget).map(Some)
}
