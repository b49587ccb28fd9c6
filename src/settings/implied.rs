//! Requests that a rule runs on without naming them, since they could be used to bypass the rule.

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_patch::is_built_in_group;

use super::target::{Coverage, Target};
use crate::language::may_use;

/// The subresources of a Pod whose object is the Pod, with another part of its `spec` to change.
const POD_SUBRESOURCES: [&str; 2] = ["ephemeralcontainers", "resize"];
/// Kubernetes' own kinds that have the subresource `scale`.
const SCALED: [(&str, &str); 4] = [
    ("apps/v1", "Deployment"),
    ("apps/v1", "ReplicaSet"),
    ("apps/v1", "StatefulSet"),
    ("v1", "ReplicationController"),
];
pub(crate) const SCALE: &str = "scale";
const EVICTION: &str = "eviction";

/// A request that a rule does not name. On it, the rule's patch acts only on what the request
/// changes, and its check refuses only a violation that the stored object does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Implied {
    /// The kind whose resource is written.
    pub kind: GroupVersionKind,
    /// The subresource, which is empty for the object itself.
    pub subresource: &'static str,
    /// The request's operation.
    pub operation: Operation,
}

impl Implied {
    /// Whether the request holds a Scale or an Eviction, so the policy must get the parent object.
    pub fn reads_parent(&self) -> bool {
        [SCALE, EVICTION].contains(&self.subresource)
    }
}

/// Whether a write of this subresource can reach a rule that does not name it.
pub(crate) fn may_be_implied(subresource: &str) -> bool {
    POD_SUBRESOURCES.contains(&subresource) || [SCALE, EVICTION].contains(&subresource)
}

impl Target<'_> {
    /// The requests that reach the rule besides those of its [`kinds`](Self::kinds).
    pub fn implied(&self) -> Vec<Implied> {
        let mut found = Vec::new();
        if !self.subresource().is_empty() {
            return found;
        }
        let mut add = |kind: &GroupVersionKind, subresource, operation| {
            found.push(Implied {
                kind: kind.clone(),
                subresource,
                operation,
            });
        };
        let operations_on = |kind: &GroupVersionKind| match self.coverage(kind) {
            Coverage::Covered(it) if it.pod_template.is_none() => it.operations,
            _ => Vec::new(),
        };
        let pod = GroupVersionKind::new("v1", "Pod");
        let on_pods = operations_on(&pod);
        let is_by_default = !on_pods.is_empty() && self.rule.has_default_operations();
        if is_by_default {
            add(&pod, "", Operation::Update);
        }
        if is_by_default || on_pods.contains(&Operation::Update) {
            POD_SUBRESOURCES
                .iter()
                .for_each(|name| add(&pod, name, Operation::Update));
        }
        if on_pods.contains(&Operation::Delete) && self.rule.validate.is_some() {
            add(&pod, EVICTION, Operation::Create);
        }
        if self.mentions("replicas") {
            let is_named =
                |it: &GroupVersionKind| ![&*it.group, &it.version, &it.kind].contains(&ANY);
            let custom = self.kinds().into_iter().map(|it| it.kind);
            let custom = custom.filter(|it| is_named(it) && !is_built_in_group(&it.group));
            let built_in =
                SCALED.map(|(api_version, kind)| GroupVersionKind::new(api_version, kind));
            for kind in built_in.into_iter().chain(custom) {
                if operations_on(&kind).contains(&Operation::Update) {
                    add(&kind, SCALE, Operation::Update);
                }
            }
        }
        found
    }

    /// Whether the rule's templates, or the definitions that they may call, have this word.
    fn mentions(&self, word: &str) -> bool {
        let mut templates = self.rule.templates().into_iter();
        templates.any(|(_, text)| may_use(word, text, self.definitions))
    }
}
