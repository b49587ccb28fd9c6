//! A document as a tree, and its conversion to JSON.

use std::ops::Range;

use inlay_budget::Budget;
use serde_json::{Map, Value};

use crate::Error;

pub(crate) const COMPOUND_KEY: &str =
    "a key cannot be a map or a list; quote text that starts with `{` or `[`";

const STEPS_PER_NUMBER: usize = 12;
/// A JSON value with its share of what holds it.
const VALUE_BYTES: usize = 96;
/// A key's own allocation. Its value pays for its share of the map.
const KEY_BYTES: usize = 24;
/// A map's first allocation has room for eleven members, in the module.
const MAP_BYTES: usize = 448;

/// A value in a document. Aliases are already replaced by copies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Byte offsets in the text as it was given. A copy keeps the spans of the anchored node.
    ///
    /// A scalar's span has its quotes but not its anchor or tag. A block scalar's runs from its
    /// header to the end of its last line that is not blank.
    pub span: Range<usize>,
    /// What the node holds.
    pub content: Content,
}

/// The three kinds of node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Text that has no type yet.
    Scalar(Scalar),
    /// A list.
    Sequence(Vec<Node>),
    /// A map, with merge keys flattened. Repeated keys are kept, and the later one wins.
    Mapping(Vec<Entry>),
}

/// A key and its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Always a scalar.
    pub key: Node,
    /// The value.
    pub value: Node,
    /// Whether the entry came by `<<`.
    pub merged: bool,
}

/// Text, with what decides its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// The text, unescaped and folded.
    pub text: String,
    /// How it was written.
    pub style: Style,
    /// Its tag in full: `!!str` is `tag:yaml.org,2002:str`.
    pub tag: Option<String>,
}

/// How a scalar was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Bare.
    Plain,
    /// In `'`.
    SingleQuoted,
    /// In `"`.
    DoubleQuoted,
    /// A block under `|`.
    Literal,
    /// A block under `>`.
    Folded,
}

impl Scalar {
    /// A bare scalar with no tag.
    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            style: Style::Plain,
            tag: None,
        }
    }
}

impl Node {
    /// The JSON that Kubernetes makes of this node.
    pub fn to_json(&self, budget: &Budget) -> Result<Value, Error> {
        let here = |error: Error| error.at(self.span.start);
        self.charge(VALUE_BYTES, budget).map_err(here)?;
        match &self.content {
            Content::Scalar(scalar) => scalar.resolve().map_err(here),
            Content::Sequence(items) => items.iter().map(|item| item.to_json(budget)).collect(),
            Content::Mapping(entries) => {
                let mut members = Map::new();
                for Entry { key, value, .. } in entries {
                    members.insert(key.to_key(budget)?, value.to_json(budget)?);
                }
                Ok(Value::Object(members))
            }
        }
    }

    /// The JSON key that Kubernetes makes of this node.
    pub fn to_key(&self, budget: &Budget) -> Result<String, Error> {
        let key = self
            .charge(KEY_BYTES, budget)
            .and_then(|()| match &self.content {
                Content::Scalar(scalar) => scalar.key(),
                _ => Err(Error::new(COMPOUND_KEY)),
            });
        key.map_err(|error| error.at(self.span.start))
    }

    fn charge(&self, own_bytes: usize, budget: &Budget) -> Result<(), Error> {
        let bytes = match &self.content {
            Content::Scalar(scalar) => {
                let is_word = scalar.text.starts_with(char::is_alphabetic);
                budget.steps(if is_word { 0 } else { STEPS_PER_NUMBER })?;
                budget.scan(scalar.text.len())?;
                scalar.text.len()
            }
            Content::Sequence(_) => 0,
            Content::Mapping(_) => MAP_BYTES,
        };
        Ok(budget.allocate(own_bytes + bytes)?)
    }
}
