//! The operations of admission requests.

use serde::Deserialize;

/// What a request does to its object.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, rename_all = "UPPERCASE")]
#[serde(expecting = "CREATE, UPDATE or DELETE")]
pub enum Operation {
    /// Creates the object.
    Create,
    /// Changes the object.
    Update,
    /// Deletes the object.
    Delete,
    /// Opens a connection to the object, as `kubectl exec` does.
    Connect,
}

impl Operation {
    /// The name that Kubernetes uses.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}
