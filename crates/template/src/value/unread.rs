//! A JSON list or object that no template has looked into, and the cost of splitting it.

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::partial::Fetched;
use crate::surrogates;

/// The steps of making and freeing a container, and each value in it, besides their memory.
const CONTAINER_STEPS: usize = 20;
const CHILD_STEPS: usize = 4;
/// The memory and the steps of taking one member out of a map that is not split.
const PICKED_SIZE: usize = 224;
const PICKED_STEPS: usize = 6;

/// The parts of a JSON document that are a Secret's data.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Secrecy {
    /// None of it.
    Public,
    /// All of it, keys included.
    Secret,
    /// The values of a map, but not its keys.
    Values,
    /// Parts of these fields of a map.
    Fields(&'static [(&'static str, Secrecy)]),
}

impl Secrecy {
    pub(super) fn of_member(self, key: &[u8]) -> Self {
        match self {
            Self::Public => Self::Public,
            Self::Secret | Self::Values => Self::Secret,
            Self::Fields(fields) => fields
                .iter()
                .find(|(name, _)| name.as_bytes() == key)
                .map_or(Self::Public, |&(_, secrecy)| secrecy),
        }
    }
}

/// A JSON list or object, and the budget that reading it is charged to.
/// If a limit is reached, the budget keeps the error.
#[derive(Clone)]
pub(super) struct Unread {
    pub(super) json: Json,
    pub(super) secrecy: Secrecy,
    /// The fields that were fetched, or `None` if all were.
    pub(super) fetched: Option<Fetched>,
    pub(super) budget: Budget,
}

pub(super) fn mended(json: &Json, budget: &Budget) -> Option<Json> {
    Json::parse(surrogates::mend(&json.text(), budget).ok()?).ok()
}

impl Unread {
    /// Returns `None` if the budget runs out, or if a key must first be [`mended`].
    pub(super) fn members(&self) -> Option<&Members> {
        self.json.members(&self.budget).ok()?
    }

    pub(super) fn is_fetched(&self, key: &[u8]) -> bool {
        self.fetched.as_ref().is_none_or(|it| it.has(key))
    }

    pub(super) fn charge_pick(&self, key: &[u8]) -> Option<()> {
        self.budget.steps(PICKED_STEPS).ok()?;
        self.budget.allocate(PICKED_SIZE + key.len()).ok()
    }

    pub(super) fn charge_split(&self, children: usize, bytes: usize) -> Option<()> {
        self.budget
            .steps(CONTAINER_STEPS + children * CHILD_STEPS)
            .ok()?;
        self.budget.allocate(bytes).ok()
    }
}
