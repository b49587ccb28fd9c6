//! Notices an object that is written again and again, and slows its writes.

use std::time::Duration;

use tokio::time::Instant;

/// Writes that are further apart than this have nothing to do with each other.
const QUIET: Duration = Duration::from_secs(60);
/// No sound chain of objects that read each other is this long.
const LONGEST_CHAIN: u32 = 6;
/// A loop that passes through another controller looks like a source that never rests.
const LONGEST_STREAK: u32 = 20;
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

/// The recent writes of one object.
#[derive(Default)]
pub struct LoopDetector {
    last_write: Option<Instant>,
    /// How many of our own writes led to the last one, each causing the next.
    chain: u32,
    streak: u32,
    pause: Duration,
}

impl LoopDetector {
    /// The length of the chain that ends in this object's last write, if that was recent.
    pub fn chain(&self, now: Instant) -> u32 {
        match self.paused_until() {
            Some(until) if now < until + QUIET => self.chain,
            _ => 0,
        }
    }

    /// When the object may be written again.
    pub fn paused_until(&self) -> Option<Instant> {
        self.last_write.map(|at| at + self.pause)
    }

    pub fn is_slowed(&self, now: Instant) -> bool {
        !self.pause.is_zero() && self.chain(now) > 0
    }

    /// `cause` is the chain that led to this write. Tells whether the slowing begins with it.
    pub fn record_write(&mut self, cause: u32, now: Instant) -> bool {
        if self.chain(now) == 0 {
            *self = Self::default();
        }
        let was_slowed = !self.pause.is_zero();
        self.last_write = Some(now);
        self.chain = cause.saturating_add(1);
        self.streak = self.streak.saturating_add(1);
        if self.chain > LONGEST_CHAIN || self.streak > LONGEST_STREAK {
            self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        } else {
            self.pause = Duration::ZERO;
        }
        !was_slowed && !self.pause.is_zero()
    }
}
