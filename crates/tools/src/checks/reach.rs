//! Finds kinds that the policy can never be sent.

use inlay_policy::Reference;

/// The API server calls no webhook for these, so that a broken webhook can always be removed.
const EXEMPT_KINDS: [&str; 6] = [
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

pub(super) fn reaches_no_webhook(kind: &Reference) -> Option<String> {
    let is_exempt = kind.group() == "admissionregistration.k8s.io"
        && EXEMPT_KINDS.contains(&kind.kind.as_str());
    is_exempt.then(|| {
        format!(
            "the API server sends no {} to any webhook, so this never runs",
            kind.kind
        )
    })
}
