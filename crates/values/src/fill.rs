//! Puts printed values back into the text of a scalar.

use inlay_budget::Budget;
use inlay_yaml::{Scalar, Style};

use crate::Error;
use crate::indent::unindented;
use crate::mask::{MARKER, Slot, split_at_markers};

/// The text of `scalar`, written as `source`, with each marker replaced by its slot's value.
pub(crate) fn fill(
    scalar: &Scalar,
    source: &str,
    slots: &[Slot<'_>],
    budget: &Budget,
) -> Result<String, Error> {
    let parts: &[&str] = match scalar.text == MARKER {
        true => &["", ""],
        false => &Vec::from_iter(split_at_markers(&scalar.text)),
    };
    let (Some((tail, parts)), true) = (parts.split_last(), parts.len() == slots.len() + 1) else {
        return Err(Error::new(
            "an escape for U+FDD0 cannot share a scalar with a printed value; print it too",
        ));
    };
    let size = scalar.text.len() + slots.iter().map(|slot| slot.text.len()).sum::<usize>();
    budget.steps(2 * slots.len())?;
    budget.allocate(size)?;
    let is_plain = scalar.style == Style::Plain;
    let is_block = matches!(scalar.style, Style::Literal | Style::Folded);
    let margin = is_block.then(|| block_margin(source, &scalar.text));

    let mut text = String::with_capacity(size);
    let (mut end_of_values, mut stand_in_rest) = (0, "");
    for (part, slot) in parts.iter().zip(slots) {
        let (before, after) = slot.shape.around_marker();
        let part = part.strip_prefix(stand_in_rest).unwrap_or(part);
        push_literal(
            &mut text,
            part.strip_suffix(before).unwrap_or(part),
            is_plain,
        );
        // In a block scalar, indentation beyond the block's margin is part of the text.
        let padding = slot.piece.indent.min(margin.unwrap_or(usize::MAX));
        let padding = if slot.is_verbatim { 0 } else { padding };
        text.push_str(&unindented(slot.text, padding, budget)?);
        if !slot.text.is_empty() {
            end_of_values = text.len();
        }
        stand_in_rest = after;
    }
    let tail = tail.strip_prefix(stand_in_rest).unwrap_or(tail);
    match slots.last() {
        Some(last) if is_block && matches!(tail, "" | "\n") => chomp(&mut text, tail, source, last),
        _ => push_literal(&mut text, tail, is_plain),
    }
    if is_plain {
        text.truncate(
            text.trim_end_matches([' ', '\t', '\n'])
                .len()
                .max(end_of_values),
        );
    }
    Ok(text)
}

/// Appends template text. A plain scalar has no leading space, even after an empty value.
fn push_literal(text: &mut String, part: &str, is_plain: bool) {
    text.push_str(if is_plain && text.is_empty() {
        part.trim_start_matches([' ', '\t', '\n'])
    } else {
        part
    });
}

/// Ends a block scalar whose last line ends with a value.
fn chomp(text: &mut String, line_break: &str, source: &str, last: &Slot<'_>) {
    let header = source.split_whitespace().next().unwrap_or_default();
    if header.contains('-') && (last.piece.indent > 0 || last.text.is_empty()) {
        text.truncate(text.trim_end_matches('\n').len());
    } else if header.contains('+') || !(text.is_empty() || text.ends_with('\n')) {
        text.push_str(line_break);
    }
}

/// The spaces that YAML has taken off each line of a block scalar.
fn block_margin(source: &str, text: &str) -> usize {
    fn first_indent<'t>(mut lines: impl Iterator<Item = &'t str>) -> usize {
        let line = lines
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default();
        line.len() - line.trim_start_matches(' ').len()
    }
    first_indent(source.lines().skip(1)).saturating_sub(first_indent(text.lines()))
}
