//! Waits that double with each failure.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

/// After this many doublings, every wait is the longest.
const MOST_DOUBLINGS: usize = 16;

pub struct Backoff(ExponentialBuilder);

impl Backoff {
    pub const fn from_secs(first: u64, longest: u64) -> Self {
        let waits = ExponentialBuilder::new().without_max_times();
        Self(
            waits
                .with_min_delay(Duration::from_secs(first))
                .with_max_delay(Duration::from_secs(longest)),
        )
    }

    /// The wait after `repeats` earlier failures. Objects store only that count, not a timer.
    pub fn wait(&self, repeats: u32) -> Duration {
        self.0
            .build()
            .nth(MOST_DOUBLINGS.min(repeats as usize))
            .unwrap_or_default()
    }
}
