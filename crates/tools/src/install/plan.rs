//! From objects and settings to what must be applied.

use serde_json::{Value, json};

use super::grants::Grants;
use super::needs::Needs;
use super::options::Options;
use super::outage;
use super::partition::{Share, members, partition};
use super::prerequisites::Prerequisites;
use super::spec::{Spec, SpecWriter};
use crate::checks::{check_object, check_rule};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Severity};
use crate::format::yaml_documents;
use crate::input::Document;
use crate::kinds::Kinds;
use crate::policy::{Policy, Sources, settings_in};

/// The label that tells the policies of one install, so that those of an earlier plan can be pruned.
const INSTALL_LABEL: &str = "app.kubernetes.io/part-of";

/// What to apply, and what to know before applying it.
pub struct Plan {
    /// The objects. The rights come first, so that they exist when the policy starts.
    pub objects: Vec<Value>,
    /// The rights that the objects do not grant.
    pub prerequisites: Prerequisites,
    /// Warnings and notes.
    pub findings: Vec<Diagnostic>,
}

/// Plans the install for `sources`. `cluster` may hold CRDs and the PolicyServer.
pub fn plan(sources: &Sources, cluster: &[Document], options: &Options) -> Result<Plan> {
    let policy = Policy::joined(&Vec::from_iter(
        sources.settings.iter().filter_map(settings_in),
    ))?;
    let described = || cluster.iter().chain(&sources.objects);
    let kinds = Kinds::new(
        std::slice::from_ref(&policy),
        described().map(|each| &each.value),
    );
    let (keys, rules) = (&policy.settings.annotations, policy.targeted());

    // What a faulty annotation reads cannot be known. A faulty rule is valid to the policy, and
    // may be installed already, so it only gets a warning.
    let annotated = sources.objects.iter().filter(|_| keys.enabled);
    let checked = annotated.flat_map(|object| check_object(object, &policy.settings).findings);
    let (errors, mut findings): (Vec<_>, Vec<_>) = checked.partition(Diagnostic::is_error);
    Diagnostics::check(errors)?;
    let of_rules = rules.iter().flat_map(|rule| check_rule(rule, &kinds));
    findings.extend(of_rules.map(|finding| Diagnostic {
        severity: Severity::Warning,
        ..finding
    }));

    let of_annotations = Needs::of_annotations(&sources.objects, &policy);
    let of_rules = Needs::of_rules(&rules, &kinds);
    let mut writer = SpecWriter {
        policy: &policy,
        kinds: &kinds,
        grants: Grants::new(&policy, &kinds, [&of_annotations, &of_rules]),
        warnings: Vec::new(),
    };
    let (whole_kinds, mut specs) = (options.whole_kinds()?, Vec::new());
    if keys.enabled && (options.any_kind || !of_annotations.targets.is_empty()) {
        let spec = writer.for_annotations(&of_annotations, &whole_kinds, options.any_kind);
        specs.push(("annotations".to_owned(), spec));
    } else if rules.is_empty() || !whole_kinds.is_empty() {
        let missing = if rules.is_empty() {
            "there is nothing to install"
        } else {
            "--grant is for annotations"
        };
        let rules = if rules.is_empty() {
            ", and there are no rules"
        } else {
            ""
        };
        return Err(Diagnostic::error(format!(
            "{missing}: no object carries an enabled annotation {}{rules}; --any-kind installs the \
             policy for objects to come",
            keys.key
        ))
        .into());
    }
    let members = members(&rules, &kinds);
    let shares = partition(&members, &kinds);
    specs.extend(
        shares
            .iter()
            .zip(1..)
            .map(|(share, number)| (rules_suffix(number), writer.for_rules(share))),
    );

    let (account, doubt) = options.account(described());
    let mut objects = writer
        .grants
        .rbac
        .objects(&format!("{}-reader", options.name), &account);
    objects.extend(
        specs
            .into_iter()
            .map(|(suffix, spec)| policy_object(&suffix, spec, options)),
    );
    findings.extend(
        of_annotations
            .warnings
            .iter()
            .chain(&of_rules.warnings)
            .cloned(),
    );
    findings.extend(writer.grants.warnings().chain(doubt));
    findings.extend(rules.iter().flat_map(|rule| outage::warnings(rule, &kinds)));
    findings.extend(
        writer
            .warnings
            .into_iter()
            .chain(notes_on_shares(&shares, options)),
    );
    Ok(Plan {
        prerequisites: Prerequisites::new(&of_annotations, &objects, &policy, &kinds),
        objects,
        findings,
    })
}

impl Plan {
    /// The objects as YAML, under a comment that lists the prerequisites.
    pub fn to_yaml(&self) -> String {
        let sections = [
            (
                "The account that applies the annotated manifests must be allowed to:",
                &self.prerequisites.for_manifests,
            ),
            (
                "The account that applies this file must be allowed to:",
                &self.prerequisites.for_install,
            ),
        ];
        let mut text = String::new();
        for (heading, rights) in sections
            .into_iter()
            .filter(|(_, rights)| !rights.is_empty())
        {
            text.push_str(&format!("# {heading}\n"));
            // A name is a template's text, and a line break in it would end the comment.
            text.extend(
                rights
                    .iter()
                    .map(|right| format!("#   {}\n", right.to_string().escape_default())),
            );
        }
        text + &yaml_documents(&self.objects)
    }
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
        "metadata": {"name": format!("{}-{suffix}", options.name), "labels": {INSTALL_LABEL: options.name}},
        "spec": spec,
    })
}

fn notes_on_shares(shares: &[Share<'_>], options: &Options) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    if shares.len() > 1 {
        notes.push(Diagnostic::note(format!(
            "the rules need {} policies. If a later run writes fewer, delete the rest, or apply with \
             `--prune -l {INSTALL_LABEL}={} --prune-allowlist policies.kubewarden.io/v1/ClusterAdmissionPolicy`",
            shares.len(),
            options.name,
        )));
    }
    let later = shares
        .iter()
        .filter(|share| share.round > 0)
        .flat_map(|share| &share.members);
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
