//! Warns of rules that would stop Kubernetes itself while the policy server is down.

use serde_json::json;

use crate::diagnostic::Diagnostic;
use crate::fields::NAMESPACE_NAME_LABEL;
use crate::kinds::Kinds;
use crate::policy::target::{Targeted, matches_pattern};

const KUBELETS: &str = "system:nodes";
const WHILE_DOWN: &str = "while the policy server is down";
const FAIL_OPEN: &str = "set `failurePolicy: Ignore` in the spec of its ClusterAdmissionPolicy";

/// A rule that needs a label on its object covers only what has opted in, so it gets no warning.
pub(super) fn warnings(rule: &Targeted<'_>, kinds: &Kinds) -> Vec<Diagnostic> {
    if rule.labels.needs_a_label() || rule.annotations.needs_a_label() {
        return Vec::new();
    }
    let messages = [system_namespaces(rule, kinds), nodes(rule)]
        .into_iter()
        .flatten();
    let subject = format!("rule \"{}\"", rule.rule.name);
    messages
        .map(|message| {
            Diagnostic::warning(message)
                .at(rule.place.location())
                .about(&subject)
        })
        .collect()
}

fn system_namespaces(rule: &Targeted<'_>, kinds: &Kinds) -> Option<String> {
    let is_for = |group, kind| rule.kinds.iter().any(|each| each.overlaps(group, kind));
    let may_be_namespaced = rule
        .kinds
        .iter()
        .any(|each| kinds.stated_scope(&each.kind) != Some(false));
    let namespaces = [
        ("kube-system", may_be_namespaced),
        ("kube-node-lease", is_for("coordination.k8s.io", "Lease")),
    ];
    let covered = namespaces
        .into_iter()
        .filter(|(name, has_targets)| *has_targets && covers(rule, name));
    let covered: Vec<&str> = covered.map(|(name, _)| name).collect();
    let cure = match rule.only_namespace() {
        Some(_) => FAIL_OPEN.to_owned(),
        None => format!(
            "add `exclude: {{namespaces: [{}]}}` to the rule",
            covered.join(", ")
        ),
    };
    (!covered.is_empty()).then(|| {
        format!(
            "it covers {}, where its targets cannot be written {WHILE_DOWN}; {cure}",
            covered.join(" and ")
        )
    })
}

fn covers(rule: &Targeted<'_>, namespace: &str) -> bool {
    let mut excluded = rule.rule.exclude.namespaces.iter();
    (rule.namespace.is_empty() || matches_pattern(rule.namespace, namespace))
        && !excluded.any(|pattern| matches_pattern(pattern, namespace))
        && rule
            .namespace_labels
            .matches(&json!({NAMESPACE_NAME_LABEL: namespace}))
}

fn nodes(rule: &Targeted<'_>) -> Option<String> {
    let mut excluded = rule.rule.exclude.groups.iter();
    let covers_kubelets = rule.kinds.iter().any(|each| each.overlaps("", "Node"))
        && (rule.namespace.is_empty() || matches_pattern(rule.namespace, ""))
        && !excluded.any(|pattern| matches_pattern(pattern, KUBELETS));
    covers_kubelets.then(|| {
        format!(
            "it covers Nodes, so none can join or be written {WHILE_DOWN}; add \
             `exclude: {{groups: [\"{KUBELETS}\"]}}` to the rule, or {FAIL_OPEN}"
        )
    })
}
