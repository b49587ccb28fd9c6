//! Tells from the trace and the stored object whether a target is stale, and refreshes it.

use inlay_policy::trace::{Reason, Subject, Trace};

use crate::admission::{DryRun, content, retry_on_conflict};
use crate::client::Client;
use crate::error::Error;
use crate::install::RuleMatch;
use crate::selected::SelectedObject;

/// What a check or a refresh found.
#[derive(Debug)]
pub struct RefreshResult {
    /// What became of the object, or would.
    pub outcome: RefreshOutcome,
    /// What did not work. One patch may fail while another changes the object.
    pub failures: Vec<Failure>,
    /// The dry run, unless that failed.
    pub dry_run: Option<DryRun>,
}

/// What became of an object, or would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefreshOutcome {
    /// Admission changes it.
    Changed,
    /// It stays as it is.
    Unchanged,
    /// No policy is sent it.
    NotSent,
    /// It no longer exists.
    Gone,
}

/// Why an object may still be stale.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A request failed.
    #[error("{0}")]
    Request(Error),
    /// A patch failed, or the policy refuses the update. These are the policy's words.
    #[error("{0}")]
    Policy(String),
    /// The policy saw the annotation, and did not run it.
    #[error("its patch did not run: {0}")]
    NotRun(Reason),
    /// A policy should have seen the write, and none said so.
    #[error(
        "no policy reported on it; is the policy installed for its kind? A module that is older \
         than this command gives no trace, and must be upgraded"
    )]
    NoTrace,
    /// The real write did less than the dry run.
    #[error("it is still stale after the write; a source is changing, or a patch failed this time")]
    StillStale,
}

impl Failure {
    /// Each refusal and failed step of a trace.
    pub fn all_in(trace: &Trace) -> Vec<Self> {
        let mut messages: Vec<&String> = Vec::new();
        for policy in &trace.policies {
            let failures = policy.steps.iter().filter_map(|step| step.failure.as_ref());
            for message in policy.refusals.iter().chain(failures) {
                if !messages.iter().any(|known| known.contains(message)) {
                    messages.push(message);
                }
            }
        }
        messages.into_iter().cloned().map(Self::Policy).collect()
    }
}

impl SelectedObject {
    /// Asks what a refresh would do, and writes nothing.
    pub async fn check(&self, client: &Client) -> RefreshResult {
        self.try_check(client)
            .await
            .unwrap_or_else(RefreshResult::of_error)
    }

    /// Has admission run again, if that changes the object.
    pub async fn refresh(&self, client: &Client) -> RefreshResult {
        let report = retry_on_conflict(|| self.try_refresh(client)).await;
        report.unwrap_or_else(RefreshResult::of_error)
    }

    async fn try_check(&self, client: &Client) -> Result<RefreshResult, Error> {
        let dry_run = self.resource.dry_run(client, &self.reference).await?;
        let outcome = match &dry_run.trace {
            None => RefreshOutcome::NotSent,
            Some(_) if dry_run.is_stale() => RefreshOutcome::Changed,
            Some(_) => RefreshOutcome::Unchanged,
        };
        Ok(RefreshResult {
            outcome,
            failures: self.failures(&dry_run),
            dry_run: Some(dry_run),
        })
    }

    async fn try_refresh(&self, client: &Client) -> Result<RefreshResult, Error> {
        let mut report = self.try_check(client).await?;
        let Some(dry_run) = report.dry_run.as_mut().filter(|each| each.is_stale()) else {
            return Ok(report);
        };
        let version = dry_run.resource_version.as_deref();
        let written = self
            .resource
            .refresh(client, &self.reference, version)
            .await?;
        dry_run.warnings = written.warnings;
        if !written.is_changed {
            report.outcome = RefreshOutcome::Unchanged;
        }
        // A real write has no trace. If it differs from the dry run, ask again.
        if content(written.object) != dry_run.after {
            let again = self.try_check(client).await?;
            report.failures = again.failures;
            if again.outcome == RefreshOutcome::Changed {
                report.failures.push(Failure::StillStale);
            }
        }
        Ok(report)
    }

    fn failures(&self, dry_run: &DryRun) -> Vec<Failure> {
        let Some(trace) = &dry_run.trace else {
            // An older module runs its rules too, and only the change shows that.
            let is_expected = self.has_patch
                || self.rule_match == RuleMatch::Yes
                || (self.rule_match == RuleMatch::Maybe && dry_run.before != dry_run.after);
            return Vec::from_iter(is_expected.then_some(Failure::NoTrace));
        };
        let mut failures = Failure::all_in(trace);
        let (annotations, rules): (Vec<_>, Vec<_>) = trace
            .steps()
            .partition(|step| matches!(step.subject, Subject::Annotation(_)));
        if failures.is_empty() {
            let is_missed = (self.has_patch && annotations.is_empty())
                || (self.rule_match == RuleMatch::Yes && rules.is_empty());
            failures.extend(is_missed.then_some(Failure::NoTrace));
            let idle = annotations
                .iter()
                .filter(|step| self.has_patch && !step.ran() && step.reason != Reason::Copy);
            failures.extend(idle.map(|step| Failure::NotRun(step.reason)));
        }
        failures
    }
}

impl RefreshResult {
    fn of_error(error: Error) -> Self {
        let (outcome, failures) = match error.is_not_found() {
            true => (RefreshOutcome::Gone, Vec::new()),
            false => (RefreshOutcome::Unchanged, vec![Failure::Request(error)]),
        };
        Self {
            outcome,
            failures,
            dry_run: None,
        }
    }
}
