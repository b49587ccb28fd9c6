//! Says in CEL which updates of a Pod can matter to a rule that does not name them.

use super::cel::{Path, USER, any, matches_any, negated_if};
use crate::policy::SPEC;

/// Kubernetes' own writers of Pods. The policy passes over their updates, and must not hold up a
/// Job or a Node while it is down.
const OWN_WRITERS: [&str; 9] = [
    "system:kube-*",
    "system:node:*",
    "system:serviceaccount:kube-system:daemon-set-controller",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:job-controller",
    "system:serviceaccount:kube-system:node-controller",
    "system:serviceaccount:kube-system:replicaset-controller",
    "system:serviceaccount:kube-system:replication-controller",
    "system:serviceaccount:kube-system:statefulset-controller",
];

pub(super) fn is_by_a_user() -> String {
    negated_if(true, matches_any(USER, OWN_WRITERS))
}

/// Whether the update changes `spec`, or another of `fields` under `metadata`.
pub(super) fn changes_any<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    let tests = fields.into_iter().map(|field| {
        let [new, old] = ["object", "oldObject"].map(|object| match field {
            SPEC => Path::of(object).field(SPEC).or("null"),
            _ => Path::of(object).field("metadata").field(field).or("null"),
        });
        format!("{new} != {old}")
    });
    any(tests.collect())
}
