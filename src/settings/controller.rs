//! The `controller` settings.

use std::num::NonZeroUsize;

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
    /// The most workloads that one change has rolling out at once.
    #[serde(default = "default_max_rollouts")]
    pub max_rollouts: NonZeroUsize,
}

/// The default of [`Controller::max_rollouts`].
pub fn default_max_rollouts() -> NonZeroUsize {
    NonZeroUsize::MIN.saturating_add(4)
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
