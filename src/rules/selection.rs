//! Finds the rules for a request's kind without decoding the others.

use std::borrow::Cow;
use std::cell::Cell;

use inlay_json::bytes;
use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Operation, likely_plurals};
use inlay_patch::built_in_resource;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::problem::Problem;
use crate::request::{AdmissionRequest, may_hold};
use crate::settings::{
    Coverage, Implied, RawSettings, Rule, RuleMode, Target, TargetKind, may_be_implied,
};

/// A rule that is for the request's kind, though perhaps for another version of it.
pub(crate) struct Selected {
    pub rule: Rule,
    pub kind: TargetKind,
    pub is_for_version: bool,
    /// Whether the rule covers the request only by implication; see [`Implied`].
    pub is_implied: bool,
    /// Set once it is known that a full run would roll out a workload that is only relabelled.
    pub is_held_back: Cell<bool>,
    /// The kind that the rule is for, if the request holds a Scale or an Eviction.
    pub parent: Option<GroupVersionKind>,
}

/// The few fields needed to tell the kind of a rule that has a single target.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimpleRule<'a> {
    #[serde(borrow)]
    target_object_ref: SimpleTarget<'a>,
    #[serde(default)]
    pod_templates: bool,
}

#[derive(Deserialize)]
struct SimpleTarget<'a> {
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

/// Returns the rules for the request. If `is_traced`, also returns the rules for other operations
/// on the kind, so that the trace can list them.
pub(crate) fn for_request(
    settings: &RawSettings<'_>,
    request: &AdmissionRequest<'_>,
    is_traced: bool,
) -> Result<Vec<Selected>, Problem> {
    let mut found = Vec::new();
    let has_template = settings.may_hold_pod_template(&request.kind.kind);
    for (index, raw) in settings.rules.iter().enumerate() {
        if !may_be_for(raw, request, has_template) {
            continue;
        }
        let rule = Rule::decode(raw, index)?;
        let target = settings.target(&rule);
        if let Some(implied) = implied_by(&target, request, settings)
            && let Coverage::Covered(mut kind) = target.coverage(&implied.kind)
        {
            // An eviction deletes the Pod, and is checked as strictly as any deletion.
            let is_implied = implied.operation == Operation::Update;
            if is_implied {
                kind.operations = vec![Operation::Update];
            }
            let parent = implied.reads_parent().then_some(implied.kind);
            found.push(Selected {
                rule,
                kind,
                is_for_version: true,
                is_implied,
                is_held_back: Cell::new(false),
                parent,
            });
            continue;
        }
        if target.subresource() != request.sub_resource {
            continue;
        }
        let (kind, is_for_version) = match target.coverage(&parent_kind(&target, request, settings))
        {
            Coverage::None => continue,
            Coverage::OtherVersion(kind) => (kind, false),
            Coverage::Covered(kind) => (kind, true),
        };
        if is_traced || kind.operations.contains(&request.operation) {
            found.push(Selected {
                rule,
                kind,
                is_for_version,
                is_implied: false,
                is_held_back: Cell::new(false),
                parent: None,
            });
        }
    }
    // `Warn` rules come last, so that they see the final object.
    found.sort_by_key(|it| it.rule.mode == RuleMode::Warn);
    Ok(found)
}

fn implied_by(
    target: &Target<'_>,
    request: &AdmissionRequest<'_>,
    settings: &RawSettings<'_>,
) -> Option<Implied> {
    let (resource, is_whole) = (&request.resource, request.sub_resource.is_empty());
    if is_whole && !(request.kind.is("", "Pod") && request.operation == Operation::Update) {
        return None;
    }
    let is_written = |kind: &GroupVersionKind| match is_whole || resource.version.is_empty() {
        true => *kind == request.kind,
        false => kind.group == resource.group && has_plural(kind, &resource.resource, settings),
    };
    target.implied().into_iter().find(|it| {
        (it.subresource, it.operation) == (&request.sub_resource, request.operation)
            && is_written(&it.kind)
    })
}

fn has_plural(kind: &GroupVersionKind, plural: &str, settings: &RawSettings<'_>) -> bool {
    let mut entries = settings.lookups.kinds.iter();
    let stated = entries.find(|it| it.kind == kind.kind && it.api_version == kind.api_version());
    let built_in = built_in_resource(&kind.api_version(), &kind.kind).map(|it| it.plural);
    match built_in.or(stated.and_then(|entry| entry.resource.as_deref())) {
        Some(known) => known == plural,
        None => likely_plurals(&kind.kind).iter().any(|it| it == plural),
    }
}

/// False only if the rule is surely for other kinds. Searching its text is quicker than decoding.
fn may_be_for(raw: &RawValue, request: &AdmissionRequest<'_>, has_template: bool) -> bool {
    let kind = &request.kind.kind;
    if !request.sub_resource.is_empty() {
        return may_be_implied(&request.sub_resource) || may_hold(raw, "subresource");
    }
    if !(may_hold(raw, kind)
        || bytes::contains(raw.get(), b'*')
        || (has_template && bytes::holds(raw.get(), "podTemplates")))
    {
        return false;
    }
    match serde_json::from_str(raw.get()) {
        Ok(SimpleRule {
            target_object_ref,
            pod_templates,
        }) => [ANY, kind].contains(&&*target_object_ref.kind) || (pod_templates && has_template),
        Err(_) => true,
    }
}

/// Returns the kind of the object that the request is for. A request for a subresource such as
/// `scale` has its own kind, and names the parent only by its plural resource name.
fn parent_kind(
    target: &Target<'_>,
    request: &AdmissionRequest<'_>,
    settings: &RawSettings<'_>,
) -> GroupVersionKind {
    let resource = &request.resource;
    if request.sub_resource.is_empty() || resource.version.is_empty() {
        return request.kind.clone();
    }
    let parent = |kind: &str| GroupVersionKind {
        group: resource.group.clone(),
        version: resource.version.clone(),
        kind: kind.to_owned(),
    };
    let mut named = target.kinds().into_iter().map(|it| parent(&it.kind.kind));
    named
        .find(|kind| has_plural(kind, &resource.resource, settings))
        .unwrap_or_else(|| parent(&request.kind.kind))
}
