//! Predicts when a dry run can be skipped: recent readers of the same change all needed a write.

use std::collections::HashMap;

use tokio::time::Instant;

/// How many readers in a row must have needed a write.
const EVIDENCE: u32 = 8;
/// One check in this many keeps its dry run, since another webhook may make every write a change.
const SAMPLE: u32 = 64;

/// For each change, named by its time, how many readers in a row it has made stale.
#[derive(Default)]
pub struct Forecast(HashMap<Instant, Streak>);

#[derive(Default)]
struct Streak {
    writes: u32,
    turns: u32,
}

impl Forecast {
    pub fn expects_write(&mut self, change: Instant) -> bool {
        self.0.get_mut(&change).is_some_and(|streak| {
            streak.turns = streak.turns.wrapping_add(1);
            streak.writes >= EVIDENCE && !streak.turns.is_multiple_of(SAMPLE)
        })
    }

    pub fn record(&mut self, change: Instant, has_written: bool) {
        match has_written {
            true => self.0.entry(change).or_default().writes += 1,
            false => drop(self.0.remove(&change)),
        }
    }

    /// Forgets the changes that every reader has followed.
    pub fn keep_from(&mut self, oldest: Option<Instant>) {
        self.0
            .retain(|change, _| oldest.is_some_and(|oldest| *change >= oldest));
    }
}
