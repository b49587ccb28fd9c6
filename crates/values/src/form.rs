//! What a document is read as.

use inlay_patch::PatchType;

/// What a rendered document stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A patch of this type.
    Patch(PatchType),
    /// The values for fields that the object lacks.
    Defaults,
    /// A map from token to text. Each scalar is its text as written, so `007` stays `007`.
    Tokens,
}
