//! Chooses how a string is written.

use std::borrow::Cow;

use crate::timestamp::is_timestamp;
use crate::typing::{Typed, type_of_plain};
use crate::{Error, Style};

pub(super) const NEXT_LINE: char = '\u{85}';

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | NEXT_LINE | '\u{2028}' | '\u{2029}')
}

/// Whether go-yaml writes the character as it is.
pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

/// Go reads its own JSON back as YAML, and JSON leaves these unescaped.
pub(super) fn is_refused(character: char) -> bool {
    matches!(character, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')
}

pub(super) fn unwritable() -> Error {
    Error::new("a string holds a control character that cannot be written as YAML")
}

/// Reading that JSON back also folds U+0085, as it would any line break in quotes.
pub(super) fn as_go_reads_back(text: &str) -> Cow<'_, str> {
    if !text.contains(NEXT_LINE) {
        return text.into();
    }
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((line, tail)) = rest.split_once(NEXT_LINE) {
        rest = tail.trim_start_matches([' ', NEXT_LINE]);
        let gap = tail.get(..tail.len() - rest.len()).unwrap_or_default();
        folded.push_str(line.trim_end_matches(' '));
        match gap.matches(NEXT_LINE).count() {
            0 => folded.push(' '),
            empty_lines => folded.extend(std::iter::repeat_n('\n', empty_lines)),
        }
    }
    (folded + rest).into()
}

pub(super) fn choose(text: &str) -> Style {
    let shape = Shape::of(text);
    if shape.needs_escapes {
        Style::DoubleQuoted
    } else if shape.has_break && text.contains('\n') {
        match text.ends_with(' ') {
            true => Style::DoubleQuoted,
            false => Style::Literal,
        }
    } else if shape.has_indented_line || looks_typed(text) {
        Style::DoubleQuoted
    } else if shape.has_break || shape.has_separator || has_unsafe_end(text) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

#[derive(Default)]
struct Shape {
    /// An unprintable character, or a space at the end of a line.
    needs_escapes: bool,
    has_break: bool,
    has_indented_line: bool,
    /// What would end a bare scalar: `: ` or ` #`.
    has_separator: bool,
}

impl Shape {
    fn of(text: &str) -> Self {
        let mut shape = Self::default();
        let mut previous = 'a';
        for character in text.chars() {
            let breaks = is_break(character);
            shape.needs_escapes |= !is_printable(character) || (breaks && previous == ' ');
            shape.has_break |= breaks;
            shape.has_indented_line |= character == ' ' && is_break(previous);
            shape.has_separator |= matches!((previous, character), (':', ' ') | (' ', '#'));
            previous = character;
        }
        shape
    }
}

fn has_unsafe_end(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
}

/// Whether some YAML reader would take the bare text for something other than a string.
fn looks_typed(text: &str) -> bool {
    !matches!(type_of_plain(text), Typed::Text) || is_timestamp(text) || is_sexagesimal(text)
}

/// YAML 1.1's numbers in base 60, such as `1:30` and `190:20:30.15`.
fn is_sexagesimal(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    let is_digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    let is_place =
        |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.split_once(':').is_some_and(|(first, places)| {
        is_digits(first) && is_digits(fraction) && places.split(':').all(is_place)
    })
}
