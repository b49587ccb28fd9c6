//! Watches the metadata of whatever is followed or read, with one task for each kind.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use backon::ExponentialBuilder;
use futures::stream::{AbortHandle, BoxStream, SelectAll, abortable};
use futures::{Stream, StreamExt};
use inlay_cluster::{Client, Error, Metadata, Resource};
use inlay_policy::Reference;
use kube::runtime::utils::{Backoff, ResetTimerBackoff};
use kube::runtime::{WatchStreamExt, watcher};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tracing::{info, warn};

use crate::access::may_watch;
use crate::kinds::{CrdChanges, MISSING_POLL, RETRY, wait_for_change};
use crate::scope::{enclosing, whole_kind};

/// With more scopes of one kind than this, a wider watch is used where it is allowed.
const NARROW_WATCHES: usize = 16;
/// Metadata can hold a copy of the whole object, so pages are smaller than kubectl's.
const PAGE_SIZE: u32 = 200;
/// Events wait here for the main loop. Each holds an object's annotations, so they are few.
const QUEUED_EVENTS: usize = 64;
/// Jitter can double it. kube's default would let a watch sleep for a minute after an outage.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// After this long without a failure, a watch's pauses start short again.
const RECOVERY: Duration = Duration::from_secs(60);

pub enum Event {
    /// An object exists. `is_change` is false if a listing merely shows it.
    Present {
        resource: Arc<Resource>,
        object: Box<Metadata>,
        is_change: bool,
    },
    Deleted(Reference),
    /// From now on every change in this scope is seen.
    Began(Reference),
}

/// The running watches. They stop when this is dropped.
pub struct Watches {
    client: Client,
    crd_changes: CrdChanges,
    events: mpsc::Sender<Event>,
    kinds: BTreeMap<Reference, watch::Sender<BTreeSet<Reference>>>,
    tasks: JoinSet<()>,
}

impl Watches {
    pub fn new(client: Client, crd_changes: CrdChanges) -> (Self, mpsc::Receiver<Event>) {
        let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
        let watches = Self {
            client,
            crd_changes,
            events,
            kinds: BTreeMap::new(),
            tasks: JoinSet::new(),
        };
        (watches, receiver)
    }

    /// Watches these scopes, and no others.
    pub fn set<'s>(&mut self, scopes: impl Iterator<Item = &'s Reference>) {
        let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
        for scope in scopes {
            let of_kind = wanted.entry(whole_kind(scope)).or_default();
            of_kind.insert(scope.clone());
        }
        self.kinds.retain(|kind, _| wanted.contains_key(kind));
        while self.tasks.try_join_next().is_some() {}
        for (kind, scopes) in wanted {
            let sender = self.kinds.entry(kind).or_insert_with_key(|kind| {
                let (sender, wanted) = watch::channel(BTreeSet::new());
                let task = KindWatch {
                    client: self.client.clone(),
                    crd_changes: self.crd_changes.clone(),
                    kind: kind.clone(),
                    wanted,
                    events: self.events.clone(),
                };
                self.tasks.spawn(task.run());
                sender
            });
            if *sender.borrow() != scopes {
                sender.send_replace(scopes);
            }
        }
    }
}

struct KindWatch {
    client: Client,
    crd_changes: CrdChanges,
    kind: Reference,
    wanted: watch::Receiver<BTreeSet<Reference>>,
    events: mpsc::Sender<Event>,
}

type Seen = (Reference, watcher::Result<watcher::Event<Metadata>>);

impl KindWatch {
    /// Ends when the kind is no longer wanted. Its CRD may come and go meanwhile.
    async fn run(mut self) {
        while self.wanted.has_changed().is_ok() {
            match Resource::discover(&self.client, &self.kind).await {
                Ok(Some(resource)) => {
                    self.watch(&Arc::new(resource)).await;
                    // The kind's objects have gone with it.
                    let _ = self.events.send(Event::Began(self.kind.clone())).await;
                }
                Ok(None) => {
                    wait_for_change(&mut self.crd_changes, MISSING_POLL).await;
                    continue;
                }
                Err(error) => warn!(kind = self.kind.kind, %error, "cannot discover a kind"),
            }
            sleep(RETRY).await;
        }
    }

    /// Ends when the kind is no longer wanted, or no longer served.
    async fn watch(&mut self, resource: &Arc<Resource>) -> Option<()> {
        let mut streams = SelectAll::<BoxStream<'static, Seen>>::new();
        let mut running = BTreeMap::<Reference, AbortHandle>::new();
        let (mut allowed, mut failing) = (BTreeMap::new(), BTreeSet::new());
        self.wanted.mark_changed();
        loop {
            let (scope, seen) = tokio::select! {
                Some(seen) = streams.next() => seen,
                changed = self.wanted.changed() => {
                    changed.ok()?;
                    let scopes = self.scopes(resource, &mut allowed).await;
                    let unwanted = running.extract_if(.., |scope, _| !scopes.contains(scope));
                    unwanted.for_each(|(_, handle)| handle.abort());
                    for scope in scopes {
                        running.entry(scope).or_insert_with_key(|scope| {
                            let (stream, handle) = abortable(self.stream(resource, scope));
                            streams.push(stream.boxed());
                            handle
                        });
                    }
                    continue;
                }
            };
            let present = |object, is_change| Event::Present {
                resource: resource.clone(),
                object: Box::new(object),
                is_change,
            };
            let event = match seen {
                Ok(watcher::Event::Init) => continue,
                Ok(watcher::Event::InitApply(object)) => present(object, false),
                Ok(watcher::Event::Apply(object)) => present(object, true),
                Ok(watcher::Event::Delete(object)) => {
                    Event::Deleted(resource.reference_to(&object))
                }
                Ok(watcher::Event::InitDone) => {
                    info!(%scope, "watching");
                    failing.remove(&scope);
                    Event::Began(scope)
                }
                Err(error) => match explain(&self.client, error) {
                    Some(error) if error.is_not_found() => return None,
                    Some(error) if !error.is_forbidden() && self.is_kind_gone().await => {
                        return None;
                    }
                    Some(error) if failing.insert(scope.clone()) => {
                        warn!(%scope, %error, "cannot watch; trying again");
                        continue;
                    }
                    _ => continue,
                },
            };
            self.events.send(event).await.ok()?;
        }
    }

    async fn is_kind_gone(&self) -> bool {
        matches!(Resource::discover(&self.client, &self.kind).await, Ok(None))
    }

    /// The scopes to watch: those wanted, or a wider one where that saves watches and is allowed.
    async fn scopes(
        &mut self,
        resource: &Resource,
        allowed: &mut BTreeMap<Reference, bool>,
    ) -> BTreeSet<Reference> {
        let in_scope = |scope: &Reference| resource.reference(&scope.namespace, &scope.name);
        let wanted: BTreeSet<_> = self
            .wanted
            .borrow_and_update()
            .iter()
            .map(in_scope)
            .collect();
        let mut scopes = BTreeSet::new();
        for scope in &wanted {
            for wider in enclosing(scope) {
                let is_useful =
                    wanted.contains(&wider) || (wider.is_list() && wanted.len() > NARROW_WATCHES);
                if wider == *scope || (is_useful && self.may_watch(resource, &wider, allowed).await)
                {
                    scopes.insert(wider);
                    break;
                }
            }
        }
        scopes
    }

    /// With no answer the narrower watch is used, which is never wrong.
    async fn may_watch(
        &self,
        resource: &Resource,
        scope: &Reference,
        allowed: &mut BTreeMap<Reference, bool>,
    ) -> bool {
        if let Some(known) = allowed.get(scope) {
            return *known;
        }
        let is_allowed = may_watch(&self.client, resource, scope).await;
        allowed.insert(scope.clone(), is_allowed);
        is_allowed
    }

    fn stream(&self, resource: &Resource, scope: &Reference) -> impl Stream<Item = Seen> + use<> {
        let mut config = watcher::Config::default().page_size(PAGE_SIZE);
        if !scope.is_list() {
            // RBAC takes this selector for the name, so a grant by name allows the watch.
            let name = scope.name.replace('\\', r"\\").replace(',', r"\,");
            config = config.fields(&format!("metadata.name={}", name.replace('=', r"\=")));
        }
        let scope = scope.clone();
        watcher(resource.api(&self.client, &scope.namespace), config)
            .backoff(backoff())
            .map(move |seen| (scope.clone(), seen))
    }
}

/// The pauses of a watch that keeps failing.
pub fn backoff() -> impl Backoff {
    let pauses = ExponentialBuilder::new()
        .with_max_delay(LONGEST_PAUSE)
        .with_jitter()
        .without_max_times();
    ResetTimerBackoff::new(watcher::ExponentialBackoff::from(pauses), RECOVERY)
}

/// Why a watch failed. `None` is the routine expiry of its place in the history.
pub fn explain(client: &Client, error: watcher::Error) -> Option<Error> {
    match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => Some(client.error(error)),
        watcher::Error::WatchError(status) if status.code != 410 => Some(Error::Api(status)),
        watcher::Error::WatchError(_) | watcher::Error::NoResourceVersion => None,
    }
}
