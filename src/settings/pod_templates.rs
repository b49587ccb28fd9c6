//! The kinds that hold a pod template, and where they hold it.

use inlay_kubernetes::GroupVersionKind;
use serde::Deserialize;

const USUAL_PLACE: &str = "/spec/template";
const BUILT_IN: [(&str, &str, &str); 7] = [
    ("apps/v1", "Deployment", USUAL_PLACE),
    ("apps/v1", "StatefulSet", USUAL_PLACE),
    ("apps/v1", "DaemonSet", USUAL_PLACE),
    ("apps/v1", "ReplicaSet", USUAL_PLACE),
    ("v1", "ReplicationController", USUAL_PLACE),
    ("batch/v1", "Job", USUAL_PLACE),
    ("batch/v1", "CronJob", "/spec/jobTemplate/spec/template"),
];

/// A further kind that holds a pod template, such as Argo's Rollout.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct PodTemplateKind {
    /// The kind's `apiVersion`, which may be `GROUP/*`.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// The fields that lead to the template, as in `spec.template`.
    pub path: String,
}

impl PodTemplateKind {
    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        self.path.trim_start_matches(['.', '/']).split(['.', '/'])
    }
}

/// Each kind with the JSON pointer to its template.
pub(super) fn kinds(
    further: &[PodTemplateKind],
) -> impl Iterator<Item = (GroupVersionKind, String)> {
    let built_in = BUILT_IN.iter().map(|(api_version, kind, pointer)| {
        (
            GroupVersionKind::new(api_version, kind),
            (*pointer).to_owned(),
        )
    });
    built_in.chain(further.iter().map(|entry| {
        let pointer = entry.fields().flat_map(|field| ["/", field]).collect();
        (
            GroupVersionKind::new(&entry.api_version, &entry.kind),
            pointer,
        )
    }))
}

/// Whether a kind of this name holds a pod template, in whatever group.
pub(super) fn is_listed(kind: &str, further: &[PodTemplateKind]) -> bool {
    BUILT_IN.iter().any(|entry| entry.1 == kind) || further.iter().any(|entry| entry.kind == kind)
}
