//! Decides when each followed object is checked. It makes no request and reads no clock.
//!
//! An object is known to be current only if a check found it so, that check began after the last
//! change of everything that it read, and all of that has been watched since.

mod forecast;
mod loops;
mod queue;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use inlay_kubernetes::Reference;
use tokio::time::Instant;

use crate::backoff::Backoff;
use forecast::Forecast;
use loops::{Chain, LoopDetector};
use queue::{Class, Queue, Ticket};
pub use sources::Key;
use sources::Sources;

/// An object that has just been written is often written again.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// The waits after an outage, a failure in the policy, and a write that no policy saw.
const UNAVAILABLE: Backoff = Backoff::from_secs(1, 30);
const FAILED: Backoff = Backoff::from_secs(5, 600);
const NOT_SEEN: Backoff = Backoff::from_secs(2, 120);
/// A source whose name the trace hides cannot be watched, so its readers are polled.
const POLL: Duration = Duration::from_secs(60);
/// A workload is woken when its turn comes, so this recheck only keeps its state fresh.
const WAITING: Duration = Duration::from_secs(300);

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
    /// Whether to write at once. The dry run then follows when nothing is more pressing.
    pub writes_first: bool,
    /// The sources that changed since the last check, or `None` if something else may have too.
    pub changed: Option<Vec<Arc<Reference>>>,
    started: Instant,
    class: Class,
    stale_since: Option<Instant>,
}

/// What a check found.
pub struct CheckResult {
    pub state: State,
    /// What admission read, if it said.
    pub reads: Option<Reads>,
    /// The object after our write, if that changed it.
    pub written: Option<Fingerprint>,
}

#[derive(Default)]
pub struct Reads {
    pub allowed: Vec<Reference>,
    /// These are watched only if they were allowed before.
    pub denied: Vec<Reference>,
    pub has_hidden: bool,
    /// Whether a write could do harm that only a dry run shows.
    pub needs_dry_run: bool,
}

/// If a check has several failures, the state that is declared last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Current,
    /// It was written with no dry run, so nothing tells yet whether all went well.
    Unconfirmed,
    /// It is stale, and it is not its turn to roll out.
    Waiting,
    /// The API server or a webhook does not answer, or the policy server is behind.
    Unavailable,
    /// No policy that should have seen the write did, perhaps since it is not serving yet.
    NotSeen,
    /// The policy or the API server refuses, or a patch fails.
    Failed,
    Gone,
}

/// What to tell the operator of a finished check.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Finished {
    /// The time from a source's change to the write that followed it.
    pub lag: Option<Duration>,
    pub began_to_slow: bool,
    /// How many checks in a row before it ended in the same state.
    pub repeats: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub followed: usize,
    pub stale: usize,
    pub failing: usize,
    pub slowed: usize,
    /// The objects not yet known to need a write or not.
    pub undecided: usize,
}

struct Entry<F> {
    observed: Observed<F>,
    reads: Vec<Arc<Reference>>,
    has_hidden_reads: bool,
    needs_dry_run: bool,
    ticket: Option<Ticket>,
    /// The first change of a source that no check has yet followed.
    stale_since: Option<Instant>,
    /// Whether the object has changed, or a watch has begun, since its last check began.
    is_in_doubt: bool,
    /// `None` before the first check.
    state: Option<State>,
    /// How many checks in a row have ended in that state.
    repeats: u32,
    loops: LoopDetector,
}

pub struct Index<F> {
    /// The longest time between two checks of an object.
    resync: Duration,
    entries: HashMap<Key, Entry<F>>,
    running: HashSet<Key>,
    sources: Sources,
    queue: Queue<Key>,
    forecast: Forecast,
}

impl<F: Clone> Index<F> {
    pub fn new(resync: Duration, concurrency: usize, now: Instant) -> Self {
        Self {
            resync,
            entries: HashMap::new(),
            running: HashSet::new(),
            sources: Sources::default(),
            queue: Queue::new(concurrency, now),
            forecast: Forecast::default(),
        }
    }

    /// Follows an object, and has it checked if it is new or has changed.
    pub fn follow(&mut self, key: Key, observed: Observed<F>, is_change: bool, now: Instant) {
        match self.entries.get_mut(&key) {
            Some(entry) if entry.observed.fingerprint == observed.fingerprint => {
                entry.observed = observed;
                return;
            }
            Some(entry) => (entry.observed, entry.is_in_doubt) = (observed, true),
            None => drop(self.entries.insert(key.clone(), Entry::new(observed))),
        }
        let class = match is_change {
            true => Class::Prompt,
            false => Class::Routine,
        };
        self.schedule(&key, class, now + DEBOUNCE);
    }

    pub fn forget(&mut self, key: &Key) {
        self.unschedule(key);
        if let Some(mut entry) = self.entries.remove(key) {
            self.sources.set_reads(key, &mut entry.reads, Vec::new());
        }
    }

    pub fn is_followed(&self, key: &Key) -> bool {
        self.entries.contains_key(key)
    }

    /// Schedules the readers of `object`, which was created, changed or deleted.
    pub fn source_changed(&mut self, object: &Reference, now: Instant) {
        for key in self.sources.record_change(object, now) {
            let Some(entry) = self.entries.get_mut(&key) else {
                continue;
            };
            let since = *entry.stale_since.get_or_insert(now);
            let class = match self.sources.are_restless(&entry.reads, since) {
                true => Class::Metered,
                false => Class::Prompt,
            };
            // A queued reader keeps its place in the line, so that every reader has its turn.
            let waiting = entry.ticket.map(|ticket| ticket.due);
            let due = waiting.map_or(now + DEBOUNCE, |due| due.min(now + DEBOUNCE));
            if entry
                .ticket
                .is_none_or(|it| (it.class, it.due) != (class, due))
            {
                self.unschedule(&key);
                self.schedule(&key, class, due);
            }
            if class == Class::Metered {
                self.queue.meter(&key.0.namespace, now);
            }
        }
    }

    /// A watch has begun, so changes before now were not seen.
    pub fn watch_began(&mut self, scope: &Reference, now: Instant) {
        for key in self.sources.record_listing(scope, now) {
            if let Some(entry) = self.entries.get_mut(&key) {
                entry.is_in_doubt = true;
            }
            self.schedule(&key, Class::Prompt, now + DEBOUNCE);
        }
    }

    /// The objects that read anything in the scope.
    pub fn readers_of(&self, scope: &Reference) -> Vec<Key> {
        self.sources.readers_within(scope)
    }

    /// Brings an object's next check forward, if that is later.
    pub fn check_by(&mut self, key: &Key, at: Instant) {
        self.schedule(key, Class::Routine, at);
    }

    /// What the object read in its last check.
    pub fn reads_of(&self, key: &Key) -> &[Arc<Reference>] {
        self.entries.get(key).map_or(&[], |entry| &entry.reads)
    }

    /// Begins the check whose turn it is, if any is due.
    pub fn start(&mut self, now: Instant) -> Option<Job<F>> {
        let (key, class) = self.queue.pop(now)?;
        let entry = self.entries.get_mut(&key)?;
        let is_sound = matches!(entry.state, Some(State::Current | State::Unconfirmed))
            && !entry.needs_dry_run
            && !entry.is_in_doubt;
        let change = entry.stale_since.filter(|_| is_sound);
        let is_explained =
            matches!(entry.state, Some(State::Current | State::Waiting)) && !entry.is_in_doubt;
        let has_changed = |read: &&Arc<Reference>| {
            entry.stale_since.is_some() && self.sources.changed_at(read) >= entry.stale_since
        };
        let changed = entry.reads.iter().filter(has_changed).cloned();
        let changed = is_explained.then(|| changed.collect());
        entry.ticket = None;
        self.running.insert(key.clone());
        Some(Job {
            key,
            observed: entry.observed.clone(),
            writes_first: change.is_some_and(|change| self.forecast.expects_write(change)),
            changed,
            started: now,
            class,
            stale_since: entry.stale_since,
        })
    }

    /// Takes in what a check found, and plans the object's next one.
    pub fn finish(&mut self, job: &Job<F>, result: CheckResult, now: Instant) -> Finished {
        let (key, mut finished) = (&job.key, Finished::default());
        let has_written = result.written.is_some();
        self.running.remove(key);
        self.queue
            .finish(&key.0.namespace, job.class, has_written, now);
        if let Some(change) = job.stale_since {
            self.forecast.record(change, has_written);
        }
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
        if let Some(reads) = result.reads {
            let was_held = |read: &Reference| entry.reads.iter().any(|held| **held == *read);
            let mut all = reads.allowed;
            all.extend(reads.denied.into_iter().filter(was_held));
            all.sort();
            all.dedup();
            self.sources.set_reads(key, &mut entry.reads, all);
            (entry.has_hidden_reads, entry.needs_dry_run) = (reads.has_hidden, reads.needs_dry_run);
        }
        if let (Some(written), Some(cause)) = (result.written, cause) {
            if !has_moved {
                entry.observed.fingerprint = written;
            }
            finished.lag = entry.stale_since.map(|since| now - since);
            finished.began_to_slow = entry.loops.record_write(key, cause, now);
        }
        let is_repeat = entry.state.replace(result.state) == Some(result.state);
        entry.repeats = if is_repeat { entry.repeats + 1 } else { 0 };
        finished.repeats = entry.repeats;

        let during_check = |at: &Instant| *at >= job.started;
        let reads = || entry.reads.iter();
        let changed = reads().filter_map(|read| self.sources.changed_at(read));
        let changed = changed.filter(during_check).min();
        let mut listed = reads().filter_map(|read| self.sources.listed_at(read));
        entry.is_in_doubt = has_moved || listed.any(|at| during_check(&at));
        entry.stale_since = match result.state {
            State::Unavailable | State::NotSeen => entry.stale_since.or(changed),
            _ => changed,
        };
        let wait = match result.state {
            State::Current if entry.has_hidden_reads => POLL,
            State::Current | State::Gone => resync,
            State::Unconfirmed => Duration::ZERO,
            State::Waiting => WAITING,
            State::Failed => FAILED.wait(entry.repeats),
            State::Unavailable => UNAVAILABLE.wait(entry.repeats),
            State::NotSeen => NOT_SEEN.wait(entry.repeats),
        };
        let (class, wait) = match changed {
            _ if entry.is_in_doubt => (Class::Prompt, DEBOUNCE),
            Some(since) if self.sources.are_restless(&entry.reads, since) => {
                (Class::Metered, DEBOUNCE)
            }
            Some(_) => (Class::Prompt, DEBOUNCE),
            None => (Class::Routine, wait.min(resync)),
        };
        self.schedule(key, class, now + wait);
        finished
    }

    /// The chain of our own writes that led to a write of this object.
    fn chain_behind(&self, key: &Key, now: Instant) -> Chain {
        let Some(entry) = self.entries.get(key) else {
            return Chain::new();
        };
        let has_changed = |read: &&Arc<Reference>| {
            let changed = self.sources.changed_at(read);
            changed.is_some() && entry.stale_since.is_some() && changed >= entry.stale_since
        };
        let chain_of = |read: &Arc<Reference>| {
            let source = self.entries.get(&Key(read.clone()));
            source.map_or(&[][..], |source| source.loops.chain(now))
        };
        let chains = entry.reads.iter().filter(has_changed).map(chain_of);
        let longest = chains.max_by_key(|chain| chain.len());
        // With no source changed, someone has undone our last write.
        longest.unwrap_or(entry.loops.chain(now)).to_vec()
    }

    /// Between half the resync period and all of it, so that periodic checks are spread out.
    fn resync_of(&self, key: &Key) -> Duration {
        let share = self.entries.hasher().hash_one(key) % 1000;
        self.resync.mul_f64(0.5 + share as f64 / 2000.0)
    }

    /// Only ever brings a check forward. If a check is running, `finish` schedules the next.
    fn schedule(&mut self, key: &Key, class: Class, at: Instant) {
        let entry = self.entries.get_mut(key);
        let Some(entry) = entry.filter(|_| !self.running.contains(key)) else {
            return;
        };
        let at = entry.loops.paused_until().map_or(at, |until| at.max(until));
        let (class, at) = match entry.ticket.take() {
            Some(ticket) => {
                self.queue.remove(&key.0.namespace, ticket);
                (class.min(ticket.class), at.min(ticket.due))
            }
            None => (class, at),
        };
        entry.ticket = Some(self.queue.push(&key.0.namespace, key.clone(), class, at));
    }

    fn unschedule(&mut self, key: &Key) {
        if let Some(ticket) = self.entries.get_mut(key).and_then(|it| it.ticket.take()) {
            self.queue.remove(&key.0.namespace, ticket);
        }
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
    pub fn tidy(&mut self, is_watched: impl Fn(&Reference) -> bool, now: Instant) -> Counts {
        self.sources.forget_old_changes(now);
        self.queue.tidy();
        let changes = self.entries.values().filter_map(|entry| entry.stale_since);
        self.forecast.keep_from(changes.min());
        let unwatched = self.sources.readers_unless(is_watched);
        let mut counts = Counts::default();
        for (key, entry) in &self.entries {
            let is_current = entry.state == Some(State::Current)
                && entry.stale_since.is_none()
                && !entry.is_in_doubt
                && (unwatched.is_empty() || !unwatched.contains(key));
            let is_failing = matches!(
                entry.state,
                Some(State::Failed | State::Unavailable | State::NotSeen)
            );
            let is_decided = entry.stale_since.is_none()
                && !entry.is_in_doubt
                && !matches!(entry.state, Some(State::Unavailable | State::NotSeen));
            counts.undecided += usize::from(!is_decided);
            counts.followed += 1;
            counts.stale += usize::from(!is_current);
            counts.failing += usize::from(is_failing);
            counts.slowed += usize::from(entry.loops.is_slowed(now));
        }
        counts
    }
}

impl<F> Entry<F> {
    fn new(observed: Observed<F>) -> Self {
        Self {
            observed,
            reads: Vec::new(),
            has_hidden_reads: false,
            needs_dry_run: true,
            ticket: None,
            stale_since: None,
            is_in_doubt: true,
            state: None,
            repeats: 0,
            loops: LoopDetector::default(),
        }
    }
}
