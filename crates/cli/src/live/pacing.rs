//! Has the workloads of one command take turns at restarting.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};
use std::num::NonZeroUsize;
use std::slice;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use inlay_cluster::rollout::{Causes, Pacer, Restart, Rollout, Turn, now};
use inlay_cluster::{Checker, Outcome, Report, Resource, SelectedObject};
use inlay_kubernetes::Reference;
use inlay_policy::settings::default_max_rollouts;
use inlay_tools::output::diagnostic::Diagnostic;
use tokio::time::{Instant, sleep};

use super::selection::Selected;
use crate::status::Status;
use crate::terminal::Show;

const POLL: Duration = Duration::from_millis(500);
/// How long the workloads may stay unreadable, as while an API server restarts.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct PacingFlags {
    /// The workloads that may roll out at once [default: controller.maxRollouts, or 5]
    #[arg(long, value_name = "COUNT")]
    max_rollouts: Option<NonZeroUsize>,
    /// Wait for the last rollouts too, and fail unless they become available
    #[arg(long, conflicts_with = "dry_run")]
    wait: bool,
}

/// All that one command writes is one change.
pub struct Pacing<'a> {
    selected: &'a Selected,
    waits: bool,
    pacer: RefCell<Pacer>,
    /// False during the first pass, so that writes which need no place, such as fixes, go first.
    is_open: Cell<bool>,
    /// The restarted workloads that were not healthy before.
    unhealthy: RefCell<BTreeSet<Reference>>,
}

fn causes() -> Causes {
    Causes::from([String::new()])
}

impl PacingFlags {
    pub fn for_selected<'a>(&self, selected: &'a Selected) -> Pacing<'a> {
        let policies = selected.policies.iter().flatten();
        let controllers = policies.flat_map(|it| &it.settings.controller);
        let stated = controllers.map(|it| it.max_rollouts).min();
        let places = self.max_rollouts.or(stated);
        Pacing {
            selected,
            waits: self.wait,
            pacer: Pacer::new(places.unwrap_or_else(default_max_rollouts), Vec::new()).into(),
            is_open: Cell::new(false),
            unhealthy: RefCell::default(),
        }
    }
}

impl Pacing<'_> {
    /// Whether the write may be made now.
    pub fn admit(&self, resource: &Resource, object: &Reference, restart: &Restart) -> bool {
        if restart.was_healthy && !self.is_open.get() {
            return false;
        }
        if !restart.was_healthy {
            self.unhealthy.borrow_mut().insert(object.clone());
        }
        let workload = (object, resource.plural());
        (self.pacer.borrow_mut()).admit(workload, restart, causes(), now()) == Turn::Go
    }

    /// Works on every target, and shows each once. `work` asks [`Self::admit`] before a restart.
    pub async fn run(
        &self,
        work: impl AsyncFn(&Checker, &Resource, &Reference) -> Report,
        mut show: impl FnMut(&SelectedObject, &Report) -> Result<()>,
    ) -> Result<Status> {
        let selected = self.selected;
        let mut line = VecDeque::new();
        let mut run_on = async |targets: &[SelectedObject], line: &mut VecDeque<_>| {
            let settle = |target: &SelectedObject, report: Report| {
                if report.is_waiting {
                    line.push_back((target.clone(), report));
                    return Ok(());
                }
                if report.outcome != Outcome::Changed {
                    (self.pacer.borrow_mut()).retain(|it| it.object != target.reference);
                    self.unhealthy.borrow_mut().remove(&target.reference);
                }
                show(target, &report)
            };
            selected.run_on(targets, &work, settle).await
        };
        run_on(&selected.targets, &mut line).await?;
        self.is_open.set(true);
        while !line.is_empty() {
            self.poll_while(|pacer| pacer.turn(&causes(), true, &[]) == Turn::Wait)
                .await?;
            if !self.failed().is_empty() {
                break;
            }
            if let Some((target, _)) = line.pop_front() {
                run_on(slice::from_ref(&target), &mut line).await?;
            }
        }
        for (target, report) in &line {
            show(target, report)?;
        }
        if self.waits {
            let is_rolling = |it: &Rollout| !it.has_failed();
            self.poll_while(|pacer| pacer.rollouts().iter().any(is_rolling))
                .await?;
        }
        let findings = self.findings(!line.is_empty());
        findings.show();
        Ok(Status::of_findings(&findings))
    }

    fn failed(&self) -> Vec<Reference> {
        let pacer = self.pacer.borrow();
        let failed = pacer.rollouts().iter().filter(|it| it.has_failed());
        failed.map(|it| it.object.clone()).collect()
    }

    /// Polls while `test` holds. This always ends, since a rollout that makes no progress fails.
    async fn poll_while(&self, test: impl Fn(&Pacer) -> bool) -> Result<()> {
        let mut answered = Instant::now();
        while test(&self.pacer.borrow()) {
            sleep(POLL).await;
            match self.poll().await {
                Ok(()) => answered = Instant::now(),
                Err(error) if error.is_forbidden() || answered.elapsed() > LONGEST_OUTAGE => {
                    return Err(error)
                        .context("cannot follow the rollouts, so no more are started");
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    async fn poll(&self) -> Result<(), inlay_cluster::Error> {
        let rollouts = self.pacer.borrow().rollouts().to_vec();
        for rollout in rollouts.iter().filter(|it| !it.has_failed()) {
            let stored = rollout.read(self.selected.checker.client()).await?;
            (self.pacer.borrow_mut()).observe(rollout, stored.as_ref(), now());
        }
        Ok(())
    }

    fn findings(&self, has_held: bool) -> Vec<Diagnostic> {
        let failed = self.failed().into_iter();
        let mut findings = Vec::from_iter(failed.map(|object| {
            Diagnostic::error(format!("{object} was healthy, and has failed to roll out"))
        }));
        if has_held {
            findings.push(Diagnostic::note(
                "the rest is held; correct the cause and run the command again, or only run it \
                 again to go on",
            ));
        }
        let unhealthy = self.unhealthy.borrow();
        findings.extend(unhealthy.iter().filter(|_| self.waits).map(|object| {
            Diagnostic::warning(format!(
                "{object} was not healthy before, so it is not waited for"
            ))
        }));
        findings
    }
}
