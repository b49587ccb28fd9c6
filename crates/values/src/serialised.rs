//! Reads serialised text in a rule separately from the patch, so that its quotes and line breaks
//! cannot affect the surrounding YAML.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_template::{Piece, PieceKind, Serialiser};
use inlay_yaml::Node;
use serde_json::Value;

use crate::Error;
use crate::indent::unindented;

/// The dummy value in the `MARKER: 0` entry that stands in for [`Shape::Entries`].
pub(crate) const STAND_IN_VALUE: &str = "0";

/// What a masked piece is to the YAML around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One scalar, or a part of one.
    Text,
    /// The entries of a block map, which may stand among others.
    Entries,
    /// The items of a block list, which may stand among others.
    Items,
}

impl Shape {
    /// The first line decides, because `toYaml` quotes a string that looks like a key or an item.
    pub fn of(piece: &Piece, text: &str) -> Self {
        if piece.kind != PieceKind::Serialised(Serialiser::Yaml) {
            return Self::Text;
        }
        let line = text.lines().next().unwrap_or_default();
        let after_key = after_quotes(line);
        if line.starts_with("- ") {
            Self::Items
        } else if line.starts_with("? ") || after_key.ends_with(':') || after_key.contains(": ") {
            Self::Entries
        } else {
            Self::Text
        }
    }

    /// What is written before and after the marker, to give it this shape.
    pub fn around_marker(self) -> (&'static str, &'static str) {
        match self {
            Self::Text => ("", ""),
            Self::Entries => ("", ": 0"),
            Self::Items => ("- ", ""),
        }
    }
}

/// What follows the quoted text that starts `line`, or all of a line that starts with no quote.
fn after_quotes(line: &str) -> &str {
    let mut characters = line.chars();
    let Some(quote) = characters
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    else {
        return line;
    };
    while let Some(character) = characters.next() {
        let is_doubled = character == '\'' && characters.as_str().starts_with('\'');
        if (quote == '"' && character == '\\') || (quote == '\'' && is_doubled) {
            characters.next();
        } else if character == quote {
            break;
        }
    }
    characters.as_str()
}

/// The value that a serialiser wrote.
pub(crate) fn value(
    piece: &Piece,
    text: &str,
    by: Serialiser,
    budget: &Budget,
) -> Result<Value, Error> {
    let text = unindented(text, piece.indent, budget)?;
    if by != Serialiser::Yaml {
        budget.allocate(text.len())?;
    }
    if by == Serialiser::SingleQuote {
        if let Some(inside) = text.strip_prefix('\'').and_then(|s| s.strip_suffix('\'')) {
            return Ok(single_quoted(inside).into());
        }
    } else if by != Serialiser::Yaml
        && let Ok(json) = Json::parse(text.to_string())
    {
        return Ok(json.to_value(budget)?);
    }
    match parse(&text, budget)? {
        Some(node) => node.to_json(budget).map_err(unreadable),
        None => Ok(Value::Null),
    }
}

/// `squote` escapes nothing, so `''` is read as an escape only if every quote is doubled.
fn single_quoted(inside: &str) -> String {
    if inside.split("''").any(|part| part.contains('\'')) {
        inside.to_owned()
    } else {
        inside.replace("''", "'")
    }
}

fn parse(text: &str, budget: &Budget) -> Result<Option<Node>, Error> {
    // `toYaml` cuts off its last line break, which a block scalar may need.
    budget.allocate(text.len())?;
    inlay_yaml::parse(&format!("{text}\n"), budget).map_err(unreadable)
}

fn unreadable(error: inlay_yaml::Error) -> Error {
    Error::yaml("this text is not one YAML value", &error)
}
