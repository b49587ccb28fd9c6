//! Finds faults in annotations and settings, without a cluster and without rendering.

mod annotations;

use std::collections::BTreeMap;

use inlay_policy::settings::Annotations;

use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::policy::{Policy, Sources};
pub(crate) use annotations::check_annotations;

/// What [`lint`] checked and found.
#[derive(Default)]
pub struct Report {
    /// The errors and the warnings.
    pub findings: Vec<Diagnostic>,
    /// How many patches in annotations were checked.
    pub annotations: usize,
    /// How many rules were checked.
    pub rules: usize,
}

/// Checks each document of settings, and each object under every annotation key that they name.
pub fn lint(sources: &Sources) -> Report {
    let (mut report, mut keys) = (Report::default(), BTreeMap::new());
    for document in &sources.settings {
        match Policy::of(document) {
            Ok(policy) => {
                report
                    .findings
                    .extend(annotations::check_plain_rules(&policy));
                report.rules += policy.settings.rules.len();
                let annotations = policy.settings.annotations;
                keys.insert(annotations.key.clone(), annotations);
            }
            Err(faults) => report.findings.extend(faults.0),
        }
    }
    if keys.is_empty() {
        keys.insert(String::new(), Annotations::default());
    }
    for object in &sources.objects {
        for keys in keys.values() {
            report.annotations += usize::from(object.value.annotation(&keys.key).is_some());
            report.findings.extend(check_annotations(object, keys));
        }
    }
    report
}
