//! Go's strings: shared bytes that need not be UTF-8.

use std::borrow::Cow;
use std::ops::Deref;
use std::rc::Rc;

use inlay_budget::{Budget, Limit};

use super::Key;
use super::bytes::Bytes;
use super::joined::Part;
use crate::{Piece, PieceKind};

/// The memory charged for a string besides its bytes.
pub(crate) const STRING_SIZE: usize = 24;
const SHORTEST_JOINED: usize = 256;

/// A string, and what is known of where its parts came from.
#[derive(Clone, Default)]
pub(crate) struct Str {
    bytes: Bytes,
    pieces: Option<Rc<Pieces>>,
}

struct Pieces {
    list: Vec<Piece>,
    any_from_serialiser: bool,
}

impl Str {
    /// The parts as one plain string. They are copied only when it is read.
    pub(crate) fn joined(parts: Vec<Self>, budget: &Budget) -> Result<Self, Limit> {
        let parts = parts.into_iter().map(|part| part.bytes).collect();
        let (bytes, pieces) = (Bytes::joined(parts, budget)?, None);
        Ok(Self { bytes, pieces })
    }

    /// Whether it is worth joining rather than copying.
    pub(crate) fn is_long(&self) -> bool {
        self.len() >= SHORTEST_JOINED
    }

    pub(crate) fn is_joined(&self) -> bool {
        matches!(self.bytes, Bytes::Joined(_))
    }

    /// The length in bytes. Unlike dereferencing, this does not concatenate a joined string.
    pub(crate) fn len(&self) -> usize {
        self.bytes.length()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        str::from_utf8(self).ok()
    }

    /// The text, with U+FFFD for what is not UTF-8.
    pub(crate) fn to_str_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    pub(crate) fn to_key(&self) -> Key {
        self.bytes.to_whole()
    }

    /// Its pieces. Plain text has none.
    pub(crate) fn pieces(&self) -> &[Piece] {
        self.pieces.as_ref().map_or(&[], |pieces| &pieces.list)
    }

    pub(crate) fn with_pieces(mut self, list: Vec<Piece>) -> Self {
        let any_from_serialiser = list.iter().any(Piece::is_from_serialiser);
        self.pieces = Some(Rc::new(Pieces {
            list,
            any_from_serialiser,
        }));
        self
    }

    /// Makes the whole string one piece.
    pub(crate) fn marked(self, kind: PieceKind) -> Self {
        let whole = Piece::new(0..self.len(), kind);
        self.with_pieces(vec![whole])
    }

    pub(crate) fn is_from_serialiser(&self) -> bool {
        self.pieces
            .as_ref()
            .is_some_and(|pieces| pieces.any_from_serialiser)
    }

    /// Whether nothing else holds these bytes, as when a function has just made them.
    pub(crate) fn is_new(&self) -> bool {
        self.bytes.holders() == 1
    }

    /// Like [`Str::is_new`], for a string from `Map::entries`, which the map itself also holds.
    pub(crate) fn is_new_in_copy(&self) -> bool {
        self.bytes.holders() == 2
    }
}

impl Deref for Str {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes.as_slice()
    }
}

impl AsRef<[u8]> for Str {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Key> for Str {
    fn from(bytes: Key) -> Self {
        Self {
            bytes: Bytes::Whole(bytes),
            pieces: None,
        }
    }
}

impl From<&[u8]> for Str {
    fn from(bytes: &[u8]) -> Self {
        Key::from(bytes).into()
    }
}

impl From<Vec<u8>> for Str {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<&str> for Str {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Str {
    fn from(text: String) -> Self {
        text.as_bytes().into()
    }
}
