//! The object while it is being patched: opened where the patch reaches, unread elsewhere.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use serde_json::{Number, Value};

use crate::open_map::OpenMap;
use crate::{Error, number};

/// A map's first entry allocates a whole B-tree node.
pub(crate) const MAP_SIZE: usize = 320;
/// The memory of one member or item, with room for its container to grow.
pub(crate) const ENTRY_SIZE: usize = 64;

/// The cost of finding a key in a large map, once to remove it and once to put it back.
const STEPS_PER_KEY: usize = 20;
/// The cost of reading a number, which may have to be printed and parsed again.
const STEPS_PER_NUMBER: usize = 12;

pub(crate) type Fields<'a> = OpenMap<'a, Node<'a>>;

#[derive(Clone)]
pub(crate) enum Node<'a> {
    /// A part of the object, in the field where it arrived.
    Kept(&'a Json),
    /// A part of the object that a JSON patch has moved or copied.
    Moved(&'a Json),
    /// A part of the patch.
    Given(&'a Value),
    Map(Fields<'a>),
    List(Vec<Node<'a>>),
}

/// A value that is not a map or a list, in a form that compares by meaning.
#[derive(PartialEq)]
pub(crate) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(Number),
    String(Cow<'a, str>),
    /// Valid JSON that cannot be represented, such as `1e999`.
    Unreadable(Cow<'a, str>),
}

impl<'a> Node<'a> {
    pub(crate) const NULL: Self = Self::Given(&Value::Null);

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Kept(json) | Self::Moved(json) => json.kind(),
            Self::Given(Value::Null) => Kind::Null,
            Self::Given(Value::Bool(_)) => Kind::Boolean,
            Self::Given(Value::Number(_)) => Kind::Number,
            Self::Given(Value::String(_)) => Kind::String,
            Self::Given(Value::Array(_)) | Self::List(_) => Kind::List,
            Self::Given(Value::Object(_)) | Self::Map(_) => Kind::Object,
        }
    }

    /// The value, unless it is a map or a list.
    pub(crate) fn scalar(&self, budget: &Budget) -> Result<Option<Scalar<'a>>, Error> {
        Ok(Some(match *self {
            Self::Kept(json) | Self::Moved(json) => return read_scalar(json, budget),
            Self::Given(Value::Null) => Scalar::Null,
            Self::Given(Value::Bool(boolean)) => Scalar::Boolean(*boolean),
            Self::Given(Value::Number(number)) => Scalar::Number(number.clone()),
            Self::Given(Value::String(string)) => Scalar::String(string.into()),
            _ => return Ok(None),
        }))
    }

    /// One member, without opening this map.
    pub(crate) fn member(
        &self,
        key: &str,
        budget: &Budget,
    ) -> Result<Option<Cow<'_, Self>>, Error> {
        budget.steps(2)?;
        Ok(match self {
            Self::Kept(json) => json.get(key, budget)?.map(Self::Kept).map(Cow::Owned),
            Self::Moved(json) => json.get(key, budget)?.map(Self::Moved).map(Cow::Owned),
            Self::Given(value) => value.get(key).map(Self::Given).map(Cow::Owned),
            Self::Map(fields) => fields.get(key).map(Cow::Borrowed),
            Self::List(_) => None,
        })
    }

    /// The same value, as [`Node::Map`] or [`Node::List`] if it is a map or a list.
    pub(crate) fn opened(&self, budget: &Budget) -> Result<Cow<'_, Self>, Error> {
        Ok(self.split(budget)?.map_or(Cow::Borrowed(self), Cow::Owned))
    }

    /// Like [`Node::opened`], for a value that is about to change.
    pub(crate) fn into_opened(self, budget: &Budget) -> Result<Self, Error> {
        Ok(self.split(budget)?.unwrap_or(self))
    }

    /// The members, which are empty if this is not a map.
    pub(crate) fn into_fields(self, budget: &Budget) -> Result<Fields<'a>, Error> {
        match self.into_opened(budget)? {
            Self::Map(fields) => Ok(fields),
            _ => Ok(Fields::default()),
        }
    }

    /// The items, which are empty if this is not a list.
    pub(crate) fn into_items(self, budget: &Budget) -> Result<Vec<Self>, Error> {
        match self.into_opened(budget)? {
            Self::List(items) => Ok(items),
            _ => Ok(Vec::new()),
        }
    }

    fn split(&self, budget: &Budget) -> Result<Option<Self>, Error> {
        match *self {
            Self::Kept(json) => Self::split_json(json, Self::Kept, budget),
            Self::Moved(json) => Self::split_json(json, Self::Moved, budget),
            Self::Given(Value::Object(members)) => {
                charge_map(members.len(), budget)?;
                let mut fields = Fields::default();
                for (key, value) in members {
                    charge_key(key, budget)?;
                    fields.insert(key, Self::Given(value));
                }
                Ok(Some(Self::Map(fields)))
            }
            Self::Given(Value::Array(items)) => {
                charge_list(items.len(), budget)?;
                Ok(Some(Self::List(items.iter().map(Self::Given).collect())))
            }
            _ => Ok(None),
        }
    }

    fn split_json(
        json: &'a Json,
        child: fn(&'a Json) -> Self,
        budget: &Budget,
    ) -> Result<Option<Self>, Error> {
        if let Some(members) = json.members(budget)? {
            charge_map(members.len(), budget)?;
            return Ok(Some(Self::Map(Fields::of(members, child))));
        }
        let Some(items) = json.items(budget)? else {
            return Ok(None);
        };
        charge_list(items.len(), budget)?;
        Ok(Some(Self::List(items.iter().map(child).collect())))
    }
}

fn read_scalar<'a>(json: &'a Json, budget: &Budget) -> Result<Option<Scalar<'a>>, Error> {
    let kind = json.kind();
    if matches!(kind, Kind::Object | Kind::List) {
        return Ok(None);
    }
    let text = json.text();
    budget.scan(text.len())?;
    let scalar = match kind {
        Kind::String => json.as_str().map(Scalar::String),
        Kind::Number => {
            budget.steps(STEPS_PER_NUMBER)?;
            text.parse().ok().map(number::plain).map(Scalar::Number)
        }
        Kind::Boolean => Some(Scalar::Boolean(text == "true")),
        _ => Some(Scalar::Null),
    };
    Ok(Some(scalar.unwrap_or(Scalar::Unreadable(text))))
}

/// Charges for finding a key in [`Fields`], or adding it.
pub(crate) fn charge_key(key: &str, budget: &Budget) -> Result<(), Error> {
    budget.steps(STEPS_PER_KEY)?;
    Ok(budget.allocate(ENTRY_SIZE + key.len())?)
}

pub(crate) fn charge_map(members: usize, budget: &Budget) -> Result<(), Error> {
    budget.allocate(MAP_SIZE)?;
    charge_list(members, budget)
}

pub(crate) fn charge_list(items: usize, budget: &Budget) -> Result<(), Error> {
    Ok(budget.allocate(items.saturating_mul(ENTRY_SIZE))?)
}

/// A type's name, for messages.
pub(crate) fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Boolean => "a boolean",
        Kind::Number => "a number",
        Kind::String => "a string",
        Kind::List => "a list",
        Kind::Object => "a map",
    }
}
