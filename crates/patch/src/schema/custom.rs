//! A place in a CRD's structural schema, read from the CRD's JSON only as far as it is asked for.
//!
//! Look-ups ignore budget errors. The budget remembers them, so the next charge fails the request.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};

use super::built_in::field_of_every_object;
use super::shape::{Key, ListType, Shape};
use super::types::Type;
use crate::Error;

/// A field's schema. A CRD's schema may lead into a built-in schema, as at `metadata`.
#[derive(Clone)]
pub(super) enum Cursor {
    BuiltIn(&'static Type),
    Custom(Custom),
}

#[derive(Clone)]
pub(super) struct Custom {
    node: Json,
    budget: Budget,
    is_root: bool,
    /// Whether this is an item of a list that preserves unknown fields, which its items inherit.
    in_preserving_list: bool,
}

impl Custom {
    pub(super) fn root(crd: &Json, version: &str, budget: &Budget) -> Result<Option<Self>, Error> {
        let Some(versions) = crd.at(["spec", "versions"], budget)? else {
            return Ok(None);
        };
        for candidate in versions.items(budget)?.unwrap_or_default() {
            let name = candidate.get("name", budget)?.and_then(Json::as_str);
            if name.as_deref() == Some(version) {
                let node = candidate.at(["schema", "openAPIV3Schema"], budget)?;
                return Ok(node.map(|node| Self {
                    node: node.clone(),
                    budget: budget.clone(),
                    is_root: true,
                    in_preserving_list: false,
                }));
            }
        }
        Ok(None)
    }

    pub(super) fn field(&self, name: &str) -> Cursor {
        if let Some(known) = field_of_every_object(name)
            && (self.is_root || self.is_set("x-kubernetes-embedded-resource"))
        {
            return Cursor::BuiltIn(known);
        }
        let declared = self.at(&["properties", name]).or_else(|| {
            self.at(&["additionalProperties"])
                .filter(|values| values.kind() == Kind::Object)
        });
        match declared {
            Some(node) => self.child(node, false),
            None if self.preserves() || self.is_set("additionalProperties") => {
                Cursor::BuiltIn(&Type::Preserved)
            }
            None if self.shape() == Shape::Map => Cursor::BuiltIn(&Type::Unknown),
            None => Cursor::BuiltIn(&Type::Any),
        }
    }

    pub(super) fn item(&self) -> Cursor {
        match self.at(&["items"]) {
            Some(node) => self.child(node, self.preserves()),
            None => Cursor::BuiltIn(&Type::Preserved),
        }
    }

    pub(super) fn shape(&self) -> Shape {
        match self.at(&["type"]).and_then(Json::as_str).as_deref() {
            Some("string") => Shape::String,
            Some("integer") => Shape::Int64,
            Some("number") => Shape::Number,
            Some("boolean") => Shape::Boolean,
            Some("array") => Shape::List,
            Some("object") => Shape::Map,
            _ if self.is_set("x-kubernetes-int-or-string") => Shape::StringOrInteger,
            _ => Shape::Anything,
        }
    }

    pub(super) fn list_type(&self) -> ListType<'_> {
        let list_type = self.at(&["x-kubernetes-list-type"]).and_then(Json::as_str);
        match list_type.as_deref() {
            Some("set") => ListType::Set,
            Some("map") => self.keys().map_or(ListType::Whole, ListType::Keyed),
            _ => ListType::Whole,
        }
    }

    pub(super) fn is_atomic(&self) -> bool {
        let map_type = self.at(&["x-kubernetes-map-type"]).and_then(Json::as_str);
        map_type.as_deref() == Some("atomic")
    }

    pub(super) fn is_nullable(&self) -> bool {
        self.is_set("nullable")
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.at(&["properties", name]).is_some()
    }

    pub(super) fn field_names(&self) -> Vec<&str> {
        let members = self
            .at(&["properties"])
            .and_then(|properties| properties.members(&self.budget).ok()?);
        members.map_or_else(Vec::new, |members| {
            members.iter().map(|(name, _)| &**name).collect()
        })
    }

    fn keys(&self) -> Option<Vec<Key<'_>>> {
        let names = self.at(&["x-kubernetes-list-map-keys"])?;
        let names = names.items(&self.budget).ok()??;
        let keys = names.iter().map(|name| {
            let name = name.as_str()?;
            let default = self.at(&["items", "properties", &name, "default"]).cloned();
            Some(Key { name, default })
        });
        keys.collect::<Option<Vec<_>>>()
            .filter(|keys| !keys.is_empty())
    }

    fn child(&self, node: &Json, in_preserving_list: bool) -> Cursor {
        Cursor::Custom(Self {
            node: node.clone(),
            budget: self.budget.clone(),
            is_root: false,
            in_preserving_list,
        })
    }

    fn preserves(&self) -> bool {
        self.in_preserving_list || self.is_set("x-kubernetes-preserve-unknown-fields")
    }

    fn is_set(&self, flag: &str) -> bool {
        self.at(&[flag]).is_some_and(|value| value.text() == "true")
    }

    fn at(&self, keys: &[&str]) -> Option<&Json> {
        self.budget.steps(2 * keys.len()).ok()?;
        self.node.at(keys.iter().copied(), &self.budget).ok()?
    }
}
