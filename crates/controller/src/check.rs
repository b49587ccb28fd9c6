//! Checks one object with [`Checker`], and converts the report into a result for the index.

use hyper::StatusCode;
use inlay_cluster::rollout::{Causes, Restart, Workload};
use inlay_cluster::{Checker, Error, Failure, Outcome, Report};
use inlay_kubernetes::Reference;
use inlay_policy::trace::{Access, Step, Subject};

use crate::events::Warning;
use crate::index::{CheckResult, Job, Reads, State};
use crate::pacing::Pacing;
use crate::plan::{Facts, fingerprint};

pub struct Checked {
    pub result: CheckResult,
    /// Why the object is not known to be current.
    pub warning: Option<Warning>,
}

pub async fn check(checker: &Checker, pacing: &Pacing<'_>, job: &Job<Facts>) -> Checked {
    let (object, facts) = (&*job.key.0, &job.observed.facts);
    // If the write fails, the dry run tells why.
    if job.writes_first
        && let Ok(written) = facts.resource.refresh(checker.client(), object, None).await
    {
        let written = Some(fingerprint(&written.object));
        let result = CheckResult {
            state: State::Unconfirmed,
            reads: None,
            written: written.filter(|written| *written != job.observed.fingerprint),
        };
        let warning = None;
        return Checked { result, warning };
    }
    let may_restart = async |report: &Report, restart: Restart| {
        let (workload, causes) = (
            (object, facts.resource.plural()),
            causes_of(report, pacing, job),
        );
        pacing.admit(workload, &restart, causes).await
    };
    let report = (checker.refresh_paced(&facts.resource, object, &may_restart)).await;
    if !report.is_waiting {
        pacing.stop_waiting(object);
    }
    checked(&report, checker, job)
}

pub fn checked(report: &Report, checker: &Checker, job: &Job<Facts>) -> Checked {
    let states = report.failures.iter().map(state_after);
    let state = match report.outcome {
        Outcome::Gone => State::Gone,
        _ if report.is_waiting => states.max().unwrap_or(State::Waiting),
        _ => states.max().unwrap_or(State::Current),
    };
    let note = Vec::from_iter(report.failures.iter().map(Failure::to_string)).join("; ");
    let reason = match state {
        State::NotSeen => "NotFollowed",
        _ => "RefreshFailed",
    };
    let has_steps = report.steps().next().is_some();
    let reads = (has_steps || state == State::Current).then(|| reads_of(report, checker, job));
    Checked {
        result: CheckResult {
            state,
            reads,
            written: report.written.as_ref().map(fingerprint),
        },
        warning: (!note.is_empty()).then_some(Warning { reason, note }),
    }
}

/// Why the write is needed: the sources that were seen to change. After downtime or new settings
/// those are unknown, so the causes are the rules that change the object and the sources read.
fn causes_of(report: &Report, pacing: &Pacing<'_>, job: &Job<Facts>) -> Causes {
    let object = &job.key.0;
    let mut causes = pacing.causes_of(object);
    causes.extend(job.changed.iter().flatten().map(ToString::to_string));
    if job.changed.is_some() && !causes.is_empty() {
        return causes;
    }
    for step in report.steps().filter(|step| !step.changed.is_empty()) {
        let sources = step.reads.iter().filter_map(|read| read.source.as_ref());
        causes.extend(sources.map(ToString::to_string));
        if matches!(step.subject, Subject::Rule(_)) {
            causes.insert(step.subject.to_string());
        }
    }
    if causes.is_empty() || job.observed.facts.selects_namespace {
        causes.insert(Reference::new("v1", "Namespace", "", &object.namespace).to_string());
    }
    causes
}

pub fn state_after(failure: &Failure) -> State {
    match failure {
        Failure::Request(error) if !is_lasting(error) => State::Unavailable,
        Failure::ListBehind(_) | Failure::StillStale | Failure::Unpaced(_) => State::Unavailable,
        Failure::NoTrace | Failure::RuleNotRun(_) | Failure::Unfollowed(_) => State::NotSeen,
        Failure::Request(_) | Failure::Policy(_) | Failure::Held { .. } | Failure::NotRun(_) => {
            State::Failed
        }
    }
}

fn is_lasting(error: &Error) -> bool {
    let passing = [
        StatusCode::UNAUTHORIZED,
        StatusCode::CONFLICT,
        StatusCode::TOO_MANY_REQUESTS,
    ];
    let code = error.code();
    code.is_some_and(|code| code.is_client_error() && !passing.contains(&code))
}

fn reads_of(report: &Report, checker: &Checker, job: &Job<Facts>) -> Reads {
    let is_followed = |step: &&Step| match &step.subject {
        Subject::Rule(name) => checker.install().has_rule(name),
        _ => true,
    };
    let (followed, others): (Vec<_>, Vec<_>) = report.steps().partition(is_followed);
    let mut reads = Reads {
        needs_dry_run: others.iter().any(|step| !step.sets.is_empty()),
        ..Reads::default()
    };
    for read in followed.iter().flat_map(|step| &step.reads) {
        match (read.source.clone(), read.access) {
            (None, _) => reads.has_hidden = true,
            (Some(source), Access::Denied) => reads.denied.push(source),
            (Some(source), _) => reads.allowed.push(source),
        }
    }
    // The policy server's copy of a list may be behind.
    reads.needs_dry_run |= reads.has_hidden || reads.allowed.iter().any(Reference::is_list);
    // Only a dry run shows whether the write has to wait for its turn.
    reads.needs_dry_run |= report.after.as_ref().and_then(Workload::of).is_some();
    // The Namespace's labels decide whether a rule applies, though no template reads them.
    let namespace = &job.key.0.namespace;
    if job.observed.facts.selects_namespace && !namespace.is_empty() {
        let namespace = Reference::new("v1", "Namespace", "", namespace);
        reads.allowed.push(namespace);
    }
    reads
}
