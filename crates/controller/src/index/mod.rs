//! Decides when each followed object is checked. It makes no request and reads no clock.
//!
//! The host may serve a source's old value until its cache expires. So a check counts only if it
//! began that long after the last change of everything that it read.

mod loops;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use inlay_policy::Reference;
use tokio::time::Instant;

use loops::LoopDetector;
pub use sources::Key;
use sources::Sources;

/// An object that has just been written is often written again.
const DEBOUNCE: Duration = Duration::from_millis(500);
/// The waits after an outage, a failure in the policy, and a write that no policy saw.
const UNAVAILABLE: Backoff = Backoff::new(1, 2, 30);
const FAILED: Backoff = Backoff::new(5, 2, 600);
const NOT_SEEN: Backoff = Backoff::new(2, 3, 3600);
/// A receipt also counts as unauthenticated while the policy cannot read the key, which may pass.
const UNAUTHENTICATED: Backoff = Backoff::new(2, 5, u64::MAX);
/// Mostly the rule is indeed not for the object, so this is asked again only twice or so.
const NOT_SELECTED: Backoff = Backoff::new(30, 15, u64::MAX);

#[derive(Clone, Copy)]
pub struct Timing {
    /// How long the host may serve a value that has changed.
    pub cache: Duration,
    /// The longest time between two checks of an object.
    pub resync: Duration,
}

/// A digest of whatever in an object can change what admission does to it.
pub type Fingerprint = u64;

/// An object as a watch last showed it.
#[derive(Clone)]
pub struct Observed<F> {
    /// What its check needs to know.
    pub facts: F,
    pub fingerprint: Fingerprint,
}

/// A check that has begun.
pub struct Job<F> {
    pub key: Key,
    pub observed: Observed<F>,
    started: Instant,
}

/// What a check found.
pub struct CheckResult {
    pub state: State,
    /// What admission read, if it said.
    pub reads: Option<Vec<Reference>>,
    /// What it was not allowed to read. That is watched only if it was allowed before.
    pub denied: Vec<Reference>,
    /// The object after our write, if that changed it.
    pub written: Option<Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Current,
    /// The policy or the API server refuses, or a patch fails.
    Failed,
    /// The API server or a webhook does not answer.
    Unavailable,
    /// No policy that should have seen the write did, perhaps since it is not serving yet.
    NotSeen,
    /// A rule that may be for the object was not sent it.
    NotSelected,
    /// Its receipt gives no rights, so its annotation is not followed.
    Unauthenticated,
    Gone,
}

/// What to tell the operator of a finished check.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Finished {
    /// The time from a source's change to the write that followed it.
    pub lag: Option<Duration>,
    pub began_to_slow: bool,
    /// Whether the check before it ended in the same state.
    pub is_repeat: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub followed: usize,
    pub stale: usize,
    pub failing: usize,
    pub slowed: usize,
    pub unauthenticated: usize,
}

struct Entry<F> {
    observed: Observed<F>,
    reads: Vec<Arc<Reference>>,
    due: Option<Instant>,
    /// The first change of a source that no check has yet followed.
    stale_since: Option<Instant>,
    /// `None` before the first check.
    state: Option<State>,
    /// How many checks in a row have ended in that state.
    repeats: u32,
    loops: LoopDetector,
}

pub struct Index<F> {
    timing: Timing,
    entries: HashMap<Key, Entry<F>>,
    running: HashSet<Key>,
    sources: Sources,
    wakeups: Vec<(Key, Instant)>,
}

impl<F: Clone> Index<F> {
    pub fn new(timing: Timing) -> Self {
        Self {
            timing,
            entries: HashMap::new(),
            running: HashSet::new(),
            sources: Sources::default(),
            wakeups: Vec::new(),
        }
    }

    /// Follows an object, and has it checked if it is new or has changed.
    pub fn follow(&mut self, key: Key, observed: Observed<F>, now: Instant) {
        match self.entries.get_mut(&key) {
            Some(entry) if entry.observed.fingerprint == observed.fingerprint => return,
            Some(entry) => entry.observed = observed,
            None => {
                let entry = Entry {
                    observed,
                    reads: Vec::new(),
                    due: None,
                    stale_since: None,
                    state: None,
                    repeats: 0,
                    loops: LoopDetector::default(),
                };
                self.entries.insert(key.clone(), entry);
            }
        }
        // `finish` tells our own write from another's.
        if !self.running.contains(&key) {
            self.schedule(&key, now + DEBOUNCE);
        }
    }

    pub fn forget(&mut self, key: &Key) {
        if let Some(mut entry) = self.entries.remove(key) {
            self.sources.set_reads(key, &mut entry.reads, Vec::new());
        }
    }

    /// Any object was created, changed or deleted.
    pub fn source_changed(&mut self, object: &Reference, now: Instant) {
        for key in self.sources.record_change(object, now) {
            if let Some(entry) = self.entries.get_mut(&key) {
                entry.stale_since.get_or_insert(now);
            }
            self.schedule(&key, now + self.timing.cache);
        }
    }

    /// A watch has begun, so changes before now were not seen.
    pub fn watch_began(&mut self, scope: &Reference, now: Instant) {
        for key in self.sources.record_listing(scope, now) {
            self.schedule(&key, now + self.timing.cache);
        }
    }

    /// Begins the check of an object whose wakeup has come, if it is still due.
    pub fn start(&mut self, key: Key, now: Instant) -> Option<Job<F>> {
        let entry = self.entries.get_mut(&key)?;
        let due = entry.due.filter(|_| !self.running.contains(&key))?;
        if due > now {
            self.wakeups.push((key, due));
            return None;
        }
        entry.due = None;
        self.running.insert(key.clone());
        Some(Job {
            key,
            observed: entry.observed.clone(),
            started: now,
        })
    }

    /// Takes in what a check found, and plans the object's next one.
    pub fn finish(&mut self, job: &Job<F>, result: CheckResult, now: Instant) -> Finished {
        let (key, mut finished) = (&job.key, Finished::default());
        self.running.remove(key);
        let cause = result.written.map(|_| self.chain_behind(key, now));
        let resync = self.resync_of(key);
        let Some(entry) = self.entries.get_mut(key) else {
            return finished;
        };
        let seen = entry.observed.fingerprint;
        let has_moved = seen != job.observed.fingerprint && Some(seen) != result.written;
        if result.state == State::Gone && !has_moved {
            self.forget(key);
            return finished;
        }
        if let Some(mut reads) = result.reads {
            let was_held = |read: &Reference| entry.reads.iter().any(|held| **held == *read);
            reads.extend(result.denied.into_iter().filter(was_held));
            reads.sort();
            reads.dedup();
            self.sources.set_reads(key, &mut entry.reads, reads);
        }
        if let (Some(written), Some(cause)) = (result.written, cause) {
            if !has_moved {
                entry.observed.fingerprint = written;
            }
            finished.lag = entry.stale_since.map(|since| now - since);
            finished.began_to_slow = entry.loops.record_write(cause, now);
        }
        finished.is_repeat = entry.state.replace(result.state) == Some(result.state);
        entry.repeats = if finished.is_repeat {
            entry.repeats + 1
        } else {
            0
        };

        let reads = entry.reads.iter();
        let last_change = reads.filter_map(|read| self.sources.unsure_until(read));
        let fresh_at = last_change.max().map(|at| at + self.timing.cache);
        let fresh_at = fresh_at.filter(|at| *at > job.started);
        if fresh_at.is_none() && result.state != State::Unavailable {
            entry.stale_since = None;
        }
        let wait = match result.state {
            _ if has_moved => DEBOUNCE,
            State::Current | State::Gone => resync,
            State::Unauthenticated => UNAUTHENTICATED.wait(entry.repeats),
            State::Failed => FAILED.wait(entry.repeats),
            State::Unavailable => UNAVAILABLE.wait(entry.repeats),
            State::NotSeen => NOT_SEEN.wait(entry.repeats),
            State::NotSelected => NOT_SELECTED.wait(entry.repeats),
        };
        let next = now + wait.min(resync);
        let next = [entry.due.take(), fresh_at]
            .into_iter()
            .flatten()
            .fold(next, Ord::min);
        self.schedule(key, next);
        finished
    }

    /// The chain of our own writes that led to a write of this object.
    fn chain_behind(&self, key: &Key, now: Instant) -> u32 {
        let Some(entry) = self.entries.get(key) else {
            return 0;
        };
        let has_changed = |read: &&Arc<Reference>| {
            let changed = self.sources.changed_at(read);
            changed.is_some() && entry.stale_since.is_some() && changed >= entry.stale_since
        };
        let chain_of = |read: &Arc<Reference>| {
            let source = self.entries.get(&Key(read.clone()));
            source.map_or(0, |source| source.loops.chain(now))
        };
        let chains = entry.reads.iter().filter(has_changed).map(chain_of);
        // With no source changed, someone has undone our last write.
        chains.max().unwrap_or_else(|| entry.loops.chain(now))
    }

    /// Between half the period and all of it, so that the periodic pass is no burst.
    fn resync_of(&self, key: &Key) -> Duration {
        let share = self.entries.hasher().hash_one(key) % 1000;
        self.timing.resync.mul_f64(0.5 + share as f64 / 2000.0)
    }

    fn schedule(&mut self, key: &Key, at: Instant) {
        let Some(entry) = self.entries.get_mut(key) else {
            return;
        };
        let at = entry.loops.paused_until().map_or(at, |until| at.max(until));
        if entry.due.is_none_or(|due| at < due) {
            entry.due = Some(at);
            self.wakeups.push((key.clone(), at));
        }
    }

    /// When to call [`start`](Self::start) for which object. Of two times the earlier is enough.
    pub fn take_wakeups(&mut self) -> Vec<(Key, Instant)> {
        std::mem::take(&mut self.wakeups)
    }

    /// Everything that some object reads.
    pub fn sources(&self) -> impl Iterator<Item = &Reference> {
        self.sources.all()
    }

    /// Whether a source has come or gone since the last call.
    pub fn take_sources_changed(&mut self) -> bool {
        std::mem::take(&mut self.sources.have_changed)
    }

    /// Counts the objects, and drops the changes that no longer matter.
    pub fn tidy(&mut self, now: Instant) -> Counts {
        self.sources.forget_old_changes(now);
        let mut counts = Counts::default();
        for entry in self.entries.values() {
            let is_failing = matches!(entry.state, Some(State::Failed | State::Unavailable));
            let is_waiting = entry.state.is_none() || entry.stale_since.is_some();
            counts.followed += 1;
            counts.failing += usize::from(is_failing);
            counts.stale += usize::from(is_failing || is_waiting);
            counts.unauthenticated += usize::from(entry.state == Some(State::Unauthenticated));
            counts.slowed += usize::from(entry.loops.is_slowed(now));
        }
        counts
    }
}

/// Waits that grow by a factor, in seconds.
struct Backoff {
    first: u64,
    factor: u64,
    longest: u64,
}

impl Backoff {
    const fn new(first: u64, factor: u64, longest: u64) -> Self {
        Self {
            first,
            factor,
            longest,
        }
    }

    fn wait(&self, repeats: u32) -> Duration {
        let seconds = self
            .first
            .saturating_mul(self.factor.saturating_pow(repeats));
        Duration::from_secs(seconds.min(self.longest))
    }
}
