//! Suggests `lookups.kinds[].fields`, which keeps a long list within the policy's limits.
//!
//! It is only a suggestion, since a template can reach a field in ways that its text does not show.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::GroupVersionKind;
use inlay_patch::{Expects, Schema};

use crate::objects::fields::Fields;
use crate::policy::Policy;
use crate::templates::outline::Outline;

/// The host keeps these whatever the mask is.
const ALWAYS_KEPT: [&str; 3] = ["apiVersion", "kind", "metadata"];
/// The top-level fields that a kind with no known schema is taken to have.
const USUAL_FIELDS: [&str; 2] = ["spec", "status"];

/// The fields of `kind` that a template's text names. Those of its own object are left out.
pub(super) fn named_fields(outline: &Outline<'_>, kind: &GroupVersionKind) -> BTreeSet<String> {
    let schema = Schema::built_in(&kind.api_version(), &kind.kind);
    let mut fields = BTreeSet::new();
    for action in &outline.actions {
        // The pipeline that opens a block has the dot from before it.
        let has_root_dot = outline.has_root_dot_at(action.range.start.saturating_sub(1))
            || action.range.start == 0;
        for word in action
            .code
            .split(|c: char| c.is_whitespace() || "(|".contains(c))
        {
            let (operand, chain) = word.split_once('.').unwrap_or((word, ""));
            let chain = match operand {
                "$" => continue,
                "" if has_root_dot => continue,
                // A key given to `index`, `dig` or `get`, or a path given to `jsonPath`.
                _ if word.starts_with('"') => word.trim_start_matches(['"', '{', '$', '.']),
                _ => chain,
            };
            let end = chain
                .find(|c: char| !c.is_alphanumeric() && c != '.')
                .unwrap_or(chain.len());
            let steps = chain.get(..end).unwrap_or_default().split('.');
            fields.extend(known_prefix(steps, schema.as_ref()));
        }
    }
    fields
}

/// As much of a chain of fields as a mask can name.
fn known_prefix<'a>(
    steps: impl Iterator<Item = &'a str>,
    schema: Option<&Schema>,
) -> Option<String> {
    let (mut schema, mut known) = (schema.cloned(), Vec::new());
    for step in steps.take_while(|step| !step.is_empty()) {
        schema = schema.map(|schema| schema.field(step));
        let exists = match &schema {
            Some(schema) => schema.expects() != Expects::Anything,
            None => !known.is_empty() || USUAL_FIELDS.contains(&step),
        };
        if !exists {
            break;
        }
        known.push(step);
    }
    known.first().filter(|first| !ALWAYS_KEPT.contains(first))?;
    Some(known.join("."))
}

/// A YAML entry of `lookups.kinds` for each listed kind that has no `fields` in the settings.
pub(super) fn suggestions<'a>(
    listed: impl Iterator<Item = (&'a GroupVersionKind, &'a BTreeSet<String>)>,
    policy: &Policy,
) -> Vec<String> {
    let mut by_kind = BTreeMap::<_, BTreeSet<String>>::new();
    for (kind, fields) in listed {
        by_kind
            .entry(kind)
            .or_default()
            .extend(fields.iter().cloned());
    }
    for entry in policy
        .json
        .items("/lookups/kinds")
        .iter()
        .filter(|entry| !entry.items("/fields").is_empty())
    {
        by_kind.remove(&entry.kind());
    }
    by_kind
        .iter()
        .map(|(kind, fields)| suggestion(kind, fields))
        .collect()
}

fn suggestion(kind: &GroupVersionKind, fields: &BTreeSet<String>) -> String {
    let has_parent = |field: &str| {
        field.match_indices('.').any(|(end, _)| {
            field
                .get(..end)
                .is_some_and(|parent| fields.contains(parent))
        })
    };
    let mut widest: Vec<&str> = fields
        .iter()
        .map(String::as_str)
        .filter(|field| !has_parent(field))
        .collect();
    if widest.is_empty() {
        widest.push("metadata");
    }
    let (api_version, kind, fields) = (kind.api_version(), &kind.kind, widest.join(", "));
    format!("{{apiVersion: {api_version}, kind: {kind}, list: true, fields: [{fields}]}}")
}
