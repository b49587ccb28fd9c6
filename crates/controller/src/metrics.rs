//! What the controller tells Prometheus.

use std::sync::Arc;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::index::{Counts, State};

const LAG_BUCKETS: [f64; 9] = [1.0, 6.0, 8.0, 10.0, 30.0, 60.0, 300.0, 900.0, 3600.0];

type ByReason = Family<[(&'static str, &'static str); 1], Counter>;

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
    unauthenticated: Gauge,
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
            unauthenticated: gauge(
                "unauthenticated_objects",
                "Objects whose receipt gives no rights",
            ),
            checks: add(&mut registry, "checks", "Dry runs", Counter::default()),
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
        ] {
            let counter = self.failures.get_or_create(&[("reason", reason)]);
            counter.inc_by(u64::from(state == failure));
        }
    }

    pub fn set_counts(&self, counts: &Counts) {
        for (gauge, count) in [
            (&self.followed, counts.followed),
            (&self.stale, counts.stale),
            (&self.failing, counts.failing),
            (&self.slowed, counts.slowed),
            (&self.unauthenticated, counts.unauthenticated),
        ] {
            gauge.set(count.try_into().unwrap_or(i64::MAX));
        }
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}
