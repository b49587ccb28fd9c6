//! A template's text, with the provenance of the values in it.

use std::ops::Range;

use crate::value::Key;
use crate::{Flaw, Piece, PieceKind, REDACTED};

/// What a template printed, and what is known about the printed values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rendering {
    /// The whole text.
    pub text: String,
    /// Its parts in order, with no gaps. An action that prints nothing has an empty one.
    pub pieces: Vec<Piece>,
    /// The flaws of the printed values, in the order in which they were printed.
    pub flaws: Vec<Flaw>,
    pub(crate) secrets: Vec<SecretText>,
}

/// A printed value that was made from a Secret's data.
#[derive(Clone, Debug)]
pub(crate) struct SecretText {
    pub(crate) range: Range<usize>,
    /// What may be shown in its place, if more than [`REDACTED`].
    pub(crate) redacted: Option<Key>,
}

impl Rendering {
    /// Whether any printed value was made from a Secret's data.
    pub fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    /// Whether any of these bytes of the text were made from a Secret's data.
    pub fn is_secret(&self, range: &Range<usize>) -> bool {
        let first = self
            .secrets
            .partition_point(|secret| secret.range.end <= range.start);
        self.secrets
            .get(first)
            .is_some_and(|secret| secret.range.start < range.end)
    }

    /// Each printed value that was made from a Secret's data.
    pub fn secret_texts(&self) -> impl Iterator<Item = &str> {
        let ranges = self.secrets.iter().map(|secret| secret.range.clone());
        ranges.filter_map(|range| self.text.get(range))
    }

    /// Whether a function has rewritten serialised text, as in `toJson .spec | replace "A" $b`.
    pub fn has_rewritten_text(&self) -> bool {
        let mut pieces = self.pieces.iter();
        pieces.any(|piece| piece.kind == PieceKind::MadeFromSerialised)
    }

    /// The text as a message may show it.
    pub fn redacted_text(&self) -> String {
        let text = redact(self.text.as_bytes(), &self.secrets);
        String::from_utf8_lossy(&text).into_owned()
    }
}

pub(crate) fn redact(text: &[u8], secrets: &[SecretText]) -> Vec<u8> {
    let (mut shown, mut copied) = (Vec::new(), 0);
    for secret in secrets {
        shown.extend(text.get(copied..secret.range.start).unwrap_or_default());
        shown.extend(secret.redacted.as_deref().unwrap_or(REDACTED.as_bytes()));
        copied = secret.range.end;
    }
    shown.extend(text.get(copied..).unwrap_or_default());
    shown
}
