//! The requirements of a label selector, in the form that can be compared, negated and written out.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::fields::Fields;

/// One entry of `matchExpressions`. An entry of `matchLabels` is an `In` with one value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Requirement {
    pub key: String,
    /// Empty for `Exists` and `DoesNotExist`.
    pub values: BTreeSet<String>,
    /// True for `NotIn` and `DoesNotExist`.
    pub is_negated: bool,
}

impl Requirement {
    /// The requirements of a valid selector, or none for null.
    pub fn of(selector: &Value) -> BTreeSet<Self> {
        let text = |value: &Value| value.text("").to_owned();
        let labels = selector.get("matchLabels").and_then(Value::as_object);
        let labels = labels.into_iter().flatten().map(|(key, value)| Self {
            key: key.clone(),
            values: [text(value)].into(),
            is_negated: false,
        });
        let expressions = selector.items("/matchExpressions").iter().map(|each| Self {
            key: each.text("/key").to_owned(),
            values: each.items("/values").iter().map(text).collect(),
            is_negated: matches!(each.text("/operator"), "NotIn" | "DoesNotExist"),
        });
        labels.chain(expressions).collect()
    }

    /// Whether the object's labels meet every requirement.
    pub fn all_hold(requirements: &BTreeSet<Self>, object: &Value) -> bool {
        let labels = object.pointer("/metadata/labels").unwrap_or(&Value::Null);
        requirements
            .iter()
            .all(|each| each.holds(labels.get(&each.key).and_then(Value::as_str)))
    }

    /// Whether a label with this value, or an absent one, meets it.
    pub fn holds(&self, value: Option<&str>) -> bool {
        let is_listed = |value| self.values.is_empty() || self.values.contains(value);
        value.is_some_and(is_listed) != self.is_negated
    }
}
