//! The four patch types and their names.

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
}

impl PatchType {
    /// Every type, the default first.
    pub const ALL: [Self; 4] = [Self::Strategic, Self::Merge, Self::Json, Self::Apply];

    /// The name that the Kubernetes API gives this type.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Strategic => "application/strategic-merge-patch+json",
            Self::Merge => "application/merge-patch+json",
            Self::Json => "application/json-patch+json",
            Self::Apply => "application/apply-patch+yaml",
        }
    }

    /// The name that `kubectl patch --type` gives this type, and `apply` for server-side apply.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Strategic => "strategic",
            Self::Merge => "merge",
            Self::Json => "json",
            Self::Apply => "apply",
        }
    }
}

/// Takes a media type or a short name.
impl FromStr for PatchType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|known| known.media_type() == name || known.short_name() == name)
            .ok_or_else(|| {
                Error::new(format!(
                    "unknown patch type {}; use one of {}, or of {}",
                    Quoted(name),
                    Self::ALL.map(Self::short_name).join(", "),
                    Self::ALL.map(Self::media_type).join(", ")
                ))
            })
    }
}
