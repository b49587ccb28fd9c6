//! What installed templates read, as far as their text tells.

use inlay_kubernetes::{GroupVersionKind, Reference};
use serde_json::Value;

use super::needs::Needs;
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::policy::Policy;

/// The objects and lists that the policy's rules name in full.
pub fn named_reads(policy: &Policy) -> Vec<Reference> {
    let kinds = Kinds::new([&policy.settings], []);
    let reads = Needs::of_rules(&policy.rules(), policy, &kinds).reads;
    let named = reads.into_iter().filter_map(|read| {
        let (api_version, kind) = (read.kind.api_version(), &read.kind.kind);
        Some(Reference::new(
            &api_version,
            kind,
            &read.namespace?,
            &read.name?,
        ))
    });
    named.collect()
}

/// Whether the object's patch, or a rule for its kind, may read a Secret.
pub fn may_read_secrets(policy: &Policy, object: &Value) -> bool {
    let (kinds, rules) = (Kinds::new([&policy.settings], []), policy.rules());
    let GroupVersionKind { group, kind, .. } = object.kind();
    let rules = rules.iter().filter(|rule| rule.is_for(&group, &kind));
    let annotated = [Document::named("", object.clone())];
    [
        Needs::of_rules(rules, policy, &kinds),
        Needs::of_annotations(&annotated, policy),
    ]
    .iter()
    .any(|needs| needs.has_unknown_reads || needs.reads.iter().any(|it| it.kind.is("", "Secret")))
}
