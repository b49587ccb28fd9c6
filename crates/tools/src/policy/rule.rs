//! A rule, with what the tools need beside its settings.

use inlay_kubernetes::Operation;
use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::{Rule, Settings, Target, TargetKind};
use serde_json::Value;

use crate::input::Place;
use crate::kinds::overlaps;
use crate::selector::Selector;

/// A rule with its place in a file, and its selectors in a form that a webhook can be given.
pub(crate) struct LocatedRule<'a> {
    pub rule: &'a Rule,
    pub target: Target<'a>,
    pub kinds: Vec<TargetKind>,
    /// The rule as it is written.
    pub json: &'a Value,
    pub place: &'a Place,
    pub labels: Selector,
    pub annotations: Selector,
    pub namespace_labels: Selector,
}

impl<'a> LocatedRule<'a> {
    pub fn new(settings: &'a Settings, rule: &'a Rule, json: &'a Value, place: &'a Place) -> Self {
        let target = settings.target(rule);
        Self {
            rule,
            kinds: target.kinds(),
            target,
            json,
            place,
            labels: Selector::at(json, "/targetObjectRef/labelSelector"),
            annotations: Selector::at(json, "/targetObjectRef/annotationSelector"),
            namespace_labels: Selector::at(json, "/namespaceSelector"),
        }
    }

    /// The one namespace that it is for, if there is only one.
    pub fn only_namespace(&self) -> Option<&'a str> {
        literal(&self.rule.target_object_ref.namespace)
    }

    /// The one name that it is for, if there is only one.
    pub fn only_name(&self) -> Option<&'a str> {
        literal(&self.rule.target_object_ref.name)
    }

    pub fn runs_on(&self, operation: Operation) -> bool {
        self.kinds
            .iter()
            .any(|each| each.operations.contains(&operation))
    }

    /// Whether it records in some objects what it added, and takes that back at their next update.
    pub fn keeps_receipt(&self) -> bool {
        self.kinds.iter().any(|each| each.keeps_receipt(self.rule))
    }

    /// Whether it is for this kind, in some version.
    pub fn is_for(&self, group: &str, kind: &str) -> bool {
        self.kinds
            .iter()
            .any(|each| overlaps(&each.kind, group, kind))
    }
}

fn literal(pattern: &str) -> Option<&str> {
    Some(pattern).filter(|it| !it.is_empty() && !it.contains(ANY))
}
