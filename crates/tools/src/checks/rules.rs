//! Checks a rule that the policy accepts, for what would keep it from working.

use inlay_patch::check_kind;
use inlay_policy::Operation;

use super::reach::reaches_no_webhook;
use super::template::{Dot, Usage, check_template};
use crate::diagnostic::{Diagnostic, Severity};
use crate::kinds::Kinds;
use crate::policy::target::{Targeted, WILDCARD};

/// Each finding names the rule and its field.
pub(crate) fn check_rule(rule: &Targeted<'_>, kinds: &Kinds) -> Vec<Diagnostic> {
    check(rule, kinds, Dot::ObjectFirst)
}

/// The same, for a ResourceLocker's patch, whose template is not given its target.
pub(crate) fn check_rule_of_locker(rule: &Targeted<'_>, kinds: &Kinds) -> Vec<Diagnostic> {
    check(rule, kinds, Dot::Other)
}

fn check(rule: &Targeted<'_>, kinds: &Kinds, dot_of_patch_template: Dot) -> Vec<Diagnostic> {
    let about = |field: &str, finding: Diagnostic| {
        finding.about(&format!("rule \"{}\", {field}", rule.rule.name))
    };
    let mut findings = Vec::new();
    for (field, severity, message) in check_fields(rule, kinds) {
        let finding = Diagnostic::new(severity, message).at(rule.place.under(&field).location());
        findings.push(about(&field, finding));
    }
    for (field, source) in rule.rule.templates() {
        let usage = Usage {
            patch_type: matches!(field.as_str(), "patch" | "patchTemplate")
                .then_some(rule.rule.patch_type),
            dot: if field == "patchTemplate" {
                dot_of_patch_template
            } else {
                Dot::Object
            },
            runs_on_create: rule.runs_on(Operation::Create),
            runs_on_update: rule.runs_on(Operation::Update),
            only_public: None,
        };
        let found = check_template(source, &rule.place.under(&field), usage);
        findings.extend(found.into_iter().map(|finding| about(&field, finding)));
    }
    findings
}

fn check_fields(rule: &Targeted<'_>, kinds: &Kinds) -> Vec<(String, Severity, String)> {
    let mut found = Vec::new();
    let mut report = |field: &str, severity, message: Option<String>| {
        found.extend(message.map(|message| (field.to_owned(), severity, message)));
    };
    let no_such_kind = |api_version, kind| {
        check_kind(api_version, kind)
            .err()
            .map(|fault| fault.to_string())
    };
    for each in &rule.kinds {
        if each.version() != WILDCARD && each.kind.kind != WILDCARD {
            report(
                "targetObjectRef",
                Severity::Error,
                no_such_kind(&each.kind.api_version, &each.kind.kind),
            );
        }
        report(
            "targetObjectRef",
            Severity::Warning,
            reaches_no_webhook(&each.kind),
        );
        let has_no_namespace =
            kinds.stated_scope(&each.kind) == Some(false) && !each.overlaps("", "Namespace");
        let message = (has_no_namespace && rule.only_namespace().is_some()).then(|| {
            format!(
                "a {} has no namespace, so none matches; leave namespace out",
                each.kind.kind
            )
        });
        report("targetObjectRef.namespace", Severity::Warning, message);
    }
    for (index, source) in rule.rule.source_object_refs.iter().enumerate() {
        report(
            &format!("sourceObjectRefs[{index}]"),
            Severity::Error,
            no_such_kind(&source.api_version, &source.kind),
        );
    }
    let never_patches =
        rule.patches() && !rule.runs_on(Operation::Create) && !rule.runs_on(Operation::Update);
    let message = "a DELETE runs only validate, so the patch never runs; add CREATE or UPDATE, or remove the patch";
    report(
        "operations",
        Severity::Error,
        never_patches.then(|| message.to_owned()),
    );
    found
}
