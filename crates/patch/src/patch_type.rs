//! The patch types and their names.

use std::str::FromStr;

use crate::Error;
use crate::path::Quoted;

/// How a patch is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatchType {
    /// A strategic merge patch, as `kubectl patch` applies it.
    #[default]
    Strategic,
    /// A JSON merge patch (RFC 7386).
    Merge,
    /// A JSON patch (RFC 6902).
    Json,
    /// The merge that a forced server-side apply makes.
    Apply,
    /// Fills only what is absent or null. A keyed list gains the missing items, last, and its
    /// other items are filled. Any other list that is there stays as it is.
    Defaults,
    /// Replaces each token of a map by its text, in every string and key. It makes one pass, and
    /// where several tokens start it takes the longest. A token that is a field's whole value takes
    /// the field's type, and one that would rename a field is refused.
    Replace,
}

impl PatchType {
    /// Kubernetes' own types, the default first.
    pub const KUBERNETES: [Self; 4] = [Self::Strategic, Self::Merge, Self::Json, Self::Apply];

    /// The Kubernetes media type. `Defaults` and `Replace` have none, and give their short name.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Strategic => "application/strategic-merge-patch+json",
            Self::Merge => "application/merge-patch+json",
            Self::Json => "application/json-patch+json",
            Self::Apply => "application/apply-patch+yaml",
            Self::Defaults | Self::Replace => self.short_name(),
        }
    }

    /// The name in an annotation. `kubectl patch --type` has the first three too.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Strategic => "strategic",
            Self::Merge => "merge",
            Self::Json => "json",
            Self::Apply => "apply",
            Self::Defaults => "defaults",
            Self::Replace => "replace",
        }
    }
}

/// Takes the media type or the short name of one of Kubernetes' own types.
impl FromStr for PatchType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::KUBERNETES
            .into_iter()
            .find(|known| known.media_type() == name || known.short_name() == name)
            .ok_or_else(|| {
                Error::new(format!(
                    "unknown patch type {}; use one of {}, or of {}",
                    Quoted(name),
                    Self::KUBERNETES.map(Self::short_name).join(", "),
                    Self::KUBERNETES.map(Self::media_type).join(", ")
                ))
            })
    }
}
