//! Serialised text in a rule. It is read on its own and put into the patch, so that no
//! quote or line break in it can reach the text around it.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_template::{Piece, PieceKind, Serialiser};
use inlay_yaml::{Content, Node};
use serde_json::Value;

use crate::Error;
use crate::indent::unindented;

/// The value in the stand-in for [`Shape::Entries`].
pub(crate) const STAND_IN_VALUE: &str = "0";

/// What a masked piece is to the YAML around it.
pub(crate) enum Shape {
    /// One scalar, or a part of one.
    Text,
    /// The entries of a block map, which may stand among others.
    Entries(Box<Node>),
    /// The items of a block list, which may stand among others.
    Items(Box<Node>),
}

impl Shape {
    pub fn of(piece: &Piece, text: &str, budget: &Budget) -> Result<Self, Error> {
        let may_be_block = text.contains(':') || text.starts_with('-');
        if piece.kind != PieceKind::Serialised(Serialiser::Yaml) || !may_be_block {
            return Ok(Self::Text);
        }
        let node = parse(&unindented(text, piece.indent, budget)?, budget).ok();
        budget.check()?;
        Ok(match node.flatten() {
            Some(node) if matches!(node.content, Content::Mapping(_)) => Self::Entries(node.into()),
            Some(node) if matches!(node.content, Content::Sequence(_)) => Self::Items(node.into()),
            _ => Self::Text,
        })
    }

    /// What is written before and after the marker, to give it this shape.
    pub fn around_marker(&self) -> (&'static str, &'static str) {
        match self {
            Self::Text => ("", ""),
            Self::Entries(_) => ("", ": 0"),
            Self::Items(_) => ("- ", ""),
        }
    }
}

/// The value that a serialiser wrote.
pub(crate) fn value(
    piece: &Piece,
    text: &str,
    shape: &Shape,
    by: Serialiser,
    budget: &Budget,
) -> Result<Value, Error> {
    if let Shape::Entries(node) | Shape::Items(node) = shape {
        return node.to_json(budget).map_err(unreadable);
    }
    let text = unindented(text, piece.indent, budget)?;
    budget.allocate(text.len())?;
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

/// `squote` escapes nothing, so quotes are read as escaped only if all of them are.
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
