//! JSON turned into values one level at a time. A failure leaves its limit in the budget.

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};

use super::map::{Entries, Slot};
use super::{ENTRY_SIZE, Fetched, Key, List, MAP_SIZE, Map, STRING_SIZE, VALUE_SIZE, Value};
use crate::surrogates;

/// The memory charged for a list or a map that has not been read.
const UNREAD_SIZE: usize = 80;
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
    fn of_member(self, key: &[u8]) -> Self {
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
#[derive(Clone)]
pub(super) struct Unread {
    json: Json,
    secrecy: Secrecy,
    /// Which fields there are, unless all are.
    pub(super) fetched: Option<Fetched>,
    budget: Budget,
}

pub(super) fn read(
    json: &Json,
    secrecy: Secrecy,
    fetched: Option<&Fetched>,
    budget: &Budget,
) -> Value {
    let mut value = try_read(json, secrecy, fetched, budget).unwrap_or_else(Value::nil);
    match secrecy {
        Secrecy::Public => {}
        Secrecy::Values | Secrecy::Fields(_) if json.kind() == Kind::Object => {}
        _ => value.1.change(budget, |marks| marks.is_secret = true),
    }
    value
}

fn try_read(
    json: &Json,
    secrecy: Secrecy,
    fetched: Option<&Fetched>,
    budget: &Budget,
) -> Option<Value> {
    let unread = || {
        budget.allocate(UNREAD_SIZE).ok()?;
        Some(Unread {
            json: json.clone(),
            secrecy,
            fetched: fetched.cloned(),
            budget: budget.clone(),
        })
    };
    Some(match json.kind() {
        Kind::Null => Value::nil(),
        Kind::Boolean => (json.text() == "true").into(),
        Kind::Number => {
            let text = json.text();
            budget.scan(text.len()).ok()?;
            match text.parse::<i64>() {
                Ok(whole) => whole.into(),
                Err(_) => text.parse::<f64>().ok()?.into(),
            }
        }
        Kind::String => {
            budget.scan(json.size()).ok()?;
            budget.allocate(STRING_SIZE + json.size()).ok()?;
            match json.as_str() {
                Some(text) => text.as_ref().into(),
                None => mended(json, budget)?.as_str()?.as_ref().into(),
            }
        }
        Kind::List => List::unread(unread()?).into(),
        Kind::Object => Map::unread(unread()?).into(),
    })
}

fn mended(json: &Json, budget: &Budget) -> Option<Json> {
    Json::parse(surrogates::mend(&json.text(), budget).ok()?).ok()
}

impl Unread {
    pub(super) fn member(&self, key: &[u8], json: &Json) -> Value {
        let fetched = self.fetched.as_ref().and_then(|it| it.part(key));
        read(json, self.secrecy.of_member(key), fetched, &self.budget)
    }

    /// `None` also for keys that must be mended, which [`Unread::entries`] does.
    pub(super) fn members(&self) -> Option<&Members> {
        self.json.members(&self.budget).ok()?
    }

    /// Like [`Unread::member`], for a map whose entries are not built.
    pub(super) fn pick(&self, key: &[u8], json: &Json) -> Option<Value> {
        self.budget.steps(PICKED_STEPS).ok()?;
        self.budget.allocate(PICKED_SIZE + key.len()).ok()?;
        self.is_fetched(key).then(|| self.member(key, json))
    }

    fn is_fetched(&self, key: &[u8]) -> bool {
        self.fetched.as_ref().is_none_or(|it| it.has(key))
    }

    fn charge(&self, children: usize, bytes: usize) -> Option<()> {
        self.budget
            .steps(CONTAINER_STEPS + children * CHILD_STEPS)
            .ok()?;
        self.budget.allocate(bytes).ok()
    }

    pub(super) fn items(&self) -> Vec<Value> {
        let split = || {
            let items = self.json.items(&self.budget).ok()??;
            self.charge(items.len(), items.len() * VALUE_SIZE)?;
            let read = |item| read(item, Secrecy::Public, self.fetched.as_ref(), &self.budget);
            Some(items.iter().map(read).collect())
        };
        split().unwrap_or_default()
    }

    pub(super) fn entries(&self) -> Entries {
        let budget = &self.budget;
        let split = |json: &Json| {
            let members = json.members(budget).ok()??;
            self.charge(members.len(), MAP_SIZE + members.len() * ENTRY_SIZE)?;
            let entries = members
                .iter()
                .filter(|(key, _)| self.is_fetched(key.as_bytes()))
                .map(|(key, member)| (Key::from(key.clone()), Slot::Unread(member.clone())));
            Some(entries.collect())
        };
        split(&self.json)
            .or_else(|| split(&mended(&self.json, budget)?))
            .unwrap_or_default()
    }
}
