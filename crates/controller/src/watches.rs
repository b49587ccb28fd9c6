//! Watches the metadata of whatever is followed or read, with one task for each kind.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use inlay_cluster::{Client, Resource};
use inlay_kubernetes::Reference;
use tokio::sync::{mpsc, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;
use tracing::warn;

use crate::kinds::{CrdChanges, MISSING_POLL, RETRY, wait_for_change};
use crate::scope::{enclosing, whole_kind};
use crate::watch::{Event, Watcher};

/// With more scopes of one kind than this, a wider watch is used where it is allowed.
const NARROW_WATCHES: usize = 16;
/// Events wait here for the main loop. Each holds an object's annotations, so they are few.
const QUEUED_EVENTS: usize = 64;

/// The running watches. They stop when this is dropped.
pub struct Watches {
    watcher: Watcher,
    crd_changes: CrdChanges,
    kinds: BTreeMap<Reference, watch::Sender<BTreeSet<Reference>>>,
    tasks: JoinSet<()>,
}

impl Watches {
    pub fn new(client: Client, crd_changes: CrdChanges) -> (Self, mpsc::Receiver<Event>) {
        let (events, receiver) = mpsc::channel(QUEUED_EVENTS);
        let watches = Self {
            watcher: Watcher::new(client, events),
            crd_changes,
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
                    watcher: self.watcher.clone(),
                    crd_changes: self.crd_changes.clone(),
                    kind: kind.clone(),
                    wanted,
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
    watcher: Watcher,
    crd_changes: CrdChanges,
    kind: Reference,
    wanted: watch::Receiver<BTreeSet<Reference>>,
}

impl KindWatch {
    /// Ends when the kind is no longer wanted. Its CRD may come and go meanwhile.
    async fn run(mut self) {
        let mut is_absent = false;
        while self.wanted.has_changed().is_ok() {
            let found = Resource::discover(&self.watcher.client, &self.kind).await;
            // An absent kind counts as watched, since the watch of CRDs will show when it appears.
            match (is_absent, matches!(found, Ok(None))) {
                (false, true) => self.watcher.send(Event::Began(self.kind.clone())).await,
                (true, false) => self.watcher.send(Event::Ended(self.kind.clone())).await,
                _ => {}
            }
            is_absent = matches!(found, Ok(None));
            match found {
                Ok(Some(resource)) => self.watch(&Arc::new(resource)).await,
                Ok(None) => {
                    tokio::select! {
                        () = wait_for_change(&mut self.crd_changes, MISSING_POLL) => {}
                        _ = self.wanted.changed() => {}
                    }
                    continue;
                }
                Err(error) => warn!(kind = self.kind.kind, %error, "cannot discover a kind"),
            }
            sleep(RETRY).await;
        }
        if is_absent {
            self.watcher.send(Event::Ended(self.kind.clone())).await;
        }
    }

    /// Ends when the kind is no longer wanted, or no longer served.
    async fn watch(&mut self, resource: &Arc<Resource>) {
        let (mut tasks, mut allowed) = (JoinSet::new(), BTreeMap::new());
        let mut running = BTreeMap::<Reference, AbortHandle>::new();
        self.wanted.mark_changed();
        loop {
            let is_over = tokio::select! {
                Some(ended) = tasks.join_next() => match ended {
                    Err(error) if error.is_cancelled() => continue,
                    _ => true,
                },
                changed = self.wanted.changed() => changed.is_err(),
            };
            let scopes = match is_over {
                true => BTreeSet::new(),
                false => self.scopes(resource, &mut allowed).await,
            };
            let unwanted = running.extract_if(.., |scope, _| !scopes.contains(scope));
            for (scope, task) in Vec::from_iter(unwanted) {
                task.abort();
                self.watcher.send(Event::Ended(scope)).await;
            }
            if is_over {
                return;
            }
            for scope in scopes {
                running.entry(scope).or_insert_with_key(|scope| {
                    tasks.spawn(self.watcher.clone().keep(resource.clone(), scope.clone()))
                });
            }
        }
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

    /// If the access review fails, this is false: the narrower watch is always safe to use.
    async fn may_watch(
        &self,
        resource: &Resource,
        scope: &Reference,
        allowed: &mut BTreeMap<Reference, bool>,
    ) -> bool {
        if let Some(known) = allowed.get(scope) {
            return *known;
        }
        let is_allowed = self.watcher.may_watch(resource, scope).await == Some(true);
        allowed.insert(scope.clone(), is_allowed);
        is_allowed
    }
}
