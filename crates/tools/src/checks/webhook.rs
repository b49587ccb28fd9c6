//! Checks that a ClusterAdmissionPolicy's webhook agrees with the settings in it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Severity};
use crate::fields::Fields;
use crate::kinds::Kinds;
use crate::policy::target::{TargetKind, Targeted, WILDCARD};
use crate::policy::{Policy, Timeouts, webhook};

/// Bare settings have no webhook, so nothing is found in them.
pub(crate) fn check_webhook(
    policy: &Policy,
    rules: &[Targeted<'_>],
    kinds: &Kinds,
) -> Vec<Diagnostic> {
    let Some(manifest) = &policy.manifest else {
        return Vec::new();
    };
    let (spec, mut findings) = (policy.spec(), Vec::new());
    let mut report = |field: &str, severity, message: String| {
        let finding = Diagnostic::new(severity, message).at(manifest
            .place
            .child("spec")
            .child(field)
            .location());
        findings.push(finding.about(&format!("{}, spec.{field}", manifest.value.title())));
    };
    let mut seen = BTreeSet::new();
    for rule in rules.iter().filter(|_| !spec.items("/rules").is_empty()) {
        for target in rule
            .kinds
            .iter()
            .filter(|each| each.group() != WILDCARD && each.kind.kind != WILDCARD)
        {
            if seen.insert((
                &target.kind,
                Vec::from_iter(target.operations.iter().map(|it| it.as_str())),
            )) {
                let found = check_target(spec, &rule.rule.name, target, kinds);
                found
                    .into_iter()
                    .for_each(|(field, severity, message)| report(field, severity, message));
            }
        }
    }
    let reviews = webhook::rules_for(
        spec,
        inlay_policy::Operation::Create,
        "authorization.k8s.io",
        "subjectaccessreviews",
    );
    if reviews.count() > 0 && spec.items("/matchConditions").is_empty() {
        let message = "they cover SubjectAccessReviews, and there are no matchConditions, so the policy's own \
            access reviews come back to it and can deadlock the policy server; `inlay manifest` writes the conditions";
        report("rules", Severity::Warning, message.into());
    }
    if Timeouts::are_too_short(spec, &policy.settings) {
        let Timeouts {
            evaluation,
            webhook,
        } = Timeouts::for_settings(&policy.settings);
        let message = format!(
            "Kubewarden may stop the policy before lookups.timeoutMilliseconds is reached; set \
             timeoutEvalSeconds: {evaluation} and timeoutSeconds: {webhook}"
        );
        report("timeoutEvalSeconds", Severity::Warning, message);
    }
    findings
}

fn check_target(
    spec: &Value,
    rule: &str,
    target: &TargetKind,
    kinds: &Kinds,
) -> Option<(&'static str, Severity, String)> {
    let (kind, plural) = (&target.kind, kinds.plural(&target.kind));
    let mut listed = BTreeSet::new();
    for operation in &target.operations {
        let entries = Vec::from_iter(webhook::rules_for(
            spec,
            *operation,
            target.group(),
            &plural,
        ));
        // A plural that is only a guess proves nothing.
        if entries.is_empty() && kinds.stated_plural(kind).is_some() {
            let message = format!(
                "they lack {} of {plural}, so rule \"{rule}\" does not see it",
                operation.as_str()
            );
            return Some(("rules", Severity::Warning, message));
        }
        listed.extend(
            entries
                .iter()
                .flat_map(|entry| entry.items("/apiVersions"))
                .map(|version| version.text("")),
        );
    }
    if target.version() == WILDCARD {
        return None;
    }
    let served = kinds.versions(kind);
    let mut others = served
        .iter()
        .flatten()
        .copied()
        .filter(|version| *version != target.version());
    let has_other_version = others.next().is_some();
    let only = format!("rule \"{rule}\" is only for {}", kind.api_version);
    let cure = format!(
        "list only {} for {plural}, and the API server converts the rest; rules for other versions need \
         a policy of their own, which `inlay manifest` writes",
        target.version(),
    );
    if let Some(other) = listed
        .iter()
        .find(|version| ![WILDCARD, target.version()].contains(version))
    {
        Some((
            "rules",
            Severity::Error,
            format!(
                "they send version {other} of {plural} as it is, but {only}, so that version gets past it; {cure}"
            ),
        ))
    } else if !has_other_version && served.is_some() {
        None
    } else {
        // Without the CRD, it is not known whether there is another version.
        let severity = if has_other_version {
            Severity::Error
        } else {
            Severity::Warning
        };
        if listed.contains(WILDCARD) {
            Some((
                "rules",
                severity,
                format!(
                    "they send every version of {plural} as it is, but {only}, so any other version gets past it; {cure}"
                ),
            ))
        } else {
            let message = format!(
                "with Exact, other versions of {plural} are not sent, and {only}, so they get past it; use Equivalent"
            );
            (spec.text("/matchPolicy") == "Exact").then_some(("matchPolicy", severity, message))
        }
    }
}
