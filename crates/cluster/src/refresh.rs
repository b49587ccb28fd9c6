//! Sends a stored object through admission again.

use inlay_policy::settings::Annotations;
use kube::ResourceExt;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::client::Client;
use crate::error::Error;
use crate::resource::path_segment;
use crate::selection::Target;

/// How the policy's warnings say that a patch was left out of an update that went through.
const DROPPED_RUN: [&str; 2] = [
    "the update goes through without running the patch again",
    "the rule is skipped",
];

/// How a refresh went.
#[derive(Debug)]
pub enum Outcome {
    /// The update went through.
    Refreshed,
    /// The object no longer exists.
    Gone,
    /// The update went through, but a patch failed.
    Dropped,
    /// The object has no receipt, so no policy ran its patch.
    NotSeen,
    /// The update failed.
    Failed(Error),
}

/// A refresh's outcome, and the API server's warnings.
#[derive(Debug)]
pub struct Refreshed {
    /// How it went.
    pub outcome: Outcome,
    /// The warnings.
    pub warnings: Vec<String>,
}

/// Sets the target's refresh annotation to `value`.
pub async fn refresh(
    client: &Client,
    target: &Target,
    keys: &Annotations,
    value: &str,
) -> Refreshed {
    let patch = json!({"metadata": {"annotations": {keys.refresh_key(): value}}});
    let params = PatchParams {
        field_manager: Some("inlay".to_owned()),
        ..PatchParams::default()
    };
    let request = target.resource.request(&target.reference.namespace);
    let name = path_segment(&target.reference.name);
    let reply = client
        .write(request.patch(&name, &params, &Patch::Merge(patch)))
        .await;
    let is_dropped = |warning: &String| DROPPED_RUN.iter().any(|words| warning.contains(words));
    let outcome = match reply.object {
        Err(error) if error.is_not_found() => Outcome::Gone,
        Err(error) => Outcome::Failed(error),
        Ok(_) if reply.warnings.iter().any(is_dropped) => Outcome::Dropped,
        Ok(object)
            if keys.enabled
                && target.has_patch
                && !object.annotations().contains_key(&keys.receipt_key()) =>
        {
            Outcome::NotSeen
        }
        Ok(_) => Outcome::Refreshed,
    };
    let warnings = reply.warnings;
    Refreshed { outcome, warnings }
}
