//! What the controller tells Prometheus.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::index::{Counts, State};
use crate::pacing::RolloutCounts;

const LAG_BUCKETS: [f64; 9] = [0.5, 1.0, 2.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0];

type ByReason = Family<[(&'static str, &'static str); 1], Counter>;

/// What keeps the controller from knowing whether objects are current. Each is a bit.
#[derive(Clone, Copy)]
pub enum Fault {
    PoliciesUnwatched = 1,
    InvalidSettings = 2,
    /// It cannot take part in the election, so it may be that nobody leads.
    Lease = 4,
}

/// Clones share their values.
#[derive(Clone)]
pub struct Metrics {
    registry: Arc<Registry>,
    pub ready: Gauge,
    pub leader: Gauge,
    pub writes: Counter,
    pub lag: Histogram,
    checks: Counter,
    failures: ByReason,
    followed: Gauge,
    stale: Gauge,
    failing: Gauge,
    slowed: Gauge,
    rolling: Gauge,
    waiting: Gauge,
    held: Gauge,
    blind_spots: Gauge,
    /// The leader's parts of `stale` and `blind_spots`, which are not served by themselves.
    own_stale: Gauge,
    unwatched_targets: Gauge,
    faults: Arc<AtomicU8>,
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("inlay_controller");
        let mut gauge = |name, help| add(&mut registry, name, help, Gauge::default());
        Self {
            ready: gauge("ready", "Whether it has settings with a controller"),
            leader: gauge("leader", "Whether this replica leads"),
            followed: gauge("followed_objects", "Objects that are followed"),
            stale: gauge("stale_objects", "Objects not known to be up to date"),
            failing: gauge("failing_objects", "Objects whose last check failed"),
            slowed: gauge("slowed_objects", "Objects that never stop changing"),
            rolling: gauge(
                "rolling_workloads",
                "Workloads that hold a place to roll out",
            ),
            waiting: gauge("waiting_workloads", "Workloads that wait for their turn"),
            held: gauge("held_workloads", "Workloads that a failed rollout holds"),
            blind_spots: gauge("blind_spots", "Watches and settings that it lacks"),
            own_stale: Gauge::default(),
            unwatched_targets: Gauge::default(),
            faults: Arc::default(),
            checks: add(
                &mut registry,
                "checks",
                "Checks of an object",
                Counter::default(),
            ),
            writes: add(
                &mut registry,
                "writes",
                "Writes that changed an object",
                Counter::default(),
            ),
            failures: add(
                &mut registry,
                "failures",
                "Failed checks",
                ByReason::default(),
            ),
            lag: add(
                &mut registry,
                "lag_seconds",
                "Time from a source's change to a dependant's write",
                Histogram::new(LAG_BUCKETS),
            ),
            registry: Arc::new(registry),
        }
    }

    pub fn count_check(&self, state: State) {
        self.checks.inc();
        for (failure, reason) in [
            (State::Failed, "failed"),
            (State::Unavailable, "unavailable"),
            (State::NotSeen, "not_seen"),
        ] {
            let counter = self.failures.get_or_create(&[("reason", reason)]);
            counter.inc_by(u64::from(state == failure));
        }
    }

    pub fn set_fault(&self, fault: Fault, is_present: bool) {
        match is_present {
            true => self.faults.fetch_or(fault as u8, Ordering::Relaxed),
            false => self.faults.fetch_and(!(fault as u8), Ordering::Relaxed),
        };
    }

    pub fn has_fault(&self, fault: Fault) -> bool {
        self.faults.load(Ordering::Relaxed) & fault as u8 != 0
    }

    pub fn set_counts(&self, counts: &Counts, unwatched_targets: usize) {
        for (gauge, count) in [
            (&self.followed, counts.followed),
            (&self.own_stale, counts.stale),
            (&self.failing, counts.failing),
            (&self.slowed, counts.slowed),
            (&self.unwatched_targets, unwatched_targets),
        ] {
            gauge.set(count.try_into().unwrap_or(i64::MAX));
        }
    }

    pub fn set_rollouts(&self, counts: &RolloutCounts) {
        for (gauge, count) in [
            (&self.rolling, counts.rolling),
            (&self.waiting, counts.waiting),
            (&self.held, counts.held),
        ] {
            gauge.set(count.try_into().unwrap_or(i64::MAX));
        }
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        // A blind spot may hide any number of objects. It counts as one, so that one alert is enough.
        let faults = self.faults.load(Ordering::Relaxed).count_ones();
        let blind_spots =
            self.unwatched_targets.get() + i64::from(faults) + i64::from(self.ready.get() == 0);
        self.blind_spots.set(blind_spots);
        self.stale.set(self.own_stale.get() + blind_spots);
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}
