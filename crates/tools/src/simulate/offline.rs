//! A cluster made of files.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, GroupVersionKind, Reference};
use inlay_policy::Snapshot;
use serde_json::{Value, json};

use super::authorizer::Authorizer;
use super::simulator::Simulator;
use crate::input::{Document, Objects};
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Diagnostics, Result};

/// Gives objects as the API server would store them, and by default allows every access review.
///
/// Only what is read is looked at, so that a read costs the same however many objects there are.
pub struct Offline<'a> {
    simulator: &'a Simulator,
    sources: Vec<Rc<Objects>>,
    /// Every object of each kind that has been listed.
    listed: BTreeMap<GroupVersionKind, Snapshot>,
    authorizer: Option<Rc<Authorizer>>,
    was_read: bool,
    /// For each object that was read and is given twice, the error.
    conflicts: BTreeMap<Reference, Diagnostic>,
}

impl<'a> Offline<'a> {
    /// A cluster that holds `objects`.
    pub fn new(objects: Vec<Document>, simulator: &'a Simulator) -> Self {
        Self::of_sources(vec![Objects::new(objects).into()], simulator)
    }

    pub(crate) fn of_sources(sources: Vec<Rc<Objects>>, simulator: &'a Simulator) -> Self {
        Self {
            simulator,
            sources,
            listed: BTreeMap::new(),
            authorizer: None,
            was_read: false,
            conflicts: BTreeMap::new(),
        }
    }

    /// Has access reviews answered by RBAC objects.
    pub fn authorize_by(&mut self, authorizer: Rc<Authorizer>) {
        self.authorizer = Some(authorizer);
    }

    /// Whether it was asked for anything but a schema.
    pub fn was_read(&self) -> bool {
        self.was_read
    }

    /// Fails if a read met two different objects of one name, since its answer was then a guess.
    pub fn check_reads(&self) -> Result<()> {
        Diagnostics::check(self.conflicts.values().cloned())
    }

    /// Those objects that `select` finds in the sources and that are `wanted`, by their true names.
    fn gather(
        &mut self,
        select: impl Fn(&Objects) -> Vec<&Document>,
        is_wanted: impl Fn(&Reference) -> bool,
    ) -> Vec<Value> {
        let mut found = BTreeMap::<Reference, (Value, &Document)>::new();
        for source in &self.sources {
            for document in select(source) {
                let object = self.simulator.as_stored(document.value.clone());
                let name = object.reference();
                if !is_wanted(&name) {
                    continue;
                }
                if let Some((other, first)) = found.get(&name)
                    && *other != object
                    && !source.overrides
                {
                    let first = first.place.location();
                    let error = document.error(format!(
                        "the cluster has {name} twice, here and at {}:{}, and the two differ; give only one",
                        first.file, first.line
                    ));
                    self.conflicts.insert(name.clone(), error);
                }
                found.insert(name, (object, document));
            }
        }
        found.into_values().map(|(object, _)| object).collect()
    }
}

impl Cluster for Offline<'_> {
    fn get(&mut self, wanted: &Reference) -> Result<String, ClusterError> {
        self.was_read |= wanted.kind != "CustomResourceDefinition";
        let (kind, name) = (wanted.group_version_kind(), Some(wanted.name.as_str()));
        let is_namespaced = self.simulator.kinds.scope(&kind) == Some(true);
        // Any object of the kind tells the snapshot that the kind exists.
        let sample = self.sources.iter().find_map(|it| it.of_kind(&kind).next());
        let sample = sample.map(|it| self.simulator.as_stored(it.value.clone()));
        let namesakes = self.gather(
            |source| match is_namespaced {
                true => ["", &wanted.namespace]
                    .map(|namespace| source.find(Some(namespace), name))
                    .concat(),
                false => source.find(None, name),
            },
            |found| {
                found.group_version_kind() == kind
                    && (!is_namespaced || found.namespace == wanted.namespace)
            },
        );
        Snapshot::new(sample.into_iter().chain(namesakes).collect()).get(wanted)
    }

    fn list(&mut self, wanted: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.was_read = true;
        let kind = wanted.group_version_kind();
        let mut snapshot = self.listed.remove(&kind).unwrap_or_else(|| {
            Snapshot::new(self.gather(|source| source.of_kind(&kind).collect(), |_| true))
        });
        let defines_kind = |Document { value: crd, .. }: &Document| {
            crd.is_crd() && kind.is(crd.text("/spec/group"), crd.text("/spec/names/kind"))
        };
        let mut describing = self.sources.iter().flat_map(|it| it.describing());
        let listed = match snapshot.list(wanted, extent) {
            Err(ClusterError::KindAbsent) if describing.any(defines_kind) => {
                Ok(json!({"items": []}).to_string())
            }
            listed => listed,
        };
        self.listed.insert(kind, snapshot);
        listed
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        Ok(self
            .authorizer
            .as_ref()
            .is_none_or(|rbac| rbac.allows(review)))
    }
}
