//! The leader's work under one plan: watches feed the index, and the index has objects checked.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use inlay_cluster::{Checker, Client};
use inlay_kubernetes::Reference;
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tracing::{info, warn};

use crate::check::{Checked, check};
use crate::copies::{Copies, makers};
use crate::coverage::{Coverage, Sight};
use crate::events::{self, RENEWAL, Warning};
use crate::index::{Finished, Index, Job, Key, State};
use crate::kinds::{crds, target_scopes};
use crate::metrics::Metrics;
use crate::pacing::Pacing;
use crate::plan::{Facts, FollowPlan};
use crate::scope::whole_kind;
use crate::watch::Event;
use crate::watches::Watches;

/// How often the watches and the gauges are brought up to date, and the queue is looked at.
const TICK: Duration = Duration::from_millis(200);
const OUTAGE_LOG_PAUSE: Duration = Duration::from_secs(10);
/// A webhook comes into force a little after its policy, so its absence is not reported at once.
const NOT_SEEN_REPEATS: u32 = 3;

/// What stays the same from plan to plan.
pub struct Context {
    /// This client is rate-limited.
    pub client: Client,
    pub instance: String,
    pub resync: Duration,
    pub concurrency: usize,
    pub metrics: Metrics,
}

enum Done {
    Check(Job<Facts>, Box<Checked>),
    Event { key: Key, is_published: bool },
}

struct Session<'a> {
    context: &'a Context,
    plan: &'a FollowPlan,
    checker: &'a Checker,
    copies: Copies<'a>,
    pacing: &'a Pacing<'a>,
    coverage: Coverage,
    crds_changed: watch::Sender<()>,
    index: Index<Facts>,
    running: FuturesUnordered<LocalBoxFuture<'a, Done>>,
    /// The digest of the Event that each troubled object last had, and its time.
    reported: HashMap<Key, (u64, Instant)>,
    outage_logged: Option<Instant>,
}

/// Runs until it is dropped. Every object is checked at first, which catches up on any downtime.
pub async fn follow(context: &Context, plan: &FollowPlan) {
    let (crds_changed, crd_changes) = watch::channel(());
    let (followed, unfollowed) = (plan.install.clone(), plan.unfollowed.clone());
    let checker = &Checker::for_controller(context.client.clone(), followed, unfollowed);
    let pacing = &Pacing::new(
        &context.client,
        &context.instance,
        &plan.namespace,
        plan.max_rollouts,
    );
    let mut polls = pin!(pacing.polls());
    let mut session = Session {
        context,
        plan,
        checker,
        copies: Copies::new(&plan.install),
        pacing,
        coverage: Coverage::default(),
        crds_changed,
        index: Index::new(context.resync, context.concurrency, Instant::now()),
        running: FuturesUnordered::new(),
        reported: HashMap::new(),
        outage_logged: None,
    };
    let (mut watches, mut events) = Watches::new(context.client.clone(), crd_changes.clone());
    let mut makers = pin!(makers(&context.client, &plan.install, crd_changes.clone()).fuse());
    let mut unserved_kinds = 0;
    let mut target_scopes = pin!(target_scopes(&context.client, plan, crd_changes));
    let (mut targets, mut are_targets_new) = (BTreeSet::from([crds()]), true);
    // Until the first discovery, no API is known.
    let mut unknown_apis = 1;
    let mut tick = interval(TICK);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            Some(event) = events.recv() => session.observe(event),
            Some(done) = session.running.next() => session.finish(done),
            Some((scopes, unknown)) = target_scopes.next() => {
                // Targets are never dropped, since a starting API server may leave kinds out.
                targets.extend(scopes);
                (are_targets_new, unknown_apis) = (true, unknown);
            }
            Some((served, unserved)) = makers.next() => {
                targets.extend(session.copies.set_makers(served));
                (are_targets_new, unserved_kinds) = (true, unserved);
            }
            Some(()) = polls.next() => {
                for key in pacing.take_ready() {
                    session.index.check_by(&key, Instant::now());
                }
                context.metrics.set_rollouts(&pacing.counts());
            }
            _ = tick.tick() => {
                if session.index.take_sources_changed() | std::mem::take(&mut are_targets_new) {
                    watches.set(targets.iter().chain(session.index.sources()));
                }
                let is_watched = |scope: &Reference| session.coverage.is_watched(scope);
                let unwatched = targets.iter().filter(|scope| !is_watched(scope)).count();
                let counts = session.index.tidy(is_watched, Instant::now());
                context.metrics.set_counts(&counts, unwatched + unknown_apis + unserved_kinds);
                if counts.undecided + unwatched + unknown_apis == 0 {
                    pacing.drop_idle_holds();
                }
            }
        }
        session.copies.queue(&mut session.index, &session.coverage);
        session.start_due_checks();
    }
}

impl<'a> Session<'a> {
    fn observe(&mut self, event: Event) {
        let now = Instant::now();
        self.copies.observe(&event);
        match event {
            Event::Present {
                resource,
                object,
                is_change,
            } => {
                let key = Key(Arc::new(resource.reference_to(&*object)));
                if is_change {
                    self.checker.forget(&key.0);
                    self.index.source_changed(&key.0, now);
                    self.pacing.source_changed(&key.0);
                    self.discover_if_crd(&key.0);
                }
                match self.plan.observe(&resource, &object) {
                    Some(observed) => self.index.follow(key, observed, is_change, now),
                    None => self.forget(&key),
                }
            }
            Event::Deleted(object) => {
                self.checker.forget(&object);
                self.index.source_changed(&object, now);
                self.pacing.source_changed(&object);
                self.discover_if_crd(&object);
                self.forget(&Key(Arc::new(object)));
            }
            Event::Lost {
                scope,
                is_forbidden,
            } => {
                let sight = is_forbidden.then_some(Sight::Forbidden);
                if self.coverage.set(&scope, sight) && is_forbidden {
                    // Check the readers now: a check publishes the Event that warns their owners.
                    for key in self.index.readers_of(&scope) {
                        self.index.check_by(&key, now);
                    }
                }
            }
            Event::Ended(scope) => drop(self.coverage.set(&scope, None)),
            Event::Began(scope) => {
                self.coverage.set(&scope, Some(Sight::Watched));
                self.checker.forget(&scope);
                self.index.watch_began(&scope, now);
                self.discover_if_crd(&scope);
            }
        }
    }

    fn forget(&mut self, key: &Key) {
        self.index.forget(key);
        self.pacing.stop_waiting(&key.0);
        self.reported.remove(key);
    }

    fn discover_if_crd(&self, changed: &Reference) {
        if whole_kind(changed) == crds() {
            self.crds_changed.send_replace(());
        }
    }

    fn start_due_checks(&mut self) {
        while self.running.len() < self.context.concurrency
            && let Some(job) = self.index.start(Instant::now())
        {
            let pacing = self.pacing;
            let (checker, task) = (self.checker, self.copies.task(&job.key.0));
            let work = async move {
                let checked = task.run(checker, &job, check(checker, pacing, &job)).await;
                Done::Check(job, Box::new(checked))
            };
            self.running.push(work.boxed_local());
        }
    }

    fn finish(&mut self, done: Done) {
        let (job, checked) = match done {
            Done::Check(job, checked) => (job, *checked),
            Done::Event { key, is_published } => {
                if !is_published {
                    self.reported.remove(&key);
                }
                return;
            }
        };
        let (now, metrics, object) = (Instant::now(), &self.context.metrics, &job.key.0);
        let (state, is_written) = (checked.result.state, checked.result.written.is_some());
        let finished = self.index.finish(&job, checked.result, now);
        if !self.index.is_followed(&job.key) {
            self.pacing.stop_waiting(object);
        }
        metrics.count_check(state);
        if is_written {
            info!(%object, "refreshed");
            metrics.writes.inc();
        }
        if let Some(lag) = finished.lag {
            metrics.lag.observe(lag.as_secs_f64());
        }
        if finished.began_to_slow {
            let note = "it changes at every refresh, so its refreshes are slowed; look for objects \
                        that read each other, or for a controller that undoes the patch";
            let (reason, note) = ("RefreshLoop", note.to_owned());
            self.publish(&job, Warning { reason, note });
        }
        self.report(&job, state, &finished, checked.warning);
    }

    fn report(
        &mut self,
        job: &Job<Facts>,
        state: State,
        finished: &Finished,
        warning: Option<Warning>,
    ) {
        let (key, now) = (&job.key, Instant::now());
        let Some(warning) = warning.or_else(|| self.forbidden_watch(key)) else {
            if state != State::Unconfirmed {
                self.reported.remove(key);
            }
            return;
        };
        match state {
            // An outage makes no Event: one for every object would only add to the load.
            State::Unavailable => {
                if self
                    .outage_logged
                    .is_none_or(|at| now > at + OUTAGE_LOG_PAUSE)
                {
                    warn!(object = %key.0, error = warning.note, "cannot check; trying again");
                    self.outage_logged = Some(now);
                }
            }
            State::NotSeen if finished.repeats < NOT_SEEN_REPEATS => {}
            _ => {
                let is_told = |(digest, at): &(u64, Instant)| {
                    *digest == warning.digest() && now < *at + RENEWAL
                };
                if !self.reported.get(key).is_some_and(is_told) {
                    self.reported.insert(key.clone(), (warning.digest(), now));
                    self.publish(job, warning);
                }
            }
        }
        self.index.check_by(key, now + RENEWAL / 3);
    }

    fn forbidden_watch(&self, key: &Key) -> Option<Warning> {
        let mut reads = self.index.reads_of(key).iter();
        let read = reads.find(|read| self.coverage.is_forbidden(read))?;
        Some(Warning {
            reason: "NotFollowed",
            note: format!(
                "the controller may not watch {read}; give inlay manifest this object's manifest, \
                 or grant the controller list and watch"
            ),
        })
    }

    fn publish(&mut self, job: &Job<Facts>, warning: Warning) {
        let (context, key, observed) = (self.context, job.key.clone(), job.observed.clone());
        warn!(object = %key.0, reason = warning.reason, note = warning.note, "not current");
        let work = async move {
            let object = (&*key.0, observed.facts.uid.as_deref(), observed.fingerprint);
            let published =
                events::publish(&context.client, &context.instance, object, &warning).await;
            if let Err(error) = &published {
                warn!(object = %key.0, code = error.code().map(|code| code.as_u16()), "cannot make an Event");
            }
            Done::Event {
                key,
                is_published: published.is_ok(),
            }
        };
        self.running.push(work.boxed_local());
    }
}
