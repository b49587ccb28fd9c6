//! Reads from a workload whether a write replaces its Pods, and how far that has come.

use serde_json::Value;
use sha2::{Digest, Sha256};

const TEMPLATE: &str = "/spec/template";
/// These have a pod template, but a change of it restarts nothing.
const WITHOUT_ROLLOUTS: [&str; 3] = ["Job", "ReplicaSet", "ReplicationController"];
/// A Deployment's default, in seconds. It serves for the kinds that have no deadline too.
const USUAL_DEADLINE: u64 = 600;
const LONGEST_DEADLINE: u64 = 3600;
/// A Deployment's controller is given this long to report a missed deadline itself.
const GRACE: u64 = 30;

/// An object whose controller replaces its Pods when its pod template changes.
#[derive(Clone, Copy)]
pub struct Workload<'a>(&'a Value);

/// A write that replaces a workload's running Pods.
#[derive(Clone, Debug)]
pub struct Restart {
    /// Whether all its Pods were available before. If not, it needs no place.
    pub was_healthy: bool,
    pub(super) uid: String,
    pub(super) template: u32,
    pub(super) missed_deadline: Option<String>,
}

impl Restart {
    /// `None` if the write restarts nothing.
    pub fn of(before: &Value, after: &Value) -> Option<Self> {
        let (old, new) = (Workload::of(before)?, Workload::of(after)?);
        let is_changed = before.pointer(TEMPLATE) != after.pointer(TEMPLATE);
        (is_changed && !new.is_idle()).then(|| Self {
            was_healthy: old.is_healthy(),
            uid: old.uid().to_owned(),
            template: old.template(),
            missed_deadline: old.missed_deadline(),
        })
    }
}

impl<'a> Workload<'a> {
    /// A custom kind counts if it is shaped like a Deployment.
    pub fn of(object: &'a Value) -> Option<Self> {
        object.pointer(TEMPLATE)?.pointer("/spec/containers")?;
        let workload = Self(object);
        (!WITHOUT_ROLLOUTS.contains(&workload.text("/kind"))).then_some(workload)
    }

    fn text(self, pointer: &str) -> &'a str {
        let value = self.0.pointer(pointer);
        value.and_then(Value::as_str).unwrap_or_default()
    }

    /// Argo's Rollout writes its `observedGeneration` as text.
    fn number(self, pointer: &str) -> Option<u64> {
        let value = self.0.pointer(pointer)?;
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    }

    fn count(self, usual: &str, of_daemon_set: &str) -> u64 {
        let pointer = match self.text("/kind") {
            "DaemonSet" => of_daemon_set,
            _ => usual,
        };
        self.number(pointer).unwrap_or_default()
    }

    fn desired(self) -> u64 {
        match self.text("/kind") {
            "DaemonSet" => self.number("/status/desiredNumberScheduled").unwrap_or(0),
            _ => self.number("/spec/replicas").unwrap_or(1),
        }
    }

    fn available(self) -> u64 {
        self.count("/status/availableReplicas", "/status/numberAvailable")
    }

    fn updated(self) -> u64 {
        self.count("/status/updatedReplicas", "/status/updatedNumberScheduled")
    }

    /// The Pods that a StatefulSet's partition keeps as they are.
    fn partition(self) -> u64 {
        let partition = self.number("/spec/updateStrategy/rollingUpdate/partition");
        partition.unwrap_or_default()
    }

    pub(super) fn uid(self) -> &'a str {
        self.text("/metadata/uid")
    }

    /// A short digest of the pod template. It is stored, so it is the same in every release.
    pub(super) fn template(self) -> u32 {
        let template = self.0.pointer(TEMPLATE).unwrap_or(&Value::Null);
        let digest = Sha256::digest(template.to_string());
        u32::from_be_bytes(digest.first_chunk().copied().unwrap_or_default())
    }

    /// Whether no Pod is replaced now, whatever the template says.
    pub(super) fn is_idle(self) -> bool {
        self.desired() <= self.partition()
            || self.0.pointer("/spec/paused") == Some(&Value::Bool(true))
            || self.text("/spec/updateStrategy/type") == "OnDelete"
            || !self.text("/metadata/deletionTimestamp").is_empty()
    }

    fn is_healthy(self) -> bool {
        self.available() >= self.desired() && self.missed_deadline().is_none()
    }

    /// Whether the status is about the spec as it is now.
    pub(super) fn is_observed(self) -> bool {
        self.number("/status/observedGeneration") >= self.number("/metadata/generation")
    }

    /// Whether every Pod has the template and is available, as for `kubectl rollout status`.
    pub(super) fn is_rolled_out(self) -> bool {
        let all = self.number("/status/replicas").unwrap_or_default();
        self.is_observed()
            && self.updated().saturating_add(self.partition()) >= self.desired().max(all)
            && self.available() >= self.desired().max(all)
    }

    /// A count that grows as a rollout goes on.
    pub(super) fn progress(self) -> u64 {
        self.updated().saturating_add(self.available())
    }

    /// How many seconds a rollout may go without progress.
    pub(super) fn patience(self) -> u64 {
        let stated = self.number("/spec/progressDeadlineSeconds");
        stated.map_or(USUAL_DEADLINE, |it| it.min(LONGEST_DEADLINE) + GRACE)
    }

    /// When its controller reported that a rollout has failed.
    pub(super) fn missed_deadline(self) -> Option<String> {
        let conditions = self.0.pointer("/status/conditions")?.as_array()?;
        let mut conditions = conditions.iter().map(Self);
        let missed = conditions.find(|it| it.text("/reason") == "ProgressDeadlineExceeded")?;
        Some(missed.text("/lastUpdateTime").to_owned())
    }
}
