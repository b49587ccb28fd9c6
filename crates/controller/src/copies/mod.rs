//! Knows which objects of the rules with `create` are missing, and which are no longer wanted.
//!
//! These objects go into the index like any other, and are queued, retried and reported alike.

mod kinds;
mod task;

use std::collections::BTreeMap;
use std::sync::Arc;

use inlay_cluster::{Install, Metadata, Resource, creator};
use inlay_kubernetes::Reference;
use kube::ResourceExt;
use tokio::time::Instant;

use crate::coverage::Coverage;
use crate::index::{Fingerprint, Index, Key, Observed};
use crate::plan::{Facts, Followed, literal};
use crate::scope::{overlap, whole_kind};
use crate::watch::Event;
pub use kinds::{Maker, makers};
pub use task::Task;

/// Stand-in fingerprints in the index, for an object to create and for an object to delete.
const MISSING: Fingerprint = 0;
const UNWANTED: Fingerprint = 1;

pub struct Copies<'a> {
    install: &'a Install,
    makers: Vec<Maker<'a>>,
    /// The Namespaces, and the objects that have a rule's kind and name.
    seen: BTreeMap<Reference, Seen>,
    /// The namespaces in which something has changed since the last [`Copies::queue`].
    touched: Vec<String>,
}

struct Seen {
    metadata: Metadata,
    /// Whether the listing that is under way has shown it.
    is_listed: bool,
}

fn namespace(name: &str) -> Reference {
    Reference::new("v1", "Namespace", "", name)
}

fn is_namespace(object: &Reference) -> bool {
    whole_kind(object) == namespace("")
}

impl<'a> Copies<'a> {
    pub fn new(install: &'a Install) -> Self {
        let (makers, seen, touched) = Default::default();
        Self {
            install,
            makers,
            seen,
            touched,
        }
    }

    /// Takes the rules whose kinds are served, and gives what to watch for them.
    pub fn set_makers(&mut self, makers: Vec<Maker<'a>>) -> Vec<Reference> {
        self.makers = makers;
        self.touch_all();
        let mut scopes = Vec::new();
        for Maker { rule, resource, .. } in &self.makers {
            let target = &rule.target_object_ref;
            scopes.push(resource.reference(literal(&target.namespace), &target.name));
            scopes.extend(resource.is_namespaced().then(|| namespace("")));
        }
        scopes
    }

    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::Present {
                resource,
                object,
                is_change,
            } => {
                let name = resource.reference_to(&**object);
                if self.concerns(&name) {
                    let mut metadata = (**object).clone();
                    metadata.metadata.annotations = None;
                    let is_listed = !is_change;
                    self.touch(&name);
                    let seen = Seen {
                        metadata,
                        is_listed,
                    };
                    self.seen.insert(name, seen);
                }
            }
            Event::Deleted(name) if self.seen.remove(name).is_some() => self.touch(name),
            // No event tells of what was deleted while the watch was down.
            Event::Began(scope) if self.concerns(scope) => {
                self.touch_all();
                self.seen.retain(|name, seen| {
                    let is_in_scope = whole_kind(name) == whole_kind(scope) && overlap(name, scope);
                    !is_in_scope || std::mem::take(&mut seen.is_listed)
                });
            }
            _ => {}
        }
    }

    fn concerns(&self, scope: &Reference) -> bool {
        self.install.creating_rules().any(|(_, target)| {
            let object = target.created_object("");
            is_namespace(scope)
                || (whole_kind(&object) == whole_kind(scope) && overlap(&object, scope))
        })
    }

    fn touch(&mut self, object: &Reference) {
        self.touched.push(object.namespace.clone());
        self.touched
            .extend(is_namespace(object).then(|| object.name.clone()));
    }

    fn touch_all(&mut self) {
        let namespaces = self.seen.keys().filter(|it| is_namespace(it));
        self.touched = namespaces.map(|it| it.name.clone()).collect();
        self.touched.push(String::new());
    }

    /// Queues the objects to create or delete, and drops those that no longer need either.
    pub fn queue(&mut self, index: &mut Index<Facts>, coverage: &Coverage) {
        let now = Instant::now();
        for home in std::mem::take(&mut self.touched) {
            let makers = self.makers.iter();
            for maker in makers.filter(|it| it.resource.is_namespaced() != home.is_empty()) {
                let key = Key(Arc::new(maker.target.created_object(&home)));
                let stored = self.seen.get(&key.0).map(|it| &it.metadata);
                let fingerprint = match (self.task(&key.0), stored) {
                    // Before the listing, an object that has not been seen may well exist.
                    (Task::Keep(_), None) if coverage.is_watched(&key.0) => MISSING,
                    (Task::Delete { .. }, _) => UNWANTED,
                    (Task::None, None) => {
                        index.forget(&key);
                        continue;
                    }
                    _ => continue,
                };
                let facts = facts(&maker.resource, stored);
                index.follow(key, Observed { facts, fingerprint }, true, now);
            }
        }
    }

    /// What is to be done about an object besides refreshing it. In doubt that is nothing.
    pub fn task(&self, object: &Reference) -> Task<'a> {
        let is_for = |it: &&Maker<'_>| it.target.created_object(&object.namespace) == *object;
        let makers = Vec::from_iter(self.makers.iter().filter(is_for).cloned());
        if object.namespace.is_empty() {
            return makers.first().map_or(Task::None, |it| Task::Keep(it.rule));
        }
        let home = self.seen.get(&namespace(&object.namespace));
        match home.map(|home| verdict(&makers, &home.metadata)) {
            Some(Verdict::Wanted(maker)) => Task::Keep(maker.rule),
            Some(Verdict::Unwanted) => {
                let stored = self.seen.get(object).map(|it| &it.metadata);
                let is_deletable = |stored: &&Metadata| {
                    let mut makers = makers.iter();
                    makers.any(|it| it.resource.may_delete(*stored, &it.rule.name))
                };
                match stored.filter(is_deletable) {
                    Some(stored) => Task::Delete {
                        rule: creator(stored).unwrap_or_default().to_owned(),
                        stored: Box::new(stored.clone()),
                        makers,
                    },
                    None => Task::None,
                }
            }
            Some(Verdict::LeftAlone) | None => Task::None,
        }
    }
}

enum Verdict<'m, 'a> {
    Wanted(&'m Maker<'a>),
    Unwanted,
    LeftAlone,
}

/// Whether any of the rules for one object selects the namespace.
fn verdict<'m, 'a>(makers: &'m [Maker<'a>], home: &impl ResourceExt) -> Verdict<'m, 'a> {
    if home.meta().deletion_timestamp.is_some() {
        return Verdict::LeftAlone;
    }
    let labels: &BTreeMap<String, String> = home.labels();
    for maker in makers {
        match maker.target.creates_in(&home.name_any(), labels) {
            Ok(true) => return Verdict::Wanted(maker),
            Ok(false) => {}
            Err(_) => return Verdict::LeftAlone,
        }
    }
    Verdict::Unwanted
}

fn facts(resource: &Arc<Resource>, stored: Option<&Metadata>) -> Facts {
    Arc::new(Followed {
        resource: resource.clone(),
        uid: stored.and_then(ResourceExt::uid),
        selects_namespace: true,
    })
}
