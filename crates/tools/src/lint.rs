//! Finds faults in annotations, settings and patch-operator's resources, without a cluster.

use std::collections::{BTreeMap, BTreeSet};

use inlay_policy::settings::{Coverage, Settings};

use crate::checks::{
    RuleChecker, check_definitions, check_object, check_webhook, follows_without_controller,
    near_misses,
};
use crate::import::{Converter, is_importable};
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;
use crate::policy::{LocatedRule, Policy, Sources, settings_in};
use crate::templates::definitions::Definitions;

/// What [`lint`] checked and found.
#[derive(Default)]
pub struct Report {
    /// The errors and the warnings.
    pub findings: Vec<Diagnostic>,
    /// How many patches in annotations were checked.
    pub annotations: usize,
    /// How many rules were checked. A patch of patch-operator counts as one.
    pub rules: usize,
}

/// Checks each document of settings, and each object under every annotation key that they name.
pub fn lint(sources: &Sources) -> Report {
    let (mut report, mut policies) = (Report::default(), Vec::new());
    for document in &sources.settings {
        match Policy::of(document) {
            Ok(policy) => policies.push(policy),
            Err(faults) => report.findings.extend(faults.0),
        }
    }
    let kinds = Kinds::new(
        policies.iter().map(|policy| &policy.settings),
        sources.objects.iter().map(|object| &object.value),
    );
    let crds = Vec::from_iter(sources.objects.iter().filter(|it| it.value.is_crd()));
    // Bare settings are joined, so one document may call what another defines.
    let shared = Definitions::of(&Vec::from_iter(
        sources.settings.iter().filter_map(settings_in),
    ));
    // `inlay manifest` may write one rule, and the definitions, into several policies.
    let (mut seen_rules, mut seen_definitions) = (BTreeSet::new(), BTreeSet::new());
    for policy in &policies {
        if seen_definitions.insert(&policy.definitions.text) {
            report
                .findings
                .extend(check_definitions(&policy.definitions));
        }
        let definitions = if policy.manifest.is_some() {
            &policy.definitions
        } else {
            &shared
        };
        let checker = RuleChecker {
            crds: &crds,
            ..RuleChecker::new(&kinds, Some(definitions))
        };
        let rules = policy.rules();
        for rule in rules
            .iter()
            .filter(|rule| seen_rules.insert(rule.json.to_string()))
        {
            report.rules += 1;
            report.findings.extend(checker.check(rule));
            report
                .findings
                .extend(missed_tokens(rule, policy, &sources.objects));
        }
        report
            .findings
            .extend(check_webhook(policy, &rules, &kinds));
    }
    if policies
        .iter()
        .all(|policy| policy.settings.controller.is_none())
    {
        let followed = policies
            .iter()
            .flat_map(Policy::rules)
            .find(|rule| rule.rule.follow);
        report
            .findings
            .extend(followed.as_ref().map(follows_without_controller));
    }
    let definitions = Some(&shared).filter(|_| !policies.is_empty());
    let (all_settings, mut converter) = (settings_by_key(&policies), Converter::new(&kinds));
    for object in &sources.objects {
        for settings in &all_settings {
            let checked = check_object(object, settings, definitions);
            report.annotations += checked.patches;
            report.findings.extend(checked.findings);
        }
        if is_importable(object) {
            converter.add(object);
        }
    }
    report.rules += converter.rules.len();
    report.findings.extend(converter.findings);
    report
}

/// The near misses of a rule's tokens, in the objects of its kinds.
fn missed_tokens(rule: &LocatedRule<'_>, policy: &Policy, objects: &[Document]) -> Vec<Diagnostic> {
    let Some(tokens) = &rule.rule.replace else {
        return Vec::new();
    };
    let targets = objects
        .iter()
        .filter(|object| rule.target.coverage(&object.value.kind()) != Coverage::None);
    let found = targets.flat_map(|object| {
        let subject = format!("{}: rule \"{}\"", object.value.title(), rule.rule.name);
        let found = near_misses(tokens, object, &policy.settings.annotations);
        found.into_iter().map(move |each| each.about(&subject))
    });
    found.collect()
}

/// Settings for each annotation key, with the public objects and the workloads of every document.
fn settings_by_key(policies: &[Policy]) -> Vec<Settings> {
    let mut by_key = BTreeMap::new();
    for Settings { annotations, .. } in policies.iter().map(|policy| &policy.settings) {
        by_key.insert(&annotations.key, annotations.clone());
    }
    let mut all_keys = Vec::from_iter(by_key.into_values());
    if all_keys.is_empty() {
        all_keys.push(Default::default());
    }
    let public = policies
        .iter()
        .flat_map(|policy| &policy.settings.lookups.public);
    let workloads = policies
        .iter()
        .flat_map(|policy| &policy.settings.pod_template_kinds);
    let all_settings = all_keys.into_iter().map(|keys| {
        let mut settings = Settings::default();
        settings.annotations = keys;
        settings.lookups.public = public.clone().cloned().collect();
        settings.pod_template_kinds = workloads.clone().cloned().collect();
        settings
    });
    all_settings.collect()
}
