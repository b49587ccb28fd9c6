//! Which objects read each source, and when the sources last changed.

use std::collections::{BTreeMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use inlay_kubernetes::Reference;
use tokio::time::Instant;

use super::queue::REST;
use crate::scope::{enclosing, overlap, whole_kind};

/// A change is remembered for longer than any check that began before it can take.
const MEMORY: Duration = Duration::from_secs(600);

/// An object's name, cheap to copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key(pub Arc<Reference>);

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.0.kind, &self.0.namespace, &self.0.name).hash(state);
    }
}

#[derive(Clone, Copy)]
struct Change {
    at: Instant,
    /// Whether it came soon after the one before.
    is_restless: bool,
}

#[derive(Default)]
pub struct Sources {
    readers: BTreeMap<Arc<Reference>, HashSet<Key>>,
    /// By object, and by each list that holds it.
    changed: BTreeMap<Reference, Change>,
    /// When a watch of the scope began again. Anything in it may have changed before that.
    listed: BTreeMap<Reference, Instant>,
    /// Whether a source has come or gone.
    pub have_changed: bool,
}

impl Sources {
    /// Replaces what the object reads. All readers of a source share one `Arc` of its name.
    pub fn set_reads(&mut self, key: &Key, held: &mut Vec<Arc<Reference>>, reads: Vec<Reference>) {
        for old in held.drain(..).filter(|old| !reads.contains(old)) {
            let readers = self.readers.get_mut(&old);
            if readers.is_some_and(|readers| readers.remove(key) && readers.is_empty()) {
                self.readers.remove(&old);
                self.have_changed = true;
            }
        }
        for read in reads {
            let entry = self.readers.entry(Arc::new(read));
            held.push(entry.key().clone());
            let readers = entry.or_default();
            self.have_changed |= readers.is_empty();
            readers.insert(key.clone());
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Reference> {
        self.readers.keys().map(|read| &**read)
    }

    /// Notes that one object changed, and gives those that read it.
    pub fn record_change(&mut self, object: &Reference, now: Instant) -> Vec<Key> {
        let scopes = enclosing(object);
        let readers = match object.namespace.is_empty() {
            // A lookup of a cluster-scoped kind may name any namespace.
            true => self.readers_within(object),
            false => {
                let readers = scopes.iter().filter_map(|scope| self.readers.get(scope));
                readers.flatten().cloned().collect()
            }
        };
        let is_exact = |scope: &Reference| scope.is_list() || scope == object;
        for scope in scopes.into_iter().filter(is_exact) {
            let last = self.changed.get(&scope);
            let is_restless = last.is_some_and(|last| now < last.at + REST);
            self.changed.insert(
                scope,
                Change {
                    at: now,
                    is_restless,
                },
            );
        }
        readers
    }

    /// Notes that a watch began again, and gives those that read anything in its scope.
    pub fn record_listing(&mut self, scope: &Reference, now: Instant) -> Vec<Key> {
        self.listed.insert(scope.clone(), now);
        self.readers_within(scope)
    }

    /// The objects with a read that fails the test.
    pub fn readers_unless(&self, test: impl Fn(&Reference) -> bool) -> HashSet<&Key> {
        let failing = self.readers.iter().filter(|(read, _)| !test(read));
        failing.flat_map(|(_, readers)| readers).collect()
    }

    pub fn readers_within(&self, scope: &Reference) -> Vec<Key> {
        let kind = whole_kind(scope);
        let reads = self.readers.range::<Reference, _>(&kind..);
        let reads = reads.take_while(|(read, _)| {
            (&read.api_version, &read.kind) == (&kind.api_version, &kind.kind)
        });
        let reads = reads.filter(|(read, _)| overlap(read, scope));
        reads.flat_map(|(_, readers)| readers).cloned().collect()
    }

    /// When a watch last showed a change of what this read gives.
    pub fn changed_at(&self, read: &Reference) -> Option<Instant> {
        self.last_change(read).map(|change| change.at)
    }

    fn last_change(&self, read: &Reference) -> Option<Change> {
        let cluster_scoped = || {
            let read = Reference::new(&read.api_version, &read.kind, "", &read.name);
            self.changed.get(&read).filter(|_| !read.is_list())
        };
        self.changed.get(read).or_else(cluster_scoped).copied()
    }

    /// Whether every read that has changed after `since` is restless.
    pub fn are_restless(&self, reads: &[Arc<Reference>], since: Instant) -> bool {
        let mut changes = reads.iter().filter_map(|read| self.last_change(read));
        changes.all(|change| change.at < since || change.is_restless)
    }

    /// When a watch that takes in this read last began.
    pub fn listed_at(&self, read: &Reference) -> Option<Instant> {
        let listings = enclosing(read).into_iter();
        listings
            .filter_map(|scope| self.listed.get(&scope).copied())
            .max()
    }

    pub fn forget_old_changes(&mut self, now: Instant) {
        self.changed.retain(|_, change| now < change.at + MEMORY);
        self.listed.retain(|_, at| now < *at + MEMORY);
    }
}
