//! A cluster as it would be with some objects changed, and a record of what is read from it.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use serde_json::{Value, json};

use super::changes::merge_patch;
use crate::objects::fields::{Fields, NAMESPACE_NAME_LABEL, map_under};

/// What becomes of one object of the cluster.
#[derive(Clone, PartialEq)]
pub enum Edit {
    /// This takes its place.
    Replace(Value),
    /// A manifest is applied to it, so it keeps its status and what others have set.
    Apply {
        /// What was applied before. Those of its fields that the manifest lacks are removed.
        earlier: Option<Value>,
        /// The manifest.
        manifest: Value,
    },
    /// It is deleted.
    Delete,
}

/// Edits, by the names of their objects in whatever API version.
#[derive(Clone, Default)]
pub struct Overlay(BTreeMap<Reference, Edit>);

/// A cluster seen through overlays.
pub struct Overlaid<'a> {
    cluster: &'a mut dyn Cluster,
    /// Where two have an edit for one object, the first counts.
    overlays: &'a [&'a Overlay],
    /// The object being admitted, whose own edit has not happened yet.
    subject: Reference,
    /// All that was asked for.
    pub reads: BTreeSet<Reference>,
}

/// Whether a read, which may be a list, takes in an object in whatever API version.
pub fn covers(read: &Reference, object: &Reference) -> bool {
    let is_anywhere = read.namespace.is_empty() || object.namespace.is_empty();
    (read.group(), &read.kind) == (object.group(), &object.kind)
        && (is_anywhere || read.namespace == object.namespace)
        && (read.is_list() || read.name == object.name)
}

/// A name that is the same in every API version.
pub(crate) fn identity(of: &Reference) -> Reference {
    Reference::new(
        &format!("{}/", of.group()),
        &of.kind,
        &of.namespace,
        &of.name,
    )
}

impl Edit {
    /// The object, where the cluster has none.
    pub fn alone(&self) -> Option<Value> {
        self.result(None)
    }

    fn result(&self, stored: Option<Value>) -> Option<Value> {
        let mut object = match (self, stored) {
            (Self::Delete, _) => return None,
            (Self::Replace(object), _) => object.clone(),
            (Self::Apply { manifest, .. }, None) => manifest.clone(),
            (Self::Apply { earlier, manifest }, Some(mut stored)) => {
                if let Some(earlier) = earlier {
                    json_patch::merge(&mut stored, &removals(earlier, manifest));
                }
                json_patch::merge(&mut stored, manifest);
                stored
            }
        };
        let name = object.is("", "Namespace").then(|| object.name().into());
        if let Some(name) = name
            && let Some(labels) = map_under(object.get_mut("metadata")?, "labels")
        {
            labels.insert(NAMESPACE_NAME_LABEL.into(), name);
        }
        Some(object)
    }
}

/// The merge patch from `earlier` to `manifest`. It keeps the labels and annotations of others.
fn removals(earlier: &Value, manifest: &Value) -> Value {
    let mut manifest = manifest.clone();
    for field in ["labels", "annotations"] {
        let metadata = manifest.get_mut("metadata");
        if earlier.pointer(&format!("/metadata/{field}")).is_some() {
            metadata.and_then(|metadata| map_under(metadata, field));
        }
    }
    merge_patch(earlier, &manifest)
}

impl Overlay {
    /// Sets an object's edit, and tells whether the edit has changed.
    pub fn set(&mut self, object: &Reference, edit: Edit) -> bool {
        let is_new = self.get(object) != Some(&edit);
        self.0.insert(identity(object), edit);
        is_new
    }

    /// Removes an object's edit, and tells whether there was one.
    pub fn unset(&mut self, object: &Reference) -> bool {
        self.0.remove(&identity(object)).is_some()
    }

    /// An object's edit.
    pub fn get(&self, object: &Reference) -> Option<&Edit> {
        self.0.get(&identity(object))
    }

    /// Whether a read takes in an edit.
    pub fn touches(&self, read: &Reference) -> bool {
        !self.within(read).is_empty()
    }

    /// The edits that a read includes. A cluster-scoped read may name a needless namespace.
    pub(crate) fn within(&self, read: &Reference) -> Vec<(&Reference, &Edit)> {
        let mut key = identity(read);
        if read.is_list() {
            key.namespace.clear();
            let of_kind = self.0.range(&key..).take_while(|(name, _)| {
                (&name.api_version, &name.kind) == (&key.api_version, &key.kind)
            });
            return of_kind.filter(|(name, _)| covers(read, name)).collect();
        }
        let found = self.0.get_key_value(&key);
        key.namespace.clear();
        Vec::from_iter(found.or_else(|| self.0.get_key_value(&key)))
    }
}

impl<'a> Overlaid<'a> {
    /// The cluster that the admission of `subject` meets.
    pub fn new(cluster: &'a mut dyn Cluster, overlays: &'a [&'a Overlay], subject: &Value) -> Self {
        Self {
            cluster,
            overlays,
            subject: identity(&subject.reference()),
            reads: BTreeSet::new(),
        }
    }

    fn edits(&mut self, read: &Reference) -> BTreeMap<&'a Reference, &'a Edit> {
        self.reads.insert(read.clone());
        let edits = self.overlays.iter().rev().flat_map(|it| it.within(read));
        edits.filter(|(name, _)| **name != self.subject).collect()
    }
}

/// A missing object or kind is `None` and not an error, since an edit may add it.
fn parsed(answer: Result<String, ClusterError>) -> Result<Option<Value>, ClusterError> {
    match answer {
        Err(ClusterError::ObjectAbsent | ClusterError::KindAbsent) => Ok(None),
        answer => serde_json::from_str(&answer?).map_err(|it| ClusterError::Failed(it.to_string())),
    }
}

impl Cluster for Overlaid<'_> {
    fn get(&mut self, wanted: &Reference) -> Result<String, ClusterError> {
        let Some((_, edit)) = self.edits(wanted).pop_first() else {
            return self.cluster.get(wanted);
        };
        let stored = match edit {
            Edit::Apply { .. } => parsed(self.cluster.get(wanted))?,
            _ => None,
        };
        let object = edit.result(stored).ok_or(ClusterError::ObjectAbsent)?;
        Ok(object.to_string())
    }

    fn list(&mut self, wanted: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        let edits = self.edits(wanted);
        if edits.is_empty() {
            return self.cluster.list(wanted, extent);
        }
        let listed = parsed(self.cluster.list(wanted, Extent::WHOLE))?.unwrap_or_default();
        let named = |item: &Value| (identity(&item.reference()), item.clone());
        let mut items = BTreeMap::from_iter(listed.items("/items").iter().map(named));
        for (name, edit) in edits {
            let object = edit.result(items.remove(name));
            items.extend(object.map(|object| (name.clone(), object)));
        }
        extent.cut(json!({"items": Vec::from_iter(items.values())}).to_string())
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        self.cluster.can_i(review)
    }
}
