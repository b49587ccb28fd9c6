//! Leader election, so that one replica works at a time.

use std::time::Duration;

use inlay_cluster::Client;
use kube_lease_manager::{LeaseManager, LeaseManagerBuilder, LeaseManagerError};
use tokio::time::{sleep, timeout};
use tracing::warn;

/// `inlay manifest` grants the Lease by this name.
const LEASE_NAME: &str = "inlay-controller";
const RETRY: Duration = Duration::from_secs(2);

/// One replica's part in the election. Two leaders at once would only repeat each other's work.
pub struct Election {
    client: Client,
    namespace: String,
    identity: String,
    lease_seconds: u64,
    lease: Option<LeaseManager>,
}

impl Election {
    pub fn new(client: Client, namespace: &str, identity: &str, lease: Duration) -> Self {
        Self {
            client,
            namespace: namespace.to_owned(),
            identity: identity.to_owned(),
            lease_seconds: lease.as_secs().max(2),
            lease: None,
        }
    }

    /// Returns once this replica leads.
    pub async fn win(&mut self) {
        while !self.next_change().await {
            sleep(RETRY).await;
        }
    }

    /// Renews the Lease, and returns once that has failed or another replica holds it.
    pub async fn hold(&mut self) {
        while self.next_change().await {}
    }

    /// Frees the Lease for the next replica. If that fails, it expires.
    pub async fn resign(self) {
        if let Some(lease) = self.lease {
            let _ = timeout(RETRY, lease.release()).await;
        }
    }

    /// Whether this replica leads after the next change.
    async fn next_change(&mut self) -> bool {
        self.try_next_change().await.unwrap_or_else(|error| {
            let error =
                std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
            warn!(
                error = error.last().map(ToString::to_string),
                "cannot use the Lease"
            );
            // A new one makes the Lease again, if it has been deleted.
            self.lease = None;
            false
        })
    }

    async fn try_next_change(&mut self) -> Result<bool, LeaseManagerError> {
        let lease = match &self.lease {
            Some(lease) => lease,
            None => {
                let builder = LeaseManagerBuilder::new(self.client.kube(), LEASE_NAME)
                    .with_namespace(&self.namespace)
                    .with_identity(&self.identity)
                    .with_field_manager(&self.identity)
                    .with_duration(self.lease_seconds)
                    .with_grace(self.lease_seconds.div_ceil(3));
                self.lease.insert(builder.build().await?)
            }
        };
        lease.changed().await
    }
}
