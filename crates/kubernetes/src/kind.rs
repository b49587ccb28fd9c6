//! A kind, in one version of its API group.

use std::fmt;

use serde::Deserialize;

/// A kind, in one version of its API group.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupVersionKind {
    /// The API group, which is empty for the core one.
    #[serde(default)]
    pub group: String,
    /// The version, such as `v1`.
    pub version: String,
    /// The kind, such as `ConfigMap`.
    pub kind: String,
}

impl GroupVersionKind {
    /// Takes `apiVersion` and `kind` as a manifest writes them.
    pub fn new(api_version: &str, kind: &str) -> Self {
        let (group, version) = split_api_version(api_version);
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
        }
    }

    /// Whether it is this kind, in any version.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// As in a manifest: `v1`, `apps/v1`.
    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// Whether an object of this kind is a workload's revision, which inherits its annotations.
    /// `controller_kind` is the kind of the object's controlling owner.
    pub fn is_revision(&self, controller_kind: Option<&str>) -> bool {
        self.is("apps", "ControllerRevision")
            || (self.is("apps", "ReplicaSet") && controller_kind == Some("Deployment"))
    }
}

impl fmt::Display for GroupVersionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.kind, self.api_version())
    }
}

/// The group, which is empty for the core one, and the version.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
