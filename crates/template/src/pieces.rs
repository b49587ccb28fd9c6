//! Which part of a text came from where.

use std::ops::Range;

/// The memory charged for one piece, with the slack of a growing list.
pub(crate) const PIECE_SIZE: usize = 64;
/// The source of a piece that no action has printed yet.
pub(crate) const UNPRINTED: usize = usize::MAX;

/// A part of the rendered text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// The offset in the template of the literal text, or of the action that printed it.
    pub source: usize,
    /// What it is.
    pub kind: PieceKind,
    /// The spaces that `indent` and `nindent` have put after each newline in it.
    pub indent: usize,
    /// Whether it is a plain string that was given to `indent` or `nindent`.
    pub laid_out: bool,
}

/// What a [`Piece`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// The template's own text, or the padding that `indent` and `nindent` put first.
    Literal,
    /// A printed value of no other kind.
    Text,
    /// A printed number or boolean.
    Scalar,
    /// The result of a serialiser.
    Serialised(Serialiser),
    /// What another function made from the result of a serialiser.
    MadeFromSerialised,
}

/// A family of functions that write a value in a notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serialiser {
    /// `quote` and `printf "%q"`.
    Quote,
    /// `squote`.
    SingleQuote,
    /// `toJson` and its kin.
    Json,
    /// `toYaml`.
    Yaml,
}

impl Piece {
    pub(crate) fn new(range: Range<usize>, kind: PieceKind) -> Self {
        Self {
            range,
            source: UNPRINTED,
            kind,
            indent: 0,
            laid_out: false,
        }
    }

    /// Whether it is a string in its own right, not a value that an included template printed.
    pub(crate) fn is_unprinted_text(&self) -> bool {
        self.source == UNPRINTED
            && matches!(self.kind, PieceKind::Text | PieceKind::MadeFromSerialised)
    }

    pub(crate) fn is_from_serialiser(&self) -> bool {
        matches!(
            self.kind,
            PieceKind::Serialised(_) | PieceKind::MadeFromSerialised
        )
    }
}

/// The pieces of the text that is left when all but `kept` is cut off.
pub(crate) fn clip(pieces: &[Piece], kept: &Range<usize>) -> Vec<Piece> {
    let moved = |offset: usize| offset.clamp(kept.start, kept.end) - kept.start;
    let clipped = pieces.iter().filter_map(|piece| {
        let range = moved(piece.range.start)..moved(piece.range.end);
        let is_literal = piece.kind == PieceKind::Literal;
        let was_cut_away = range.is_empty() && (is_literal || !piece.range.is_empty());
        let cut = kept.start.saturating_sub(piece.range.start);
        let follows_source = is_literal && piece.indent == 0;
        (!was_cut_away).then(|| Piece {
            range,
            source: piece
                .source
                .saturating_add(if follows_source { cut } else { 0 }),
            ..*piece
        })
    });
    clipped.collect()
}
