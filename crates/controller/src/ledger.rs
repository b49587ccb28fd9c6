//! Keeps the rollouts under way, and so the holds, in a Lease that the next leader reads.
//!
//! The controller writes one annotation and an operator the other, so neither undoes the other.

use inlay_cluster::rollout::Rollout;
use inlay_cluster::{Client, Error};
use inlay_tools::install::ROLLOUTS_LEASE_NAME;
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::json;

const ROLLOUTS: &str = "inlay/rollouts";
const RESUMED: &str = "inlay/resumed";

/// The controller's record of its rollouts.
pub struct Ledger {
    client: Client,
    api: Api<Lease>,
}

/// The name includes the time, so that resuming one failure does not resume a later one.
fn name_of(failed: &Rollout) -> String {
    format!("{}@{}", failed.uid, failed.since)
}

/// What a [`Ledger`] holds.
pub struct Entries {
    rollouts: Vec<Rollout>,
    resumed: Vec<String>,
}

impl Entries {
    pub(crate) fn is_resumed(&self, rollout: &Rollout) -> bool {
        rollout.has_failed() && self.resumed.contains(&name_of(rollout))
    }

    pub(crate) fn rollouts(&self) -> impl Iterator<Item = &Rollout> {
        self.rollouts.iter().filter(|it| !self.is_resumed(it))
    }

    /// The failed rollouts that hold the rest of their changes.
    pub fn holds(&self) -> impl Iterator<Item = &Rollout> {
        self.rollouts().filter(|it| it.has_failed())
    }
}

impl Ledger {
    /// The ledger of the controller whose service account is in this namespace.
    pub fn new(client: &Client, namespace: &str) -> Self {
        Self {
            api: Api::namespaced(client.kube(), namespace),
            client: client.clone(),
        }
    }

    /// Reads the Lease. A missing Lease or an unparsable annotation counts as empty.
    pub async fn read(&self) -> Result<Entries, Error> {
        let lease = self.client.call(self.api.get_opt(ROLLOUTS_LEASE_NAME));
        let lease = lease.await?.unwrap_or_default();
        let text = |key| lease.annotations().get(key).map_or("", String::as_str);
        Ok(Entries {
            rollouts: serde_json::from_str(text(ROLLOUTS)).unwrap_or_default(),
            resumed: serde_json::from_str(text(RESUMED)).unwrap_or_default(),
        })
    }

    /// Resumes the changes that the `failed` rollouts hold. `read` is the ledger they came from.
    pub async fn resume(&self, read: &Entries, failed: &[&Rollout]) -> Result<(), Error> {
        let earlier = read.rollouts.iter().filter(|it| read.is_resumed(it));
        let names = Vec::from_iter(earlier.chain(failed.iter().copied()).map(name_of));
        self.set(RESUMED, json!(names).to_string()).await
    }

    pub(crate) async fn save(&self, rollouts: &[Rollout]) -> Result<(), Error> {
        self.set(ROLLOUTS, json!(rollouts).to_string()).await
    }

    async fn set(&self, key: &str, text: String) -> Result<(), Error> {
        let mut lease = Lease::default();
        lease.metadata.name = Some(ROLLOUTS_LEASE_NAME.to_owned());
        lease.annotations_mut().insert(key.to_owned(), text);
        let (params, patch) = (PatchParams::default(), Patch::Merge(&lease));
        let patched = self.api.patch(ROLLOUTS_LEASE_NAME, &params, &patch);
        match self.client.call(patched).await {
            Err(error) if error.is_not_found() => {
                let params = PostParams::default();
                self.client.call(self.api.create(&params, &lease)).await
            }
            patched => patched,
        }
        .map(drop)
    }
}
