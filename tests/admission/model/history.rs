//! One history's state, and what must hold after each of its requests.

use std::collections::BTreeSet;

use fastrand::Rng;
use inlay_policy::{Outcome, admit};
use serde_json::{Value, json};

use super::actions;
use super::cluster::{PROXY, SHARED, Sources};
use super::manifests::{CONTAINERS, Manifest, PLACEHOLDER, Patch, RULES};
use super::server::{self, LAST_APPLIED, REVISION, content};
use crate::harness::*;

const DEPLOYMENT_CONTROLLER: &str = "system:serviceaccount:kube-system:deployment-controller";
/// None of these may make any difference.
const MANAGERS: [&str; 7] = [
    "",
    "helm",
    "helm-controller",
    "argocd-controller",
    "kubectl-client-side-apply",
    "kubectl-replace",
    "inlay-refresh",
];
const LOGGED_LINES: usize = 60;
/// The variable that a colleague sets.
pub const COLLEAGUES: &str = "COLLEAGUES";

pub struct History {
    pub rng: Rng,
    /// The settings of each policy, in order.
    policies: Vec<Value>,
    pub sources: Sources,
    /// What was last applied.
    pub manifest: Manifest,
    /// How this history's manifests are applied.
    pub method: u8,
    /// Null while there is no Deployment.
    pub stored: Value,
    pub revisions: Vec<Value>,
    pub backups: Vec<Value>,
    /// The reads of the stored patch that a requester has been allowed to make.
    vouched: BTreeSet<String>,
    /// Whether the stored receipt was written while the policy was away.
    pub is_forged: bool,
    /// Whether the object differs from its manifest on purpose, until that is applied again.
    pub has_drifted: bool,
    /// Whether it may hold what an earlier patch left, until it is made anew.
    pub has_leftovers: bool,
    /// Whether the last write changed only metadata, and so left the pod template out of date.
    is_held_back: bool,
    /// How often it has been compared with a fresh create.
    pub comparisons: usize,
    pub seconds: u32,
    log: Vec<String>,
}

impl History {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let controller = json!({"serviceAccount": "inlay/controller"});
        let mut policies =
            vec![json!({"annotations": {"prune": rng.bool()}, "controller": controller})];
        match rng.u8(..4) {
            0 => {}
            1 => policies[0]["rules"] = yaml(RULES)["rules"].clone(),
            _ => policies.push(yaml(RULES)),
        }
        Self {
            manifest: Manifest {
                patch: rng.choice(Patch::ALL).unwrap(),
                features: rng.u8(..),
            },
            method: rng.u8(..3),
            rng,
            policies,
            sources: Sources {
                shares: SHARED.into(),
                ..Sources::default()
            },
            stored: Value::Null,
            revisions: Vec::new(),
            backups: Vec::new(),
            vouched: BTreeSet::new(),
            is_forged: false,
            has_drifted: false,
            has_leftovers: false,
            is_held_back: false,
            comparisons: 0,
            seconds: 0,
            log: vec![format!("seed {seed}")],
        }
    }

    /// Gives the action's name, and whether it changed the Deployment.
    pub fn step(&mut self) -> (&'static str, bool) {
        self.seconds += 1;
        self.sources.reviews_fail = self.rng.u8(..16) == 0;
        self.sources.reads_fail = self.rng.u8(..16) == 0;
        let index = if self.stored.is_null() {
            0
        } else {
            self.rng.usize(..actions::ALL.len())
        };
        let (name, action) = actions::ALL[index];
        let before = content(&self.stored);
        let Sources {
            shares, rotations, ..
        } = &self.sources;
        let is_healthy = self.sources.is_healthy();
        self.log.push(format!(
            "{name} ({}); healthy: {is_healthy}, {shares:?} {rotations:?}",
            self.method
        ));
        action(self);
        (name, content(&self.stored) != before)
    }

    #[track_caller]
    pub fn require(&self, holds: bool, promise: &str) {
        let last_lines = &self.log[self.log.len().saturating_sub(LOGGED_LINES)..];
        assert!(
            holds,
            "{}\n{}: {promise}",
            last_lines.join("\n"),
            self.log[0]
        );
    }

    /// Sends a request through every policy. `None` if it is refused.
    fn admit(&mut self, user: &str, sent: &Value, stored: &Value) -> Option<Value> {
        let operation = if stored.is_null() { "CREATE" } else { "UPDATE" };
        let mut object = server::with_defaults(sent);
        self.sources.read.clear();
        for settings in self.policies.clone() {
            let request = request(operation, user, &object, Some(stored))
                .with("options.fieldManager", self.rng.choice(MANAGERS).unwrap());
            let payload = json!({"request": request, "settings": settings});
            let verdict = admit(payload.to_string().as_bytes(), &mut self.sources);
            let reply: Value = serde_json::from_str(&verdict.to_reply()).unwrap();
            let said = format!("{} {}", reply["message"], reply["warnings"]);
            self.require(
                !said.contains("login-value"),
                "a message shows a Secret's value",
            );
            self.is_held_back |= said.contains("changes only metadata");
            if said != "null null" {
                self.log.push(format!("    {said}"));
            }
            match &verdict.outcome {
                Outcome::Refused(_) => return None,
                Outcome::Patched(patched) => {
                    object = serde_json::from_str(&patched.text()).unwrap()
                }
                Outcome::Unchanged => {}
            }
        }
        Some(server::with_defaults(&object))
    }

    /// Writes the Deployment, whose `managedFields` are up to date. Gives whether it was admitted.
    pub fn write(&mut self, user: &str, sent: &Value) -> bool {
        let (stored, patch) = (self.stored.clone(), Patch::of(sent));
        self.log.push(format!("  {user} sends {patch:?}"));
        self.is_held_back = false;
        let admitted = self.admit(user, sent, &stored);
        self.require(
            !self.is_held_back || server::with_defaults(sent)["spec"] == stored["spec"],
            "a write to the spec was held back",
        );
        let is_same_patch = !stored.is_null() && Patch::of(&stored) == patch;
        let mut vouched = if is_same_patch {
            self.vouched.clone()
        } else {
            BTreeSet::new()
        };
        let allowed = patch
            .sources()
            .iter()
            .filter(|name| self.sources.allows(user, name));
        vouched.extend(allowed.map(|name| (*name).to_owned()));
        for name in self.sources.read.iter().filter(|name| *name != PROXY) {
            self.require(
                self.sources.is_given(name),
                "a source was read without a share",
            );
            let is_excused = self.is_forged && is_same_patch;
            self.require(
                vouched.contains(name) || is_excused,
                "a new read was made without the right",
            );
        }
        let Some(object) = admitted else {
            return false;
        };
        self.log.push(format!(
            "    {}\n    {}",
            object["spec"]["template"],
            receipts(&object)
        ));
        let has_placeholder = |object: &Value| values(object)["x"] == PLACEHOLDER;
        // Only a write to metadata may pass over one that an outage has left.
        let passes_over = is_same_patch
            && has_placeholder(&stored)
            && server::with_defaults(sent)["spec"] == stored["spec"]
            && content(sent)["metadata"] != content(&stored)["metadata"];
        self.require(
            patch.fills().is_none() || !has_placeholder(&object) || passes_over,
            "a placeholder was stored",
        );
        self.require(
            !receipts(&object).contains("login-value"),
            "a receipt holds a Secret's value",
        );
        self.has_leftovers |= !stored.is_null() && !is_same_patch;
        self.is_forged &= is_same_patch;
        self.vouched = vouched;
        self.store(&object);
        true
    }

    pub fn update(&mut self, user: &str, sent: &Value) -> bool {
        self.write(
            user,
            &server::update(&self.stored, sent, user, self.seconds),
        )
    }

    /// Stores the Deployment, and makes its ReplicaSet.
    pub fn store(&mut self, object: &Value) {
        self.stored = server::with_defaults(object).annotated(REVISION, "1");
        self.backups.push(self.stored.clone());
        // The Deployment controller would make ReplicaSets for ever if the policy changed one.
        let revision = server::revision_of(&self.stored);
        let admitted = self.admit(DEPLOYMENT_CONTROLLER, &revision, &Value::Null);
        self.require(
            admitted.as_ref() == Some(&revision),
            "a revision was changed",
        );
        self.revisions
            .retain(|old| old["spec"]["template"] != revision["spec"]["template"]);
        self.revisions.push(revision);
    }

    /// Whether the stored patch can run, whoever writes.
    pub fn can_run(&self, user: &str) -> bool {
        let may_read = |name: &&str| self.sources.is_given(name) && self.sources.allows(user, name);
        self.sources.is_healthy() && Patch::of(&self.stored).sources().iter().all(may_read)
    }

    /// The object must be what a fresh create of its manifest would give, with the colleagues' edits.
    pub fn compare_with_fresh_create(&mut self) {
        if self.has_drifted || self.is_held_back || !self.can_run(ADMIN) {
            return;
        }
        let patch = self.manifest.patch;
        if let Some(source) = patch.fills() {
            self.require(
                values(&self.stored)["x"] == self.sources.value(source),
                "a value is stale",
            );
        }
        if self.has_leftovers {
            return;
        }
        let mut containers = self
            .stored
            .pointer(CONTAINERS)
            .unwrap()
            .as_array()
            .unwrap()
            .iter();
        let arguments = &containers.find(|it| it["name"] == "web").unwrap()["args"];
        self.require(
            *arguments == patch.arguments(&self.sources),
            "the arguments are wrong",
        );
        let fresh = self
            .admit(ADMIN, &self.manifest.object(), &Value::Null)
            .unwrap();
        let (fresh, stored) = (comparable(&fresh), comparable(&self.stored));
        self.require(
            fresh == stored,
            &format!("it is not a fresh create:\n{stored}\n{fresh}"),
        );
        self.comparisons += 1;
    }
}

pub fn values(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["metadata"]["annotations"]
}

fn receipts(object: &Value) -> String {
    let text = |key| {
        object["metadata"]["annotations"][key]
            .as_str()
            .unwrap_or_default()
    };
    [text(RECEIPT), text(RULES_RECEIPT)].join("\n    ")
}

/// Without bookkeeping, what colleagues edit, and the first value that a default keeps.
fn comparable(object: &Value) -> Value {
    let bookkeeping = [RECEIPT, RULES_RECEIPT, REFRESH, LAST_APPLIED, REVISION];
    let object = bookkeeping
        .iter()
        .fold(object.clone(), |it, key| it.without_annotation(key));
    let mut object = object
        .with("metadata.labels.team", "")
        .with("spec.minReadySeconds", 0);
    for container in object
        .pointer_mut(CONTAINERS)
        .unwrap()
        .as_array_mut()
        .unwrap()
    {
        if let Some(env) = container.get_mut("env").and_then(Value::as_array_mut) {
            env.retain(|it| it["name"] != COLLEAGUES);
            env.iter_mut()
                .filter(|it| it["name"] == "FIRST")
                .for_each(|it| it["value"] = "".into());
        }
    }
    content(&object)
}
