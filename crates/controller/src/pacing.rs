//! The controller's use of the [`Pacer`]: who waits, who is woken, and what is stored.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use inlay_cluster::rollout::{Causes, Pacer, Phase, Restart, Rollout, Time, Turn, now};
use inlay_cluster::{Client, Error};
use inlay_kubernetes::Reference;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::events::{self, RENEWAL, Warning};
use crate::index::Key;
use crate::ledger::Ledger;

/// How often the workloads that roll out are read.
const POLL: Duration = Duration::from_secs(1);
/// One poll in this many also reads the workloads whose rollouts failed.
const FAILED_TURN: u64 = 5;
const READS_AT_ONCE: usize = 8;
const ERROR_PAUSE: Duration = Duration::from_secs(5);
/// A waiter that was woken, and has not asked again within this many seconds, is woken again.
const WAKE_PAUSE: u64 = 5;

const HELD: &str = "it has not become available since it was refreshed, so the rest of that change \
                    is held; correct the source, or have an operator run inlay resume";

struct Waiter {
    causes: Causes,
    is_healthy: bool,
    woken: Time,
}

#[derive(Debug, Default)]
pub struct RolloutCounts {
    pub rolling: usize,
    /// Includes the workloads that are held.
    pub waiting: usize,
    pub held: usize,
}

pub struct Pacing<'a> {
    client: &'a Client,
    /// This replica's name, for its Events.
    instance: &'a str,
    ledger: Ledger,
    places: NonZeroUsize,
    pacer: RefCell<Pacer>,
    waiters: RefCell<BTreeMap<Reference, Waiter>>,
    /// What the ledger holds, once it has been read. The lock keeps its writes in order.
    saved: Mutex<Option<Vec<Rollout>>>,
    /// When each failure last had its Event, by UID.
    told: RefCell<BTreeMap<String, Instant>>,
}

impl<'a> Pacing<'a> {
    pub fn new(
        client: &'a Client,
        instance: &'a str,
        namespace: &str,
        places: NonZeroUsize,
    ) -> Self {
        Self {
            client,
            instance,
            ledger: Ledger::new(client, namespace),
            places,
            pacer: RefCell::new(Pacer::new(places, Vec::new())),
            waiters: RefCell::default(),
            saved: Mutex::default(),
            told: RefCell::default(),
        }
    }

    /// Whether the write may be made now. Its place is stored first, so a crash cannot lose it.
    pub async fn admit(
        &self,
        (object, plural): (&Reference, &str),
        restart: &Restart,
        causes: Causes,
    ) -> Result<bool, Error> {
        self.synchronise().await?;
        let workload = (object, plural);
        let turn = (self.pacer.borrow_mut()).admit(workload, restart, causes.clone(), now());
        if turn == Turn::Go {
            return self.synchronise().await.map(|()| true);
        }
        let waiter = Waiter {
            causes,
            is_healthy: restart.was_healthy,
            woken: 0,
        };
        self.waiters.borrow_mut().insert(object.clone(), waiter);
        Ok(false)
    }

    /// The causes for which the object waits.
    pub fn causes_of(&self, object: &Reference) -> Causes {
        let waiters = self.waiters.borrow();
        (waiters.get(object).map(|it| it.causes.clone())).unwrap_or_default()
    }

    pub fn stop_waiting(&self, object: &Reference) {
        self.waiters.borrow_mut().remove(object);
    }

    /// A deleted workload cannot show that a fix works, so any change of its source lifts its hold.
    pub fn source_changed(&self, source: &Reference) {
        let is_cause = |it: &Rollout| {
            let mut scopes = crate::scope::enclosing(source).into_iter();
            scopes.any(|scope| it.causes.contains(&scope.to_string()))
        };
        (self.pacer.borrow_mut()).retain(|it| it.phase != Phase::Deleted || !is_cause(it));
    }

    /// Drops the failed rollouts that nothing waits on. Call it only once every object is checked.
    pub fn drop_idle_holds(&self) {
        let waiters = self.waiters.borrow();
        let holds = |it: &Rollout| waiters.values().any(|waiter| it.is_part_of(&waiter.causes));
        (self.pacer.borrow_mut()).retain(|it| !it.has_failed() || holds(it));
    }

    /// The waiters whose turn has come.
    pub fn take_ready(&self) -> Vec<Key> {
        let (pacer, now) = (self.pacer.borrow(), now());
        let (mut waiters, mut promised, mut ready) = (self.waiters.borrow_mut(), vec![], vec![]);
        for (object, waiter) in waiters.iter_mut() {
            if now >= waiter.woken + WAKE_PAUSE
                && pacer.turn(&waiter.causes, waiter.is_healthy, &promised) == Turn::Go
            {
                waiter.woken = now;
                ready.push(Key(Arc::new(object.clone())));
                promised.extend(waiter.is_healthy.then_some(&waiter.causes));
            }
        }
        ready
    }

    pub fn counts(&self) -> RolloutCounts {
        let (pacer, waiters) = (self.pacer.borrow(), self.waiters.borrow());
        let is_held = |it: &&Waiter| pacer.turn(&it.causes, false, &[]) == Turn::Held;
        RolloutCounts {
            rolling: pacer
                .rollouts()
                .iter()
                .filter(|it| !it.has_failed())
                .count(),
            waiting: waiters.len(),
            held: waiters.values().filter(is_held).count(),
        }
    }

    /// Follows the rollouts for ever, and gives an item after each look at them.
    pub fn polls(&self) -> impl Stream<Item = ()> {
        stream::iter(0_u64..).then(async |round| {
            sleep(POLL).await;
            if let Err(error) = self.poll(round.is_multiple_of(FAILED_TURN)).await {
                warn!(
                    error = error.without_values(),
                    "cannot follow the rollouts; trying again"
                );
                sleep(ERROR_PAUSE).await;
            }
        })
    }

    async fn poll(&self, reads_failed: bool) -> Result<(), Error> {
        self.synchronise().await?;
        let mut rollouts = self.pacer.borrow().rollouts().to_vec();
        if rollouts.iter().any(Rollout::has_failed) {
            let mut saved = self.saved.lock().await;
            let entries = self.ledger.read().await?;
            // If the Lease was deleted, the holds are written again.
            *saved = Some(entries.rollouts().cloned().collect());
            self.pacer.borrow_mut().retain(|it| !entries.is_resumed(it));
        }
        rollouts.retain(|it| reads_failed || !it.has_failed());
        let mut outcome = Ok(());
        let mut reads = stream::iter(&rollouts)
            .map(async |rollout| (rollout, rollout.read(self.client).await))
            .buffer_unordered(READS_AT_ONCE);
        while let Some((rollout, read)) = reads.next().await {
            match read {
                Ok(stored) => (self.pacer.borrow_mut()).observe(rollout, stored.as_ref(), now()),
                // New settings have taken the workload out of the controller's reach.
                Err(error) if error.is_forbidden() => {
                    self.pacer.borrow_mut().observe(rollout, None, now());
                }
                Err(error) => outcome = Err(error),
            }
        }
        self.synchronise().await?;
        outcome.and(self.tell_of_holds().await)
    }

    async fn tell_of_holds(&self) -> Result<(), Error> {
        let mut failed = self.pacer.borrow().rollouts().to_vec();
        failed.retain(|it| it.phase == Phase::Failed);
        let is_fresh = |uid: &String, at: &mut Instant| {
            at.elapsed() < RENEWAL / 3 && failed.iter().any(|it| it.uid == *uid)
        };
        self.told.borrow_mut().retain(is_fresh);
        for rollout in &failed {
            let holds = |waiter: &Waiter| rollout.is_part_of(&waiter.causes);
            if self.told.borrow().contains_key(&rollout.uid)
                || !self.waiters.borrow().values().any(holds)
            {
                continue;
            }
            let (reason, note) = ("RolloutHeld", HELD.to_owned());
            warn!(object = %rollout.object, reason, note, "holding a change");
            let warning = Warning { reason, note };
            let object = (&rollout.object, Some(&*rollout.uid), rollout.since);
            events::publish(self.client, self.instance, object, &warning).await?;
            (self.told.borrow_mut()).insert(rollout.uid.clone(), Instant::now());
        }
        Ok(())
    }

    /// Reads the ledger the first time, and afterwards writes it if it is behind.
    async fn synchronise(&self) -> Result<(), Error> {
        let mut saved = self.saved.lock().await;
        let rollouts = self.pacer.borrow().rollouts().to_vec();
        match &*saved {
            None => {
                let left = Vec::from_iter(self.ledger.read().await?.rollouts().cloned());
                if !left.is_empty() {
                    info!(count = left.len(), "taking over rollouts");
                }
                self.pacer.replace(Pacer::new(self.places, left.clone()));
                *saved = Some(left);
            }
            Some(stored) if *stored == rollouts => {}
            Some(_) => {
                self.ledger.save(&rollouts).await?;
                *saved = Some(rollouts);
            }
        }
        Ok(())
    }
}
