//! Which objects a rule is for.

use inlay_policy::Reference;
use inlay_policy::settings::Rule;

/// The rule's kind, with its namespace and name if it fixes them.
pub(crate) fn target_of(rule: &Rule) -> Reference {
    let target = &rule.target_object_ref;
    Reference::new(
        &target.api_version,
        &target.kind,
        &target.namespace,
        &target.name,
    )
}
