//! The `controller` settings.

use inlay_kubernetes::Reference;
use serde::Deserialize;

use crate::language::decoding::or_default;

/// Who the controller is, and how the policy authenticates receipts for it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct Controller {
    /// Its service account, as `NAMESPACE/NAME`.
    pub service_account: String,
    /// The Secret that holds the key for receipts, as `NAMESPACE/NAME`.
    pub receipt_key: String,
    /// The groups of a patch's author that still count in the author's absence.
    #[serde(default, deserialize_with = "or_default")]
    pub remember_groups: Vec<String>,
}

impl Controller {
    /// Its ServiceAccount.
    pub fn account(&self) -> Reference {
        in_namespace("ServiceAccount", &self.service_account)
    }

    /// The name that its requests carry.
    pub fn username(&self) -> String {
        format!(
            "system:serviceaccount:{}",
            self.service_account.replace('/', ":")
        )
    }

    /// The Secret that holds the key.
    pub fn key_secret(&self) -> Reference {
        in_namespace("Secret", &self.receipt_key)
    }
}

fn in_namespace(kind: &str, path: &str) -> Reference {
    let (namespace, name) = path.split_once('/').unwrap_or(("", path));
    Reference::new("v1", kind, namespace, name)
}
