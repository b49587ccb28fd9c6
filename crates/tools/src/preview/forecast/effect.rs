//! One thing that new settings would do to one object.

use std::fmt;

use inlay_policy::trace::Subject;
use serde::Serialize;

/// From the most urgent to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// The policy or the API server would refuse its next write.
    Refused,
    /// The policy or the API server would refuse its next Pods.
    PodsRefused,
    /// The policy or the API server would refuse an object that a rule is to create.
    NotCreated,
    /// A patch fails or meets an immutable field, and the write passes without it.
    Fails,
    /// Something that is needed to tell could not be read.
    Unknown,
    /// The controller deletes it.
    Deleted,
    /// The controller creates it.
    Created,
    /// The controller changes its pod template, and so restarts it.
    RollsOutNow,
    /// The controller changes it.
    ChangesNow,
    /// Its next write changes its pod template, and so restarts it.
    RollsOutAtNextWrite,
    /// Its next write changes it.
    ChangesAtNextWrite,
    /// The Pods that it makes from now on differ.
    NextPodsChange,
    /// It keeps what a rule added that will no longer run on it.
    KeepsLeftovers,
    /// Its next write, or its next Pods, get a warning that they do not get today.
    Warned,
    /// A rule would create it, but somebody else has already done so.
    MadeByAnother,
}

/// An effect, and what leads to it.
#[derive(Clone, Debug, Serialize)]
pub struct Consequence {
    /// What happens.
    pub effect: Effect,
    /// The rules and the annotation that cause it.
    pub by: Vec<Subject>,
    /// Reasons and remarks. None holds a value of a Secret.
    pub messages: Vec<String>,
    /// The fields that change, as the lines of a diff.
    pub diff: String,
}

impl Effect {
    /// What follows an object's name.
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Refused => "would be refused",
            Self::PodsRefused => "has its next Pods refused",
            Self::Fails => "has a patch that fails",
            Self::Unknown => "could not be planned",
            Self::RollsOutNow => "rolls out now",
            Self::ChangesNow => "changes now",
            Self::RollsOutAtNextWrite => "rolls out at its next write",
            Self::ChangesAtNextWrite => "changes at its next write",
            Self::NextPodsChange => "has its next Pods changed",
            Self::KeepsLeftovers => "keeps what was added",
            Self::Warned => "gets a warning",
            Self::NotCreated => "cannot be created",
            Self::Deleted => "is deleted now",
            Self::Created => "is created now",
            Self::MadeByAnother => "is somebody else's, and is only patched",
        }
    }

    /// The heading of its column of counts.
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::PodsRefused => "Pods refused",
            Self::Fails => "fails",
            Self::Unknown => "unknown",
            Self::RollsOutNow => "rolls out now",
            Self::ChangesNow => "changes now",
            Self::RollsOutAtNextWrite => "rolls out later",
            Self::ChangesAtNextWrite => "changes later",
            Self::NextPodsChange => "next Pods",
            Self::KeepsLeftovers => "leftovers",
            Self::Warned => "warned",
            Self::NotCreated => "not created",
            Self::Deleted => "deleted",
            Self::Created => "created",
            Self::MadeByAnother => "made by another",
        }
    }
}

impl Consequence {
    /// One with no diff.
    pub fn new(effect: Effect, by: Vec<Subject>, messages: Vec<String>) -> Self {
        Self {
            effect,
            by,
            messages,
            diff: String::new(),
        }
    }
}

/// As in `rolls out now, by rule "proxy"`.
impl fmt::Display for Consequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.effect.words())?;
        let by = Vec::from_iter(self.by.iter().map(Subject::to_string));
        match by.is_empty() {
            true => Ok(()),
            false => write!(f, ", by {}", by.join(" and ")),
        }
    }
}
