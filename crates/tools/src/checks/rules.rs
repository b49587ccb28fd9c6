//! Checks a rule that the policy accepts, for what would keep it from working.

use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_patch::PatchType;

use super::defaulted::Subject;
use super::for_each::never_matches;
use super::reach::{cannot_exist, cannot_match, reaches_no_webhook};
use super::template::{Usage, check_template};
use super::unset::Dot;
use crate::input::Document;
use crate::objects::kinds::Kinds;
use crate::objects::subresource;
use crate::output::diagnostic::{Diagnostic, Severity};
use crate::policy::LocatedRule;
use crate::templates::definitions::Definitions;

/// What rules are checked against.
#[derive(Clone, Copy)]
pub(crate) struct RuleChecker<'a> {
    pub kinds: &'a Kinds,
    /// `None` if the settings are not known.
    pub definitions: Option<&'a Definitions>,
    /// The CRDs of the input.
    pub crds: &'a [&'a Document],
    /// False for a ResourceLocker's patch, whose template is given only its sources.
    pub is_target_first_source: bool,
}

impl<'a> RuleChecker<'a> {
    pub fn new(kinds: &'a Kinds, definitions: Option<&'a Definitions>) -> Self {
        Self {
            kinds,
            definitions,
            crds: &[],
            is_target_first_source: true,
        }
    }

    /// Each finding names the rule and its field.
    pub fn check(&self, rule: &LocatedRule<'_>) -> Vec<Diagnostic> {
        let about = |field: &str, finding: Diagnostic| {
            finding.about(&format!("rule \"{}\", {field}", rule.rule.name))
        };
        let mut findings = Vec::new();
        let of_for_each = never_matches(rule, self.crds);
        let of_for_each = of_for_each.map(|it| ("forEach".to_owned(), Severity::Error, it));
        for (field, severity, message) in check_fields(rule, self.kinds)
            .into_iter()
            .chain(of_for_each)
        {
            let finding =
                Diagnostic::new(severity, message).at(rule.place.under(&field).location());
            findings.push(about(&field, finding));
        }
        let own_kinds = rule.kinds.iter().filter(|each| each.pod_template.is_none());
        let own_kinds: Vec<_> = own_kinds.map(|each| each.kind.clone()).collect();
        for (field, source) in rule.rule.templates() {
            let found = check_template(
                source,
                &rule.place.under(&field),
                self.usage(rule, &field, &own_kinds),
            );
            findings.extend(found.into_iter().map(|finding| about(&field, finding)));
        }
        findings
    }

    fn usage(
        &self,
        located: &LocatedRule<'a>,
        field: &str,
        kinds: &'a [GroupVersionKind],
    ) -> Usage<'a> {
        let rule = located.rule;
        Usage {
            patch_type: match field {
                "replace" => Some(PatchType::Replace),
                "defaults" => Some(PatchType::Defaults),
                "patch" | "patchTemplate" => Some(rule.patch_type),
                _ => None,
            },
            subject: Subject {
                kinds,
                for_each: rule.for_each.as_deref(),
                is_also_template: rule.pod_templates,
            },
            dot: match field {
                _ if field.starts_with("sourceObjectRefs") => Dot::Object,
                _ if rule.for_each.is_some() => Dot::Other,
                "patchTemplate" if self.is_target_first_source => Dot::ObjectFirst,
                "patchTemplate" => Dot::Other,
                _ => Dot::Object,
            },
            runs_on_create: located.runs_on(Operation::Create),
            // A Pod that is made from a patched template meets the rule again.
            runs_again: rule.pod_templates
                || located.kinds.iter().any(|each| {
                    each.operations.contains(&Operation::Update) && !each.keeps_receipt(rule)
                }),
            runs_on_update: located.runs_on(Operation::Update),
            only_public: None,
            definitions: self.definitions,
        }
    }
}

/// The warning for a rule with `follow`, in settings that have no `controller`.
pub(crate) fn follows_without_controller(rule: &LocatedRule<'_>) -> Diagnostic {
    let (field, result) = match rule.rule.create {
        true => ("create", "nothing is created"),
        false => ("follow", "no rule is followed"),
    };
    Diagnostic::warning(format!("the settings have no controller, so {result}"))
        .at(rule.place.child(field).location())
        .about(&format!("rule \"{}\", {field}", rule.rule.name))
}

fn check_fields(rule: &LocatedRule<'_>, kinds: &Kinds) -> Vec<(String, Severity, String)> {
    let mut found = Vec::new();
    let mut report = |field: &str, severity, message: Option<String>| {
        found.extend(message.map(|message| (field.to_owned(), severity, message)));
    };
    for kind in rule.kinds.iter().map(|each| &each.kind) {
        report("targetObjectRef", Severity::Error, cannot_match(kind));
        report(
            "targetObjectRef",
            Severity::Warning,
            reaches_no_webhook(kind),
        );
        let has_no_namespace = kinds.is_cluster_scoped(kind) && !kind.is("", "Namespace");
        let message =
            (has_no_namespace && !rule.rule.target_object_ref.namespace.is_empty()).then(|| {
                format!(
                    "a {} has no namespace, so none matches; leave namespace out",
                    kind.kind
                )
            });
        report("targetObjectRef.namespace", Severity::Warning, message);
    }
    for (index, source) in rule.rule.source_object_refs.iter().enumerate() {
        let kind = GroupVersionKind::new(&source.api_version, &source.kind);
        report(
            &format!("sourceObjectRefs[{index}]"),
            Severity::Error,
            cannot_exist(&kind),
        );
    }
    report("operations", Severity::Error, never_runs(rule));
    found
}

fn never_runs(rule: &LocatedRule<'_>) -> Option<String> {
    let subresource = rule.target.subresource();
    if let Some(only) = subresource::only_operation(subresource).filter(|only| !rule.runs_on(*only))
    {
        let only = only.as_str();
        return Some(format!(
            "each write of {subresource} has the operation {only}, so the rule never runs; add {only}"
        ));
    }
    let never_patches =
        rule.rule.patches() && !rule.runs_on(Operation::Create) && !rule.runs_on(Operation::Update);
    let message = "a DELETE runs only validate, so the patch never runs; add CREATE or UPDATE, or remove the patch";
    never_patches.then(|| message.to_owned())
}
