//! Warns of rules that would stop Kubernetes itself while the policy server is down.

use inlay_kubernetes::wildcard;
use inlay_policy::settings::Candidate;
use serde_json::json;

use crate::objects::fields::NAMESPACE_NAME_LABEL;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;
use crate::policy::LocatedRule;

const KUBELETS: &str = "system:nodes";
const WHILE_DOWN: &str = "while the policy server is down";
const FAIL_OPEN: &str = "set `failurePolicy: Ignore` in the spec of its ClusterAdmissionPolicy";

/// A rule with an object selector is warned of too, since Nodes and system Pods have labels.
pub(super) fn warnings(rule: &LocatedRule<'_>, kinds: &Kinds) -> Vec<Diagnostic> {
    let messages = [
        system_namespaces(rule, kinds),
        own_policies(rule).or_else(|| nodes(rule)),
    ];
    let subject = format!("rule \"{}\"", rule.rule.name);
    let located = |message| {
        Diagnostic::warning(message)
            .at(rule.place.location())
            .about(&subject)
    };
    messages.into_iter().flatten().map(located).collect()
}

fn system_namespaces(rule: &LocatedRule<'_>, kinds: &Kinds) -> Option<String> {
    let may_be_namespaced = rule
        .kinds
        .iter()
        .any(|each| !kinds.is_cluster_scoped(&each.kind));
    let namespaces = [
        ("kube-system", may_be_namespaced),
        (
            "kube-node-lease",
            rule.is_for("coordination.k8s.io", "Lease"),
        ),
    ];
    let covered = namespaces.into_iter().filter(|(name, has_targets)| {
        *has_targets
            && covers(rule, name)
            && rule
                .namespace_labels
                .matches(&json!({NAMESPACE_NAME_LABEL: name}))
    });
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

/// Whether the rule matches some object in `namespace`, which is empty for cluster scope.
fn covers(rule: &LocatedRule<'_>, namespace: &str) -> bool {
    // A name pattern matches its own text, so it serves as a sample name.
    let name = &rule.rule.target_object_ref.name;
    rule.target
        .name_mismatch(&Candidate {
            namespace,
            name,
            ..Candidate::default()
        })
        .is_none()
}

/// Warns of a rule on Kubewarden's resources, which would block repairs of the policy server.
fn own_policies(rule: &LocatedRule<'_>) -> Option<String> {
    let is_for_them = ["ClusterAdmissionPolicy", "PolicyServer"]
        .iter()
        .any(|kind| rule.is_for("policies.kubewarden.io", kind));
    let also_nodes = if rule.is_for("", "Node") {
        "Nodes and "
    } else {
        ""
    };
    (is_for_them && covers(rule, "")).then(|| {
        format!(
            "it covers {also_nodes}Kubewarden's own resources, so they cannot be written or repaired {WHILE_DOWN}; \
             add `namespace: \"*\"` to its targetObjectRef to leave out what is cluster-scoped, or {FAIL_OPEN}"
        )
    })
}

fn nodes(rule: &LocatedRule<'_>) -> Option<String> {
    let mut excluded = rule.rule.exclude.groups.iter();
    let covers_kubelets = rule.is_for("", "Node")
        && covers(rule, "")
        && !excluded.any(|pattern| wildcard::matches(pattern, KUBELETS));
    covers_kubelets.then(|| {
        format!(
            "it covers Nodes, so none can join or be written {WHILE_DOWN}; add \
             `exclude: {{groups: [\"{KUBELETS}\"]}}` to the rule, or {FAIL_OPEN}"
        )
    })
}
