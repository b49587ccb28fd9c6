//! Why a request to the API server failed, or a name could not be resolved.

use std::error::Error as StdError;

use http::StatusCode;
use kube::core::Status;
use kube::core::response::reason;

/// A failure. No text holds a credential, but the API server's may quote an object's data.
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
    /// The policy's answer to a dry run cannot be read.
    #[error(
        "the installed module is of another release than this command; apply what this inlay manifest writes"
    )]
    OtherRelease,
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

    /// Whether the caller lacks the right. A webhook's 403 lacks the reason `Forbidden`.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Api(status) if status.reason == reason::FORBIDDEN)
    }

    /// Whether the object has changed since it was read.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Api(status) if status.is_conflict())
    }

    /// The message without any text from validation or a webhook, which may quote a Secret's value.
    pub fn without_values(&self) -> String {
        let Self::Api(status) = self else {
            return self.to_string();
        };
        let message = &status.message;
        let is_about_rights = self.is_forbidden()
            && [
                " is forbidden: User \"",
                " is forbidden: user \"",
                " is forbidden: exceeded quota: ",
            ]
            .iter()
            .any(|words| message.contains(words));
        let is_about_the_request = is_about_rights
            || message.starts_with("Internal error occurred: failed calling webhook")
            || self.is_conflict()
            || matches!(status.code, 401 | 404 | 405 | 429 | 502..);
        if is_about_the_request {
            return self.to_string();
        }
        let causes = status.details.iter().flat_map(|details| &details.causes);
        let mut fields = Vec::from_iter(causes.map(|cause| without_keys(&cause.field)));
        fields.retain(|field| !field.is_empty());
        fields.dedup();
        let webhook = message.strip_prefix("admission webhook \"");
        let what = match webhook.and_then(|rest| rest.split_once('"')) {
            Some((name, _)) => format!("admission webhook \"{name}\" denied the request"),
            None if fields.is_empty() => format!("the API server answered {}", status.code),
            None => format!("the patched object is not valid at {}", fields.join(", ")),
        };
        format!("{what}; its words may quote a Secret, and inlay diff --show-secrets shows them")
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

/// A 4xx message is clear by itself. A 5xx message needs its status code.
fn describe(status: &Status) -> String {
    match (status.message.trim(), status.code) {
        ("", code) => format!("the API server answered {code}"),
        (message, code @ 500..) => format!("the API server answered {code}: {message}"),
        (message, _) => message.to_owned(),
    }
}

/// A field's path up to its first key, as in `data[KEY]`. A key may be made from a Secret too.
fn without_keys(field: &str) -> &str {
    let is_index = |rest: &str| {
        let inside = rest.split_once(']').map_or(rest, |cut| cut.0);
        inside.len() <= 3 && inside.bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut brackets = field.match_indices('[').map(|(at, _)| at);
    let key = brackets.find(|at| !field.get(at + 1..).is_some_and(is_index));
    key.and_then(|at| field.get(..at)).unwrap_or(field)
}
