//! Label selectors in a form that can be compared, combined and written out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::fields::{Fields, NAMESPACE_NAME_LABEL};

/// Requirements that must all hold. With none, everything matches.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Selector(pub BTreeSet<Requirement>);

/// One entry of `matchExpressions`. An entry of `matchLabels` is an `In` with one value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Requirement {
    pub key: String,
    /// Empty for `Exists` and `DoesNotExist`.
    pub values: BTreeSet<String>,
    /// True for `NotIn` and `DoesNotExist`.
    pub is_negated: bool,
}

impl Selector {
    /// The valid selector at a JSON pointer. An absent one matches everything.
    pub fn at(parent: &Value, pointer: &str) -> Self {
        let selector = parent.pointer(pointer).unwrap_or(&Value::Null);
        let text = |value: &Value| value.text("").to_owned();
        let labels = selector.get("matchLabels").and_then(Value::as_object);
        let labels = labels
            .into_iter()
            .flatten()
            .map(|(key, value)| Requirement {
                key: key.clone(),
                values: [text(value)].into(),
                is_negated: false,
            });
        let expressions = selector
            .items("/matchExpressions")
            .iter()
            .map(|each| Requirement {
                key: each.text("/key").to_owned(),
                values: each.items("/values").iter().map(text).collect(),
                is_negated: matches!(each.text("/operator"), "NotIn" | "DoesNotExist"),
            });
        Self(labels.chain(expressions).collect())
    }

    /// Tests a map of labels, or null.
    pub fn matches(&self, labels: &Value) -> bool {
        self.0
            .iter()
            .all(|each| each.holds(labels.get(&each.key).and_then(Value::as_str)))
    }

    /// Selects what both select, unless nothing can match both.
    pub fn and(&self, other: &Self) -> Option<Self> {
        let both = Self(&self.0 | &other.0);
        let is_possible = other
            .0
            .iter()
            .all(|each| both.allows_some_value_of(&each.key));
        is_possible.then_some(both)
    }

    /// Selectors that do not overlap, and together select what this one does and `other` does not.
    pub fn without(&self, other: &Self) -> Vec<Self> {
        if self.and(other).is_none() {
            return vec![self.clone()];
        }
        let (mut met, mut parts) = (self.clone(), Vec::new());
        for requirement in &other.0 {
            let unmet = Requirement {
                is_negated: !requirement.is_negated,
                ..requirement.clone()
            };
            parts.extend(met.and(&Self([unmet].into())));
            met.0.insert(requirement.clone());
        }
        parts
    }

    /// One selector for all that any of `selectors` selects. It may select more.
    pub fn covering(selectors: impl IntoIterator<Item = Self>) -> Self {
        let widened = selectors.into_iter().reduce(|all, next| {
            let kept = all
                .0
                .into_iter()
                .filter_map(|own| match next.0.contains(&own) {
                    true => Some(own),
                    false => {
                        let mut others = next.0.iter();
                        let alike = others
                            .find(|it| it.key == own.key && it.is_negated == own.is_negated)?;
                        own.or(alike)
                    }
                });
            Self(kept.collect())
        });
        widened.unwrap_or_default()
    }

    /// As `matchExpressions`, or `None` if empty. Kubewarden's controller would drop `matchLabels`.
    pub fn to_json(&self) -> Option<Value> {
        let mut requirements = Vec::from_iter(&self.0);
        requirements.sort_by_key(|each| each.key == NAMESPACE_NAME_LABEL);
        let expressions: Vec<Value> = requirements.into_iter().map(Requirement::to_json).collect();
        (!expressions.is_empty()).then(|| json!({"matchExpressions": expressions}))
    }

    /// Whether the key can meet its requirements: tries it absent, each named value, and another.
    fn allows_some_value_of(&self, key: &str) -> bool {
        const UNNAMED: &str = "\0";
        let on_key = || self.0.iter().filter(|each| each.key == key);
        let named = on_key()
            .flat_map(|each| &each.values)
            .map(|value| Some(value.as_str()));
        let mut values = named.chain([None, Some(UNNAMED)]);
        values.any(|value| on_key().all(|each| each.holds(value)))
    }
}

impl Requirement {
    /// Whether a label with this value, or an absent one, meets it.
    pub fn holds(&self, value: Option<&str>) -> bool {
        let is_listed = |value| self.values.is_empty() || self.values.contains(value);
        value.is_some_and(is_listed) != self.is_negated
    }

    /// What holds if either holds. Both have one key, and both are negated or neither is.
    fn or(mut self, other: &Self) -> Option<Self> {
        match (
            self.is_negated,
            self.values.is_empty(),
            other.values.is_empty(),
        ) {
            (false, false, false) => self.values.extend(other.values.iter().cloned()),
            (false, ..) => self.values.clear(),
            (true, true, _) => self.values.clone_from(&other.values),
            (true, _, true) => {}
            (true, false, false) => {
                self.values.retain(|value| other.values.contains(value));
                return (!self.values.is_empty()).then_some(self);
            }
        }
        Some(self)
    }

    fn to_json(&self) -> Value {
        match (self.values.is_empty(), self.is_negated) {
            (true, false) => json!({"key": self.key, "operator": "Exists"}),
            (true, true) => json!({"key": self.key, "operator": "DoesNotExist"}),
            (false, false) => json!({"key": self.key, "operator": "In", "values": self.values}),
            (false, true) => json!({"key": self.key, "operator": "NotIn", "values": self.values}),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every selector of up to two requirements on two keys.
    fn selectors() -> Vec<Selector> {
        let mut requirements = Vec::new();
        for key in ["a", "b"] {
            for values in [&[][..], &["1"], &["2"], &["1", "2"]] {
                requirements.extend([false, true].map(|is_negated| Requirement {
                    key: key.into(),
                    values: values.iter().map(|value| value.to_string()).collect(),
                    is_negated,
                }));
            }
        }
        let pairs = requirements.iter().flat_map(|one| {
            requirements
                .iter()
                .map(|other| Selector([one.clone(), other.clone()].into()))
        });
        Vec::from_iter(pairs.chain([Selector::default()]).collect::<BTreeSet<_>>())
    }

    #[test]
    fn combined_selectors_agree_with_their_parts_on_every_set_of_labels() {
        let values = [json!(null), json!("1"), json!("2"), json!("3")];
        let all_labels = values
            .iter()
            .flat_map(|a| values.iter().map(move |b| json!({"a": a, "b": b})));
        let (all_labels, selectors) = (Vec::from_iter(all_labels), selectors());
        for (one, other) in selectors
            .iter()
            .flat_map(|one| selectors.iter().map(move |other| (one, other)))
        {
            let (both, rest) = (one.and(other), one.without(other));
            let cover = Selector::covering([one.clone(), other.clone()]);
            for labels in &all_labels {
                let (in_one, in_other) = (one.matches(labels), other.matches(labels));
                assert_eq!(both.iter().any(|it| it.matches(labels)), in_one && in_other);
                let parts = rest.iter().filter(|it| it.matches(labels)).count();
                assert_eq!(parts, usize::from(in_one && !in_other), "{one:?} {other:?}");
                assert!(
                    cover.matches(labels) || !(in_one || in_other),
                    "{one:?} {other:?}"
                );
            }
        }
    }
}
