//! Who a source is shared with. A share is an RBAC grant to a user that nobody logs in as.

use std::fmt;

use crate::reference::Reference;

/// The prefix of the user and group names that shares are granted to.
pub const PREFIX: &str = "inlay:";
/// The group of every namespace's user.
pub const ALL_NAMESPACES: &str = "inlay:namespaces";

/// The objects whose patches a source can be shared with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recipient {
    /// The objects in one namespace.
    Namespace(String),
    /// The cluster-scoped objects of one resource, named as for kubectl: `nodes`,
    /// `storageclasses.storage.k8s.io`.
    Resource(String),
}

impl Recipient {
    /// The recipient for an object in `namespace`, which is empty for a cluster-scoped one.
    pub fn of(namespace: &str, plural: &str, group: &str) -> Self {
        match (namespace, group) {
            ("", "") => Self::Resource(plural.to_owned()),
            ("", group) => Self::Resource(format!("{plural}.{group}")),
            (namespace, _) => Self::Namespace(namespace.to_owned()),
        }
    }

    /// The user to whom RBAC must grant the read.
    pub fn user(&self) -> String {
        match self {
            Self::Namespace(namespace) => format!("{PREFIX}namespace:{namespace}"),
            Self::Resource(resource) => format!("{PREFIX}cluster:{resource}"),
        }
    }

    /// The groups of the recipient's user. `system:authenticated` is left out, so that a source
    /// does not count as shared just because every user may read it.
    pub fn groups(&self) -> Vec<String> {
        match self {
            Self::Namespace(_) => vec![ALL_NAMESPACES.to_owned()],
            Self::Resource(_) => Vec::new(),
        }
    }

    /// Whether `read` is in the recipient's own namespace.
    pub fn holds(&self, read: &Reference) -> bool {
        matches!(self, Self::Namespace(namespace) if *namespace == read.namespace)
    }

    /// Whether `read` must be shared, unless it is public.
    pub fn needs_share(&self, read: &Reference) -> bool {
        read.is_secret() || !self.holds(read)
    }

    /// The two kubectl commands that share `read`, whose kind has this `plural`.
    pub fn commands(&self, read: &Reference, plural: &str) -> [String; 2] {
        let resource = match read.group() {
            "" => plural.to_owned(),
            group => format!("{plural}.{group}"),
        };
        let (role, place) = match read.namespace.as_str() {
            "" => ("clusterrole", String::new()),
            namespace => ("role", format!(" -n {namespace}")),
        };
        let (source, only) = match read.name.as_str() {
            "" => (resource.clone(), String::new()),
            name => (
                format!("{resource}:{name}"),
                format!(" --resource-name={name}"),
            ),
        };
        let (verb, user) = (read.verb(), self.user());
        // Each recipient gets its own role, so that neither command hits a name that exists.
        let name = format!("{user}:{source}");
        [
            format!(
                "kubectl{place} create {role} {name} --verb={verb} --resource={resource}{only}"
            ),
            format!("kubectl{place} create {role}binding {name} --{role}={name} --user={user}"),
        ]
    }
}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Namespace(namespace) => write!(f, "namespace {namespace}"),
            Self::Resource(resource) => write!(f, "the cluster's {resource}"),
        }
    }
}
