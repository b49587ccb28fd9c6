//! A cluster that is a set of objects in memory.

use std::collections::BTreeMap;

use inlay_patch::built_in_resource;
use serde_json::{Value, json};

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};

/// A [`Cluster`] that holds the given objects, grants every kind and allows every read.
///
/// A kind's scope comes from the built-in table, or else from whether its objects have a
/// namespace. Of two objects with the same name, the later one is read.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// The key of a cluster-scoped object has no namespace.
    objects: BTreeMap<Reference, Value>,
    /// Whether each kind that has objects is namespaced, by `apiVersion` and kind.
    scopes: BTreeMap<(String, String), bool>,
}

impl Snapshot {
    /// A cluster that holds `objects`.
    pub fn new(objects: Vec<Value>) -> Self {
        let mut snapshot = Self::default();
        for found in objects.iter().map(reference) {
            let namespaced = !found.namespace.is_empty();
            let kind = (found.api_version, found.kind);
            snapshot.scopes.insert(kind, namespaced);
        }
        for object in objects {
            let mut key = reference(&object);
            if snapshot.is_namespaced(&key) == Ok(false) {
                key.namespace.clear();
            }
            snapshot.objects.insert(key, object);
        }
        snapshot
    }

    fn is_namespaced(&self, of: &Reference) -> Result<bool, ClusterError> {
        let kind = || (of.api_version.clone(), of.kind.clone());
        built_in_resource(&of.api_version, &of.kind)
            .map(|resource| resource.namespaced)
            .or_else(|| self.scopes.get(&kind()).copied())
            .ok_or(ClusterError::KindAbsent)
    }

    fn at_true_scope(&self, wanted: &Reference) -> Result<Reference, ClusterError> {
        let mut key = wanted.clone();
        if !self.is_namespaced(wanted)? {
            key.namespace.clear();
        } else if wanted.namespace.is_empty() && !wanted.is_list() {
            return Err(ClusterError::NeedsNamespace);
        }
        Ok(key)
    }
}

impl Cluster for Snapshot {
    fn get(&mut self, wanted: &Reference) -> Result<String, ClusterError> {
        let found = self.objects.get(&self.at_true_scope(wanted)?);
        found
            .map(Value::to_string)
            .ok_or(ClusterError::ObjectAbsent)
    }

    fn list(&mut self, wanted: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        let first = self.at_true_scope(wanted)?;
        let is_listed = |key: &Reference| {
            (&key.api_version, &key.kind) == (&first.api_version, &first.kind)
                && (first.namespace.is_empty() || key.namespace == first.namespace)
        };
        let listed = self.objects.range(&first..);
        let listed = listed.take_while(|(key, _)| is_listed(key));
        let items: Vec<&Value> = listed.map(|(_, object)| object).collect();
        extent.cut(json!({ "items": items }).to_string())
    }

    fn can_i(&mut self, _: &AccessReview<'_>) -> Result<bool, ClusterError> {
        Ok(true)
    }
}

fn reference(object: &Value) -> Reference {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
    let text = |pointer| text(pointer).unwrap_or_default();
    Reference::new(
        text("/apiVersion"),
        text("/kind"),
        text("/metadata/namespace"),
        text("/metadata/name"),
    )
}
