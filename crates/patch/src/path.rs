//! Paths in a document, and how messages show them.

use std::fmt;

/// The keys by which Kubernetes' own lists merge. Custom resources mostly follow them.
///
/// A path may name a list's item by the value of one of them.
pub const ITEM_KEYS: [&str; 10] = [
    "name",
    "mountPath",
    "devicePath",
    "containerPort",
    "port",
    "ip",
    "topologyKey",
    "uid",
    "key",
    "type",
];
/// The most characters that a message shows of one key or pointer.
const SHOWN_CHARACTERS: usize = 200;

/// One step from a map or a list to what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    /// A map's member.
    Key(String),
    /// A list's item, from 0.
    Index(usize),
}

impl From<&str> for PathStep {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for PathStep {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The steps of a JSON pointer, for a message. A number is taken to be an index.
pub(crate) fn steps_of(pointer: &str) -> Vec<PathStep> {
    let step = |token: &str| token.parse().map_or_else(|_| token.into(), PathStep::Index);
    inlay_json::pointer::tokens(pointer)
        .map(|token| step(&token))
        .collect()
}

/// Shows steps as `spec.containers[0].resources.limits["example.com/gpu"]`.
pub(crate) struct Dotted<'a>(pub(crate) &'a [PathStep]);

impl fmt::Display for Dotted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                PathStep::Index(index) => write!(f, "[{index}]")?,
                PathStep::Key(key) if !is_plain(key) => write!(f, "[{}]", Quoted(key))?,
                PathStep::Key(key) if position == 0 => f.write_str(key)?,
                PathStep::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

fn is_plain(key: &str) -> bool {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_-$".contains(&byte);
    (1..=SHOWN_CHARACTERS).contains(&key.len()) && key.bytes().all(is_word)
}

/// Shows the user's text in quotes, on one line and at a bounded length.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: String = self.0.chars().take(SHOWN_CHARACTERS).collect();
        let more = if shown.len() < self.0.len() {
            "..."
        } else {
            ""
        };
        write!(f, "{shown:?}{more}")
    }
}
