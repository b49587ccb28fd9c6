//! Why a request or a name led nowhere.

use std::error::Error as StdError;

use http::StatusCode;
use kube::core::Status;
use kube::core::response::reason;

/// A failure. No text holds a credential or an object's data.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kubeconfig is absent or faulty.
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    /// The API server could not be reached, or its answer could not be read.
    #[error("no answer from {server}: {cause}")]
    NoAnswer {
        /// Its URL.
        server: String,
        /// What went wrong.
        cause: String,
    },
    /// The API server answered with a failure.
    #[error("{}", describe(.0))]
    Api(Box<Status>),
    /// The cluster serves no kind of this name.
    #[error("the cluster has no kind called {0}")]
    UnknownKind(String),
    /// Several API groups have a kind of this name.
    #[error("several kinds are called {name}; write one of {}", .choices.join(", "))]
    AmbiguousKind {
        /// The name that was given.
        name: String,
        /// The full name of each kind.
        choices: Vec<String>,
    },
    /// An object's name lacks a part, or has one too many.
    #[error("{given} does not name one object; write {expected}")]
    ObjectName {
        /// The name that was given.
        given: String,
        /// The form that it should have.
        expected: &'static str,
    },
}

impl Error {
    /// The HTTP status, if the API server answered.
    pub fn code(&self) -> Option<StatusCode> {
        match self {
            Self::Api(status) => StatusCode::from_u16(status.code).ok(),
            _ => None,
        }
    }

    /// Whether there is no such object or API. For an unknown API group the answer is plain text.
    pub fn is_not_found(&self) -> bool {
        self.code() == Some(StatusCode::NOT_FOUND)
    }

    /// Whether the caller lacks the right. A webhook's denial with the same code has no such reason.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Api(status) if status.reason == reason::FORBIDDEN)
    }

    /// Whether the object has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Api(status) if status.is_conflict())
    }

    /// Keeps the first line alone: the rest may quote the kubeconfig, which holds credentials.
    pub(crate) fn kubeconfig(error: &dyn StdError) -> Self {
        let text = error.to_string();
        Self::Kubeconfig(text.lines().next().unwrap_or_default().to_owned())
    }
}

/// The innermost cause. kube's outer errors only repeat it.
pub(crate) fn root_cause<'e>(error: &'e (dyn StdError + 'static)) -> &'e (dyn StdError + 'static) {
    error.source().map_or(error, root_cause)
}

fn describe(status: &Status) -> String {
    match status.message.trim() {
        "" => format!("the API server answered {}", status.code),
        message => message.to_owned(),
    }
}
