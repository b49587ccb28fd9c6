//! Notices an object that is written again and again, and slows its writes.

use std::time::Duration;

use tokio::time::Instant;

use super::Key;

/// Writes that are further apart than this have nothing to do with each other.
const QUIET: Duration = Duration::from_secs(60);
/// Objects that read each other and do converge take at most this many rounds.
const MOST_ROUNDS: usize = 4;
/// Limits writes in a row, since a loop through another controller just looks like a busy source.
const LONGEST_STREAK: u32 = 20;
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// Our own writes that caused one another, in order. A longer loop is caught as a streak.
pub type Chain = Vec<Key>;
const LONGEST_CHAIN: usize = 64;

/// The recent writes of one object.
#[derive(Default)]
pub struct LoopDetector {
    last_write: Option<Instant>,
    /// The writes that led to the last write, which is the final item.
    chain: Chain,
    streak: u32,
    pause: Duration,
}

impl LoopDetector {
    /// The chain that ends in this object's last write, if that was recent.
    pub fn chain(&self, now: Instant) -> &[Key] {
        match self.paused_until() {
            Some(until) if now < until + QUIET => &self.chain,
            _ => &[],
        }
    }

    /// When the object may be written again.
    pub fn paused_until(&self) -> Option<Instant> {
        self.last_write.map(|at| at + self.pause)
    }

    pub fn is_slowed(&self, now: Instant) -> bool {
        !self.pause.is_zero() && !self.chain(now).is_empty()
    }

    /// `cause` led to this write of `key`. Tells whether the slowing begins with it.
    pub fn record_write(&mut self, key: &Key, mut cause: Chain, now: Instant) -> bool {
        if self.chain(now).is_empty() {
            *self = Self::default();
        }
        let was_slowed = !self.pause.is_zero();
        let rounds = cause.iter().filter(|earlier| *earlier == key).count();
        cause.push(key.clone());
        cause.drain(..cause.len().saturating_sub(LONGEST_CHAIN));
        (self.last_write, self.chain) = (Some(now), cause);
        self.streak = self.streak.saturating_add(1);
        if rounds >= MOST_ROUNDS || self.streak > LONGEST_STREAK {
            self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        } else {
            self.pause = Duration::ZERO;
        }
        !was_slowed && !self.pause.is_zero()
    }
}
