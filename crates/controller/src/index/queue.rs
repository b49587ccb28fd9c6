//! The objects that wait for a check. Namespaces take turns, so that none can hold up another.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::Duration;

use tokio::time::Instant;

/// One turn in this many goes to routine work first, so that a stream of changes cannot starve it.
const ROUTINE_TURN: u64 = 16;
/// The time charged to a namespace for a metered check that finds nothing to write.
const IDLE_CHECK_COST: Duration = Duration::from_millis(200);
/// How much charged time a namespace may owe before its metered checks wait.
const CREDIT: Duration = Duration::from_secs(10);
/// A source that changes again within this time is restless.
pub const REST: Duration = Duration::from_secs(60);

/// Why an object is checked, from the most pressing to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// The object or one of its sources has changed.
    Prompt,
    /// The object's source changes often, probably in fields that no template reads.
    Metered,
    /// It is new to the controller, is tried again, or has its periodic check.
    Routine,
}

/// An item's place in its namespace's line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub class: Class,
    pub due: Instant,
    number: u64,
}

struct Lane<T> {
    waiting: BTreeMap<Ticket, T>,
    running: usize,
    /// When the namespace will have paid off the time charged for its idle checks.
    paid_at: Instant,
    /// When the namespace's sources count as quiet again, and metering ends.
    metered_until: Instant,
}

pub struct Queue<T> {
    lanes: BTreeMap<String, Lane<T>>,
    /// The most checks of one namespace at once.
    share: usize,
    /// The namespace that last had a pressing turn, and the one that last had a routine one.
    last: [String; 2],
    tickets: u64,
    turns: u64,
    /// No item is due before this.
    epoch: Instant,
}

impl<T> Queue<T> {
    /// One namespace may use only three quarters of `concurrency`, since its templates may be slow.
    pub fn new(concurrency: usize, now: Instant) -> Self {
        Self {
            lanes: BTreeMap::new(),
            share: concurrency - concurrency.div_ceil(4).min(concurrency.saturating_sub(1)),
            last: Default::default(),
            tickets: 0,
            turns: 0,
            epoch: now,
        }
    }

    pub fn push(&mut self, namespace: &str, item: T, class: Class, due: Instant) -> Ticket {
        let lane = self.lanes.entry(namespace.to_owned()).or_insert(Lane {
            waiting: BTreeMap::new(),
            running: 0,
            paid_at: self.epoch,
            metered_until: self.epoch,
        });
        self.tickets += 1;
        let (due, number) = (due.max(self.epoch), self.tickets);
        let ticket = Ticket { class, due, number };
        lane.waiting.insert(ticket, item);
        ticket
    }

    pub fn remove(&mut self, namespace: &str, ticket: Ticket) {
        if let Some(lane) = self.lanes.get_mut(namespace) {
            lane.waiting.remove(&ticket);
        }
    }

    /// A restless source of the namespace's objects has changed.
    pub fn meter(&mut self, namespace: &str, now: Instant) {
        if let Some(lane) = self.lanes.get_mut(namespace) {
            lane.metered_until = now + REST;
        }
    }

    /// The item whose turn it is. [`Self::finish`] must follow.
    pub fn pop(&mut self, now: Instant) -> Option<(T, Class)> {
        let routine_first = (self.turns + 1).is_multiple_of(ROUTINE_TURN);
        let taken = self.take(routine_first, now);
        let taken = taken.or_else(|| self.take(!routine_first, now))?;
        self.turns += 1;
        Some(taken)
    }

    fn take(&mut self, is_routine: bool, now: Instant) -> Option<(T, Class)> {
        let last = self.last.get_mut(usize::from(is_routine))?;
        let later = (Bound::Excluded(last.as_str()), Bound::Unbounded);
        let earlier = (Bound::Unbounded, Bound::Included(last.as_str()));
        let lanes = [later, earlier].map(|range| self.lanes.range::<str, _>(range));
        let (namespace, ticket) = lanes.into_iter().flatten().find_map(|(namespace, lane)| {
            let first = |class| lane.first(class, self.epoch).filter(|it| it.due <= now);
            let may_meter = lane.paid_at <= now + CREDIT || lane.metered_until <= now;
            let ticket = match is_routine {
                _ if lane.running >= self.share => None,
                true => first(Class::Routine),
                false => first(Class::Prompt).or(first(Class::Metered).filter(|_| may_meter)),
            };
            ticket.map(|ticket| (namespace.clone(), ticket))
        })?;
        let lane = self.lanes.get_mut(&namespace)?;
        *last = namespace;
        lane.running += 1;
        Some((lane.waiting.remove(&ticket)?, ticket.class))
    }

    /// Charges a metered check that wrote nothing. A write shows a real change, and earns a refund.
    pub fn finish(&mut self, namespace: &str, class: Class, has_written: bool, now: Instant) {
        let Some(lane) = self.lanes.get_mut(namespace) else {
            return;
        };
        lane.running = lane.running.saturating_sub(1);
        let paid_at = lane.paid_at.clamp(now, now + CREDIT * 2);
        match (class, has_written) {
            (Class::Metered, false) => lane.paid_at = paid_at + IDLE_CHECK_COST,
            (Class::Metered, true) => lane.paid_at = paid_at - IDLE_CHECK_COST * 4,
            _ => {}
        }
    }

    /// Drops the namespaces that have nothing left.
    pub fn tidy(&mut self) {
        self.lanes
            .retain(|_, lane| lane.running > 0 || !lane.waiting.is_empty());
    }
}

impl<T> Lane<T> {
    fn first(&self, class: Class, due: Instant) -> Option<Ticket> {
        let number = 0;
        let (first, _) = self.waiting.range(Ticket { class, due, number }..).next()?;
        Some(*first).filter(|first| first.class == class)
    }
}
