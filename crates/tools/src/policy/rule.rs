//! A rule, with what the tools need beside its settings.

use std::collections::BTreeSet;

use inlay_kubernetes::Operation;
use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::{Implied, Rule, Settings, Target, TargetKind};
use serde_json::Value;

use super::pod_fields::{self, SPEC};
use crate::input::Place;
use crate::objects::kinds::overlaps;
use crate::objects::selector::Selector;

/// A rule with its place in a file, and its selectors in a form that a webhook can be given.
pub(crate) struct LocatedRule<'a> {
    pub rule: &'a Rule,
    pub target: Target<'a>,
    pub kinds: Vec<TargetKind>,
    /// The further requests that must reach the rule, since they could be used to bypass it.
    pub implied: Vec<Implied>,
    /// The Pod fields whose change matters to the rule, if an implied request updates a Pod.
    pub pod_fields: BTreeSet<&'static str>,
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
        let labels = Selector::at(json, "/targetObjectRef/labelSelector");
        let annotations = Selector::at(json, "/targetObjectRef/annotationSelector");
        let (mut implied, mut pod_fields) = (target.implied(), BTreeSet::new());
        if implied.iter().any(|each| !each.reads_parent()) {
            let definitions = settings.templates.as_deref().unwrap_or_default();
            pod_fields.extend(pod_fields::used_by(rule, definitions));
            pod_fields.extend((!labels.0.is_empty()).then_some("labels"));
            pod_fields.extend((!annotations.0.is_empty()).then_some("annotations"));
        }
        implied.retain(|each| match each.subresource {
            "" => !pod_fields.is_empty(),
            _ => each.reads_parent() || pod_fields.contains(SPEC),
        });
        Self {
            rule,
            implied,
            pod_fields,
            kinds: target.kinds(),
            target,
            json,
            place,
            labels,
            annotations,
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
