//! What a check of a stored object found. `diff`, `refresh` and the controller all go by this.

use inlay_kubernetes::Reference;
use inlay_policy::trace::{Reason, Step, Subject, Trace};
use kube::core::DynamicObject;
use serde_json::Value;

use crate::error::Error;

/// The state of one object. It is known to be current only if it has no failures and is not stale.
#[derive(Debug)]
pub struct Report {
    /// What became of the object, or would.
    pub outcome: Outcome,
    /// What did not work. One patch may fail while another changes the object.
    pub failures: Vec<Failure>,
    /// The API server's warnings.
    pub warnings: Vec<String>,
    /// What the policies did in the last dry run, unless that failed.
    pub trace: Option<Trace>,
    /// A stale object as it is stored, if the checker may read it.
    pub before: Option<Value>,
    /// The object as the dry run gave it.
    pub after: Option<Value>,
    /// The object as a refresh stored it.
    pub written: Option<DynamicObject>,
    /// Whether the object is stale, and was not written since it is not its turn to roll out.
    pub is_waiting: bool,
    pub(crate) resource_version: Option<String>,
}

/// What became of an object, or would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Admission changes it.
    Changed,
    /// It stays as it is.
    Unchanged,
    /// The API server sends the object to no policy.
    NotSent,
    /// It no longer exists.
    Gone,
}

/// Why an object is not known to be current. No text holds a value of the object.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A request failed.
    #[error("{}", .0.without_values())]
    Request(Error),
    /// A patch failed, or the policy refuses the update. These are the policy's words.
    #[error("{0}")]
    Policy(String),
    /// Immutable fields keep a value that the patch no longer gives.
    #[error(
        "{subject} gives another value for {}, which cannot change; delete the object and create \
         it again",
        .fields.join(", ")
    )]
    Held {
        /// The annotation or the rule.
        subject: Subject,
        /// JSON pointers to the fields.
        fields: Vec<String>,
    },
    /// The policy saw the annotation, and did not run it.
    #[error("its patch did not run: {0}")]
    NotRun(Reason),
    /// A policy should have seen the write, and none said so.
    #[error(
        "no policy reported on it; is the policy installed for its kind? inlay status checks the \
         webhooks and the module's version"
    )]
    NoTrace,
    /// This rule is for the object, and no policy ran it.
    #[error(
        "no policy reported on it for rule \"{0}\"; inlay status checks the webhooks. A rule that \
         excludes the requester does not run either"
    )]
    RuleNotRun(String),
    /// The controller's write would bring a change that it is not to make.
    #[error(
        "rule \"{0}\" is not followed, and a refresh would run it; its policy needs the same \
         controller in its settings"
    )]
    Unfollowed(String),
    /// The policy server's watcher has not seen the last change of this list.
    #[error("the policy server's copy of {0} is behind the API server's; try again in a minute")]
    ListBehind(Reference),
    /// The real write did less than the dry run.
    #[error("it is still stale after the write; a source is changing, or a patch failed this time")]
    StillStale,
    /// The rollout could not be given a place.
    #[error("its rollout cannot be recorded, so it is not started: {}", .0.without_values())]
    Unpaced(Error),
}

impl Failure {
    /// Each refusal, failed step and held field of a trace.
    pub(crate) fn all_in(trace: &Trace) -> Vec<Self> {
        let mut messages: Vec<&String> = Vec::new();
        for policy in &trace.policies {
            let failures = policy.steps.iter().filter_map(|step| step.failure.as_ref());
            for message in policy.refusals.iter().chain(failures) {
                if !messages.iter().any(|known| known.contains(message)) {
                    messages.push(message);
                }
            }
        }
        let holders = trace.steps().filter(|step| !step.held.is_empty());
        let held = holders.map(|step| Self::Held {
            subject: step.subject.clone(),
            fields: step.held.clone(),
        });
        let failed = messages.into_iter().cloned().map(Self::Policy);
        failed.chain(held).collect()
    }
}

impl Report {
    pub(crate) fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            failures: Vec::new(),
            warnings: Vec::new(),
            trace: None,
            before: None,
            after: None,
            written: None,
            is_waiting: false,
            resource_version: None,
        }
    }

    /// After a request for the object has failed, it is not changed.
    pub(crate) fn failed(mut self, error: Error) -> Self {
        if error.is_not_found() {
            return Self::new(Outcome::Gone);
        }
        self.outcome = Outcome::Unchanged;
        self.failures.push(Failure::Request(error));
        self
    }

    /// The write is left for later.
    pub(crate) fn waiting(mut self) -> Self {
        (self.outcome, self.is_waiting) = (Outcome::Unchanged, true);
        self
    }

    /// The steps of every policy, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.trace.iter().flat_map(Trace::steps)
    }
}
