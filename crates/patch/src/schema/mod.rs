//! What is known about each place in an object: its type, and how it merges.

mod built_in;
mod custom;
mod pod_template;
mod shape;
#[rustfmt::skip]
mod table;
mod types;

use std::fmt;

use inlay_budget::Budget;
use inlay_json::{Json, pointer};

pub use self::built_in::{Resource, built_in_kinds, built_in_resource, is_built_in_group};
use self::custom::{Cursor, Custom};
pub use self::pod_template::known_pod_template;
use self::pod_template::{Overlay, is_undescribed};
pub(crate) use self::shape::{Key, ListType, Shape};
use self::types::{Merges, Type};
use crate::{Error, PatchType};

/// A position in an object's schema. It is cheap to clone. Stepping to a field or an item never
/// fails: an unknown position has a schema that accepts anything.
#[derive(Clone)]
pub struct Schema(Cursor, Overlay);

/// The values that a place takes, besides null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expects {
    /// A string.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// A string or a whole number, as a port does.
    StringOrInteger,
    /// A string or any number, as a quantity does.
    StringOrNumber,
    /// A list.
    List,
    /// A map, or an object with named fields.
    Map,
    /// Any value.
    Anything,
}

impl Schema {
    fn of(cursor: Cursor) -> Self {
        Self(cursor, Overlay::Apart)
    }

    /// The schema of a built-in kind. A version that is newer than the table takes the latest.
    pub fn built_in(api_version: &str, kind: &str) -> Option<Self> {
        built_in::nearest_kind(api_version, kind).map(|&(.., root)| Self::of(Cursor::BuiltIn(root)))
    }

    /// The schema of an object that has none: maps merge, lists are replaced, and `apiVersion`,
    /// `kind` and `metadata` are as on any object.
    pub fn schemaless() -> Self {
        Self::of(Cursor::BuiltIn(&Type::Schemaless))
    }

    /// The schema that a CustomResourceDefinition gives `version`, such as `v1beta1`.
    ///
    /// Later look-ups in the schema are charged to `budget`.
    pub fn from_crd(crd: &Json, version: &str, budget: &Budget) -> Result<Option<Self>, Error> {
        Ok(Custom::root(crd, version, budget)?.map(|root| Self::of(Cursor::Custom(root))))
    }

    /// The schema of a map's member.
    pub fn field(&self, name: &str) -> Self {
        self.step(Some(name), |cursor| match cursor {
            Cursor::BuiltIn(known) => Cursor::BuiltIn(known.field(name)),
            Cursor::Custom(custom) => custom.field(name),
        })
    }

    /// The schema of a list's items.
    pub fn item(&self) -> Self {
        self.step(None, |cursor| match cursor {
            Cursor::BuiltIn(known) => Cursor::BuiltIn(known.item()),
            Cursor::Custom(custom) => custom.item(),
        })
    }

    /// The schema at a JSON patch's `path`. In a list, any index or `-` leads to the items.
    pub fn at_pointer(&self, pointer: &str) -> Self {
        pointer::tokens(pointer).fold(self.clone(), |schema, token| match schema.shape() {
            Shape::List => schema.item(),
            _ => schema.field(&token),
        })
    }

    /// The values that this place takes.
    pub fn expects(&self) -> Expects {
        match self.shape() {
            Shape::String => Expects::String,
            Shape::Int32 | Shape::Int64 => Expects::Integer,
            Shape::Number => Expects::Number,
            Shape::Boolean => Expects::Boolean,
            Shape::StringOrInteger => Expects::StringOrInteger,
            Shape::StringOrNumber => Expects::StringOrNumber,
            Shape::List => Expects::List,
            Shape::Map => Expects::Map,
            Shape::Anything => Expects::Anything,
        }
    }

    /// Whether this is a list whose items have keys, so that defaults fill it item by item.
    pub fn has_keyed_items(&self) -> bool {
        let is_keyed = |patch_type| matches!(self.list_type(patch_type), ListType::Keyed(_));
        is_keyed(PatchType::Apply) || is_keyed(PatchType::Strategic)
    }

    pub(crate) fn shape(&self) -> Shape {
        let known = match &self.0 {
            Cursor::BuiltIn(known) => known.bare(),
            Cursor::Custom(custom) => return custom.shape(),
        };
        match known {
            Type::Text => Shape::String,
            Type::Int32 => Shape::Int32,
            Type::Int64 => Shape::Int64,
            Type::Number => Shape::Number,
            Type::Boolean => Shape::Boolean,
            Type::StringOrInteger => Shape::StringOrInteger,
            Type::StringOrNumber => Shape::StringOrNumber,
            Type::List(..) => Shape::List,
            Type::Map(_) | Type::Object(_) | Type::Schemaless => Shape::Map,
            _ => Shape::Anything,
        }
    }

    pub(crate) fn list_type(&self, patch_type: PatchType) -> ListType<'_> {
        let merges = match &self.0 {
            Cursor::Custom(custom) => return custom.list_type(),
            Cursor::BuiltIn(Type::List(_, (_, apply))) if patch_type == PatchType::Apply => apply,
            Cursor::BuiltIn(Type::List(_, (strategic, _))) => strategic,
            Cursor::BuiltIn(_) => &Merges::Whole,
        };
        let key = |&(name, default): &(&'static str, Option<&str>)| Key {
            name: name.into(),
            default: default.and_then(|text| Json::parse(text.to_owned()).ok()),
        };
        match merges {
            Merges::Whole => ListType::Whole,
            Merges::Set => ListType::Set,
            Merges::Keyed(keys) => ListType::Keyed(keys.iter().map(key).collect()),
        }
    }

    /// Whether apply replaces this map whole.
    pub(crate) fn is_atomic(&self) -> bool {
        match &self.0 {
            Cursor::BuiltIn(known) => known.is_atomic(),
            Cursor::Custom(custom) => custom.is_atomic(),
        }
    }

    /// Whether a strategic merge patch replaces this map whole.
    pub(crate) fn is_replaced(&self) -> bool {
        matches!(self.0, Cursor::BuiltIn(Type::Replaced(_)))
    }

    /// Whether the API server stores a null here.
    pub(crate) fn is_nullable(&self) -> bool {
        match &self.0 {
            Cursor::BuiltIn(known) => matches!(known, Type::Preserved),
            Cursor::Custom(custom) => custom.is_nullable(),
        }
    }

    /// Whether this is a field that its object's schema lacks.
    pub fn is_unknown(&self) -> bool {
        matches!(self.0, Cursor::BuiltIn(Type::Unknown))
    }

    /// Whether nothing says how this place merges, not even a CRD that leaves it open.
    pub(crate) fn is_undescribed(&self) -> bool {
        is_undescribed(&self.0)
    }

    /// Whether this is a container's `env`, in which a variable can refer only to earlier ones.
    pub(crate) fn is_environment(&self) -> bool {
        let has_source = |item: &Type| matches!(item.field("valueFrom"), Type::Object(_));
        matches!(self.0, Cursor::BuiltIn(Type::List(item, _)) if has_source(item))
    }

    /// Whether the schema declares a field `name`. A map with arbitrary keys declares none.
    pub(crate) fn declares(&self, name: &str) -> bool {
        match &self.0 {
            Cursor::BuiltIn(Type::Schemaless) => {
                name == "spec" || built_in::field_of_every_object(name).is_some()
            }
            Cursor::BuiltIn(known) => known.fields().iter().any(|(it, _)| *it == name),
            Cursor::Custom(custom) => custom.declares(name),
        }
    }

    /// Whether this place is described by a CRD.
    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.0, Cursor::Custom(_))
    }

    pub(crate) fn field_names(&self) -> Vec<&str> {
        match &self.0 {
            Cursor::BuiltIn(known) => known.fields().iter().map(|(name, _)| *name).collect(),
            Cursor::Custom(custom) => custom.field_names(),
        }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.shape()).finish()
    }
}
