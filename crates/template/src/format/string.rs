//! Strings under the verbs of `printf`, and Go's quoting.

use inlay_budget::Limit;

use super::spec::Spec;
use crate::utf8::{characters, is_invalid, is_printable};
use crate::writer::Writer;

/// The steps of asking whether a character beyond ASCII is printable.
pub(super) const UNICODE_STEPS: usize = 20;

/// Writes `text`, unless the verb does not suit strings.
pub(super) fn write(out: &mut Writer<'_>, text: &[u8], spec: &Spec) -> Result<bool, Limit> {
    match spec.verb {
        'v' if spec.go_syntax => write_padded_quoted(out, text, spec)?,
        'v' | 's' => write_plain(out, text, spec)?,
        'q' => write_padded_quoted(out, text, spec)?,
        'x' | 'X' => write_hexadecimal(out, text, spec)?,
        _ => return Ok(false),
    }
    Ok(true)
}

pub(super) fn write_plain(out: &mut Writer<'_>, text: &[u8], spec: &Spec) -> Result<(), Limit> {
    let text = truncated(text, spec, out)?;
    spec.pad(out, text)
}

/// Writes Go's `%q`.
pub(crate) fn write_quoted(out: &mut Writer<'_>, text: &[u8]) -> Result<(), Limit> {
    quote(out, text, '"', false)
}

pub(super) fn quote(
    out: &mut Writer<'_>,
    text: &[u8],
    quote: char,
    ascii_only: bool,
) -> Result<(), Limit> {
    out.reserve(text.len() + 2)?;
    out.push_char(quote)?;
    let is_plain =
        |byte: u8| matches!(byte, b' '..=b'~') && byte != b'\\' && char::from(byte) != quote;
    out.push_escaped(text, is_plain, &|out, character, spelling| {
        let code = u32::from(character);
        out.flag_if_invalid(character, spelling);
        if !character.is_ascii() {
            out.budget().steps(UNICODE_STEPS)?;
        }
        match (character, spelling) {
            (_, &[byte]) if is_invalid(character, spelling) => {
                out.push_hexadecimal("\\x", byte.into(), 2)
            }
            ('\x07', _) => out.push("\\a"),
            ('\x08', _) => out.push("\\b"),
            ('\x0c', _) => out.push("\\f"),
            ('\n', _) => out.push("\\n"),
            ('\r', _) => out.push("\\r"),
            ('\t', _) => out.push("\\t"),
            ('\x0b', _) => out.push("\\v"),
            (' '..='~', &[byte]) => out.push([b'\\', byte]),
            (..='\x7f', _) => out.push_hexadecimal("\\x", code, 2),
            _ if !ascii_only && is_printable(character) => out.push(spelling),
            (..='\u{ffff}', _) => out.push_hexadecimal("\\u", code, 4),
            _ => out.push_hexadecimal("\\U", code, 8),
        }
    })?;
    out.push_char(quote)
}

fn truncated<'t>(text: &'t [u8], spec: &Spec, out: &Writer<'_>) -> Result<&'t [u8], Limit> {
    let Some(precision) = spec.precision else {
        return Ok(text);
    };
    out.budget().scan(precision.min(text.len()) * 2)?;
    let length = characters(text)
        .take(precision)
        .map(|(_, spelling)| spelling.len())
        .sum();
    Ok(text.get(..length).unwrap_or(text))
}

fn write_padded_quoted(out: &mut Writer<'_>, text: &[u8], spec: &Spec) -> Result<(), Limit> {
    let text = truncated(text, spec, out)?;
    let mut quoted = out.scratch();
    out.budget().scan(text.len())?;
    if spec.sharp && fits_backquotes(text) {
        [b"`", text, b"`"]
            .into_iter()
            .try_for_each(|part| quoted.push(part))?;
    } else {
        quote(&mut quoted, text, '"', spec.plus)?;
    }
    spec.pad(out, quoted.as_bytes())
}

fn fits_backquotes(text: &[u8]) -> bool {
    let is_unfit = |character: char| {
        matches!(character, '`' | '\u{feff}') || (character.is_ascii_control() && character != '\t')
    };
    str::from_utf8(text).is_ok_and(|text| !text.contains(is_unfit))
}

fn write_hexadecimal(out: &mut Writer<'_>, text: &[u8], spec: &Spec) -> Result<(), Limit> {
    let bytes = spec
        .precision
        .and_then(|precision| text.get(..precision))
        .unwrap_or(text);
    out.budget().steps(bytes.len())?;
    let mut digits = out.scratch();
    for (index, &byte) in bytes.iter().enumerate() {
        if spec.space && index > 0 {
            digits.push(" ")?;
        }
        let has_prefix = spec.sharp && (spec.space || index == 0);
        digits.push_hexadecimal(if has_prefix { "0x" } else { "" }, byte.into(), 2)?;
    }
    let mut digits = digits.into_bytes();
    if spec.verb == 'X' {
        digits.make_ascii_uppercase();
    }
    spec.pad(out, &digits)
}
