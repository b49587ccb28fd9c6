//! Finds kinds that cannot exist, and kinds that the policy can never be sent.

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Reference, split_api_version};
use inlay_patch::{built_in_kinds, check_kind};

/// The API server calls no webhook for these, so that a broken webhook can always be removed.
const EXEMPT_KINDS: [&str; 6] = [
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

pub(super) fn reaches_no_webhook(kind: &GroupVersionKind) -> Option<String> {
    if kind.group == "authorization.k8s.io" {
        let message = "a policy that is sent access reviews waits for its own, so `inlay manifest` \
            keeps them from it and this never runs";
        return Some(message.to_owned());
    }
    let is_exempt = EXEMPT_KINDS
        .iter()
        .any(|exempt| kind.is("admissionregistration.k8s.io", exempt));
    is_exempt.then(|| {
        format!(
            "the API server sends no {} to any webhook, so this never runs",
            kind.kind
        )
    })
}

/// Why no object can be of this kind.
pub(super) fn cannot_exist(kind: &GroupVersionKind) -> Option<String> {
    // No wildcard may reach the RBAC that is written for a read.
    if let Some(fault) = Reference::new(&kind.api_version(), &kind.kind, "", "").fault() {
        return Some(fault.to_owned());
    }
    check_kind(&kind.api_version(), &kind.kind)
        .err()
        .map(|fault| fault.to_string())
}

/// Like [`cannot_exist`], for a rule's target, whose parts may be wildcards.
pub(super) fn cannot_match(pattern: &GroupVersionKind) -> Option<String> {
    if pattern.kind == ANY {
        None
    } else if pattern.group == ANY {
        // A CRD may have any kind, but a built-in kind's plural or lower-case name is a typo.
        let mut known = built_in_kinds().map(|(_, kind, resource)| (kind, resource.plural));
        let (meant, _) = known.find(|(kind, plural)| {
            [*plural, &kind.to_ascii_lowercase()].contains(&pattern.kind.as_str())
        })?;
        Some(format!(
            "Kubernetes has no kind \"{}\"; did you mean {meant}?",
            pattern.kind
        ))
    } else if pattern.version == ANY {
        let mut known = built_in_kinds().map(|(api_version, ..)| split_api_version(api_version));
        let version = known
            .find(|(group, _)| *group == pattern.group)
            .map_or("v1", |it| it.1);
        cannot_exist(&GroupVersionKind {
            version: version.to_owned(),
            ..pattern.clone()
        })
    } else {
        cannot_exist(pattern)
    }
}
