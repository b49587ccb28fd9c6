//! Bare and quoted scalars.

use std::ops::Range;

use super::cursor::{Cursor, END, is_blank, is_break};
use crate::{Scalar, Style};

/// Reads a quoted scalar, or the first line of a bare one.
pub(super) fn read(
    cursor: &mut Cursor<'_>,
    is_in_brackets: bool,
) -> Option<(Range<usize>, Scalar)> {
    let start = cursor.offset();
    let (text, style) = match cursor.peek() {
        b'\'' => (quoted(cursor, b'\'')?, Style::SingleQuoted),
        b'"' => (quoted(cursor, b'"')?, Style::DoubleQuoted),
        b'-' | b'?' | b':' if is_blank(cursor.peek_at(1)) => return None,
        b'?' | b':' if is_in_brackets => return None,
        END | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' | b'%'
        | b'@' | b'`' => return None,
        _ => (bare_line(cursor, is_in_brackets)?.to_owned(), Style::Plain),
    };
    let tag = None;
    Some((start..cursor.offset(), Scalar { text, style, tag }))
}

/// Reads bare text up to a comment, a key's colon or the line's end, without its last spaces.
fn bare_line<'t>(cursor: &mut Cursor<'t>, is_in_brackets: bool) -> Option<&'t str> {
    let is_bracket_syntax = |byte| matches!(byte, b',' | b'[' | b']' | b'{' | b'}' | b'?');
    let (rest, mut length) = (cursor.rest(), 0);
    for (index, &byte) in rest.iter().enumerate() {
        match byte {
            b' ' => continue,
            ..b' ' => break,
            b'#' if length < index => break,
            b':' if is_blank(cursor.peek_at(index + 1)) => break,
            b':' if is_in_brackets && is_bracket_syntax(cursor.peek_at(index + 1)) => return None,
            _ if is_in_brackets && is_bracket_syntax(byte) => break,
            _ => length = index + 1,
        }
    }
    let start = cursor.offset();
    cursor.skip(length);
    Some(cursor.text_in(start..start + length))
}

/// Adds the further lines of a bare scalar to its `text`, which ends at `end`. Gives the new end.
pub(super) fn fold(
    cursor: &mut Cursor<'_>,
    margin: usize,
    text: &mut String,
    mut end: usize,
) -> usize {
    loop {
        let mut ahead = *cursor;
        let breaks = ahead.skip_blanks();
        if breaks == 0 || ahead.column() < margin {
            return end;
        }
        let goes_on = ahead.peek() != b'#' && !ahead.is_at_document_marker();
        let Some(line) = bare_line(&mut ahead, false).filter(|line| goes_on && !line.is_empty())
        else {
            return end;
        };
        push_folded(text, breaks);
        text.push_str(line);
        (*cursor, end) = (ahead, ahead.offset());
    }
}

/// One line break stands for a space. More stand for the empty lines between them.
fn push_folded(text: &mut String, breaks: usize) {
    match breaks {
        1 => text.push(' '),
        _ => text.extend((1..breaks).map(|_| '\n')),
    }
}

fn quoted(cursor: &mut Cursor<'_>, quote: u8) -> Option<String> {
    let mut text = String::new();
    cursor.skip(1);
    loop {
        (!cursor.is_at_document_marker()).then_some(())?;
        let part = cursor.take_until(|byte| byte == quote || (byte == b'\\' && quote == b'"'));
        let next = cursor.peek();
        if is_break(next) {
            text.push_str(part.trim_end_matches(' '));
            push_folded(&mut text, cursor.skip_blanks());
            continue;
        }
        text.push_str(part);
        cursor.skip(1);
        match (next, cursor.peek()) {
            (END, _) => return None,
            (b'\\', b'\n' | b'\r') => text.extend((1..cursor.skip_blanks()).map(|_| '\n')),
            (b'\\', _) => text.push(escaped(cursor)?),
            (b'\'', b'\'') => {
                text.push('\'');
                cursor.skip(1);
            }
            _ => return Some(text),
        }
    }
}

/// The character that an escape stands for. The cursor is after its backslash.
fn escaped(cursor: &mut Cursor<'_>) -> Option<char> {
    let letter = cursor.peek();
    cursor.skip(1);
    let digits = match letter {
        b'"' | b'\\' | b'/' | b' ' => return Some(letter.into()),
        b'n' => return Some('\n'),
        b'r' => return Some('\r'),
        b't' => return Some('\t'),
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let mut code = 0;
    for &digit in cursor.rest().get(..digits)? {
        code = code * 16 + char::from(digit).to_digit(16)?;
    }
    cursor.skip(digits);
    char::from_u32(code)
}
