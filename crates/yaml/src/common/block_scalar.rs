//! Scalars under `|` and `>`.

use std::iter::repeat_n;
use std::ops::Range;

use super::cursor::{Cursor, is_break};
use crate::{Scalar, Style};

struct Header {
    style: Style,
    /// `-` drops the last line break, and `+` keeps the empty lines after it too.
    chomping: Option<u8>,
    /// How much deeper than its parent the text is indented, if that is stated.
    depth: Option<usize>,
}

/// Reads the scalar, and leaves the cursor at the end of its last line.
pub(super) fn read(cursor: &mut Cursor<'_>, margin: usize) -> Option<(Range<usize>, Scalar)> {
    let start = cursor.offset();
    let header = header(cursor)?;
    let indent = match header.depth {
        Some(depth) => margin.saturating_sub(1) + depth,
        None => first_indent(*cursor).filter(|&indent| indent >= margin.max(1))?,
    };
    let (mut text, mut end) = (String::new(), None);
    let mut previous: Option<&str> = None;
    let breaks = loop {
        let mut ahead = *cursor;
        let breaks = skip_empty_lines(&mut ahead, indent);
        if ahead.column() < indent || ahead.is_at_end() {
            break breaks;
        }
        let line = ahead.take_until(|_| false);
        let folds = |line: &str| header.style == Style::Folded && !line.starts_with(' ');
        match previous {
            Some(previous) if folds(previous) && folds(line) && breaks == 1 => text.push(' '),
            Some(previous) if !(folds(previous) && folds(line)) => {
                text.extend(repeat_n('\n', breaks));
            }
            _ => text.extend(repeat_n('\n', breaks.saturating_sub(1))),
        }
        text.push_str(line);
        if line.bytes().any(|byte| byte != b' ') {
            end = Some(ahead.offset());
        }
        (*cursor, previous) = (ahead, Some(line));
    };
    let kept = match header.chomping {
        Some(b'-') => 0,
        Some(_) => breaks,
        None => breaks.min(1),
    };
    text.extend(repeat_n('\n', kept));
    let (style, tag) = (header.style, None);
    Some((start..end?, Scalar { text, style, tag }))
}

/// Reads up to the end of the line.
fn header(cursor: &mut Cursor<'_>) -> Option<Header> {
    let mut header = Header {
        style: match cursor.peek() {
            b'|' => Style::Literal,
            _ => Style::Folded,
        },
        chomping: None,
        depth: None,
    };
    loop {
        cursor.skip(1);
        match cursor.peek() {
            sign @ (b'-' | b'+') if header.chomping.is_none() => header.chomping = Some(sign),
            digit @ b'1'..=b'9' if header.depth.is_none() => {
                header.depth = Some((digit - b'0').into());
            }
            _ => break,
        }
    }
    cursor.skip_spaces();
    if cursor.peek() == b'#' {
        cursor.take_until(|_| false);
    }
    is_break(cursor.peek()).then_some(header)
}

/// The column of the first text, unless an empty line before it is longer.
fn first_indent(mut cursor: Cursor<'_>) -> Option<usize> {
    let mut longest = 0;
    while cursor.skip_break() {
        cursor.skip_spaces();
        longest = longest.max(cursor.column());
    }
    (cursor.column() == longest).then_some(longest)
}

/// Skips line breaks, each with up to `indent` spaces after it, and counts them.
fn skip_empty_lines(cursor: &mut Cursor<'_>, indent: usize) -> usize {
    let mut breaks = 0;
    while cursor.skip_break() {
        let spaces = cursor.rest().iter().take(indent);
        cursor.skip(spaces.take_while(|&&byte| byte == b' ').count());
        breaks += 1;
    }
    breaks
}
