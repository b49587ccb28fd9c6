//! Leader election, so that one replica works at a time.

use std::time::Duration;

use inlay_cluster::{Client, Error};
use inlay_tools::install::LEASE_NAME;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use kube_lease_manager::{LeaseManager, LeaseManagerBuilder, LeaseManagerError};
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::metrics::{Fault, Metrics};

const RETRY: Duration = Duration::from_secs(2);

/// How long a request about a Lease of this duration may go unanswered.
pub fn patience(lease: Duration) -> Duration {
    (lease / 3).max(Duration::from_secs(5))
}

/// The replica that leads, unless its Lease has expired.
pub async fn lease_holder(client: &Client, namespace: &str) -> Result<Option<String>, Error> {
    let api = Api::<Lease>::namespaced(client.kube(), namespace);
    let lease = client.call(api.get_opt(LEASE_NAME)).await?;
    Ok(lease.and_then(|lease| {
        let spec = lease.spec?;
        let age = Timestamp::now().as_second() - spec.renew_time?.0.as_second();
        let is_held = age <= spec.lease_duration_seconds?.into();
        spec.holder_identity.filter(|it| is_held && !it.is_empty())
    }))
}

/// One replica's part in the election. Two leaders at once would only repeat each other's work.
pub struct Election {
    client: Client,
    namespace: String,
    identity: String,
    lease_seconds: u64,
    lease: Option<LeaseManager>,
    metrics: Metrics,
}

impl Election {
    pub fn new(
        client: Client,
        namespace: &str,
        identity: &str,
        lease: Duration,
        metrics: Metrics,
    ) -> Self {
        Self {
            client,
            namespace: namespace.to_owned(),
            identity: identity.to_owned(),
            lease_seconds: lease.as_secs().max(2),
            lease: None,
            metrics,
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
            // A new `LeaseManager` recreates the Lease, if it has been deleted.
            self.lease = None;
            self.metrics.set_fault(Fault::Lease, true);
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
        let mut changed = std::pin::pin!(lease.changed());
        // A healthy standby gets no event. So the only sign that the Lease works is that no error
        // comes within a request's timeout.
        let quiet = timeout(
            patience(Duration::from_secs(self.lease_seconds)) + RETRY,
            &mut changed,
        )
        .await;
        if !matches!(quiet, Ok(Err(_))) {
            self.metrics.set_fault(Fault::Lease, false);
        }
        match quiet {
            Ok(change) => change,
            Err(_) => changed.await,
        }
    }
}
