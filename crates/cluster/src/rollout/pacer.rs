//! Decides whose turn it is to roll out. It makes no request and reads no clock.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use inlay_kubernetes::Reference;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::workload::{Restart, Workload};

/// Seconds since 1970, so that a stored time stays valid after a restart.
pub type Time = u64;
/// The reasons for a write, such as a changed source. Writes that share a cause are one change.
pub type Causes = BTreeSet<String>;

/// A write that is not visible after this many seconds is assumed to have failed.
const LONGEST_WRITE: u64 = 90;

/// What a write may do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// It may be made.
    Go,
    /// The most rollouts allowed for this change are already under way.
    Wait,
    /// A rollout of the same change has failed.
    Held,
}

/// How far a rollout has come.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub enum Phase {
    /// It has its place, and the write has not been seen yet.
    Starting,
    /// Its Pods are being replaced.
    Rolling,
    /// It did not become available, and holds the rest of its change.
    Failed,
    /// It failed, and has been deleted since.
    Deleted,
}

/// A workload that was healthy, and has not become available since it was written.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// The workload.
    pub object: Reference,
    /// Its kind, as in a URL.
    pub plural: String,
    /// Its UID.
    pub uid: String,
    /// The change that it is a part of.
    pub causes: Causes,
    /// How far it has come.
    pub phase: Phase,
    /// When it last made progress, or failed.
    pub since: Time,
    template: u32,
    progress: u64,
    /// When an earlier rollout missed its deadline, which the status may still show.
    missed_deadline: Option<String>,
}

/// The rollouts that hold a place. Each change has a limited number of places.
#[derive(Clone, Debug)]
pub struct Pacer {
    places: NonZeroUsize,
    rollouts: Vec<Rollout>,
}

impl Pacer {
    /// With this many places for each change, and the rollouts that an earlier process left.
    pub fn new(places: NonZeroUsize, rollouts: Vec<Rollout>) -> Self {
        Self { places, rollouts }
    }

    /// In the order in which they began.
    pub fn rollouts(&self) -> &[Rollout] {
        &self.rollouts
    }

    /// Drops the rollouts that fail the test, with their places and their holds.
    pub fn retain(&mut self, test: impl FnMut(&Rollout) -> bool) {
        self.rollouts.retain(test);
    }

    /// What a workload that has no place may do, if `promised` places are about to be taken.
    pub fn turn(&self, causes: &Causes, is_healthy: bool, promised: &[&Causes]) -> Turn {
        if (self.rollouts.iter()).any(|it| it.has_failed() && it.is_part_of(causes)) {
            return Turn::Held;
        }
        let is_full = |cause: &String| {
            let all = self.rollouts.iter().map(|it| &it.causes);
            let taken = all.chain(promised.iter().copied());
            taken.filter(|it| it.contains(cause)).count() >= self.places.get()
        };
        match is_healthy && causes.iter().any(is_full) {
            true => Turn::Wait,
            false => Turn::Go,
        }
    }

    /// Gives the workload a place, if it needs one and it is its turn.
    ///
    /// A workload that has a place keeps it and never waits. So a corrected source first reaches
    /// the workloads that it broke, and the rest follow only as the broken ones become available.
    pub fn admit(
        &mut self,
        (object, plural): (&Reference, &str),
        restart: &Restart,
        mut causes: Causes,
        now: Time,
    ) -> Turn {
        let is_own = |it: &Rollout| it.uid == restart.uid;
        if let Some(own) = self.rollouts.iter().find(|it| is_own(it)) {
            // Having a place does not let the workload bypass another change's hold.
            let further = &causes - &own.causes;
            let mut others = self.rollouts.iter().filter(|it| it.has_failed());
            if !own.has_failed()
                && others.any(|it| it.is_part_of(&further) && !it.is_part_of(&own.causes))
            {
                return Turn::Held;
            }
            causes.extend(own.causes.iter().cloned());
            self.rollouts.retain(|it| !is_own(it));
        } else {
            let turn = self.turn(&causes, restart.was_healthy, &[]);
            if turn != Turn::Go || !restart.was_healthy {
                return turn;
            }
        }
        self.rollouts.push(Rollout {
            object: object.clone(),
            plural: plural.to_owned(),
            uid: restart.uid.clone(),
            causes,
            phase: Phase::Starting,
            since: now,
            template: restart.template,
            progress: 0,
            missed_deadline: restart.missed_deadline.clone(),
        });
        Turn::Go
    }

    /// Updates `rollout` from its `stored` workload, which was read after `rollout` was cloned.
    pub fn observe(&mut self, rollout: &Rollout, stored: Option<&Value>, now: Time) {
        let workload = stored.and_then(Workload::of);
        let workload = workload.filter(|it| it.uid() == rollout.uid);
        // If the workload was admitted again meanwhile, `stored` is out of date.
        (self.rollouts).retain_mut(|it| it != rollout || it.advance(workload, now));
    }
}

impl Rollout {
    /// Whether it holds the rest of its change.
    pub fn has_failed(&self) -> bool {
        matches!(self.phase, Phase::Failed | Phase::Deleted)
    }

    /// Whether a write with these causes is of the same change.
    pub fn is_part_of(&self, causes: &Causes) -> bool {
        !self.causes.is_disjoint(causes)
    }

    /// Updates the phase, and tells whether the rollout still holds its place.
    fn advance(&mut self, workload: Option<Workload<'_>>, now: Time) -> bool {
        let Some(workload) = workload else {
            // To delete a broken workload does not make its change any safer for the rest.
            let has_failed = self.has_failed();
            self.phase = Phase::Deleted;
            return has_failed;
        };
        if workload.template() != self.template {
            (self.phase, self.template) = (Phase::Rolling, workload.template());
            (self.since, self.progress) = (now, 0);
        }
        match self.phase {
            Phase::Failed | Phase::Deleted => return true,
            Phase::Starting if now < self.since.saturating_add(LONGEST_WRITE) => return true,
            _ if workload.is_idle() || workload.is_rolled_out() => return false,
            _ => {}
        }
        let missed = workload.missed_deadline();
        let is_reported = missed.is_some() && missed != self.missed_deadline;
        if workload.is_observed() && workload.progress() > self.progress {
            (self.since, self.progress) = (now, workload.progress());
        }
        if (workload.is_observed() && is_reported)
            || now > self.since.saturating_add(workload.patience())
        {
            (self.phase, self.since, self.missed_deadline) = (Phase::Failed, now, missed);
        }
        true
    }
}
