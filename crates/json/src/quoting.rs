//! Writes a text as a JSON string.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

use crate::bytes::{Word, position};

/// Room for a usual receipt.
const USUAL_DOCUMENT: usize = 2048;

#[inline]
fn needs_escapes(text: &str) -> bool {
    let marks = |word: Word| word.below(b' ') | word.equal_to(b'"') | word.equal_to(b'\\');
    position(text.as_bytes(), marks).is_some()
}

fn escaped(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

#[inline]
pub(crate) fn quoted_size(text: &str) -> usize {
    match needs_escapes(text) {
        true => escaped(text).len(),
        false => text.len() + 2,
    }
}

pub(crate) fn push_quoted(out: &mut String, text: &str) {
    if needs_escapes(text) {
        return out.push_str(&escaped(text));
    }
    out.push('"');
    out.push_str(text);
    out.push('"');
}

pub(crate) fn quoted(text: &str) -> String {
    match needs_escapes(text) {
        true => escaped(text),
        false => ["\"", text, "\""].concat(),
    }
}

/// `value` as JSON, and that text as a JSON string, in one pass.
pub(crate) fn quoted_json(value: &impl Serialize) -> Result<String, serde_json::Error> {
    let mut out = Vec::with_capacity(USUAL_DOCUMENT);
    out.push(b'"');
    value.serialize(&mut Serializer::with_formatter(&mut out, InsideString))?;
    out.push(b'"');
    String::from_utf8(out).map_err(serde::ser::Error::custom)
}

/// Writes compact JSON with its quotes and backslashes escaped once more.
struct InsideString;

impl Formatter for InsideString {
    fn begin_string<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(br#"\""#)
    }

    fn end_string<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(br#"\""#)
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        match escape {
            CharEscape::Quote | CharEscape::ReverseSolidus => out.write_all(br"\\")?,
            _ => out.write_all(br"\")?,
        }
        CompactFormatter.write_char_escape(out, escape)
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, out: &mut W, raw: &str) -> io::Result<()> {
        let quoted = escaped(raw);
        out.write_all(
            quoted
                .as_bytes()
                .get(1..quoted.len() - 1)
                .unwrap_or_default(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_written_as_serde_json_writes_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let characters = (0..random.usize(..6))
                .flat_map(|_| random.choice(['a', '"', '\\', '/', '\n', '\x01', '\x7f', 'é']));
            let text = String::from_iter(characters);
            let raw = serde_json::value::to_raw_value(&text).unwrap();
            let document = (serde_json::json!({&text: [&text, 1.5, null]}), raw);
            let once = serde_json::to_string(&document).unwrap();
            assert_eq!(
                quoted_json(&document).unwrap(),
                serde_json::to_string(&once).unwrap()
            );
            let expected = serde_json::to_string(&text).unwrap();
            assert_eq!(
                (quoted_size(&text), quoted(&text)),
                (expected.len(), expected)
            );
        }
    }
}
