//! What a template has printed so far, piece by piece.

use std::slice;

use inlay_budget::{Limit, MAX_RENDERED_SIZE};

use crate::error::{Error, Result};
use crate::format;
use crate::functions::{LONGEST_REDACTED, made_from};
use crate::pieces::{PIECE_SIZE, UNPRINTED};
use crate::rendering::{SecretText, redact};
use crate::syntax::{LIBRARY_OFFSET, Origin, Span, Tree};
use crate::value::{Data, Provenance, STRING_SIZE, Str, Value};
use crate::writer::Writer;
use crate::{Flaw, Library, Piece, PieceKind, Rendering};

pub(super) struct Output<'a> {
    text: Writer<'a>,
    pieces: Vec<Piece>,
    secrets: Vec<SecretText>,
    /// The sources and the flaws of all that was printed.
    provenance: Provenance,
}

impl<'a> Output<'a> {
    /// Boxed, because each nested `include` call keeps an `Output` on the stack.
    pub(super) fn new(text: Writer<'a>) -> Box<Self> {
        Box::new(Self {
            text,
            pieces: Vec::new(),
            secrets: Vec::new(),
            provenance: Provenance::default(),
        })
    }

    pub(super) fn literal(&mut self, span: Span, tree: &Tree) -> Result<()> {
        let start = self.text.len();
        self.append(span.of(&tree.source).as_bytes())?;
        self.end_piece(start, PieceKind::Literal, tree.piece_source(span.start))
    }

    /// Prints the value of the action at the offset `action`.
    pub(super) fn print(&mut self, value: &Value, action: usize) -> Result<()> {
        let (start, budget) = (self.text.len(), self.text.budget());
        self.write(value, action)?;
        let mut provenance = match value.holds_values() {
            true => made_from(slice::from_ref(value), "the action", budget)?,
            false => value.1.clone(),
        };
        if let Some(kind) = self.text.formatting.take_flaw() {
            provenance.inherit(&Provenance::flawed(Flaw::of(kind, "the action")), budget);
        }
        if provenance.is_secret() {
            budget.allocate(PIECE_SIZE)?;
            self.secrets.push(SecretText {
                range: start..self.text.len(),
                redacted: provenance.redacted().cloned(),
            });
        }
        if !provenance.flaws().is_empty() {
            provenance.change(budget, |marks| {
                for flaw in &mut marks.flaws {
                    flaw.printed_at.get_or_insert(action);
                }
            });
        }
        self.provenance.inherit(&provenance, budget);
        Ok(())
    }

    fn write(&mut self, value: &Value, action: usize) -> Result<()> {
        let start = self.text.len();
        let kind = match &value.0 {
            Data::Missing(_) | Data::Nil(_) => return Err(nothing_to_print(value)),
            Data::String(string) => return self.print_string(string, action),
            Data::List(_) | Data::Map(_) | Data::Object(_) => PieceKind::Text,
            _ => PieceKind::Scalar,
        };
        format::write_value(&mut self.text, value)?;
        self.check_room(0)?;
        self.end_piece(start, kind, action)
    }

    /// What `include` gives.
    pub(super) fn into_pieces(mut self) -> Result<Value> {
        let budget = self.text.budget();
        budget.allocate(STRING_SIZE + PIECE_SIZE + self.text.len())?;
        if let Some(redacted) = self.redacted_text() {
            budget.allocate(redacted.len())?;
            self.provenance
                .change(budget, |marks| marks.redacted = Some(redacted.into()));
        }
        let text = self.text.finish().with_pieces(self.pieces);
        Ok(Value(Data::String(text), self.provenance))
    }

    /// The text without its secret values, if it has any and is short enough for a message.
    fn redacted_text(&self) -> Option<Vec<u8>> {
        let shown_length = self.secrets.iter().fold(self.text.len(), |length, secret| {
            let stand_in = secret.redacted.as_ref().map_or(1, |text| text.len());
            length - secret.range.len() + stand_in
        });
        (!self.secrets.is_empty() && shown_length <= LONGEST_REDACTED)
            .then(|| redact(self.text.as_bytes(), &self.secrets))
    }

    /// What `tpl` gives.
    pub(super) fn into_one_piece(mut self) -> Result<Value> {
        let from_serialiser = self.pieces.iter().any(Piece::is_from_serialiser);
        let made =
            from_serialiser.then(|| Piece::new(0..self.text.len(), PieceKind::MadeFromSerialised));
        self.pieces = made.into_iter().collect();
        self.into_pieces()
    }

    pub(super) fn into_rendering(
        self,
        tree: &Tree,
        library: Option<&Library>,
    ) -> Result<Rendering> {
        let mut pieces = self.pieces;
        let text = String::from_utf8(self.text.into_bytes())
            .map_err(|error| not_utf8(error.utf8_error().valid_up_to(), &pieces, tree, library))?;
        // Two actions can each print part of one character. Merge them, as a piece must be UTF-8.
        pieces.dedup_by(|piece, before| {
            let is_split = !text.is_char_boundary(piece.range.start);
            if is_split {
                *before = Piece {
                    source: before.source,
                    ..Piece::new(before.range.start..piece.range.end, PieceKind::Text)
                };
            }
            is_split
        });
        Ok(Rendering {
            text,
            pieces,
            flaws: self.provenance.flaws().to_vec(),
            secrets: self.secrets,
        })
    }

    fn print_string(&mut self, string: &Str, action: usize) -> Result<()> {
        let start = self.text.len();
        self.append(string)?;
        if string.pieces().is_empty() {
            return self.end_piece(start, PieceKind::Text, action);
        }
        self.text
            .budget()
            .allocate(string.pieces().len() * PIECE_SIZE)?;
        self.pieces
            .extend(string.pieces().iter().map(|piece| Piece {
                range: start + piece.range.start..start + piece.range.end,
                source: if piece.source == UNPRINTED {
                    action
                } else {
                    piece.source
                },
                ..*piece
            }));
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        self.check_room(bytes.len())?;
        self.text.push(bytes)
    }

    fn check_room(&self, more: usize) -> Result<(), Limit> {
        if self.text.len() + more > MAX_RENDERED_SIZE {
            return Err(self.text.budget().exceed(Limit::RenderedSize));
        }
        Ok(())
    }

    fn end_piece(&mut self, start: usize, kind: PieceKind, source: usize) -> Result<()> {
        self.text.budget().allocate(PIECE_SIZE)?;
        self.pieces.push(Piece {
            source,
            ..Piece::new(start..self.text.len(), kind)
        });
        Ok(())
    }
}

#[cold]
fn nothing_to_print(value: &Value) -> Error {
    let cause = match value.0 {
        Data::Missing(Some(_)) => "there is no value to print",
        _ => {
            "there is no value to print: it is null or missing; give it a default, or test it with `if`"
        }
    };
    Error::evaluation(cause).explained_by(slice::from_ref(value))
}

#[cold]
fn not_utf8(offset: usize, pieces: &[Piece], tree: &Tree, library: Option<&Library>) -> Error {
    let start = pieces
        .iter()
        .find(|piece| piece.range.contains(&offset))
        .map_or(0, |piece| piece.source);
    let (origin, source, start) = match library.zip(start.checked_sub(LIBRARY_OFFSET)) {
        Some((library, start)) => (Origin::Library, library.source(), start),
        None => (tree.origin, &*tree.source, start),
    };
    let length = source
        .get(start..)
        .and_then(|action| action.find("}}"))
        .map_or(0, |end| end + 2);
    let cause = "the printed text is not valid UTF-8; encode binary data with b64enc, and do not cut a character in two";
    let end = start + length;
    origin.place(Error::evaluation(cause), Span { start, end }, source)
}
