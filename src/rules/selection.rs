//! Finds the rules for a request's kind without decoding the others.

use std::borrow::Cow;

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, likely_plurals};
use inlay_patch::built_in_resource;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::problem::Problem;
use crate::request::{AdmissionRequest, may_hold};
use crate::settings::{Coverage, RawSettings, Rule, Target, TargetKind};

/// A rule that is for the request's kind, though perhaps for another version of it.
pub(crate) struct Selected {
    pub rule: Rule,
    pub kind: TargetKind,
    pub is_for_version: bool,
}

/// The head of a rule that is for one kind alone.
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

/// A trace also says which rules are for other operations, so for one they are kept.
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
            });
        }
    }
    Ok(found)
}

/// False only if the rule is surely for other kinds. Searching its text is quicker than decoding.
fn may_be_for(raw: &RawValue, request: &AdmissionRequest<'_>, has_template: bool) -> bool {
    let kind = &request.kind.kind;
    if !request.sub_resource.is_empty() {
        return may_hold(raw, "subresource");
    }
    if !(may_hold(raw, kind)
        || raw.get().contains('*')
        || (has_template && raw.get().contains("podTemplates")))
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

/// The request for a subresource such as `scale` has a kind of its own, and names its parent's
/// only by the plural.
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
    let has_plural = |kind: &GroupVersionKind| {
        let mut entries = settings.lookups.kinds.iter();
        let stated = entries
            .find(|entry| entry.kind == kind.kind && entry.api_version == kind.api_version());
        let built_in = built_in_resource(&kind.api_version(), &kind.kind).map(|it| it.plural);
        match built_in.or(stated.and_then(|entry| entry.resource.as_deref())) {
            Some(plural) => plural == resource.resource,
            None => likely_plurals(&kind.kind).contains(&resource.resource),
        }
    };
    let mut named = target.kinds().into_iter().map(|it| parent(&it.kind.kind));
    named
        .find(has_plural)
        .unwrap_or_else(|| parent(&request.kind.kind))
}
