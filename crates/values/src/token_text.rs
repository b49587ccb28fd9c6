//! Finds replacement text for a token that was formatted by `indent` or a serialiser.
//!
//! A token sits in a string, which may itself hold YAML or JSON. So replacement text keeps that
//! formatting, which other patch types undo.

use inlay_template::{Piece, PieceKind, Serialiser};

use crate::mask::Plan;

/// The indexes of the shaped pieces that follow a token on its line.
pub(crate) fn shaped_pieces(plan: &Plan<'_>) -> Vec<usize> {
    let pieces = &plan.rendering.pieces;
    let (mut shaped, mut line) = (Vec::new(), Line::default());
    for (index, piece) in pieces.iter().enumerate() {
        let text = plan.text_of(piece);
        // The padding before the first line is a piece of its own, from the same action.
        let pads_next = |next: &Piece| next.source == piece.source && is_shaped(next);
        let is_padding = piece.kind == PieceKind::Literal
            && text.trim().is_empty()
            && pieces.get(index + 1).is_some_and(pads_next);
        if (is_padding || is_shaped(piece)) && line.is_after_token() {
            shaped.push(index);
            line.push('x');
        } else if piece.kind == PieceKind::Literal {
            line.is_indented_whole = piece.indent > 0;
            text.chars().for_each(|character| line.push(character));
        } else {
            line.push('x');
        }
    }
    shaped
}

fn is_shaped(piece: &Piece) -> bool {
    match piece.kind {
        PieceKind::Serialised(by) => matches!(by, Serialiser::Json | Serialiser::Yaml),
        PieceKind::MadeFromSerialised => true,
        PieceKind::Text | PieceKind::Scalar => piece.laid_out,
        PieceKind::Literal => false,
    }
}

/// The line so far, with one letter for each printed value.
#[derive(Default)]
struct Line {
    indentation: usize,
    has_text: bool,
    has_colon: bool,
    /// The first character after the colon.
    value: Option<char>,
    /// The indentation of the tokens. A line that is indented further is in a block scalar.
    margin: Option<usize>,
    /// Whether `indent` was applied to the map of tokens itself, and not just to one text.
    is_indented_whole: bool,
}

impl Line {
    fn push(&mut self, character: char) {
        match character {
            '\n' => {
                (self.indentation, self.has_text) = (0, false);
                (self.has_colon, self.value) = (false, None);
            }
            ' ' => self.indentation += usize::from(!self.has_text),
            ':' if !self.has_colon => {
                self.has_colon = true;
                self.margin.get_or_insert(self.indentation);
            }
            _ if self.has_colon => self.value = self.value.or(Some(character)),
            _ => self.has_text = true,
        }
    }

    fn is_after_token(&self) -> bool {
        self.has_colon
            && Some(self.indentation) <= self.margin
            && !matches!(self.value, Some('|' | '>'))
            && !self.is_indented_whole
    }
}
