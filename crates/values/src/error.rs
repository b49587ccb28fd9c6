//! Why rendered text could not be read, and where in the template.

use std::fmt;

use inlay_budget::Limit;

/// A problem with rendered text. Its message quotes no printed value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Detail {
    message: String,
    limit: Option<Limit>,
    offset: Option<usize>,
}

impl Error {
    /// What went wrong and what to do.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The limit that was reached, if that is the cause.
    pub fn limit(&self) -> Option<Limit> {
        self.0.limit
    }

    /// The offset in the template of the text or the action that caused the error.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Detail {
            message: message.into(),
            limit: None,
            offset: None,
        }))
    }

    /// Wraps an error of the YAML reader. `context` says what was being read.
    pub(crate) fn yaml(context: &str, error: &inlay_yaml::Error) -> Self {
        let worded = || Self::new(format!("{context}: {}", error.message()));
        error.limit().map_or_else(worded, Self::from)
    }

    pub(crate) fn at(mut self, offset: Option<usize>) -> Self {
        self.0.offset = offset;
        self
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        let mut error = Self::new(limit.to_string());
        error.0.limit = Some(limit);
        error
    }
}

impl From<inlay_json::Error> for Error {
    fn from(error: inlay_json::Error) -> Self {
        match error {
            inlay_json::Error::Limit(limit) => limit.into(),
            syntax => Self::new(syntax.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
