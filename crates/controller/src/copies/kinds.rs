//! Finds the kinds of the objects that rules create, and waits for those that are not served.

use std::sync::Arc;

use futures::{Stream, stream};
use inlay_cluster::{Client, Install, Resource};
use inlay_policy::settings::{Rule, Target};
use tokio::time::sleep;
use tracing::warn;

use crate::kinds::{CrdChanges, MISSING_POLL, RETRY, wait_for_change};

/// A rule with `create` whose kind is served.
#[derive(Clone)]
pub struct Maker<'a> {
    pub rule: &'a Rule,
    pub target: Target<'a>,
    pub resource: Arc<Resource>,
}

/// Yields the rules whose kinds are served, and a count of the rest. Ends once all are served.
pub fn makers<'a>(
    client: &'a Client,
    install: &'a Install,
    changes: CrdChanges,
) -> impl Stream<Item = (Vec<Maker<'a>>, usize)> {
    stream::unfold((changes, None), move |(mut changes, unserved)| async move {
        match unserved {
            Some(0) => return None,
            Some(_) => wait_for_change(&mut changes, MISSING_POLL).await,
            None => {}
        }
        let (mut makers, mut unserved) = (Vec::new(), 0);
        for (rule, target) in install.creating_rules() {
            match discover(client, &target).await.map(Arc::new) {
                Some(resource) => makers.push(Maker {
                    rule,
                    target,
                    resource,
                }),
                None => {
                    warn!(
                        rule = rule.name,
                        "the cluster does not serve the kind to create"
                    );
                    unserved += 1;
                }
            }
        }
        Some(((makers, unserved), (changes, Some(unserved))))
    })
}

/// An aggregated API that is down must not hold up the other rules.
async fn discover(client: &Client, target: &Target<'_>) -> Option<Resource> {
    loop {
        match Resource::discover(client, &target.created_object("")).await {
            Ok(resource) => return resource,
            Err(error) if error.code().is_some() => return None,
            Err(error) => warn!(%error, "cannot discover a kind; trying again"),
        }
        sleep(RETRY).await;
    }
}
