//! What a run did, as a tree with the shape of the object.

use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::PatchType;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::spans::Spans;
use crate::object::path;
use crate::problem::Problem;

/// Stands in a record for a text that may not be kept, and is followed by that text's length.
pub(crate) const UNRECORDED: &str = "inlay-unrecorded-";

/// How to undo one run of one template.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Record {
    #[serde(skip_serializing_if = "Mode::is_merge")]
    pub mode: Mode,
    /// The tokens of a `replace`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<String>,
    /// Whether the run printed anything that was made from a Secret.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) changes: Option<Change>,
}

/// How a patch meets the object, as far as that matters for undoing it.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mode {
    #[default]
    Merge,
    Json,
    Defaults,
    Replace,
}

impl Mode {
    pub fn of(patch_type: PatchType) -> Self {
        match patch_type {
            PatchType::Strategic | PatchType::Merge | PatchType::Apply => Self::Merge,
            PatchType::Json => Self::Json,
            PatchType::Defaults => Self::Defaults,
            PatchType::Replace => Self::Replace,
        }
    }

    /// Whether both modes come from the same field of a rule: `patch`, `defaults` or `replace`.
    pub fn is_same_step(self, other: Self) -> bool {
        let is_patch = |mode| matches!(mode, Self::Merge | Self::Json);
        self == other || (is_patch(self) && is_patch(other))
    }

    fn is_merge(&self) -> bool {
        *self == Self::Merge
    }
}

/// What the run did to one value, and to the values in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Change {
    pub before: Before,
    /// The member's key before a `replace` changed it.
    pub key: Option<String>,
    /// The order that the list's items had, if the run changed it.
    pub order: Vec<String>,
    pub within: Vec<(Step, Change)>,
}

/// What was in a value's place before the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Before {
    /// The same map or list.
    #[default]
    Same,
    Nothing,
    /// There was no list, and the run added a whole list of this many items.
    NoList(usize),
    Replaced {
        was: Value,
        /// The [`size`] of the run's value.
        size: usize,
        /// The run's text, if the template made it from the earlier one.
        became: Option<String>,
    },
    Removed {
        was: Value,
        /// Its index, if it was a list's item.
        at: Option<usize>,
    },
    Spliced(Spans),
}

/// The way from a map or a list to one of its values.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// A member's key, or an item's as in `name=web`.
    Named(Rc<str>),
    /// Boxed, because few steps are placed and a record has many.
    Placed(Box<Position>),
}

/// Finds a value that has no name, or whose name was made from a Secret.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Position {
    pub index: usize,
    /// The number of items or members that the run left.
    pub of: usize,
    /// The length of its name, or else its [`size`].
    pub size: usize,
    /// The field that names the item.
    pub key: Option<String>,
    /// The item's digest, written as a path step. A secret value has none.
    pub digest: Option<String>,
}

impl From<Position> for Step {
    fn from(position: Position) -> Self {
        Self::Placed(Box::new(position))
    }
}

impl Change {
    pub fn of(before: Before) -> Self {
        Self {
            before,
            ..Self::default()
        }
    }

    pub fn is_added(&self) -> bool {
        matches!(self.before, Before::Nothing | Before::NoList(_))
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.before, Before::Removed { .. })
    }

    /// Whether it is a list from which the run removed items.
    pub fn holds_items(&self) -> bool {
        let mut all = self.within.iter();
        all.any(|(_, it)| matches!(it.before, Before::Removed { at: Some(_), .. }))
    }

    /// The field that names the items of this list.
    pub fn item_key(&self) -> Option<&str> {
        let name = match self.within.first() {
            Some((Step::Named(name), _)) => &**name,
            Some((Step::Placed(position), _)) => return position.key.as_deref(),
            None => self.order.first()?,
        };
        name.split_once('=').map(|(key, _)| key)
    }

    fn child(&mut self, step: Step) -> Option<&mut Change> {
        if !self.within.iter().any(|(known, _)| *known == step) {
            self.within.push((step.clone(), Self::default()));
        }
        let mut all = self.within.iter_mut();
        all.find(|(known, _)| *known == step).map(|(_, it)| it)
    }

    fn absorb(&mut self, later: Change) {
        if later.before != Before::Same {
            self.before = later.before;
        }
        let is_placed = |(step, _): &(Step, Change)| matches!(step, Step::Placed(_));
        if later.within.iter().any(is_placed) {
            self.within.retain(|entry| !is_placed(entry));
        }
        for (step, change) in later.within {
            if let Some(child) = self.child(step) {
                child.absorb(change);
            }
        }
    }
}

impl Record {
    /// Whether the run changed nothing.
    pub fn is_empty(&self) -> bool {
        self.changes.is_none()
    }

    /// The record of a run of which only the [paths](path) that it added are known.
    pub fn of_added(mode: Mode, added: &[&String]) -> Self {
        let mut root = Change::default();
        for field in added {
            let step = |text: &str| match text.starts_with('#') {
                true => Step::from(Position {
                    digest: Some(text.to_owned()),
                    ..Position::default()
                }),
                false => Step::Named(text.into()),
            };
            let mut steps = path::steps(field);
            if let Some(change) = steps.try_fold(&mut root, |it, text| it.child(step(&text))) {
                change.before = Before::Nothing;
            }
        }
        Self {
            mode,
            changes: Some(root).filter(|root| !root.within.is_empty()),
            ..Self::default()
        }
    }

    /// This record together with that of a `later` run, when nothing was undone in between.
    pub fn followed_by(&self, mut later: Self) -> Self {
        if let Some(mut changes) = self.changes.clone() {
            changes.absorb(later.changes.unwrap_or_default());
            later.changes = Some(changes);
        }
        later.secret |= self.secret;
        later
    }
}

/// The length of a scalar's text. Maps and lists give 0, as the API server adds defaults to them.
pub(super) fn size(value: &Json) -> usize {
    match value.kind() {
        inlay_json::Kind::Object | inlay_json::Kind::List => 0,
        _ => value.as_str().map_or(value.size(), |text| text.len()),
    }
}

/// Whether `recorded` is `value`, or stands for a text of its length.
pub(super) fn is_unrecorded_form_of(
    recorded: &Json,
    value: &Json,
    budget: &Budget,
) -> Result<bool, Problem> {
    let text = recorded.as_str();
    match text.as_deref().and_then(|it| it.strip_prefix(UNRECORDED)) {
        Some(length) => Ok(length.parse() == Ok(size(value))),
        None => Ok(recorded.equals(value, budget)?),
    }
}

/// The values that defaults have made at random. No undo touches them.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Generated {
    /// Their [paths](path).
    pub fields: Vec<String>,
    /// A digest of each value that the annotation `<key>-regenerate` has had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<String>,
}

impl Generated {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }
}
