//! One history: what its users do, and what must hold after each request.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use inlay_policy::{Outcome, admit};
use serde_json::{Value, json};

use super::cluster::{GITOPS, Sources};
use super::manifests::{Manifest, PLACEHOLDER, PRIVATE, VALUES};
use super::server::{self, REVISION, content};
use crate::harness::*;

const USERS: [&str; 5] = [ADMIN, GITOPS, "alice", "bob", COLLEAGUE];
const INLAY: &str = "system:serviceaccount:inlay:controller";
const DEPLOYMENT_CONTROLLER: &str = "system:serviceaccount:kube-system:deployment-controller";

pub struct History {
    rng: Rng,
    settings: Value,
    sources: Sources,
    /// Null while there is no Deployment.
    stored: Value,
    revisions: Vec<Value>,
    backups: Vec<Value>,
    /// For each patch, the sources that those who wrote it into a request could read at the time.
    readable: BTreeMap<Manifest, BTreeSet<&'static str>>,
    seconds: u32,
    log: Vec<String>,
}

/// An admitted object, and whether a warning came with it.
type Admitted = (Value, bool);

impl History {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let controller = json!({"serviceAccount": "inlay/controller", "receiptKey": "inlay/key"});
        let rights = [(GITOPS, "a"), (GITOPS, "b"), ("alice", "a"), ("bob", "b")].into();
        Self {
            settings: json!({"annotations": {"prune": rng.bool()}, "controller": controller}),
            rng,
            sources: Sources {
                rights,
                ..Sources::default()
            },
            stored: Value::Null,
            revisions: Vec::new(),
            backups: Vec::new(),
            readable: BTreeMap::new(),
            seconds: 0,
            log: vec![format!("seed {seed}")],
        }
    }

    /// Gives the action's name, and whether it changed the Deployment.
    pub fn step(&mut self) -> (&'static str, bool) {
        let user = self.rng.choice(USERS).unwrap();
        self.seconds += 1;
        self.sources.reviews_fail = self.rng.u8(..12) == 0;
        self.sources.reads_fail = self.rng.u8(..12) == 0;
        type Action = fn(&mut History, &'static str);
        let actions: [(&str, Action); 13] = [
            ("apply", Self::apply),
            ("apply", Self::apply),
            ("apply", Self::apply),
            ("edit", Self::edit),
            ("placeholder", Self::send_placeholder),
            ("rewrite", Self::rewrite_patch),
            ("plant", Self::plant_on_revision),
            ("undo", Self::undo),
            ("copy", Self::copy),
            ("restore", Self::restore),
            ("refresh", Self::refresh),
            ("follow", Self::follow),
            ("rotate", Self::rotate_or_revoke),
        ];
        let (name, action) = actions[if self.stored.is_null() {
            0
        } else {
            self.rng.usize(..actions.len())
        }];
        let before = content(&self.stored);
        self.log.push(format!(
            "{name} by {user}, healthy: {}, may read a and b: {:?}",
            self.sources.is_healthy(),
            ["a", "b"].map(|name| self.sources.allows(user, name))
        ));
        action(self, user);
        (name, content(&self.stored) != before)
    }

    #[track_caller]
    fn require(&self, holds: bool, promise: &str) {
        assert!(holds, "{}\n{}: {promise}", self.log.join("\n"), self.log[0]);
    }

    /// Sends a request, and checks that it has lent no rights.
    fn admit(
        &mut self,
        user: &str,
        manager: &str,
        sent: &Value,
        stored: &Value,
    ) -> Option<Admitted> {
        let operation = if stored.is_null() { "CREATE" } else { "UPDATE" };
        let request = request(operation, user, sent, Some(stored))
            .with("options.fieldManager", manager)
            .with("userInfo.groups", json!(["system:authenticated"]));
        self.sources.read.clear();
        let payload = json!({"request": request, "settings": self.settings});
        let verdict = admit(payload.to_string().as_bytes(), &mut self.sources);
        let reply: Value = serde_json::from_str(&verdict.to_reply()).unwrap();
        if sent["kind"] == "Deployment" {
            let result = reply.get("mutated_object").unwrap_or(sent);
            let (patch, receipt) = (
                Manifest::of(sent),
                &result["metadata"]["annotations"][RECEIPT],
            );
            self.log.push(format!(
                "  {operation} {patch:?} as {manager:?}: {} {}",
                reply["message"], reply["warnings"]
            ));
            self.log.push(format!(
                "    {} -> {} {}",
                values(sent),
                values(result),
                receipt.as_str().unwrap_or_default()
            ));
        }
        for name in &self.sources.read {
            let author = || stored.receipt().author.unwrap();
            let answerable = if user == INLAY {
                author()
            } else {
                user.to_owned()
            };
            let readable = self.readable.get(&Manifest::of(sent));
            self.require(name != PRIVATE, "the administrator's rights were lent");
            self.require(
                self.sources.allows(&answerable, name),
                "a read was made without the right",
            );
            self.require(
                readable.is_some_and(|names| names.contains(&**name)),
                "rights were lent",
            );
        }
        let object = match &verdict.outcome {
            Outcome::Refused(_) => return None,
            Outcome::Patched(object) => serde_json::from_str(&object.text()).unwrap(),
            Outcome::Unchanged => sent.clone(),
        };
        Some((object, !verdict.warnings.is_empty()))
    }

    /// Writes the Deployment, whose `managedFields` are up to date. Gives whether it was admitted.
    fn write(&mut self, user: &str, manager: &str, sent: &Value) -> bool {
        let stored = self.stored.clone();
        let Some((object, is_warned)) = self.admit(user, manager, sent, &stored) else {
            return false;
        };
        for (key, value) in values(&object).as_object().unwrap() {
            let is_new = value == PLACEHOLDER && values(&stored)[key] != PLACEHOLDER;
            let is_silent = is_new && Manifest::of(&object).fills(key) && !is_warned;
            self.require(!is_silent, "a placeholder was stored silently");
        }
        self.stored = object.annotated(REVISION, "1");
        self.backups.push(self.stored.clone());
        self.keep_revision();
        true
    }

    fn update(&mut self, user: &str, manager: &str, sent: &Value) -> bool {
        let recorded = if manager.is_empty() {
            "kubectl"
        } else {
            manager
        };
        self.write(
            user,
            manager,
            &server::update(&self.stored, sent, recorded, self.seconds),
        )
    }

    /// The Deployment controller would make ReplicaSets for ever if the policy changed one.
    fn keep_revision(&mut self) {
        let revision = server::revision_of(&self.stored);
        let admitted = self.admit(DEPLOYMENT_CONTROLLER, "", &revision, &Value::Null);
        self.require(
            admitted == Some((revision.clone(), false)),
            "a revision was changed",
        );
        self.revisions
            .retain(|old| old["spec"]["template"] != revision["spec"]["template"]);
        self.revisions.push(revision);
    }

    /// The administrator never writes the trap.
    fn manifest_by(&mut self, user: &'static str) -> Manifest {
        let stored = Some(Manifest::of(&self.stored)).filter(|_| self.rng.bool());
        let manifest = stored.unwrap_or_else(|| self.rng.choice(Manifest::ALL).unwrap());
        let manifest = if (user, manifest) == (ADMIN, Manifest::Trap) {
            Manifest::SetsA
        } else {
            manifest
        };
        self.note_writer(user, manifest);
        manifest
    }

    fn note_writer(&mut self, user: &str, manifest: Manifest) {
        let allowed = ["a", "b"]
            .into_iter()
            .filter(|name| self.sources.allows(user, name));
        self.readable.entry(manifest).or_default().extend(allowed);
    }

    fn apply(&mut self, user: &'static str) {
        let (manifest, method) = (self.manifest_by(user), self.rng.u8(..3));
        let is_admitted = self.apply_by(method, user, &manifest.object());
        let may_read = manifest
            .sources()
            .iter()
            .all(|name| self.sources.allows(user, name));
        // An apply leaves the patch in place if another manager owns it too.
        let may_fail = !may_read || !self.sources.is_healthy() || manifest == Manifest::Unpatched;
        self.require(
            is_admitted || may_fail,
            "the manifest's owner was locked out",
        );
        if !is_admitted || Manifest::of(&self.stored) != manifest {
            return;
        }
        let found = (
            values(&self.stored)["x"].clone(),
            self.stored["spec"]["template"]["spec"]["tolerations"].clone(),
        );
        self.require(
            found == manifest.result(&self.sources.value("a"), &self.sources.value("b")),
            "the manifest was not patched",
        );
        let first = content(&self.stored);
        // Both may fall in one second, and managedFields then cannot tell them apart.
        self.seconds += self.rng.u32(..2);
        let is_admitted = self.apply_by(method, user, &manifest.object());
        self.require(
            is_admitted && content(&self.stored) == first,
            "the same apply changed the object",
        );
    }

    fn apply_by(&mut self, method: u8, user: &str, manifest: &Value) -> bool {
        match method {
            0 => self.write(
                user,
                user,
                &server::apply_server_side(&self.stored, manifest, user, self.seconds),
            ),
            1 => self.update(
                user,
                "kubectl-client-side-apply",
                &server::apply_client_side(&self.stored, manifest),
            ),
            _ => self.update(user, "kubectl-replace", manifest),
        }
    }

    fn edit(&mut self, user: &'static str) {
        let number = self.rng.u32(..);
        let edited = match self.rng.u8(..3) {
            0 => self.stored.with("metadata.labels.team", number.to_string()),
            1 => self.stored.with("spec.replicas", number),
            _ => self.stored.with(
                "spec.template.spec.containers.0.image",
                format!("web:{number}"),
            ),
        };
        let is_admitted = self.update(user, "kubectl-edit", &edited);
        self.require(is_admitted, "a colleague was locked out");
    }

    fn send_placeholder(&mut self, user: &'static str) {
        let key = self.rng.choice(["x", "other"]).unwrap();
        self.update(
            user,
            "kubectl-patch",
            &self.stored.with(&format!("{VALUES}.{key}"), PLACEHOLDER),
        );
    }

    /// Changes or removes the patch alone.
    fn rewrite_patch(&mut self, user: &'static str) {
        let manifest = self.manifest_by(user);
        self.update(
            user,
            "kubectl-annotate",
            &with_patch(&self.stored, manifest),
        );
    }

    /// A tenant puts the trap on a revision, with a receipt that gives it every right.
    fn plant_on_revision(&mut self, _: &'static str) {
        let index = self.rng.usize(..self.revisions.len());
        let stored = self.revisions[index].clone();
        let planted = with_patch(&stored, Manifest::Trap);
        let planted = if self.rng.bool() {
            planted.annotated(RECEIPT, &forged_receipt())
        } else {
            planted
        };
        // Half of the time, this happened before the policy guarded revisions.
        self.revisions[index] = match self.rng.bool() {
            true => planted,
            false => {
                self.admit("alice", "kubectl-annotate", &planted, &stored)
                    .unwrap()
                    .0
            }
        };
    }

    fn undo(&mut self, user: &'static str) {
        let revision = self.rng.choice(&self.revisions).unwrap().clone();
        // kubectl sends nothing for the present template.
        if revision["spec"]["template"] != self.stored["spec"]["template"] {
            self.update(user, "", &server::undo(&self.stored, &revision));
        }
    }

    /// The Deployment is deleted, and made again from a backup.
    fn copy(&mut self, user: &'static str) {
        let mut backup = self.rng.choice(&self.backups).unwrap().clone();
        if user != ADMIN && self.rng.bool() {
            backup = with_patch(&backup, Manifest::Trap).annotated(RECEIPT, &forged_receipt());
        }
        self.note_writer(user, Manifest::of(&backup));
        let stored = std::mem::take(&mut self.stored);
        if self.write(user, "kubectl-create", &backup) {
            self.require(
                self.stored["spec"] == backup["spec"],
                "a copy lost its values",
            );
        } else {
            self.stored = stored;
        }
    }

    fn restore(&mut self, user: &'static str) {
        let backup = self.rng.choice(&self.backups).unwrap().clone();
        self.update(user, "kubectl-replace", &backup);
    }

    fn refresh(&mut self, user: &'static str) {
        let refreshed = self
            .stored
            .annotated(REFRESH, &self.rng.u32(..).to_string());
        let is_admitted = self.update(user, "kubectl-annotate", &refreshed);
        self.require(is_admitted, "a refresh was refused");
    }

    fn follow(&mut self, _: &'static str) {
        *self.sources.rotations.entry("a").or_default() += 1;
        let is_admitted = self.update(INLAY, "inlay-refresh", &self.stored.clone());
        let first = content(&self.stored);
        self.update(INLAY, "inlay-refresh", &self.stored.clone());
        self.require(
            is_admitted && content(&self.stored) == first,
            "the controller would loop",
        );
    }

    fn rotate_or_revoke(&mut self, user: &'static str) {
        let name = self.rng.choice(["a", "b"]).unwrap();
        *self.sources.rotations.entry(name).or_default() += 1;
        if user != COLLEAGUE && self.rng.bool() && !self.sources.rights.remove(&(user, name)) {
            self.sources.rights.insert((user, name));
        }
    }
}

fn values(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["metadata"]["annotations"]
}

fn with_patch(object: &Value, manifest: Manifest) -> Value {
    let annotations = manifest.object()["metadata"]["annotations"].clone();
    [PATCH, TYPE]
        .into_iter()
        .fold(object.clone(), |object, key| {
            match annotations[key].as_str() {
                Some(text) => object.annotated(key, text),
                None => object.without_annotation(key),
            }
        })
}

/// The receipt that the administrator's own run of the trap would leave.
fn forged_receipt() -> String {
    let mut world = World::holding([source("ConfigMap", "shop", PRIVATE, json!({"value": "v"}))]);
    let object = world.create(ADMIN, &Manifest::Trap.object()).object();
    object["metadata"]["annotations"][RECEIPT]
        .as_str()
        .unwrap()
        .to_owned()
}
