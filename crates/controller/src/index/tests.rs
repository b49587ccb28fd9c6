//! The index in a simulated cluster, with a simulated clock.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const TICK: Duration = Duration::from_millis(100);
/// What the simulated cluster answers in one tick.
const CHECKS_PER_TICK: usize = 20;

/// A ConfigMap, as `NAME` in the namespace `shop` or as `NAMESPACE/NAME`.
fn named(name: &str) -> Reference {
    let (namespace, name) = name.split_once('/').unwrap_or(("shop", name));
    Reference::new("v1", "ConfigMap", namespace, name)
}

fn many(count: usize, source: &str) -> Vec<(Reference, Reference)> {
    let reader = |number| (named(&format!("reader-{number}")), named(source));
    (0..count).map(reader).collect()
}

struct Check {
    name: String,
    /// Since the simulation began.
    at: Duration,
    writes_first: bool,
}

struct Simulation {
    index: Index<()>,
    began: Instant,
    now: Instant,
    reads: BTreeMap<Reference, Reference>,
    state: State,
    /// The objects whose next check finds something to write.
    stale: BTreeSet<Reference>,
    /// Whether a write makes the written object's readers stale.
    feeds: bool,
    version: Fingerprint,
    checks: Vec<Check>,
    slowed: Vec<String>,
}

impl Simulation {
    fn new(reads: &[(&str, Reference)]) -> Self {
        let reads = reads.iter().map(|(name, read)| (named(name), read.clone()));
        Self::of(reads.collect())
    }

    /// Each object reads one source. They have all had their first check.
    fn of(reads: Vec<(Reference, Reference)>) -> Self {
        let now = Instant::now();
        let mut simulation = Self {
            index: Index::new(Duration::from_secs(3600), 8, now),
            began: now,
            now,
            reads: reads.iter().cloned().collect(),
            state: State::Current,
            stale: BTreeSet::new(),
            feeds: false,
            version: 0,
            checks: Vec::new(),
            slowed: Vec::new(),
        };
        reads.iter().for_each(|(object, _)| simulation.show(object));
        simulation.run(70);
        assert_eq!(simulation.checks.len(), reads.len());
        simulation.checks.clear();
        simulation.began = simulation.now;
        simulation
    }

    /// A watch shows a new version of the object.
    fn show(&mut self, object: &Reference) {
        self.version += 1;
        let observed = Observed {
            facts: (),
            fingerprint: self.version,
        };
        if self.reads.contains_key(object) {
            let key = Key(Arc::new(object.clone()));
            self.index.follow(key, observed, true, self.now);
        }
        self.index.source_changed(object, self.now);
    }

    /// Changes the object without making its readers stale.
    fn touch(&mut self, name: &str) {
        self.show(&named(name));
    }

    fn rotate(&mut self, source: &Reference) {
        let readers = self.reads.iter().filter(|(_, read)| *read == source);
        self.stale.extend(readers.map(|(reader, _)| reader.clone()));
        self.show(source);
    }

    fn run(&mut self, seconds: u64) {
        for _ in 0..seconds * 10 {
            self.now += TICK;
            for _ in 0..CHECKS_PER_TICK {
                match self.index.start(self.now) {
                    Some(job) => self.check(&job),
                    None => break,
                }
            }
        }
    }

    fn check(&mut self, job: &Job<()>) {
        let object = &*job.key.0;
        let writes = self.stale.remove(object);
        let result = CheckResult {
            state: if job.writes_first {
                State::Unconfirmed
            } else {
                self.state
            },
            reads: Some(Reads {
                allowed: vec![self.reads[object].clone()],
                ..Reads::default()
            }),
            written: writes.then_some(self.version + 1),
        };
        if self.index.finish(job, result, self.now).began_to_slow {
            self.slowed.push(object.name.clone());
        }
        match (writes, self.feeds) {
            (true, true) => self.rotate(object),
            (true, false) => self.show(object),
            _ => {}
        }
        self.checks.push(Check {
            name: object.name.clone(),
            at: self.now - self.began,
            writes_first: job.writes_first,
        });
    }

    fn seconds(&self) -> Vec<u64> {
        self.checks.iter().map(|check| check.at.as_secs()).collect()
    }

    fn counts(&mut self) -> Counts {
        self.index.tidy(|_| true, self.now)
    }
}

#[test]
fn a_change_reaches_its_readers_at_once() {
    let mut simulation = Simulation::new(&[
        ("by-name", named("source")),
        ("by-list", named("sources/")),
        ("of-another", named("another")),
        ("of-another-namespace", named("other/")),
    ]);
    simulation.touch("source");
    simulation.touch("sources/item");
    assert_eq!(simulation.counts().stale, 2);
    simulation.run(60);
    let names = Vec::from_iter(simulation.checks.iter().map(|check| &check.name));
    assert_eq!(names, ["by-name", "by-list"]);
    assert_eq!(simulation.seconds(), [0, 0]);
    assert_eq!(simulation.counts().stale, 0);
}

#[test]
fn a_change_during_a_check_is_not_lost() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.touch("source");
    simulation.now += DEBOUNCE;
    let job = simulation.index.start(simulation.now).unwrap();
    simulation.touch("source");
    simulation.check(&job);
    assert_eq!(simulation.counts().stale, 1);
    simulation.run(60);
    assert_eq!(simulation.seconds(), [0, 0]);
}

#[test]
fn what_a_watch_may_have_missed_is_checked() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation
        .index
        .watch_began(&named("another"), simulation.now);
    simulation.run(10);
    simulation.index.watch_began(&named(""), simulation.now);
    assert_eq!(simulation.counts().stale, 1);
    simulation.run(60);
    assert_eq!(simulation.seconds(), [10]);
}

#[test]
fn a_reader_of_what_is_not_watched_is_not_known_to_be_current() {
    let mut simulation = Simulation::new(&[("a", named("one")), ("b", named("two"))]);
    let counts = simulation
        .index
        .tidy(|read| read.name == "one", simulation.now);
    assert_eq!((counts.followed, counts.stale), (2, 1));
}

#[test]
fn an_object_that_no_policy_saw_is_not_known_to_be_current() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.state = State::NotSeen;
    simulation.touch("source");
    simulation.run(600);
    assert_eq!(simulation.counts().stale, 1);
}

#[test]
fn a_cluster_scoped_source_may_be_read_with_a_namespace() {
    let node = |namespace| Reference::new("v1", "Node", namespace, "a");
    let mut simulation = Simulation::new(&[("app", node("shop"))]);
    simulation.index.source_changed(&node(""), simulation.now);
    simulation.run(60);
    assert_eq!(simulation.seconds(), [0]);
}

#[test]
fn our_own_write_causes_no_check_and_idle_objects_have_only_the_periodic_one() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.rotate(&named("source"));
    simulation.run(1799);
    assert_eq!(simulation.seconds(), [0]);
    simulation.run(1802);
    assert!(simulation.checks.len() > 1);
}

#[test]
fn an_outage_is_retried_ever_more_slowly() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    simulation.state = State::Unavailable;
    simulation.touch("source");
    simulation.run(100);
    assert_eq!(simulation.seconds(), [0, 1, 3, 7, 15, 31, 61, 91]);
    assert_eq!(simulation.counts().failing, 1);
}

#[test]
fn a_bystander_does_not_wait_for_another_namespaces_readers() {
    let mut reads = many(2000, "source");
    reads.push((named("quiet/app"), named("quiet/source")));
    let mut simulation = Simulation::of(reads);
    simulation.rotate(&named("source"));
    simulation.run(1);
    simulation.rotate(&named("quiet/source"));
    simulation.run(1);
    assert!(!simulation.stale.contains(&named("quiet/app")));
    assert!(simulation.stale.len() > 1000);
}

#[test]
fn a_namespace_with_slow_checks_leaves_places_free() {
    let mut simulation = Simulation::of(many(20, "source"));
    simulation.touch("source");
    let started = std::iter::from_fn(|| simulation.index.start(simulation.now + DEBOUNCE));
    assert_eq!(started.count(), 6);
}

#[test]
fn idle_checks_for_a_restless_source_are_charged_and_a_real_change_is_not() {
    let mut reads = many(2000, "source");
    reads.push((named("neighbour"), named("calm")));
    let mut simulation = Simulation::of(reads);
    for _ in 0..30 {
        simulation.touch("source");
        simulation.run(2);
    }
    assert!(simulation.checks.len() < 800, "{}", simulation.checks.len());
    simulation.rotate(&named("calm"));
    simulation.run(1);
    assert!(simulation.stale.is_empty());
    simulation.rotate(&named("source"));
    simulation.run(15);
    assert!(simulation.stale.is_empty());
}

#[test]
fn the_readers_of_a_source_that_has_come_to_rest_are_all_checked() {
    let mut simulation = Simulation::of(many(2000, "source"));
    for _ in 0..2 {
        simulation.touch("source");
        simulation.run(1);
    }
    simulation.run(75);
    assert_eq!(simulation.counts().stale, 0);
}

#[test]
fn many_stale_readers_are_written_first_and_confirmed_afterwards() {
    let mut simulation = Simulation::of(many(2000, "source"));
    simulation.rotate(&named("source"));
    simulation.run(11);
    assert!(simulation.stale.is_empty());
    assert!(simulation.counts().stale > 1000);
    simulation.run(11);
    assert_eq!(simulation.counts().stale, 0);
}

#[test]
fn a_change_of_nothing_that_is_read_causes_no_write() {
    let mut simulation = Simulation::of(many(200, "source"));
    simulation.touch("source");
    simulation.run(10);
    assert_eq!(simulation.checks.len(), 200);
    assert!(!simulation.checks.iter().any(|check| check.writes_first));
}

#[test]
fn two_objects_that_feed_each_other_are_slowed_and_reported_once() {
    let mut simulation = Simulation::new(&[("a", named("b")), ("b", named("a"))]);
    simulation.feeds = true;
    simulation.rotate(&named("a"));
    simulation.run(3600);
    simulation.slowed.sort();
    assert_eq!(simulation.slowed, ["a", "b"]);
    assert!(simulation.checks.len() < 40, "{:?}", simulation.seconds());
}

#[test]
fn a_fight_is_slowed() {
    let mut simulation = Simulation::new(&[("app", named("source"))]);
    for _ in 0..300 {
        simulation.stale.insert(named("app"));
        simulation.touch("app");
        simulation.run(1);
    }
    assert_eq!(simulation.slowed, ["app"]);
    assert!(simulation.checks.len() < 12, "{:?}", simulation.seconds());
}

#[test]
fn a_long_chain_behind_a_busy_source_is_no_loop() {
    let link = |number: usize| named(&format!("link-{number}"));
    let mut simulation = Simulation::of((1..30).map(|it| (link(it), link(it - 1))).collect());
    simulation.feeds = true;
    for _ in 0..10 {
        simulation.rotate(&link(0));
        simulation.run(11);
        assert!(simulation.stale.is_empty());
    }
    assert!(simulation.slowed.is_empty());
}

#[test]
fn a_source_that_nothing_reads_is_no_longer_watched() {
    let mut simulation = Simulation::new(&[("a", named("one")), ("b", named("two"))]);
    assert!(simulation.index.take_sources_changed());
    simulation.touch("b");
    simulation.run(1);
    assert!(!simulation.index.take_sources_changed());
    simulation.state = State::Gone;
    simulation.touch("a");
    simulation.run(1);
    assert!(simulation.index.take_sources_changed());
    let sources: Vec<_> = simulation.index.sources().collect();
    assert_eq!(sources, [&named("two")]);
}
