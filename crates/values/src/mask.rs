//! Writes the text that YAML gets to see, with a marker in place of each printed value.

use std::cell::Cell;
use std::ops::Range;

use inlay_budget::Budget;
use inlay_template::{Piece, PieceKind, Rendering};

use crate::Error;
use crate::serialised::Shape;

/// A code point that Unicode reserves for a program's own use, and that YAML takes as a letter.
pub(crate) const MARKER: &str = "\u{FDD0}";

/// Whose template printed the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// The object's own annotation, where printed text may be parsed as YAML.
    Annotation,
    /// An administrator's rule. Printed text may be the requester's, so it never adds structure.
    Rule,
}

/// What stands in the masked text for a piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    /// The piece itself.
    Paste,
    /// A marker.
    Mask,
    /// A marker for text that is put back exactly as it was printed.
    Verbatim,
    /// A marker after `#`. It is a comment, and disappears, unless it is inside a scalar.
    Probe,
}

/// The treatment of each piece.
#[derive(Clone)]
pub(crate) struct Plan<'r> {
    pub rendering: &'r Rendering,
    pub author: Author,
    pub treatments: Vec<Treatment>,
}

pub(crate) struct Masked<'r> {
    pub text: String,
    rendering: &'r Rendering,
    /// One for each marker in the text, in order.
    slots: Vec<Slot<'r>>,
    /// Where each piece starts in the text.
    starts: Vec<usize>,
    /// The last answer of `slots_before`.
    last_count: Cell<usize>,
}

/// What a marker stands for.
pub(crate) struct Slot<'r> {
    /// The marker's offset in the masked text.
    at: usize,
    pub index: usize,
    pub piece: &'r Piece,
    pub text: &'r str,
    pub shape: Shape,
    pub is_verbatim: bool,
}

impl<'r> Plan<'r> {
    pub fn new(rendering: &'r Rendering, author: Author) -> Self {
        let treatment = |piece: &Piece| match (piece.kind, author) {
            (PieceKind::Literal, _) => Treatment::Paste,
            (_, Author::Rule) => Treatment::Mask,
            (PieceKind::Text | PieceKind::Scalar, _) if !piece.laid_out => Treatment::Mask,
            _ => Treatment::Paste,
        };
        let treatments = rendering.pieces.iter().map(treatment).collect();
        Self {
            rendering,
            author,
            treatments,
        }
    }

    pub fn text_of(&self, piece: &Piece) -> &'r str {
        let text = self.rendering.text.get(piece.range.clone());
        text.unwrap_or_default()
    }

    /// Marks `pieces` to be pasted, and returns whether the plan changed.
    pub fn paste(&mut self, pieces: &[usize]) -> bool {
        self.treat(pieces, Treatment::Paste)
    }

    pub fn treat(&mut self, pieces: &[usize], treatment: Treatment) -> bool {
        let mut changed = false;
        for &index in pieces {
            if let Some(planned) = self.treatments.get_mut(index) {
                changed |= std::mem::replace(planned, treatment) != treatment;
            }
        }
        changed
    }

    pub fn mask(&self, budget: &Budget) -> Result<Masked<'r>, Error> {
        let pieces = &self.rendering.pieces;
        budget.allocate(pieces.len() * size_of::<usize>())?;
        let mut masked = Masked {
            text: String::new(),
            rendering: self.rendering,
            slots: Vec::new(),
            last_count: Cell::new(0),
            starts: Vec::with_capacity(pieces.len()),
        };
        for (index, (piece, &treatment)) in pieces.iter().zip(&self.treatments).enumerate() {
            masked.starts.push(masked.text.len());
            let text = self.text_of(piece);
            if treatment == Treatment::Paste {
                masked.push_pasted(index, piece, text, budget)?;
                continue;
            }
            if treatment == Treatment::Probe {
                masked.text.push('#');
            }
            masked.push_slot(index, piece, text, treatment, budget)?;
        }
        Ok(masked)
    }
}

impl<'r> Masked<'r> {
    /// Appends pasted text. A marker character in it gets a slot too, so markers cannot be forged.
    fn push_pasted(
        &mut self,
        index: usize,
        piece: &'r Piece,
        text: &str,
        budget: &Budget,
    ) -> Result<(), Error> {
        budget.allocate(2 * text.len())?;
        if text.is_ascii() {
            self.text.push_str(text);
            return Ok(());
        }
        for (number, part) in split_at_markers(text).enumerate() {
            if number > 0 {
                self.push_slot(index, piece, MARKER, Treatment::Verbatim, budget)?;
            }
            self.text.push_str(part);
        }
        Ok(())
    }

    fn push_slot(
        &mut self,
        index: usize,
        piece: &'r Piece,
        text: &'r str,
        treatment: Treatment,
        budget: &Budget,
    ) -> Result<(), Error> {
        budget.allocate(2 * size_of::<Slot<'_>>())?;
        let is_verbatim = treatment == Treatment::Verbatim;
        let shape = if is_verbatim {
            Shape::Text
        } else {
            Shape::of(piece, text)
        };
        let (before, after) = shape.around_marker();
        self.text.push_str(before);
        self.slots.push(Slot {
            at: self.text.len(),
            index,
            piece,
            text,
            shape,
            is_verbatim,
        });
        self.text.push_str(MARKER);
        self.text.push_str(after);
        Ok(())
    }

    pub fn slots_in(&self, span: &Range<usize>) -> &[Slot<'r>] {
        let first = self.slots_before(span.start);
        let end = self.slots_before(span.end);
        self.slots.get(first..end).unwrap_or_default()
    }

    /// The document is read in order, so the last answer or the next is mostly right.
    fn slots_before(&self, offset: usize) -> usize {
        let is_before = |index: usize| self.slots.get(index).is_some_and(|it| it.at < offset);
        let last = self.last_count.get();
        let count = match (is_before(last), last) {
            (true, _) if !is_before(last + 1) => last + 1,
            (false, 0) => 0,
            (false, _) if is_before(last - 1) => last,
            _ => self.slots.partition_point(|slot| slot.at < offset),
        };
        self.last_count.set(count);
        count
    }

    pub fn text_in(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// The piece that `offset` in the masked text lies in, and where it starts there.
    fn piece_at(&self, offset: usize) -> Option<(&'r Piece, usize)> {
        let index = self.starts.partition_point(|&start| start <= offset);
        let index = index.checked_sub(1)?;
        let piece = self.rendering.pieces.get(index)?;
        Some((piece, *self.starts.get(index)?))
    }

    /// Whether the template's own text stands at `offset`.
    pub fn is_literal(&self, offset: usize) -> bool {
        self.piece_at(offset)
            .is_some_and(|(piece, _)| piece.kind == PieceKind::Literal)
    }

    /// Whether any of `span` was made from a Secret's data.
    pub fn is_secret(&self, span: &Range<usize>) -> bool {
        if !self.rendering.has_secrets() || span.is_empty() {
            return false;
        }
        let ends = self.piece_at(span.start).zip(self.piece_at(span.end - 1));
        ends.is_none_or(|((first, _), (last, _))| {
            self.rendering
                .is_secret(&(first.range.start..last.range.end))
        })
    }

    /// The offset in the template of what stands at `offset` in the masked text.
    pub fn source_of(&self, offset: usize) -> Option<usize> {
        let (piece, start) = self.piece_at(offset)?;
        if piece.kind != PieceKind::Literal {
            return Some(piece.source);
        }
        let padding = match piece.indent {
            0 => 0,
            indent => indent.saturating_mul(self.text_in(start..offset).matches('\n').count()),
        };
        let distance = (offset - start).saturating_sub(padding);
        Some(piece.source.saturating_add(distance))
    }

    pub fn error(&self, message: impl Into<String>, offset: usize) -> Error {
        Error::new(message).at(self.source_of(offset))
    }

    pub fn yaml_error(&self, error: &inlay_yaml::Error, offset: usize) -> Error {
        Error::yaml("the rendered patch is not valid YAML", error).at(self.source_of(offset))
    }
}

pub(crate) fn split_at_markers(text: &str) -> impl Iterator<Item = &str> {
    text.split('\u{FDD0}')
}
