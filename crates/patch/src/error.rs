//! Why a patch was refused. No message holds a value, which may be a Secret's.

use std::fmt;

use inlay_budget::Limit;

use crate::path::{Dotted, PathStep, Quoted};

/// Why a patch was refused: one line that says where, what is wrong and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Detail {
    cause: Cause,
    patch_path: Vec<PathStep>,
    /// How the message names the place, if not by `patch_path`.
    place: Option<String>,
    /// Whether the cause quotes a part of a JSON patch's pointer.
    quotes_pointer: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    Limit(Limit),
    Message(String),
}

impl Error {
    /// The limit that was reached, if that is the cause.
    pub fn limit(&self) -> Option<Limit> {
        match self.0.cause {
            Cause::Limit(limit) => Some(limit),
            Cause::Message(_) => None,
        }
    }

    /// The path of the fault in the patch document. Empty if the fault has no single location.
    pub fn patch_path(&self) -> &[PathStep] {
        &self.0.patch_path
    }

    /// The message without keys or pointers, for a patch that made a key from a Secret's data.
    pub fn without_names(&self) -> String {
        match &self.0.cause {
            Cause::Limit(limit) => limit.to_string(),
            Cause::Message(_) if self.0.quotes_pointer => {
                "the operation's path does not exist in the object".to_owned()
            }
            Cause::Message(message) => message.clone(),
        }
    }

    /// The error for a JSON patch `pointer` that cannot be followed, ending with `reason`.
    pub(crate) fn no_such_path(pointer: &str, reason: &str) -> Self {
        let mut error = Self::new(format!("{} {reason}", Quoted(pointer)));
        error.0.quotes_pointer = true;
        error
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::of(Cause::Message(message.into()))
    }

    /// Records that the fault lies under `step` of the patch. Called on the way out of a walk.
    pub(crate) fn under(mut self, step: impl Into<PathStep>) -> Self {
        self.0.patch_path.insert(0, step.into());
        self
    }

    /// Sets how the message names the location, in place of the path in the patch.
    pub(crate) fn named(mut self, place: String) -> Self {
        self.0.place = Some(place);
        self
    }

    pub(crate) fn at(mut self, patch_path: Vec<PathStep>) -> Self {
        self.0.patch_path = patch_path;
        self
    }

    fn of(cause: Cause) -> Self {
        Self(Box::new(Detail {
            cause,
            patch_path: Vec::new(),
            place: None,
            quotes_pointer: false,
        }))
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        Self::of(Cause::Limit(limit))
    }
}

impl From<inlay_json::Error> for Error {
    fn from(error: inlay_json::Error) -> Self {
        match error {
            inlay_json::Error::Limit(limit) => limit.into(),
            syntax => Self::new(format!("the object cannot be read: {syntax}")),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.cause, &self.0.place, self.patch_path()) {
            (Cause::Limit(limit), ..) => limit.fmt(f),
            (Cause::Message(message), Some(place), _) => write!(f, "{place}: {message}"),
            (Cause::Message(message), None, []) => f.write_str(message),
            (Cause::Message(message), None, path) => write!(f, "{}: {message}", Dotted(path)),
        }
    }
}

impl std::error::Error for Error {}
