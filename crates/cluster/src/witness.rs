//! Caches the lists and Namespace labels that traces are checked against.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use inlay_kubernetes::Reference;
use inlay_policy::trace::Listed;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use tokio::time::Instant;

use crate::client::Client;
use crate::error::Error;
use crate::resource::{Metadata, PAGE_SIZE, Resource};

/// While the policy server is behind, its readers share one list for this long.
const REST: Duration = Duration::from_secs(1);

type Labels = BTreeMap<String, String>;

/// A list as the API server had it.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot {
    items: Listed,
    /// The list's own resourceVersion.
    version: u64,
    taken: Instant,
}

/// What has been read of one kind since it last changed.
#[derive(Default)]
struct OfKind {
    lists: BTreeMap<Reference, Snapshot>,
    labels: BTreeMap<String, Labels>,
}

pub(crate) struct Witness {
    client: Client,
    /// A read that is in flight when its kind changes is cached in a dropped map, and so discarded.
    kinds: RefCell<BTreeMap<String, Rc<RefCell<OfKind>>>>,
}

impl Witness {
    pub fn new(client: Client) -> Self {
        let kinds = RefCell::default();
        Self { client, kinds }
    }

    pub fn forget(&self, changed: &Reference) {
        self.kinds.borrow_mut().remove(&changed.kind);
    }

    fn of_kind(&self, kind: &str) -> Rc<RefCell<OfKind>> {
        let mut kinds = self.kinds.borrow_mut();
        kinds.entry(kind.to_owned()).or_default().clone()
    }

    pub async fn namespace_labels(&self, name: &str) -> Result<Labels, Error> {
        let known = self.of_kind("Namespace");
        if let Some(labels) = known.borrow().labels.get(name) {
            return Ok(labels.clone());
        }
        let api = Api::<Namespace>::all(self.client.kube());
        let labels = self.client.call(api.get(name)).await?.labels().clone();
        let mut known = known.borrow_mut();
        Ok(known.labels.entry(name.into()).or_insert(labels).clone())
    }

    /// Whether the policy server's copy of a list has every change from before the check began.
    /// `seen` has this check's earlier snapshots, so that a constantly changing list can pass.
    pub async fn is_current(
        &self,
        list: &Reference,
        copy: Listed,
        seen: &mut BTreeMap<Reference, Snapshot>,
    ) -> Result<bool, Error> {
        let known = self.of_kind(&list.kind);
        let last = known.borrow().lists.get(list).copied();
        if last.iter().chain(seen.get(list)).any(|it| it.is_in(copy)) {
            return Ok(true);
        }
        if last.is_some_and(|last| last.taken.elapsed() < REST) {
            return Ok(false);
        }
        let Some(resource) = Resource::discover(&self.client, list).await? else {
            return Ok(copy.count == 0);
        };
        let params = ListParams::default().limit(PAGE_SIZE);
        let keep = |item: Metadata| Some(number(item.resource_version()));
        let listed = resource.list_at(&self.client, &list.namespace, params, keep);
        let (versions, version) = listed.await?;
        let snapshot = Snapshot {
            items: Listed {
                newest: versions.iter().copied().max().unwrap_or(0),
                count: versions.len(),
            },
            version: number(version),
            taken: Instant::now(),
        };
        known.borrow_mut().lists.insert(list.clone(), snapshot);
        seen.insert(list.clone(), snapshot);
        Ok(snapshot.is_in(copy))
    }
}

impl Snapshot {
    /// Whether `copy` has every change of this snapshot. Watches keep order, so a copy with a later
    /// item has them all, and a copy with the same newest item can lack only deletions.
    fn is_in(&self, copy: Listed) -> bool {
        copy.newest > self.version
            || (copy.newest == self.items.newest && copy.count <= self.items.count)
    }
}

fn number(version: Option<String>) -> u64 {
    version.and_then(|text| text.parse().ok()).unwrap_or(0)
}
