//! The `annotations` settings.

use serde::Deserialize;

/// The annotations that carry a patch.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct Annotations {
    /// Whether they run at all.
    pub enabled: bool,
    /// The key of the template.
    pub key: String,
    /// Whether to remove fields that an earlier patch added and the current patch does not.
    pub prune: bool,
}

impl Default for Annotations {
    fn default() -> Self {
        Self {
            enabled: true,
            key: "redhat-cop.redhat.io/patch".to_owned(),
            prune: false,
        }
    }
}

impl Annotations {
    /// The key of the patch's type.
    pub fn type_key(&self) -> String {
        [&self.key, "-type"].concat()
    }

    /// The key of the annotation that runs the patch again when its value changes.
    pub fn refresh_key(&self) -> String {
        [&self.key, "-refresh"].concat()
    }

    /// The key of the annotation that renews generated values when it gets a new value.
    pub fn regenerate_key(&self) -> String {
        [&self.key, "-regenerate"].concat()
    }

    /// The key of the [`Receipt`](crate::Receipt).
    pub fn receipt_key(&self) -> String {
        [&self.key, "-receipt"].concat()
    }
}
