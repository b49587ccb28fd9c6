//! Checks that a ClusterAdmissionPolicy's webhook agrees with the settings in it.

use std::collections::BTreeSet;

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_policy::settings::{Coverage, TargetKind};
use serde_json::Value;

use crate::objects::fields::{Fields, NAMESPACE_NAME_LABEL};
use crate::objects::kinds::{Kinds, is_wildcard};
use crate::objects::selector::Selector;
use crate::objects::subresource::resource_path;
use crate::output::diagnostic::{Diagnostic, Severity};
use crate::policy::{LocatedRule, Policy, Timeouts, webhook};

/// The field of `spec` that a finding is about, its severity and its message.
type Finding = (&'static str, Severity, String);

/// Bare settings have no webhook, so nothing is found in them.
pub(crate) fn check_webhook(
    policy: &Policy,
    rules: &[LocatedRule<'_>],
    kinds: &Kinds,
) -> Vec<Diagnostic> {
    let Some(manifest) = &policy.manifest else {
        return Vec::new();
    };
    let (spec, mut found, mut seen) = (policy.spec(), Vec::new(), BTreeSet::new());
    for rule in rules.iter().filter(|_| !spec.items("/rules").is_empty()) {
        for target in rule.kinds.iter().filter(|each| !is_wildcard(&each.kind)) {
            let operations = Vec::from_iter(target.operations.iter().map(|it| it.as_str()));
            if seen.insert((&target.kind, rule.target.subresource(), operations)) {
                found.extend(check_target(spec, rule, target, kinds));
            }
        }
    }
    found.extend(check_ways_round(spec, rules, kinds));
    found.extend(check_taking_back(spec, rules));
    found.extend(check_reviews(spec));
    found.extend(check_timeouts(policy));
    let located = found.into_iter().map(|(field, severity, message)| {
        let finding = Diagnostic::new(severity, message).at(manifest
            .place
            .child("spec")
            .child(field)
            .location());
        finding.about(&format!("{}, spec.{field}", manifest.value.title()))
    });
    located.collect()
}

fn check_ways_round(spec: &Value, rules: &[LocatedRule<'_>], kinds: &Kinds) -> Option<Finding> {
    let mut checks = rules.iter().filter(|rule| rule.rule.validate.is_some());
    checks.find_map(|rule| {
        rule.implied.iter().find_map(|each| {
            let resource = resource_path(&kinds.plural(&each.kind), each.subresource);
            let message = format!(
                "they lack {} of {resource}, which is a way round rule \"{}\"; `inlay manifest` writes it",
                each.operation.as_str(),
                rule.rule.name
            );
            let is_sent = webhook::covers(spec, each.operation, &each.kind.group, &resource);
            (!is_sent).then_some(("rules", Severity::Warning, message))
        })
    })
}

fn check_taking_back(spec: &Value, rules: &[LocatedRule<'_>]) -> Option<Finding> {
    let selector = Selector::at(spec, "/namespaceSelector");
    let hides_objects = selector.0.iter().any(|it| it.key != NAMESPACE_NAME_LABEL)
        && !webhook::has_condition(spec, webhook::WITHOUT_RECEIPT);
    let rule = rules.iter().find(|rule| {
        hides_objects && rule.keeps_receipt() && !rule.namespace_labels.0.is_empty()
    })?;
    let message = format!(
        "an object whose namespace loses its label is not sent, and keeps what rule \"{}\" added; \
         `inlay manifest` writes policies that take that back",
        rule.rule.name
    );
    Some(("namespaceSelector", Severity::Warning, message))
}

fn check_reviews(spec: &Value) -> Option<Finding> {
    let mut entries = webhook::rules_for(
        spec,
        Operation::Create,
        "authorization.k8s.io",
        "subjectaccessreviews",
    );
    let message = "they cover SubjectAccessReviews, and there are no matchConditions, so the policy's own \
        access reviews come back to it and can deadlock the policy server; `inlay manifest` writes the conditions";
    (entries.next().is_some() && spec.items("/matchConditions").is_empty())
        .then(|| ("rules", Severity::Warning, message.into()))
}

fn check_timeouts(policy: &Policy) -> Option<Finding> {
    let Timeouts {
        evaluation,
        webhook,
    } = Timeouts::for_settings(&policy.settings);
    let message = format!(
        "Kubewarden may stop the policy before lookups.timeoutMilliseconds is reached; set \
         timeoutEvalSeconds: {evaluation} and timeoutSeconds: {webhook}"
    );
    Timeouts::are_too_short(policy.spec(), &policy.settings).then_some((
        "timeoutEvalSeconds",
        Severity::Warning,
        message,
    ))
}

fn check_target(
    spec: &Value,
    rule: &LocatedRule<'_>,
    target: &TargetKind,
    kinds: &Kinds,
) -> Option<Finding> {
    let (kind, name) = (&target.kind, &rule.rule.name);
    let resource = resource_path(&kinds.plural(kind), rule.target.subresource());
    let mut listed = BTreeSet::new();
    for operation in &target.operations {
        let entries = Vec::from_iter(webhook::rules_for(spec, *operation, &kind.group, &resource));
        let is_expected = crate::objects::subresource::only_operation(rule.target.subresource())
            .is_none_or(|only| only == *operation);
        // A plural that is only a guess proves nothing.
        if entries.is_empty() && is_expected && kinds.stated_plural(kind).is_some() {
            let message = format!(
                "they lack {} of {resource}, so rule \"{name}\" does not see it",
                operation.as_str()
            );
            return Some(("rules", Severity::Warning, message));
        }
        let versions = entries.iter().flat_map(|entry| entry.items("/apiVersions"));
        listed.extend(versions.map(|version| version.text("")));
    }
    if kind.version == ANY {
        return None;
    }
    let gets_past = |version: &&str| {
        let other = GroupVersionKind {
            version: (*version).to_owned(),
            ..kind.clone()
        };
        *version != ANY && !matches!(rule.target.coverage(&other), Coverage::Covered(_))
    };
    let only = format!("rule \"{name}\" is only for {}", kind.api_version());
    let cure = format!(
        "list only {} for {resource}, and the API server converts the rest; rules for other versions need \
         a policy of their own, which `inlay manifest` writes",
        kind.version,
    );
    if let Some(other) = listed.iter().copied().find(gets_past) {
        let message = format!(
            "they send version {other} of {resource} as it is, but {only}, so that version gets past it; {cure}"
        );
        return Some(("rules", Severity::Error, message));
    }
    let severity = match kinds.versions(kind) {
        Some(served) if served.iter().any(gets_past) => Severity::Error,
        Some(_) => return None,
        // Without the CRD, it is not known whether there is another version.
        None => Severity::Warning,
    };
    if listed.contains(ANY) {
        let message = format!(
            "they send every version of {resource} as it is, but {only}, so any other version gets past it; {cure}"
        );
        return Some(("rules", severity, message));
    }
    let message = format!(
        "with Exact, other versions of {resource} are not sent, and {only}, so they get past it; use Equivalent"
    );
    (spec.text("/matchPolicy") == "Exact").then_some(("matchPolicy", severity, message))
}
