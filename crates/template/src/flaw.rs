//! What can be wrong with a value that Go computes without an error.

use std::rc::Rc;

/// The most flaws that are kept of one value or text, besides the first refusal of each kind.
const MOST_FLAWS: usize = 16;

/// A reason to doubt that a printed value is what its author meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub(crate) kind: FlawKind,
    pub(crate) is_error: bool,
    message: Rc<str>,
    pub(crate) printed_at: Option<usize>,
}

/// The kinds of flaw. When one call has several, the last in this order is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FlawKind {
    /// Text that is no number was converted to zero.
    NotANumber,
    /// A list of one item was printed as `[a]`, which YAML also reads as that list.
    SingleItemList,
    /// A longer list was printed as `[a b]`.
    ListNotation,
    /// A map was printed as `map[a:1]`.
    MapNotation,
    /// Bytes that are not UTF-8 were replaced or escaped.
    MangledBytes,
    /// `printf` wrote a complaint such as `%!d(string=4)`.
    BadFormat,
    /// A decoder or a parser gave a stand-in for its result.
    Unreadable,
    /// A serialiser gave a stand-in for its result.
    Unwritable,
    /// `parseImage` was given an image that is yet to be filled in.
    BlankImage,
    /// The value was made from a missing one.
    Missing,
}

impl Flaw {
    /// Whether the value must not be stored. Otherwise it deserves a warning.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// Whether the value was made from an image that is yet to be filled in.
    pub fn is_of_blank_image(&self) -> bool {
        self.kind == FlawKind::BlankImage
    }

    /// One line that gives the cause and the cure. It holds no value.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The offset in the template of the action that printed the value.
    pub fn source(&self) -> Option<usize> {
        self.printed_at
    }

    pub(crate) fn new(kind: FlawKind, is_error: bool, message: &str) -> Self {
        Self {
            kind,
            is_error,
            message: message.into(),
            printed_at: None,
        }
    }

    /// The flaw that `maker`, a function or an action, has given its result.
    #[cold]
    pub(crate) fn of(kind: FlawKind, maker: &str) -> Self {
        let what = match kind {
            FlawKind::NotANumber => {
                "was given text that is not a number of that kind, and gave 0; trim or check it first"
            }
            FlawKind::SingleItemList | FlawKind::ListNotation => {
                "wrote a list in Go's notation, as [a b]; use toYaml, toJson or join"
            }
            FlawKind::MapNotation => {
                "wrote a map in Go's notation, as map[a:b]; use toYaml or toJson, or name one key"
            }
            FlawKind::MangledBytes => {
                "changed bytes that are not valid UTF-8; keep binary data in base64"
            }
            FlawKind::BadFormat => {
                "wrote a complaint such as %!d(string=a) in place of a value; give each verb one \
                 argument of its type, or use %v"
            }
            FlawKind::Unreadable => {
                "could not read its text, and gave a stand-in for the result; check the text's format"
            }
            FlawKind::Unwritable => {
                "could not write its value in that format, and gave a stand-in for the result"
            }
            FlawKind::BlankImage => {
                "was given a blank image, which has no parts; test it with `if`"
            }
            FlawKind::Missing => "was given a missing value; use required or default",
        };
        let is_error = !matches!(kind, FlawKind::NotANumber | FlawKind::SingleItemList);
        Self::new(kind, is_error, &format!("{maker} {what}"))
    }

    /// Names a missing value among the arguments' `flaws` first, since that is the likely cause.
    pub(crate) fn caused_by(mut self, flaws: &[Self]) -> Self {
        if let Some(missing) = flaws.iter().find(|it| it.kind == FlawKind::Missing)
            && self.is_error
        {
            self.message = format!("{}; {}", missing.message, self.message).into();
        }
        self
    }

    /// Adds this flaw to `flaws`, unless they have it or are full.
    pub(crate) fn add_to(&self, flaws: &mut Vec<Self>) {
        let is_first_error =
            || self.is_error && !flaws.iter().any(|it| it.is_error && it.kind == self.kind);
        if (flaws.len() < MOST_FLAWS || is_first_error()) && !flaws.contains(self) {
            flaws.push(self.clone());
        }
    }
}
