//! From objects and settings to what must be applied.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::controller::Controller;
use super::grants::Grants;
use super::needs::Needs;
use super::options::Options;
use super::partition::{Part, members, partition};
use super::prerequisites::Prerequisites;
use super::rbac::{Account, Right};
use super::shares::Shares;
use super::spec::{Spec, SpecWriter};
use super::{masks, outage};
use crate::checks::{RuleChecker, check_definitions, check_object, follows_without_controller};
use crate::input::Document;
use crate::objects::fields::{Fields, map_under};
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::{Diagnostic, Diagnostics, Result, Severity};
use crate::output::format::yaml_documents;
use crate::policy::{LocatedRule, Policy, Sources, settings_in};

/// The label that marks the objects of one install, so that leftover objects can be pruned.
const INSTALL_LABEL: &str = "app.kubernetes.io/part-of";

/// What to apply, and what to know before applying it.
pub struct Plan {
    /// The objects. The rights come first, so that they exist when the policy starts.
    pub objects: Vec<Value>,
    /// The policy server's account, which gets the rights.
    pub account: Account,
    /// What the patches need shared, in words.
    pub shares: Vec<String>,
    /// Whether the objects hold those shares.
    pub writes_shares: bool,
    /// Whether annotations are enabled, yet have no policy because the input has none.
    pub leaves_out_annotations: bool,
    /// The rights that the objects do not grant.
    pub prerequisites: Prerequisites,
    /// Entries for `lookups.kinds`, with the `fields` that templates seem to use of what they list.
    pub suggested_kinds: Vec<String>,
    /// Warnings and notes.
    pub findings: Vec<Diagnostic>,
}

/// Plans the install for `sources`. `cluster` may hold CRDs and the PolicyServer.
pub fn plan(sources: &Sources, cluster: &[Document], options: &Options) -> Result<Plan> {
    let policy = Policy::joined(&Vec::from_iter(
        sources.settings.iter().filter_map(settings_in),
    ))?;
    let described = || cluster.iter().chain(&sources.objects);
    let kinds = Kinds::new([&policy.settings], described().map(|each| &each.value));
    let (rules, whole_kinds) = (policy.rules(), options.whole_kinds()?);
    let mut findings = check_input(&sources.objects, &policy, &rules, &kinds)?;

    let mut of_annotations = Needs::of_annotations(&sources.objects, &policy);
    if options.any_kind && policy.settings.annotations.enabled {
        of_annotations.add_named_reads(&policy.definitions);
    }
    let of_rules = Needs::of_rules(&rules, &policy, &kinds);
    let has_annotations = policy.settings.annotations.enabled
        && (options.any_kind || !of_annotations.targets.is_empty());
    if !has_annotations && (rules.is_empty() || !whole_kinds.is_empty()) {
        return Err(nothing_annotated(&policy).into());
    }

    let mut writer = SpecWriter {
        policy: &policy,
        kinds: &kinds,
        grants: Grants::new(&policy, &kinds, [&of_annotations, &of_rules]),
        warnings: Vec::new(),
    };
    let mut policies = Vec::new();
    if has_annotations {
        let spec = writer.for_annotations(&of_annotations, &whole_kinds, options.any_kind);
        policies.push(policy_object("annotations", spec, options));
    }
    let members = members(&rules, &kinds);
    let parts = partition(&members, &kinds);
    for (part, number) in parts.iter().zip(1..) {
        policies.push(policy_object(
            &rules_suffix(number),
            writer.for_rules(part),
            options,
        ));
    }

    let (account, doubt) = options.account(cluster, &sources.objects);
    let mut objects = writer
        .grants
        .rbac
        .objects(&format!("{}-reader", options.name), &account);
    let doubt = doubt.filter(|_| !objects.is_empty());
    let shares = Shares::of(&sources.objects, &policy, &kinds, options);
    objects.extend(shares.objects());
    objects.append(&mut policies);
    if let Some(mut controller) = Controller::new(&policy, &kinds) {
        if has_annotations {
            controller.follow_annotations(&sources.objects, &of_annotations, &whole_kinds, options);
        }
        controller.follow_rules(&rules);
        objects.extend(controller.objects(options));
        findings.extend(controller.findings());
    } else if options.alerts {
        return Err(Diagnostic::error("--alerts needs a controller in the settings").into());
    } else {
        findings.extend(
            rules
                .iter()
                .find(|rule| rule.rule.follow)
                .map(follows_without_controller),
        );
    }

    for object in &mut objects {
        let labels = object
            .get_mut("metadata")
            .and_then(|metadata| map_under(metadata, "labels"));
        labels.map(|labels| labels.insert(INSTALL_LABEL.into(), options.name.as_str().into()));
    }

    let all_needs = [&of_annotations, &of_rules];
    findings.extend(all_needs.iter().flat_map(|needs| &needs.warnings).cloned());
    findings.extend(writer.grants.warnings().chain(doubt));
    let closed = parts.iter().filter(|part| !part.fails_open);
    let blocking = closed.flat_map(|part| &part.members);
    let blocking = BTreeSet::from_iter(blocking.map(|member| &member.rule.rule.name));
    let blocking = rules.iter().filter(|it| blocking.contains(&it.rule.name));
    findings.extend(blocking.flat_map(|rule| outage::warnings(rule, &kinds)));
    findings.extend(in_unwatched_namespace(
        &account.namespace,
        &sources.objects,
        &policy,
        &rules,
    ));
    findings.append(&mut writer.warnings);
    findings.extend(notes_on_parts(&parts, options));
    let described_shares = shares.described();
    findings.extend(shares.findings());
    let listed = all_needs.iter().flat_map(|needs| &needs.listed_fields);
    let prerequisites = Prerequisites::new(&of_annotations, &objects, &policy, &kinds);
    Ok(Plan {
        objects,
        account,
        shares: described_shares,
        writes_shares: options.writes_shares,
        leaves_out_annotations: policy.settings.annotations.enabled && !has_annotations,
        prerequisites,
        suggested_kinds: masks::suggestions(listed, &policy),
        findings,
    })
}

/// What a faulty annotation reads cannot be known, so that is an error. A faulty rule is valid to
/// the policy, and may be installed already, so it only gets a warning.
fn check_input(
    objects: &[Document],
    policy: &Policy,
    rules: &[LocatedRule<'_>],
    kinds: &Kinds,
) -> Result<Vec<Diagnostic>> {
    let definitions = Some(&policy.definitions);
    let annotated = objects
        .iter()
        .filter(|_| policy.settings.annotations.enabled);
    let checked =
        annotated.flat_map(|object| check_object(object, &policy.settings, definitions).findings);
    let (errors, mut findings): (Vec<_>, Vec<_>) = checked.partition(Diagnostic::is_error);
    Diagnostics::check(errors)?;
    let checker = RuleChecker::new(kinds, definitions);
    let of_rules = rules.iter().flat_map(|rule| checker.check(rule));
    let of_settings = check_definitions(&policy.definitions)
        .into_iter()
        .chain(of_rules);
    findings.extend(of_settings.map(|finding| Diagnostic {
        severity: Severity::Warning,
        ..finding
    }));
    Ok(findings)
}

/// Kubewarden's controller leaves its own namespace out of every webhook.
fn in_unwatched_namespace(
    namespace: &str,
    objects: &[Document],
    policy: &Policy,
    rules: &[LocatedRule<'_>],
) -> Vec<Diagnostic> {
    let message =
        format!("Kubewarden sends no request from its own namespace, {namespace}, to any policy");
    let objects = objects.iter().filter(|each| {
        each.value.namespace() == namespace && policy.runs_annotation_of(&each.value)
    });
    let rules = rules
        .iter()
        .filter(|rule| rule.only_namespace() == Some(namespace));
    let subjects = objects.map(|object| (object.value.title(), &object.place));
    let subjects =
        subjects.chain(rules.map(|rule| (format!("rule \"{}\"", rule.rule.name), rule.place)));
    subjects
        .map(|(subject, place)| {
            Diagnostic::warning(&message)
                .at(place.location())
                .about(&subject)
        })
        .collect()
}

fn nothing_annotated(policy: &Policy) -> Diagnostic {
    let (fault, also) = match policy.settings.rules.is_empty() {
        true => ("there is nothing to install", ", and there are no rules"),
        false => ("--grant is for annotations", ""),
    };
    Diagnostic::error(format!(
        "{fault}: no object carries an enabled annotation {}{also}; --any-kind installs the policy for objects to come",
        policy.settings.annotations.key
    ))
}

impl Plan {
    /// The objects as YAML, under a comment that lists the shares, the prerequisites and the suggestions.
    pub fn to_yaml(&self) -> String {
        let described = |rights: &[Right]| Vec::from_iter(rights.iter().map(Right::to_string));
        let of_shares = match self.writes_shares {
            true => "This file shares these sources, because patches in the input ask for them:",
            false => "The patches are refused until the owners of these sources share them:",
        };
        let sections = [
            (of_shares, self.shares.clone()),
            (
                "The policy server is taken to run as this account:",
                vec![self.account.to_string()],
            ),
            (
                "The account that applies the annotated manifests must be allowed to:",
                described(&self.prerequisites.for_manifests),
            ),
            (
                "The account that applies this file must be allowed to:",
                described(&self.prerequisites.for_install),
            ),
            (
                "If a list is long, name the fields that templates use in lookups.kinds. They seem to be:",
                self.suggested_kinds.clone(),
            ),
        ];
        let mut text = String::new();
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            text.push_str(&format!("# {heading}\n"));
            text.extend(
                lines
                    .iter()
                    .map(|line| format!("#   {}\n", on_one_line(line))),
            );
        }
        if self.leaves_out_annotations {
            text.push_str("# No object in the input has a patch, so no policy runs annotations. --any-kind adds one.\n");
        }
        text + &yaml_documents(&self.objects)
    }
}

/// Escapes line breaks, which would end a YAML comment. A name from a template may hold any text.
fn on_one_line(text: &str) -> String {
    let escape = |c: char| match c {
        ' '..='~' => c.to_string(),
        _ => c.escape_default().to_string(),
    };
    text.chars().map(escape).collect()
}

/// A cluster runs policies in the order of their names.
fn rules_suffix(number: usize) -> String {
    match number {
        1 => "rules".to_owned(),
        _ => format!("rules-{number:02}"),
    }
}

fn policy_object(suffix: &str, mut spec: Spec, options: &Options) -> Value {
    spec.insert("module".into(), options.module_url().into());
    spec.insert("policyServer".into(), options.policy_server.as_str().into());
    json!({
        "apiVersion": "policies.kubewarden.io/v1",
        "kind": "ClusterAdmissionPolicy",
        "metadata": {"name": format!("{}-{suffix}", options.name)},
        "spec": spec,
    })
}

fn notes_on_parts(parts: &[Part<'_>], options: &Options) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    if parts.len() > 1 {
        notes.push(Diagnostic::note(format!(
            "the rules need {} policies. If a later run writes fewer, delete the rest, or apply with \
             `--prune -l {INSTALL_LABEL}={} --prune-allowlist policies.kubewarden.io/v1/ClusterAdmissionPolicy`",
            parts.len(),
            options.name,
        )));
    }
    let later = parts
        .iter()
        .filter(|part| part.round > 0)
        .flat_map(|part| &part.members);
    if let Some(rule) = later.map(|member| member.rule).next() {
        let message = format!(
            "rule \"{}\" shares a kind with an earlier rule for other API versions, so it runs in a later \
             policy, for which the API server converts the object. An earlier validate does not see its patch",
            rule.rule.name,
        );
        notes.push(Diagnostic::note(message).at(rule.place.location()));
    }
    notes
}
