//! The policy's settings. `docs/settings.md` is their reference.

mod check;
mod lookups;
mod rule;

use serde::Deserialize;

use crate::decoding::{map_or_default, or_default};
pub use crate::selector::Selector;
pub use lookups::{AcrossNamespaces, KindEntry, Lookups, PublicEntry};
pub use rule::{Exclude, FailurePolicy, Rule, SourceRef, TargetRef};

/// All settings. `R` is how the rules are held; only admission keeps them undecoded.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[serde(bound = "R: Deserialize<'de>")]
#[non_exhaustive]
pub struct Settings<R = Rule> {
    /// Patches that objects carry.
    #[serde(default, deserialize_with = "map_or_default")]
    pub annotations: Annotations,
    /// What templates may read.
    #[serde(default, deserialize_with = "map_or_default")]
    pub lookups: Lookups,
    /// What to do about unknown fields and repeated keys in a patch.
    #[serde(default, deserialize_with = "or_default")]
    pub field_validation: FieldValidation,
    /// The administrator's patches and checks, in order.
    #[serde(default, deserialize_with = "or_default")]
    pub rules: Vec<R>,
}

impl<R> Default for Settings<R> {
    fn default() -> Self {
        Self {
            annotations: Annotations::default(),
            lookups: Lookups::default(),
            field_validation: FieldValidation::default(),
            rules: Vec::new(),
        }
    }
}

/// The annotations that carry a patch.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct Annotations {
    /// Whether they run at all.
    pub enabled: bool,
    /// The key of the template.
    pub key: String,
    /// Whether what only an earlier patch added is removed.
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
        format!("{}-type", self.key)
    }

    /// The key whose change has the patch run again.
    pub fn refresh_key(&self) -> String {
        format!("{}-refresh", self.key)
    }

    /// The key of the [`Receipt`](crate::Receipt).
    pub fn receipt_key(&self) -> String {
        format!("{}-receipt", self.key)
    }
}

/// As the Kubernetes API's parameter of that name.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, expecting = "Strict, Warn or Ignore")]
pub enum FieldValidation {
    /// Refuse.
    Strict,
    /// Admit with a warning.
    #[default]
    Warn,
    /// Admit.
    Ignore,
}
