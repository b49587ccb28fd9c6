//! The leader's work under one plan: watches feed the index, and the index has objects checked.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::mpsc;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use inlay_cluster::Client;
use inlay_policy::Reference;
use kube::runtime::scheduler::{ScheduleRequest, scheduler};
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval};
use tracing::{info, warn};

use crate::check::{Checked, check};
use crate::events::{self, Warning};
use crate::index::{Index, Job, Key, State, Timing};
use crate::kinds::{crds, target_scopes};
use crate::metrics::Metrics;
use crate::plan::{FollowPlan, Followed};
use crate::scope::whole_kind;
use crate::watches::{Event, Watches};

/// How often the watches and the gauges are brought up to date.
const TICK: Duration = Duration::from_millis(250);
const OUTAGE_LOG_PAUSE: Duration = Duration::from_secs(10);

/// What stays the same from plan to plan.
pub struct Context {
    /// For checks and Events, at a limited rate.
    pub limited: Client,
    /// For watches, which must not wait behind checks.
    pub client: Client,
    pub instance: String,
    pub timing: Timing,
    pub concurrency: usize,
    pub metrics: Metrics,
}

type Facts = Arc<Followed>;

enum Done {
    Check(Job<Facts>, Box<Checked>),
    Event { key: Key, is_published: bool },
}

struct Session<'a> {
    context: &'a Context,
    plan: &'a FollowPlan,
    crds_changed: watch::Sender<()>,
    index: Index<Facts>,
    running: FuturesUnordered<LocalBoxFuture<'a, Done>>,
    /// The digest of the Event that each troubled object has had.
    reported: HashMap<Key, u64>,
    outage_logged: Option<Instant>,
}

/// Runs until it is dropped. Every object is checked at first, which catches up on any downtime.
pub async fn follow(context: &Context, plan: &FollowPlan) {
    let (crds_changed, crd_changes) = watch::channel(());
    let mut session = Session {
        context,
        plan,
        crds_changed,
        index: Index::new(context.timing),
        running: FuturesUnordered::new(),
        reported: HashMap::new(),
        outage_logged: None,
    };
    let (mut watches, mut events) = Watches::new(context.client.clone(), crd_changes.clone());
    let (wakeups, requests) = mpsc::unbounded();
    let mut due = pin!(scheduler(requests));
    let mut target_scopes = pin!(target_scopes(&context.client, plan, crd_changes));
    let (mut targets, mut are_targets_new) = (BTreeSet::new(), true);
    let always = [crds()];
    let mut tick = interval(TICK);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let has_room = session.running.len() < context.concurrency;
        tokio::select! {
            Some(event) = events.recv() => session.observe(event),
            Some(done) = session.running.next() => session.finish(done),
            Some(key) = due.next(), if has_room => session.start(key),
            Some(scopes) = target_scopes.next() => (targets, are_targets_new) = (scopes, true),
            _ = tick.tick() => {
                if session.index.take_sources_changed() | std::mem::take(&mut are_targets_new) {
                    watches.set(always.iter().chain(&targets).chain(session.index.sources()));
                }
                context.metrics.set_counts(&session.index.tidy(Instant::now()));
            }
        }
        for (message, run_at) in session.index.take_wakeups() {
            // The receiver lives as long as this loop.
            let _ = wakeups.unbounded_send(ScheduleRequest { message, run_at });
        }
    }
}

impl<'a> Session<'a> {
    fn observe(&mut self, event: Event) {
        let now = Instant::now();
        match event {
            Event::Present {
                resource,
                object,
                is_change,
            } => {
                let key = Key(Arc::new(resource.reference_to(&*object)));
                if is_change {
                    self.index.source_changed(&key.0, now);
                    self.discover_if_crd(&key.0);
                }
                match self.plan.observe(&resource, &object) {
                    Some(observed) => self.index.follow(key, observed, now),
                    None => self.forget(&key),
                }
            }
            Event::Deleted(object) => {
                self.index.source_changed(&object, now);
                self.discover_if_crd(&object);
                self.forget(&Key(Arc::new(object)));
            }
            Event::Began(scope) => {
                self.index.watch_began(&scope, now);
                self.discover_if_crd(&scope);
            }
        }
    }

    fn forget(&mut self, key: &Key) {
        self.index.forget(key);
        self.reported.remove(key);
    }

    fn discover_if_crd(&self, changed: &Reference) {
        if whole_kind(changed) == crds() {
            self.crds_changed.send_replace(());
        }
    }

    fn start(&mut self, key: Key) {
        let (client, plan) = (&self.context.limited, self.plan);
        if let Some(job) = self.index.start(key, Instant::now()) {
            let work = async move {
                let checked = check(client, plan, &job.key.0, &job.observed.facts).await;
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
        metrics.count_check(state);
        if is_written {
            info!(%object, "refreshed");
            metrics.writes.inc();
        }
        if let Some(lag) = finished.lag {
            metrics.lag.observe(lag.as_secs_f64());
        }
        if let Some(error) = checked.outage
            && self
                .outage_logged
                .is_none_or(|at| now > at + OUTAGE_LOG_PAUSE)
        {
            warn!(%object, %error, "cannot check; trying again");
            self.outage_logged = Some(now);
        }
        if finished.began_to_slow {
            let note = "it changes at every refresh, so its refreshes are slowed; look for objects \
                        that read each other, or for a controller that undoes the patch";
            let (reason, note) = ("RefreshLoop", note.to_owned());
            self.publish(&job, Warning { reason, note });
        }
        // One failed read of the key looks the same as a receipt that is not signed.
        let is_sure = state != State::Unauthenticated || finished.is_repeat;
        if let Some(warning) = checked.warning.filter(|_| is_sure) {
            if self.reported.insert(job.key.clone(), warning.digest()) != Some(warning.digest()) {
                self.publish(&job, warning);
            }
        } else if matches!(state, State::Current | State::Gone) {
            self.reported.remove(&job.key);
        }
    }

    /// The policy's words may quote a value, so the log has only the reason.
    fn publish(&mut self, job: &Job<Facts>, warning: Warning) {
        let (context, key, observed) = (self.context, job.key.clone(), job.observed.clone());
        warn!(object = %key.0, reason = warning.reason, "see the object's Events");
        let work = async move {
            let object = (&*key.0, observed.facts.uid.as_deref(), observed.fingerprint);
            let published =
                events::publish(&context.limited, &context.instance, object, &warning).await;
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
