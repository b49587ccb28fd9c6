//! The values that templates work on, with Go's types and sharing.

mod absence;
mod bytes;
mod convert;
mod deep;
mod for_hosts;
mod inspection;
mod joined;
mod lazy;
mod list;
mod map;
mod object;
mod partial;
mod provenance;
mod release;
mod string;
mod tracing;
mod unread;

use std::fmt;
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::Json;

pub(crate) use absence::Absence;
pub(crate) use list::{LIST_SIZE, List, ListType};
pub(crate) use map::{ENTRY_SIZE, Key, MAP_SIZE, Map, MapType, WeakMap};
pub(crate) use object::Object;
pub use partial::{Fetched, Overreach};
pub use provenance::REDACTED;
pub(crate) use provenance::{Provenance, Source};
pub(crate) use string::{STRING_SIZE, Str};
pub use unread::Secrecy;

/// The memory charged for a value's place in a list.
pub(crate) const VALUE_SIZE: usize = 32;

/// A template's value. Clones are cheap, and clones of a map are the same map.
#[derive(Clone)]
pub struct Value(pub(crate) Data, pub(crate) Provenance);

#[derive(Clone)]
pub(crate) enum Data {
    /// No value at all: an absent key, or a nil that a command has returned.
    Missing(Option<Rc<Absence>>),
    /// A nil inside a list or a map. Unlike with `Missing`, reading a field of it is an error.
    Nil(Option<Rc<Absence>>),
    Bool(bool),
    Int(i64),
    Int64(i64),
    Uint8(u8),
    Uint64(u64),
    Float(f64),
    String(Str),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

impl Value {
    /// Reads JSON as Kubernetes does, one level at a time as a template reaches it.
    ///
    /// Each call gives a copy of its own. If `budget` runs out, the rest reads as empty and the
    /// rendering fails with that limit.
    pub fn from_json(json: &Json, budget: &Budget) -> Self {
        lazy::read(json, Secrecy::Public, None, budget)
    }

    /// JSON's `null`.
    pub fn nil() -> Self {
        Data::Nil(None).into()
    }

    /// A list of any values.
    pub fn list(items: Vec<Value>) -> Self {
        List::new(ListType::Any, items).into()
    }

    /// A map of any values.
    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Self {
        let map = Map::new(MapType::Any);
        for (key, value) in entries {
            map.insert(key.as_bytes().into(), value);
        }
        map.into()
    }

    /// An empty map for an object that was not found. Errors that it causes include `description`,
    /// such as `Secret demo/db was not found`.
    pub fn not_found(description: &str) -> Self {
        Map::not_found(description).into()
    }

    /// Marks a map, so that [`Host::member`](crate::Host::member) is asked for fields that it lacks.
    #[must_use]
    pub fn with_host_members(self) -> Self {
        if let Data::Map(map) = &self.0 {
            map.ask_host_for_members();
        }
        self
    }

    /// The text, if this is a string of valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        self.as_string()?.as_str()
    }

    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<Value> {
        self.as_map()?.get(key.as_bytes())
    }

    /// The name of its type in Go, as `typeOf` gives it.
    pub fn type_name(&self) -> &'static str {
        match &self.0 {
            Data::Missing(_) | Data::Nil(_) => "<nil>",
            Data::List(list) => list.type_name(),
            Data::Map(map) => map.type_name(),
            Data::Object(object) => object.type_name(),
            _ => self.kind_name(),
        }
    }

    /// The name of its kind in Go, as `kindOf` gives it.
    pub(crate) fn kind_name(&self) -> &'static str {
        match &self.0 {
            Data::Missing(_) | Data::Nil(_) => "invalid",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Int64(_) => "int64",
            Data::Uint8(_) => "uint8",
            Data::Uint64(_) => "uint64",
            Data::Float(_) => "float64",
            Data::String(_) => "string",
            Data::List(_) => "slice",
            Data::Map(_) => "map",
            Data::Object(object) => object.kind_name(),
        }
    }

    /// Its type as a message names it, such as `a string`.
    pub(crate) fn described(&self) -> String {
        match &self.0 {
            Data::Missing(_) => "a missing value".to_owned(),
            Data::Nil(_) => "null".to_owned(),
            Data::Int(_) | Data::Int64(_) => format!("an {}", self.type_name()),
            Data::List(_) => "a list".to_owned(),
            Data::Map(map) if map.map_type() == MapType::Any => "a map".to_owned(),
            _ => format!("a {}", self.type_name()),
        }
    }

    pub(crate) fn missing() -> Self {
        Data::Missing(None).into()
    }

    /// Go's `int`. An `i64` converts to Go's `int64`.
    pub(crate) fn int(number: i64) -> Self {
        Data::Int(number).into()
    }

    /// A length or an index, as Go's `int`.
    pub(crate) fn size(size: usize) -> Self {
        Self::int(i64::try_from(size).unwrap_or(i64::MAX))
    }

    /// Go's `[]string`.
    pub(crate) fn strings(items: impl IntoIterator<Item = Str>) -> Self {
        List::new(
            ListType::Strings,
            items.into_iter().map(Self::from).collect(),
        )
        .into()
    }

    pub(crate) fn object(object: impl Object) -> Self {
        Data::Object(Rc::new(object)).into()
    }

    /// Whether it is nil or missing.
    pub(crate) fn is_nil(&self) -> bool {
        matches!(self.0, Data::Missing(_) | Data::Nil(_))
    }

    pub(crate) fn as_string(&self) -> Option<&Str> {
        match &self.0 {
            Data::String(string) => Some(string),
            _ => None,
        }
    }

    pub(crate) fn as_list(&self) -> Option<&List> {
        match &self.0 {
            Data::List(list) => Some(list),
            _ => None,
        }
    }

    pub(crate) fn as_map(&self) -> Option<&Map> {
        match &self.0 {
            Data::Map(map) => Some(map),
            _ => None,
        }
    }

    /// The number, if it is of any integer type.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match &self.0 {
            Data::Int(number) | Data::Int64(number) => Some((*number).into()),
            Data::Uint8(number) => Some((*number).into()),
            Data::Uint64(number) => Some((*number).into()),
            Data::Object(object) => object.as_integer().map(i128::from),
            _ => None,
        }
    }

    /// Whether `if` takes it as true, and `empty` as not empty.
    pub(crate) fn is_true(&self) -> bool {
        match &self.0 {
            Data::Missing(_) | Data::Nil(_) => false,
            Data::Bool(truth) => *truth,
            Data::Float(number) => *number != 0.0,
            Data::String(string) => !string.is_empty(),
            Data::List(list) => list.len() > 0,
            Data::Map(map) => !map.is_empty(),
            _ => self.as_integer() != Some(0),
        }
    }

    /// Turns `Missing` into `Nil`, as for a value that is read from a list or a map.
    pub(crate) fn contained(self) -> Self {
        match self.0 {
            Data::Missing(absence) => Self(Data::Nil(absence), self.1),
            _ => self,
        }
    }

    /// Turns `Nil` into `Missing`, as Go does with the result of a pipeline's command.
    pub(crate) fn unwrapped(self) -> Self {
        match self.0 {
            Data::Nil(absence) => Self(Data::Missing(absence), self.1),
            _ => self,
        }
    }
}

/// The depth of a walk into a value. It is limited because a value may contain itself.
#[derive(Clone, Copy, Default)]
pub(crate) struct Depth(usize);

impl Depth {
    /// Goes into a list or a map.
    pub(crate) fn deeper(self, budget: &Budget) -> Result<Self, Limit> {
        if self.0 >= MAX_NESTING {
            return Err(budget.exceed(Limit::Nesting));
        }
        budget.steps(1)?;
        Ok(Self(self.0 + 1))
    }

    pub(crate) fn levels(self) -> usize {
        self.0
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self(data, Provenance::default())
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Data::$variant(source.into()).into()
            }
        }
    )*};
}

value_from!(
    bool => Bool, i64 => Int64, u64 => Uint64, f64 => Float, &str => String, String => String,
    Vec<u8> => String, Str => String, List => List, Map => Map
);

/// Shows only the type, since a value may be a Secret's.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({})", self.type_name())
    }
}
