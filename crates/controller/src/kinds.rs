//! Finds the kinds whose objects may be followed, and looks again when a CRD changes.

use std::time::Duration;

use futures::{Stream, stream};
use inlay_cluster::{Client, Discovery};
use inlay_kubernetes::Reference;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tracing::warn;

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

/// What to watch for the plan's targets, now and after each change of the kinds, and how many APIs
/// that may have targets did not answer.
pub fn target_scopes(
    client: &Client,
    plan: &FollowPlan,
    changes: CrdChanges,
) -> impl Stream<Item = (Vec<Reference>, usize)> {
    stream::unfold((changes, None), move |(mut changes, poll)| async move {
        if let Some(poll) = poll {
            wait_for_change(&mut changes, poll).await;
        }
        let discovery = discover(client).await;
        let scopes = discovery.preferred().flat_map(|it| plan.target_scopes(it));
        let unknown = discovery.unsearchable().filter(|it| plan.concerns(it));
        let poll = if discovery.unavailable.is_empty() {
            POLL
        } else {
            MISSING_POLL
        };
        Some(((scopes.collect(), unknown.count()), (changes, Some(poll))))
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
