//! The `controller` settings.

use inlay_kubernetes::Reference;
use serde::Deserialize;

use crate::language::decoding::or_default;

/// Who the controller is.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct Controller {
    /// Its service account, as `NAMESPACE/NAME`.
    pub service_account: String,
    /// Further namespaces whose annotated objects it follows, or `*`. Only an install reads this.
    #[serde(default, deserialize_with = "or_default")]
    pub namespaces: Vec<String>,
}

impl Controller {
    /// Its ServiceAccount.
    pub fn account(&self) -> Reference {
        let path = self.service_account.as_str();
        let (namespace, name) = path.split_once('/').unwrap_or(("", path));
        Reference::new("v1", "ServiceAccount", namespace, name)
    }

    /// The name that its requests carry.
    pub fn username(&self) -> String {
        format!(
            "system:serviceaccount:{}",
            self.service_account.replace('/', ":")
        )
    }
}
