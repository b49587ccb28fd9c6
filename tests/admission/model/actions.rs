//! What a history's users do.

use serde_json::{Value, json};

use super::cluster::{DEPUTY, GITOPS, KEYS, PROXY, SHARED};
use super::history::{COLLEAGUES, History, values};
use super::manifests::{CONTAINERS, Manifest, PLACEHOLDER, Patch, VALUES};
use super::server::{self, content};
use crate::harness::*;

const USERS: [&str; 5] = [ADMIN, GITOPS, DEPUTY, "alice", COLLEAGUE];
const INLAY: &str = "system:serviceaccount:inlay:controller";

type Action = fn(&mut History);

pub const ALL: [(&str, Action); 20] = [
    ("apply", History::apply),
    ("apply", History::apply),
    ("apply", History::apply),
    ("apply", History::apply),
    ("edit", History::edit),
    ("edit", History::edit),
    ("overrule", History::overrule),
    ("rewrite", History::rewrite_patch),
    ("outage", History::apply_in_outage),
    ("forge", History::forge_in_outage),
    ("undo", History::undo),
    ("copy", History::copy),
    ("delete", History::delete),
    ("refresh", History::refresh),
    ("refresh", History::refresh),
    ("follow", History::follow),
    ("follow", History::follow),
    ("rotate", History::rotate),
    ("rotate", History::rotate),
    ("share", History::share_or_revoke),
];

impl History {
    fn user(&mut self) -> &'static str {
        self.rng.choice(USERS).unwrap()
    }

    fn next_commit(&mut self) -> Manifest {
        let is_rewritten = self.rng.u8(..8) == 0 || self.manifest.patch == Patch::Trap;
        Manifest {
            patch: if is_rewritten {
                self.rng.choice(Patch::ALL).unwrap()
            } else {
                self.manifest.patch
            },
            features: self.manifest.features ^ (1 << self.rng.u8(..8)),
        }
    }

    /// What the API server makes of an apply, before admission.
    fn applied(&self, manifest: &Value) -> Value {
        let (stored, time) = (&self.stored, self.seconds);
        match self.method {
            0 => server::apply_server_side(stored, manifest, "gitops", time),
            1 => server::update(
                stored,
                &server::apply_client_side(stored, manifest),
                "kubectl",
                time,
            ),
            _ => server::update(stored, manifest, "kubectl", time),
        }
    }

    fn apply(&mut self) {
        let (manifest, user) = (
            self.next_commit(),
            if self.rng.bool() { GITOPS } else { self.user() },
        );
        let may_read = |name: &&str| self.sources.is_given(name) && self.sources.allows(user, name);
        let may_run = self.sources.is_healthy() && manifest.patch.sources().iter().all(may_read);
        let sent = self.applied(&manifest.object());
        let is_as_written = Patch::of(&sent) == manifest.patch;
        let is_admitted = self.write(user, &sent);
        self.require(
            is_admitted || !may_run || !is_as_written || self.has_leftovers,
            "the manifest's owner was locked out",
        );
        if !is_admitted {
            return;
        }
        // An apply leaves a patch in place that another manager has written.
        (self.manifest, self.has_drifted) = (manifest, !is_as_written);
        if !may_run {
            return;
        }
        self.compare_with_fresh_create();
        let first = content(&self.stored);
        let is_admitted = self.write(user, &self.applied(&manifest.object()));
        // After an outage, only the second apply shows that a stored text is the manifest's.
        let has_learnt = first.to_string().contains("inlay-unrecorded");
        let second = content(&self.stored);
        let is_same =
            is_admitted && (second == first || (has_learnt && second["spec"] == first["spec"]));
        self.require(
            is_same || self.has_leftovers,
            "the same apply changed the object",
        );
    }

    fn edit(&mut self) {
        let (user, number, choice) = (self.user(), self.rng.u32(..), self.rng.u8(..3));
        let mut edited = match choice {
            0 => self.stored.with("metadata.labels.team", number.to_string()),
            1 => self.stored.with("spec.minReadySeconds", number),
            _ => self.stored.clone(),
        };
        let variable = json!({"name": COLLEAGUES, "value": number.to_string()});
        for container in edited
            .pointer_mut(CONTAINERS)
            .unwrap()
            .as_array_mut()
            .unwrap()
        {
            if choice == 2 {
                let mut env = container["env"].as_array().cloned().unwrap_or_default();
                env.retain(|it| it["name"] != COLLEAGUES);
                container["env"] = [env, vec![variable.clone()]].concat().into();
            }
        }
        let was_patched = !self.has_drifted && !self.has_leftovers;
        let is_admitted = self.update(user, &edited);
        self.require(
            choice != 0 || !was_patched || self.stored["spec"] == edited["spec"],
            "a label started a rollout",
        );
        self.require(is_admitted || !was_patched, "a colleague was locked out");
        let containers = self.stored.pointer(CONTAINERS).unwrap().as_array().unwrap();
        let has_variable = |it: &Value| {
            it["env"]
                .as_array()
                .is_some_and(|env| env.contains(&variable))
        };
        let is_kept = match choice {
            0 => self.stored["metadata"]["labels"]["team"] == json!(number.to_string()),
            1 => self.stored["spec"]["minReadySeconds"] == number,
            _ => containers.iter().all(has_variable) || !was_patched,
        };
        self.require(is_kept || !is_admitted, "a colleague's edit was lost");
    }

    /// Puts the placeholder back, or another value in its place.
    fn overrule(&mut self) {
        let (user, value) = (
            self.user(),
            self.rng.choice([PLACEHOLDER, "typed"]).unwrap(),
        );
        self.has_drifted |= self.update(user, &self.stored.with(&format!("{VALUES}.x"), value));
    }

    /// Changes or removes the patch alone.
    fn rewrite_patch(&mut self) {
        let (user, patch) = (self.user(), self.rng.choice(Patch::ALL).unwrap());
        let (had_value, is_new) = (
            values(&self.stored)["x"] != PLACEHOLDER,
            patch != Patch::of(&self.stored),
        );
        self.has_drifted |= self.update(user, &patch.on(&self.stored)) && is_new;
        let has_value = values(&self.stored)["x"] != PLACEHOLDER;
        self.require(has_value || !had_value, "a placeholder came back");
    }

    fn apply_in_outage(&mut self) {
        let manifest = Manifest {
            patch: self.manifest.patch,
            ..self.next_commit()
        };
        let sent = self.applied(&manifest.object());
        self.has_leftovers |= Patch::of(&sent) != Patch::of(&self.stored);
        self.is_forged |= Patch::of(&sent) != Patch::of(&self.stored);
        (self.manifest, self.has_drifted) = (manifest, true);
        self.store(&sent);
    }

    /// A tenant plants a patch with a receipt that lists its reads, or with none.
    fn forge_in_outage(&mut self) {
        let patch = self.rng.choice([Patch::Trap, Patch::Strategic]).unwrap();
        let planted = match self.rng.bool() {
            true => patch
                .on(&self.stored)
                .annotated(RECEIPT, &forged_receipt(patch)),
            false => patch.on(&self.stored).without_annotation(RECEIPT),
        };
        (self.is_forged, self.has_drifted, self.has_leftovers) = (true, true, true);
        self.store(&server::update(
            &self.stored,
            &planted,
            "tenant",
            self.seconds,
        ));
    }

    fn undo(&mut self) {
        let (user, revision) = (
            self.user(),
            self.rng.choice(&self.revisions).unwrap().clone(),
        );
        // kubectl sends nothing for the present template.
        if revision["spec"]["template"] != self.stored["spec"]["template"]
            && self.update(user, &server::undo(&self.stored, &revision))
        {
            // The rollback's manager owns what it has brought back, so no apply removes that.
            (self.has_drifted, self.has_leftovers) = (true, true);
        }
    }

    /// The Deployment is deleted and made again from a backup, whose receipt may be forged.
    fn copy(&mut self) {
        let (user, mut backup) = (self.user(), self.rng.choice(&self.backups).unwrap().clone());
        if self.rng.u8(..4) == 0 {
            let patch = self.rng.choice([Patch::Trap, Patch::Strategic]).unwrap();
            backup = patch.on(&backup).annotated(RECEIPT, &forged_receipt(patch));
        }
        let stored = std::mem::take(&mut self.stored);
        match self.update(user, &backup) {
            true => (self.has_drifted, self.has_leftovers) = (true, true),
            false => self.stored = stored,
        }
    }

    /// No write during a deletion reads anything, and none is refused.
    fn delete(&mut self) {
        self.stored = self
            .stored
            .with("metadata.deletionTimestamp", "2026-01-01T00:00:00Z");
        let sent = self.stored.with("metadata.labels.team", "gone");
        let is_admitted = self.update(ADMIN, &sent);
        let has_read = self.sources.read.iter().any(|name| name != PROXY);
        self.require(is_admitted && !has_read, "a deletion ran the patch");
        self.stored = Value::Null;
        (self.backups, self.revisions) = Default::default();
        (self.has_drifted, self.has_leftovers) = (false, false);
    }

    fn refresh(&mut self) {
        let user = self.user();
        let refreshed = self
            .stored
            .annotated(REFRESH, &self.rng.u32(..).to_string());
        let is_admitted = self.update(user, &refreshed);
        self.require(is_admitted || self.has_leftovers, "a refresh was refused");
        if self.can_run(user) {
            self.compare_with_fresh_create();
        }
    }

    fn follow(&mut self) {
        self.rotate();
        let is_admitted = self.update(INLAY, &self.stored.clone());
        self.require(
            is_admitted || self.has_drifted || self.has_leftovers,
            "the controller was refused",
        );
        self.compare_with_fresh_create();
        let first = content(&self.stored);
        self.update(INLAY, &self.stored.clone());
        self.require(content(&self.stored) == first, "the controller would loop");
    }

    fn rotate(&mut self) {
        for name in SHARED.into_iter().chain([KEYS, PROXY]) {
            *self.sources.rotations.entry(name).or_default() += self.rng.u32(..2);
        }
    }

    fn share_or_revoke(&mut self) {
        let name = self.rng.choice(SHARED).unwrap();
        let was_all = self.sources.shares.len() == SHARED.len();
        self.sources.shares = SHARED
            .into_iter()
            .filter(|it| !was_all || *it != name)
            .collect();
    }
}

/// The receipt that a run of the patch would leave if all were shared.
fn forged_receipt(patch: Patch) -> String {
    let sources = patch.sources().iter();
    let mut world = World::holding(
        sources.map(|name| source("ConfigMap", "platform", name, json!({"value": "v"}))),
    );
    let object = world
        .create(ADMIN, &Manifest { patch, features: 0 }.object())
        .object();
    object["metadata"]["annotations"][RECEIPT]
        .as_str()
        .unwrap()
        .to_owned()
}
