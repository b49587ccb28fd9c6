//! The index in a simulated cluster, with a simulated clock.

use std::collections::BTreeMap;

use super::*;

const TICK: Duration = Duration::from_millis(100);

fn named(name: &str) -> Reference {
    Reference::new("v1", "ConfigMap", "shop", name)
}

fn key(name: &str) -> Key {
    Key(Arc::new(named(name)))
}

struct Simulation {
    index: Index<()>,
    began: Instant,
    now: Instant,
    wakeups: HashMap<Key, Instant>,
    reads: BTreeMap<&'static str, Reference>,
    state: State,
    /// Whether each check finds something to write.
    writes: bool,
    version: Fingerprint,
    /// The object and the second of each check.
    checks: Vec<(String, u64)>,
    slowed: Vec<String>,
}

impl Simulation {
    /// Each object reads one source. They have all had their first check.
    fn new(reads: &[(&'static str, Reference)]) -> Self {
        let timing = Timing {
            cache: Duration::from_secs(5),
            resync: Duration::from_secs(3600),
        };
        let now = Instant::now();
        let mut simulation = Self {
            index: Index::new(timing),
            began: now,
            now,
            wakeups: HashMap::new(),
            reads: reads.iter().cloned().collect(),
            state: State::Current,
            writes: false,
            version: 0,
            checks: Vec::new(),
            slowed: Vec::new(),
        };
        reads.iter().for_each(|(name, _)| simulation.edit(name));
        simulation.run(1);
        assert_eq!(simulation.checks.len(), reads.len());
        simulation.checks.clear();
        simulation.began = simulation.now;
        simulation
    }

    /// A watch shows a new version of the object.
    fn edit(&mut self, name: &str) {
        self.version += 1;
        let observed = Observed {
            facts: (),
            fingerprint: self.version,
        };
        if self.reads.contains_key(name) {
            self.index.follow(key(name), observed, self.now);
        }
        self.index.source_changed(&named(name), self.now);
    }

    fn run(&mut self, seconds: u64) {
        for _ in 0..seconds * 10 {
            for (key, at) in self.index.take_wakeups() {
                let earliest = self.wakeups.entry(key).or_insert(at);
                *earliest = at.min(*earliest);
            }
            self.now += TICK;
            let due: Vec<_> = self.wakeups.extract_if(|_, at| *at <= self.now).collect();
            for (key, _) in due {
                if let Some(job) = self.index.start(key, self.now) {
                    self.check(&job);
                }
            }
        }
    }

    fn check(&mut self, job: &Job<()>) {
        let name = job.key.0.name.clone();
        let result = CheckResult {
            state: self.state,
            reads: Some(vec![self.reads[name.as_str()].clone()]),
            denied: Vec::new(),
            written: self.writes.then_some(self.version + 1),
        };
        if self.index.finish(job, result, self.now).began_to_slow {
            self.slowed.push(name.clone());
        }
        if self.writes {
            self.edit(&name);
        }
        self.checks.push((name, (self.now - self.began).as_secs()));
    }

    fn seconds(&self) -> Vec<u64> {
        self.checks.iter().map(|check| check.1).collect()
    }
}

#[test]
fn a_change_reaches_its_readers_once_the_cache_has_expired() {
    let everywhere = Reference::new("v1", "ConfigMap", "", "");
    let elsewhere = Reference::new("v1", "ConfigMap", "other", "");
    let mut simulation = Simulation::new(&[
        ("by-name", named("source")),
        ("by-list", named("")),
        ("by-wide-list", everywhere),
        ("of-another", named("another")),
        ("of-another-namespace", elsewhere),
    ]);
    simulation.run(10);
    simulation.checks.clear();
    simulation.edit("source");
    assert_eq!(simulation.index.tidy(simulation.now).stale, 3);
    simulation.run(60);
    simulation.checks.sort();
    let expected = ["by-list", "by-name", "by-wide-list"].map(|name| (name.to_owned(), 15));
    assert_eq!(simulation.checks, expected);
    assert_eq!(simulation.index.tidy(simulation.now).stale, 0);
}

#[test]
fn a_burst_is_merged_and_its_last_change_is_not_lost() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    for _ in 0..4 {
        simulation.edit("source");
        simulation.run(1);
    }
    simulation.run(60);
    assert_eq!(simulation.seconds(), [5, 8]);
}

#[test]
fn a_first_check_that_may_have_met_the_cache_is_made_again() {
    let mut simulation = Simulation::new(&[]);
    simulation.edit("source");
    simulation.reads.insert("app", named("source"));
    simulation.edit("app");
    simulation.run(60);
    assert_eq!(simulation.seconds(), [0, 5]);
}

#[test]
fn what_a_watch_may_have_missed_is_checked() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation
        .index
        .watch_began(&named("another"), simulation.now);
    simulation.run(10);
    simulation.index.watch_began(&named(""), simulation.now);
    simulation.run(60);
    assert_eq!(simulation.seconds(), [15]);
}

#[test]
fn a_cluster_scoped_source_may_be_read_with_a_namespace() {
    let node = |namespace| Reference::new("v1", "Node", namespace, "a");
    let mut simulation = Simulation::new(&[("app", node("shop"))]);
    simulation.index.source_changed(&node(""), simulation.now);
    simulation.run(60);
    assert_eq!(simulation.seconds(), [5]);
}

#[test]
fn our_own_write_causes_no_check_and_idle_objects_have_only_the_periodic_one() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.writes = true;
    simulation.edit("source");
    simulation.run(1800);
    assert_eq!(simulation.seconds(), [5]);
    simulation.run(1806);
    assert!(simulation.checks.len() > 1);
}

#[test]
fn an_outage_is_retried_ever_more_slowly() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.state = State::Unavailable;
    simulation.edit("source");
    simulation.run(100);
    assert_eq!(simulation.seconds(), [5, 6, 8, 12, 20, 36, 66, 96]);
    assert_eq!(simulation.index.tidy(simulation.now).failing, 1);
}

#[test]
fn a_change_is_not_lost_while_the_policy_cannot_read_the_key() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.state = State::Unauthenticated;
    simulation.edit("source");
    simulation.run(10);
    simulation.state = State::Current;
    simulation.run(600);
    assert_eq!(simulation.seconds(), [5, 7, 17]);
}

#[test]
fn two_objects_that_feed_each_other_are_slowed_and_reported_once() {
    let mut simulation = Simulation::new(&[("a", named("b")), ("b", named("a"))]);
    simulation.writes = true;
    simulation.edit("a");
    simulation.run(3600);
    simulation.slowed.sort();
    assert_eq!(simulation.slowed, ["a", "b"]);
    assert!(simulation.checks.len() < 40, "{:?}", simulation.checks);
}

#[test]
fn a_fight_is_slowed() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.writes = true;
    for _ in 0..300 {
        simulation.edit("app");
        simulation.run(1);
    }
    assert_eq!(simulation.slowed, ["app"]);
    assert!(simulation.checks.len() < 12, "{:?}", simulation.checks);
}

#[test]
fn a_chain_behind_a_busy_source_is_not_slowed() {
    let mut simulation = Simulation::new(&[("a", named("source")), ("b", named("a"))]);
    simulation.writes = true;
    for _ in 0..10 {
        simulation.edit("source");
        simulation.run(11);
    }
    assert!(simulation.slowed.is_empty());
}

#[test]
fn a_source_that_nothing_reads_is_no_longer_watched() {
    let mut simulation = Simulation::new(&[("a", named("one")), ("b", named("two"))]);
    assert!(simulation.index.take_sources_changed());
    simulation.edit("b");
    simulation.run(1);
    assert!(!simulation.index.take_sources_changed());
    simulation.state = State::Gone;
    simulation.edit("a");
    simulation.run(1);
    assert!(simulation.index.take_sources_changed());
    let sources: Vec<_> = simulation.index.sources().collect();
    assert_eq!(sources, [&named("two")]);
}
