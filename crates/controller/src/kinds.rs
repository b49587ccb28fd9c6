//! Finds the kinds whose objects may be followed, and looks again when a CRD changes.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{Stream, stream};
use inlay_cluster::{Client, Discovery};
use inlay_policy::Reference;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::access::may_watch;
use crate::plan::FollowPlan;
use crate::scope::whole_kind;

/// An aggregated API has no CRD, so only polling shows that one has come.
const POLL: Duration = Duration::from_secs(600);
/// The poll for a kind or an API that is known to be missing.
pub const MISSING_POLL: Duration = Duration::from_secs(60);
/// The wait after the API server has given no answer.
pub const RETRY: Duration = Duration::from_secs(2);
/// Discovery shows a CRD's kind a moment after the CRD is stored.
const CRD_DELAY: Duration = Duration::from_secs(1);

/// Signals each change of a CustomResourceDefinition.
pub type CrdChanges = watch::Receiver<()>;

/// The scope of every CustomResourceDefinition.
pub fn crds() -> Reference {
    whole_kind(&Reference::crd("", ""))
}

/// Waits until the kinds may have changed, or for `poll` at most.
pub async fn wait_for_change(changes: &mut CrdChanges, poll: Duration) {
    let _ = timeout(poll, changes.changed()).await;
    sleep(CRD_DELAY).await;
}

/// What to watch for the plan's targets, now and after each change of the kinds.
///
/// No scope is ever dropped, since an API server that is starting may leave kinds out.
pub fn target_scopes(
    client: &Client,
    plan: &FollowPlan,
    changes: CrdChanges,
) -> impl Stream<Item = BTreeSet<Reference>> {
    let first = (BTreeSet::new(), changes, None);
    stream::unfold(first, move |(mut scopes, mut changes, poll)| async move {
        if let Some(poll) = poll {
            wait_for_change(&mut changes, poll).await;
        }
        let discovery = discover(client).await;
        for resource in discovery.preferred() {
            // A policy is sent a workload's revisions only to guard them, so `inlay manifest` grants
            // such a kind only if one of its objects has a patch of its own.
            let is_optional = resource
                .group_version_kind()
                .is_revision(Some("Deployment"));
            for scope in plan.target_scopes(resource) {
                if !is_optional || may_watch(client, resource, &scope).await {
                    scopes.insert(scope);
                }
            }
        }
        let poll = if discovery.unavailable.is_empty() {
            POLL
        } else {
            MISSING_POLL
        };
        Some((scopes.clone(), (scopes, changes, Some(poll))))
    })
}

async fn discover(client: &Client) -> Discovery {
    loop {
        match Discovery::run(client).await {
            Ok(discovery) => return discovery,
            Err(error) => warn!(%error, "cannot discover the kinds; trying again"),
        }
        sleep(RETRY).await;
    }
}
