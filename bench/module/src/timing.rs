//! Times a module, from making the instance to dropping it.
//!
//! Two things are not the module's doing: the host's work on its answers, and the time that the
//! thread waited for a core. They can overlap, so only the longer is taken off.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use inlay_testhost::{Policy, Request};

const FEWEST_ROUNDS: usize = 21;

/// A request that is ready to be sent again and again.
pub struct Job {
    policy: Policy,
    pub payload: Vec<u8>,
}

/// What one instance answered and used.
pub struct Sample {
    pub reply: Vec<u8>,
    pub time: Duration,
    pub memory: usize,
}

/// What many instances used.
#[derive(Default)]
pub struct Figures {
    times: Vec<Duration>,
    pub memory: usize,
}

impl Job {
    pub fn new(policy: Policy, request: &Request) -> Result<Self> {
        let payload = policy.payload(request)?;
        Ok(Self { policy, payload })
    }

    /// Runs in a fresh instance. A trap is an error.
    pub fn run(&self) -> Result<Sample> {
        let waited_before = time_waited_for_a_core();
        let (reply, trace) = self.policy.call("validate", &self.payload)?;
        let waited = time_waited_for_a_core().saturating_sub(waited_before);
        let in_host: Duration = trace.exchanges.iter().map(|call| call.elapsed).sum();
        Ok(Sample {
            reply: reply.map_err(|fault| anyhow!("no answer: {fault}"))?,
            time: trace.elapsed.saturating_sub(waited.max(in_host)),
            memory: trace.peak_memory.context("the peak memory is not known")?,
        })
    }
}

impl Figures {
    pub fn add(&mut self, sample: &Sample) {
        let place = self.times.partition_point(|time| *time < sample.time);
        self.times.insert(place, sample.time);
        self.memory = self.memory.max(sample.memory);
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        let time = self
            .times
            .get(self.runs().saturating_sub(1) * percent / 100);
        time.copied().unwrap_or_default()
    }

    pub fn runs(&self) -> usize {
        self.times.len()
    }
}

/// Runs the jobs by turns, so that whatever else the machine does falls on all of them alike.
pub fn interleave<const N: usize>(jobs: [&Job; N], duration: Duration) -> Result<[Figures; N]> {
    let mut figures = jobs.map(|_| Figures::default());
    let (started, mut rounds) = (Instant::now(), 0);
    while rounds < FEWEST_ROUNDS || started.elapsed() < duration {
        for (job, figures) in jobs.iter().zip(&mut figures) {
            figures.add(&job.run()?);
        }
        rounds += 1;
    }
    Ok(figures)
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn mebibytes(bytes: usize) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// Only Linux tells. Elsewhere it is zero, and times are those of the clock.
fn time_waited_for_a_core() -> Duration {
    let counters = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let waited = counters.split(' ').nth(1).and_then(|it| it.parse().ok());
    Duration::from_nanos(waited.unwrap_or_default())
}
