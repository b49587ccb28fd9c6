//! One YAML or JSON document, or a part of one.

use serde_json::Value;

use super::place::Place;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;
use crate::output::format::yaml;

/// A value, with where it came from.
#[derive(Clone)]
pub struct Document {
    /// The value.
    pub value: Value,
    /// Where it stands.
    pub place: Place,
    /// Whether its file was found in a folder, where not every file need be meant for us.
    pub(crate) is_from_folder: bool,
}

impl Document {
    /// A value that came from no file, such as an object of a cluster. Messages call it `name`.
    pub fn named(name: &str, value: Value) -> Self {
        Self {
            place: Place::of_text(name, &yaml(&value)),
            value,
            is_from_folder: false,
        }
    }

    /// Another value that stands in the same place.
    pub(crate) fn with_value(&self, value: Value) -> Self {
        Self {
            value,
            place: self.place.clone(),
            is_from_folder: self.is_from_folder,
        }
    }

    /// Its member or item, unless that is absent or null.
    pub fn child<I>(&self, step: I) -> Option<Self>
    where
        I: serde_json::value::Index + ToString,
    {
        let value = self.value.get(&step).filter(|value| !value.is_null())?;
        Some(Self {
            value: value.clone(),
            place: self.place.child(step),
            is_from_folder: self.is_from_folder,
        })
    }

    /// The items of a list.
    pub fn children(&self) -> Vec<Self> {
        let indexes = 0..self.value.items("").len();
        indexes.filter_map(|index| self.child(index)).collect()
    }

    /// An error at its place.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.place.location())
    }

    /// A warning at its place.
    pub fn warning(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(message).at(self.place.location())
    }

    /// Whether it is meant as a Kubernetes object, even a faulty one.
    pub fn is_object(&self) -> bool {
        let mut fields = ["apiVersion", "kind", "metadata"].iter();
        fields.any(|field| self.value.get(field).is_some())
    }

    /// The document itself or, if it is an array or a Kubernetes List, its items.
    pub fn flatten(self) -> Vec<Self> {
        let kind = self.value.text("/kind");
        let has_items = self.value.get("items").is_some_and(Value::is_array);
        let items = match kind.strip_suffix("List") {
            Some(item_kind) if has_items || item_kind.is_empty() => self.list_items(item_kind),
            _ if self.value.is_array() => self.children(),
            _ => return vec![self],
        };
        items.into_iter().flat_map(Self::flatten).collect()
    }

    /// The API server leaves the type out of the items of a list such as `PodList`.
    fn list_items(&self, kind: &str) -> Vec<Self> {
        let mut items = self.child("items").map_or(Vec::new(), |all| all.children());
        let maps = items.iter_mut().filter_map(|item| item.value.map_mut(""));
        for item in maps.filter(|item| !kind.is_empty() && !item.contains_key("kind")) {
            item.insert("apiVersion".into(), self.value.text("/apiVersion").into());
            item.insert("kind".into(), kind.into());
        }
        items
    }

    pub(super) fn check_object(&self) -> Result<(), Diagnostic> {
        for field in ["apiVersion", "kind"] {
            if self.value.text(&format!("/{field}")).is_empty() {
                return Err(self.error(format!(
                    "this is not a Kubernetes object: it has no {field}"
                )));
            }
        }
        let expect = |path: &str, what: &str, is_sound: fn(&Value) -> bool| match self
            .value
            .pointer(&format!("/{}", path.replace('.', "/")))
        {
            Some(value) if !value.is_null() && !is_sound(value) => {
                let error = Diagnostic::error(format!("{path} must be {what}"));
                Err(error.at(self.place.under(path).location()))
            }
            _ => Ok(()),
        };
        expect("metadata", "a map", Value::is_object)?;
        expect("metadata.annotations", "a map", Value::is_object)?;
        expect("metadata.name", "a string; quote it", Value::is_string)?;
        expect("metadata.namespace", "a string; quote it", Value::is_string)
    }
}
