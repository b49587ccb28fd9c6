//! References to the objects and lists that the policy reads.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::kind::{GroupVersionKind, split_api_version};
use crate::names;

/// One object or, with an empty name, a list of them.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    /// As in a manifest: `v1`, `apps/v1`.
    pub api_version: String,
    /// As in a manifest: `ConfigMap`.
    pub kind: String,
    /// Empty for a cluster-scoped kind, and for a list over all namespaces.
    pub namespace: String,
    /// Empty for a list.
    pub name: String,
}

impl Reference {
    /// Takes the parts in the order of `lookup`'s arguments.
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    /// Whether the reference names a list.
    pub fn is_list(&self) -> bool {
        self.name.is_empty()
    }

    /// The group, version and kind that the reference names.
    pub fn group_version_kind(&self) -> GroupVersionKind {
        GroupVersionKind::new(&self.api_version, &self.kind)
    }

    /// The API group, which is empty for the core one.
    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    /// The CustomResourceDefinition of a resource.
    pub fn crd(plural: &str, group: &str) -> Self {
        let name = format!("{plural}.{group}");
        Self::new(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "",
            &name,
        )
    }

    /// Whether the reference names a Secret or a list of Secrets.
    pub fn is_secret(&self) -> bool {
        self.kind == "Secret" && self.group().is_empty()
    }

    /// The verb that RBAC knows this read by.
    pub fn verb(&self) -> &'static str {
        if self.is_list() { "list" } else { "get" }
    }

    /// Says which part is invalid, if any. Never quotes the part, which may come from a Secret.
    pub fn fault(&self) -> Option<&'static str> {
        if !names::is_api_version(&self.api_version) {
            Some("the apiVersion is not valid: it is written as v1 or apps/v1")
        } else if !names::is_kind(&self.kind) {
            Some("the kind is not valid: it is written as ConfigMap")
        } else if !self.namespace.is_empty() && !names::is_dns_label(&self.namespace) {
            Some("the namespace is not valid: it has at most 63 lower-case letters, digits and -")
        } else if !self.is_list() && !names::is_object_name(&self.name) {
            Some("the name is not valid: it has at most 253 letters, digits and -._:@+=,~")
        } else {
            None
        }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, name, .. } = self;
        match (self.namespace.as_str(), self.is_list()) {
            ("", true) => write!(f, "every {kind}"),
            ("", false) => write!(f, "{kind} {name}"),
            (namespace, true) => write!(f, "every {kind} in namespace {namespace}"),
            (namespace, false) => write!(f, "{kind} {namespace}/{name}"),
        }
    }
}
