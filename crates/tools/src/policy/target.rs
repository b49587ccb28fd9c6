//! Which requests a rule is for, in the terms that a webhook has.

use inlay_policy::settings::Rule;
use inlay_policy::{Operation, Reference};
use serde_json::Value;

use super::instance::Policy;
use crate::fields::version_of;
use crate::input::Place;
use crate::selector::Selector;

/// In a name, any text. As a group, a version or a kind, any.
pub(crate) const WILDCARD: &str = "*";

/// A rule, with the parts of its target that a webhook can test.
pub(crate) struct Targeted<'a> {
    pub rule: &'a Rule,
    /// The rule as it is written.
    pub json: &'a Value,
    pub place: &'a Place,
    pub kinds: Vec<TargetKind>,
    /// A pattern, or empty for any.
    pub namespace: &'a str,
    /// A pattern, or empty for any.
    pub name: &'a str,
    pub labels: Selector,
    pub annotations: Selector,
    pub namespace_labels: Selector,
}

/// One kind that a rule runs on.
pub(crate) struct TargetKind {
    pub kind: Reference,
    pub operations: Vec<Operation>,
}

impl Policy {
    /// Each rule with its target, in order.
    pub(crate) fn targeted(&self) -> Vec<Targeted<'_>> {
        let written = self
            .json
            .get("rules")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let rules = self.settings.rules.iter().zip(written);
        let targeted = rules.filter_map(|(rule, json)| {
            Some(Targeted::new(rule, json, self.place_of_rule(&rule.name)?))
        });
        targeted.collect()
    }
}

impl<'a> Targeted<'a> {
    pub fn new(rule: &'a Rule, json: &'a Value, place: &'a Place) -> Self {
        let target = &rule.target_object_ref;
        Self {
            rule,
            json,
            place,
            kinds: vec![TargetKind {
                kind: Reference::new(&target.api_version, &target.kind, "", ""),
                operations: rule.operations().to_vec(),
            }],
            namespace: &target.namespace,
            name: &target.name,
            labels: Selector::at(json, "/targetObjectRef/labelSelector"),
            annotations: Selector::at(json, "/targetObjectRef/annotationSelector"),
            namespace_labels: Selector::at(json, "/namespaceSelector"),
        }
    }

    /// The one namespace that it is for, if there is only one.
    pub fn only_namespace(&self) -> Option<&'a str> {
        Some(self.namespace).filter(|it| is_literal(it))
    }

    /// The one name that it is for, if there is only one.
    pub fn only_name(&self) -> Option<&'a str> {
        Some(self.name).filter(|it| is_literal(it))
    }

    /// Whether it changes objects, and does not only check them.
    pub fn patches(&self) -> bool {
        self.rule.patch.is_some() || self.rule.patch_template.is_some()
    }

    pub fn runs_on(&self, operation: Operation) -> bool {
        self.kinds
            .iter()
            .any(|each| each.operations.contains(&operation))
    }
}

impl TargetKind {
    pub fn group(&self) -> &str {
        match self.kind.api_version.as_str() {
            WILDCARD => WILDCARD,
            _ => self.kind.group(),
        }
    }

    pub fn version(&self) -> &str {
        version_of(&self.kind)
    }

    /// Whether some object is of this kind and of the one named, in whatever version.
    pub fn overlaps(&self, group: &str, kind: &str) -> bool {
        let agree = |one: &str, other: &str| one == other || one == WILDCARD || other == WILDCARD;
        agree(self.group(), group) && agree(&self.kind.kind, kind)
    }

    pub fn matches(&self, object: &Reference) -> bool {
        self.overlaps(object.group(), &object.kind)
            && [WILDCARD, version_of(object)].contains(&self.version())
    }
}

pub(crate) fn is_literal(pattern: &str) -> bool {
    !pattern.is_empty() && !pattern.contains(WILDCARD)
}

pub(crate) fn matches_pattern(pattern: &str, text: &str) -> bool {
    pattern == text
}
