//! Writes a string in a given style, folding long lines.

use inlay_budget::Limit;

use super::output::Output;
use super::style::{is_break, is_printable};
use crate::Style;

/// A line is folded at its first space beyond this column.
const WIDTH: usize = 80;

#[derive(Clone, Copy)]
pub(super) enum Role {
    /// Before a `:` on the same line.
    SimpleKey,
    /// Anywhere else. Further lines start at `indent`.
    Foldable { indent: usize },
}

pub(super) fn write(
    output: &mut Output,
    text: &str,
    style: Style,
    role: Role,
) -> Result<(), Limit> {
    let indent = match role {
        Role::SimpleKey => None,
        Role::Foldable { indent } => Some(indent),
    };
    let quote = match style {
        Style::Literal | Style::Folded => return block(output, text, indent.unwrap_or_default()),
        Style::Plain if !text.contains(' ') => return output.push(text),
        Style::Plain => "",
        Style::SingleQuoted => "'",
        Style::DoubleQuoted => "\"",
    };
    output.push(quote)?;
    flow(output, text, style, indent)?;
    output.push(quote)
}

fn block(output: &mut Output, text: &str, indent: usize) -> Result<(), Limit> {
    output.push("|")?;
    if text.starts_with(|first| first == ' ' || is_break(first)) {
        output.push("2")?;
    }
    output.push(match text.strip_suffix(is_break) {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
        Some(_) => "",
    })?;
    output.push_char('\n')?;
    for line in text.split_inclusive(is_break) {
        output.budget().steps(1)?;
        let content = line.trim_end_matches(is_break);
        if !content.is_empty() {
            output.start_line(indent)?;
            output.push(content)?;
        }
        if let Some(line_break) = line.chars().next_back().filter(|&last| is_break(last)) {
            output.push_char(line_break)?;
        }
    }
    Ok(())
}

fn push_indented(output: &mut Output, character: char, indent: usize) -> Result<(), Limit> {
    if output.column() == 0 && !is_break(character) {
        output.start_line(indent)?;
    }
    output.push_char(character)
}

fn flow(output: &mut Output, text: &str, style: Style, indent: Option<usize>) -> Result<(), Limit> {
    let escapes = style == Style::DoubleQuoted;
    // A quirk of go-yaml: after a leading byte order mark it escapes every character.
    let escapes_all = text.starts_with('\u{feff}');
    let (mut rest, mut after_word) = (text, false);
    loop {
        if output.column() > 0 && !escapes_all {
            let run;
            (run, rest) = split_off_run(rest, indent.map(|_| output.column()));
            output.push(run)?;
            after_word = run.bytes().last().map_or(after_word, |last| last != b' ');
        }
        let mut characters = rest.chars();
        let Some(character) = characters.next() else {
            return Ok(());
        };
        rest = characters.as_str();
        let next = characters.next();
        output.budget().steps(if escapes { 3 } else { 1 })?;
        let may_fold = character == ' '
            && after_word
            && output.column() > WIDTH
            && next.is_some_and(|next| escapes || next != ' ');
        if escapes && (escapes_all || needs_escape(character)) {
            escape(output, character)?;
        } else if let Some(indent) = indent.filter(|_| may_fold) {
            output.start_line(indent)?;
            if next == Some(' ') {
                output.push("\\")?;
            }
        } else if style == Style::Plain {
            output.push_char(character)?;
        } else {
            push_indented(output, character, indent.unwrap_or_default())?;
            if character == '\'' && !escapes {
                output.push("'")?;
            }
        }
        after_word = character != ' ';
    }
}

/// Splits off the start that needs no escape and, if the line is at `column`, no folding.
fn split_off_run(text: &str, column: Option<usize>) -> (&str, &str) {
    let room = column.map_or(usize::MAX, |column| (WIDTH + 1).saturating_sub(column));
    let is_ordinary = |&(index, byte): &(usize, u8)| match byte {
        b' ' => index < room,
        b'"' | b'\'' | b'\\' => false,
        _ => byte.is_ascii_graphic(),
    };
    let length = text.bytes().enumerate().take_while(is_ordinary).count();
    text.split_at_checked(length).unwrap_or(("", text))
}

fn needs_escape(character: char) -> bool {
    !is_printable(character) || is_break(character) || matches!(character, '"' | '\\')
}

fn escape(output: &mut Output, character: char) -> Result<(), Limit> {
    let code = u32::from(character);
    let (letter, digits) = match character {
        '\0' => ('0', 0),
        '\u{7}' => ('a', 0),
        '\u{8}' => ('b', 0),
        '\t' => ('t', 0),
        '\n' => ('n', 0),
        '\u{b}' => ('v', 0),
        '\u{c}' => ('f', 0),
        '\r' => ('r', 0),
        '\u{1b}' => ('e', 0),
        '"' | '\\' => (character, 0),
        '\u{a0}' => ('_', 0),
        '\u{2028}' => ('L', 0),
        '\u{2029}' => ('P', 0),
        ..='\u{ff}' => ('x', 2),
        ..='\u{ffff}' => ('u', 4),
        _ => ('U', 8),
    };
    output.push_char('\\')?;
    output.push_char(letter)?;
    (0..digits)
        .rev()
        .filter_map(|place| char::from_digit((code >> (4 * place)) & 0xf, 16))
        .try_for_each(|digit| output.push_char(digit.to_ascii_uppercase()))
}
