//! Quoting, joining with spaces, and indenting.

use memchr::memchr_iter;

use super::{Context, Rest};
use crate::error::{Error, Result};
use crate::format::{to_text, write_quoted, write_value};
use crate::number::to_size;
use crate::value::{Str, Value};
use crate::writer::Writer;
use crate::{Piece, PieceKind, Serialiser};

functions! {
    "quote" => quote: plain + printing,
    "squote" => squote: plain + printing,
    "cat" => cat: printing + joining,
    "indent" => indent: plain + printing,
    "nindent" => nindent: plain + printing,
}

fn quote(context: &Context, values: Rest<Value>) -> Result<Str> {
    let text = spaced(context, values, |out, value| {
        Ok(write_quoted(out, &to_text(value, out.scratch())?)?)
    })?;
    Ok(text.marked(PieceKind::Serialised(Serialiser::Quote)))
}

fn squote(context: &Context, values: Rest<Value>) -> Result<Str> {
    let text = spaced(context, values, |out, value| {
        out.push("'")?;
        write_value(out, value)?;
        Ok(out.push("'")?)
    })?;
    Ok(text.marked(PieceKind::Serialised(Serialiser::SingleQuote)))
}

fn cat(context: &Context, values: Rest<Value>) -> Result<Str> {
    spaced(context, values, write_value)
}

/// Writes the values that are not nil, with spaces between them.
fn spaced(
    context: &Context,
    Rest(mut values): Rest<Value>,
    write: fn(&mut Writer<'_>, &Value) -> Result<()>,
) -> Result<Str> {
    values.retain(|value| !value.is_nil());
    let mut out = context.writer().joining();
    out.push_separated(&values, b" ", &write)?;
    Ok(out.finish())
}

fn indent(context: &Context, spaces: i64, text: Str) -> Result<Str> {
    lay_out(context, "", spaces, &text)
}

fn nindent(context: &Context, spaces: i64, text: Str) -> Result<Str> {
    lay_out(context, "\n", spaces, &text)
}

fn lay_out(context: &Context, opening: &str, spaces: i64, text: &Str) -> Result<Str> {
    let spaces =
        to_size(spaces).ok_or_else(|| Error::evaluation("the number of spaces is negative"))?;
    let lines = 1 + memchr_iter(b'\n', text).count();
    context.budget.steps(lines + 2 * text.pieces().len())?;
    let mut out = context.writer();
    out.reserve(
        lines
            .saturating_mul(spaces)
            .saturating_add(opening.len() + text.len()),
    )?;
    out.push(opening)?;
    out.fill(b' ', spaces)?;
    let mut pieces = Vec::with_capacity(text.pieces().len() + 2);
    if out.len() > 0 {
        pieces.push(Piece::new(0..out.len(), PieceKind::Literal));
    }
    let whole = [Piece::new(0..text.len(), PieceKind::Text)];
    for piece in if text.pieces().is_empty() {
        &whole
    } else {
        text.pieces()
    } {
        let start = out.len();
        write_indented(
            &mut out,
            text.get(piece.range.clone()).unwrap_or_default(),
            spaces,
        )?;
        pieces.push(Piece {
            range: start..out.len(),
            indent: piece.indent + spaces,
            laid_out: piece.laid_out || piece.is_unprinted_text(),
            ..*piece
        });
    }
    Ok(out.finish().with_pieces(pieces))
}

fn write_indented(out: &mut Writer<'_>, text: &[u8], spaces: usize) -> Result<()> {
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        out.push(line)?;
        if line.ends_with(b"\n") {
            out.fill(b' ', spaces)?;
        }
    }
    Ok(())
}
