//! The fields that every Kubernetes object has.

use inlay_kubernetes::{GroupVersionKind, Reference, split_api_version};
use serde_json::{Map, Value};

pub(crate) const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
/// The label that the API server gives each Namespace, with its name.
pub(crate) const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Reads an object's fields. What is absent, or of another type, reads as empty.
pub trait Fields {
    /// The string at a JSON pointer.
    fn text(&self, pointer: &str) -> &str;

    /// The list at a JSON pointer.
    fn items(&self, pointer: &str) -> &[Value];

    /// The annotation with this key.
    fn annotation(&self, key: &str) -> Option<&Value>;

    /// The map at `pointer`, if there is one.
    fn map_mut(&mut self, pointer: &str) -> Option<&mut Map<String, Value>>;

    /// `metadata.name`.
    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    /// `metadata.namespace`.
    fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    /// Whether it is of this kind, in any version.
    fn is(&self, group: &str, kind: &str) -> bool {
        self.text("/kind") == kind && split_api_version(self.text("/apiVersion")).0 == group
    }

    /// Whether it is a CustomResourceDefinition.
    fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Its kind.
    fn kind(&self) -> GroupVersionKind {
        GroupVersionKind::new(self.text("/apiVersion"), self.text("/kind"))
    }

    /// What names it.
    fn reference(&self) -> Reference {
        let (api_version, kind) = (self.text("/apiVersion"), self.text("/kind"));
        Reference::new(api_version, kind, self.namespace(), self.name())
    }

    /// The object as messages name it: `ConfigMap shop/app`.
    fn title(&self) -> String {
        let mut reference = self.reference();
        if reference.is_list() {
            reference.name = format!("{}*", self.text("/metadata/generateName"));
        }
        reference.to_string()
    }
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        let found = find(self, pointer).and_then(Value::as_str);
        found.unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        let found = find(self, pointer).and_then(Value::as_array);
        found.map_or(&[], Vec::as_slice)
    }

    fn annotation(&self, key: &str) -> Option<&Value> {
        find(self, "/metadata/annotations")?.get(key)
    }

    fn map_mut(&mut self, pointer: &str) -> Option<&mut Map<String, Value>> {
        self.pointer_mut(pointer)?.as_object_mut()
    }
}

/// Unlike `Value::pointer`, this copies no key.
fn find<'v>(value: &'v Value, pointer: &str) -> Option<&'v Value> {
    inlay_json::pointer::tokens(pointer).try_fold(value, |value, token| match value {
        Value::Array(items) => items.get(token.parse::<usize>().ok()?),
        _ => value.get(&*token),
    })
}

/// The map under `key`, which is made if there is none.
pub fn map_under<'v>(parent: &'v mut Value, key: &str) -> Option<&'v mut Map<String, Value>> {
    let child = parent.as_object_mut()?.entry(key).or_insert(Value::Null);
    if child.is_null() {
        *child = Map::new().into();
    }
    child.as_object_mut()
}
