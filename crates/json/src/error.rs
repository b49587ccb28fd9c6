//! Why JSON could not be read.

use std::fmt;

use inlay_budget::Limit;

/// Why JSON could not be read. It never quotes the text, which may be a Secret's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The request has reached a limit.
    Limit(Limit),
    /// The text is not JSON, or holds a number or an escape that cannot be represented.
    Syntax {
        /// The line, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
    },
    /// A JSONPath cannot be followed in this value, for this reason.
    Path(&'static str),
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Syntax {
            line: error.line(),
            column: error.column(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => limit.fmt(f),
            Self::Path(reason) => write!(f, "the JSONPath {reason}"),
            Self::Syntax { line, column } => {
                write!(f, "invalid JSON at line {line}, column {column}")
            }
        }
    }
}

impl std::error::Error for Error {}
