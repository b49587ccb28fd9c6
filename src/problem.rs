//! What went wrong and where, for a refusal or a warning.

use std::fmt;

use inlay_budget::Limit;
use inlay_template::{ErrorKind, Position};

/// One reason to refuse a request, or one warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The annotation, rule or setting that the problem is about.
    pub origin: Origin,
    /// The position in the origin's template, if known.
    pub position: Option<Position>,
    /// The sort of problem.
    pub cause: Cause,
    /// What went wrong and what to do, without the origin and the position.
    pub message: String,
}

/// The part of a request or of the settings that a [`Problem`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The request as a whole.
    Request,
    /// The settings, at a path such as `lookups.kinds[0]`, which may be empty.
    Settings(String),
    /// The annotation with this key.
    Annotation(String),
    /// A rule.
    Rule {
        /// The rule's name.
        name: String,
        /// A path in the rule such as `patch` or `sourceObjectRefs[0].name`, which may be empty.
        field: String,
    },
}

/// The causes of a [`Problem`] that callers handle differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The request has reached a limit.
    Limit,
    /// A template called `fail`.
    Fail,
    /// A template called `invalid`.
    Invalid,
    /// A patch is not idempotent: it changes its own result again.
    NotIdempotent,
    /// A host call failed, so the state of the object that was asked for is unknown.
    Host,
    /// Anything else.
    Other,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            origin: Origin::Request,
            position: None,
            cause: Cause::Other,
            message: message.into(),
        }
    }

    /// Converts another crate's error. If a `limit` caused the error, reports that limit instead.
    pub(crate) fn of(error: impl fmt::Display, limit: Option<Limit>) -> Self {
        limit.map_or_else(|| Self::new(error.to_string()), Self::from)
    }

    pub(crate) fn about(self, origin: &Origin) -> Self {
        let origin = origin.clone();
        Self { origin, ..self }
    }

    /// Sets the origin, unless the problem already has a more specific origin than the request.
    pub(crate) fn or_about(self, origin: &Origin) -> Self {
        match self.origin {
            Origin::Request => self.about(origin),
            _ => self,
        }
    }

    pub(crate) fn at(self, position: Option<Position>) -> Self {
        Self { position, ..self }
    }

    pub(crate) fn caused_by(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    /// Appends a consequence or a remedy to the message.
    pub(crate) fn followed_by(self, consequence: &str) -> Self {
        let message = format!("{}; {consequence}", self.message);
        Self { message, ..self }
    }
}

impl From<Limit> for Problem {
    fn from(limit: Limit) -> Self {
        Self::new(limit.to_string()).caused_by(Cause::Limit)
    }
}

impl From<inlay_json::Error> for Problem {
    fn from(error: inlay_json::Error) -> Self {
        match error {
            inlay_json::Error::Limit(limit) => limit.into(),
            syntax => Self::new(syntax.to_string()),
        }
    }
}

impl From<inlay_json::PathError> for Problem {
    fn from(error: inlay_json::PathError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<inlay_template::Error> for Problem {
    fn from(error: inlay_template::Error) -> Self {
        let cause = match error.kind() {
            ErrorKind::Limit(_) => Cause::Limit,
            ErrorKind::Fail => Cause::Fail,
            _ => Cause::Other,
        };
        let problem = Self::new(error.message()).caused_by(cause);
        problem.at(error.position())
    }
}

impl From<inlay_patch::Error> for Problem {
    fn from(error: inlay_patch::Error) -> Self {
        Self::of(&error, error.limit())
    }
}

impl From<inlay_values::Error> for Problem {
    fn from(error: inlay_values::Error) -> Self {
        Self::of(&error, error.limit())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.origin == Origin::Request {
            return f.write_str(&self.message);
        }
        self.origin.fmt(f)?;
        if let Some(Position { line, column, .. }) = self.position {
            write!(f, ", line {line}, column {column}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request => f.write_str("request"),
            Self::Settings(path) if path.is_empty() => f.write_str("settings"),
            Self::Settings(path) => write!(f, "settings, {path}"),
            Self::Annotation(key) => write!(f, "annotation {key}"),
            Self::Rule { name, field } if field.is_empty() => write!(f, "rule \"{name}\""),
            Self::Rule { name, field } => write!(f, "rule \"{name}\", {field}"),
        }
    }
}

impl std::error::Error for Problem {}
