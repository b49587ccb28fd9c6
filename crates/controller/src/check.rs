//! One check of one object: a dry run, and then a write if Inlay would change it.

use hyper::StatusCode;
use inlay_cluster::{Client, Error, Failure, RuleMatch, retry_on_conflict};
use inlay_policy::Reference;
use inlay_policy::trace::{Access, Reason, Step, Subject, Trace};
use kube::ResourceExt;

use crate::events::Warning;
use crate::index::{CheckResult, State};
use crate::plan::{FollowPlan, Followed, fingerprint};

pub struct Checked {
    pub result: CheckResult,
    /// What the object's owner should know.
    pub warning: Option<Warning>,
    /// Why the API server or a webhook gave no answer.
    pub outage: Option<Error>,
}

pub async fn check(
    client: &Client,
    plan: &FollowPlan,
    object: &Reference,
    facts: &Followed,
) -> Checked {
    let checked = retry_on_conflict(|| try_check(client, plan, object, facts)).await;
    checked.unwrap_or_else(|error| Checked::new(State::Unavailable).after(error))
}

/// Only a conflict is an error. After any other failed write the dry run's reads still hold.
async fn try_check(
    client: &Client,
    plan: &FollowPlan,
    object: &Reference,
    facts: &Followed,
) -> Result<Checked, Error> {
    let traced = match facts.resource.trace(client, object).await {
        Ok(traced) => traced,
        Err(error) => return Ok(Checked::new(State::Unavailable).after(error)),
    };
    let nothing = Trace::default();
    let trace = traced.trace.as_ref().unwrap_or(&nothing);
    if !is_unattended(trace, plan) {
        return Ok(Checked::new(State::NotSeen));
    }
    let mut checked = Checked::of_trace(trace, facts);
    let (read, denied) = reads_of(trace, plan);
    checked.result.reads = Some([read, implied_reads(object, facts)].concat());
    checked.result.denied = denied;
    if !traced.is_changed() {
        return Ok(checked);
    }
    let version = traced.object.resource_version();
    match facts
        .resource
        .refresh(client, object, version.as_deref())
        .await
    {
        Err(error) if error.is_conflict() => return Err(error),
        Err(error) => return Ok(checked.after(error)),
        Ok(written) => {
            checked.result.written = written.is_changed.then(|| fingerprint(&written.object));
            // A real write has no trace. A patch that failed only this time leaves a warning.
            let is_new = |warning| !traced.warnings.contains(warning);
            if checked.result.state == State::Current && written.warnings.iter().any(is_new) {
                checked.result.state = State::NotSeen;
            }
        }
    }
    Ok(checked)
}

/// A policy that does not know its controller yet would lend an annotation the controller's
/// rights, and would change the object for an unfollowed rule alone. Nothing is written until it does.
fn is_unattended(trace: &Trace, plan: &FollowPlan) -> bool {
    // An annotation's run may change only the receipt, which is not among the step's paths.
    let may_change = |step: &&Step| match step.subject {
        Subject::Annotation(_) => step.ran(),
        _ => !step.changed.is_empty(),
    };
    let changers = Vec::from_iter(trace.steps().filter(may_change));
    changers.is_empty() || changers.iter().any(|step| is_followed(step, plan))
}

fn is_followed(step: &Step, plan: &FollowPlan) -> bool {
    match &step.subject {
        Subject::Rule(name) => plan.follows_rule(name),
        _ => true,
    }
}

/// What was read, and what was asked for in vain. A name that the trace hides cannot be watched.
fn reads_of(trace: &Trace, plan: &FollowPlan) -> (Vec<Reference>, Vec<Reference>) {
    let (mut allowed, mut denied) = (Vec::new(), Vec::new());
    let followed = trace.steps().filter(|step| is_followed(step, plan));
    for read in followed.flat_map(|step| &step.reads) {
        match read.access {
            Access::Denied => denied.extend(read.source.clone()),
            _ => allowed.extend(read.source.clone()),
        }
    }
    (allowed, denied)
}

/// What decides about the object, though no template reads it.
fn implied_reads(object: &Reference, facts: &Followed) -> Vec<Reference> {
    let namespace = (facts.selects_namespace && !object.namespace.is_empty())
        .then(|| Reference::new("v1", "Namespace", "", &object.namespace));
    Vec::from_iter(namespace)
}

impl Checked {
    fn new(state: State) -> Self {
        Self {
            result: CheckResult {
                state,
                reads: None,
                denied: Vec::new(),
                written: None,
            },
            warning: None,
            outage: None,
        }
    }

    fn with_warning(mut self, state: State, reason: &'static str, note: String) -> Self {
        self.result.state = state;
        self.warning = Some(Warning { reason, note });
        self
    }

    fn of_trace(trace: &Trace, facts: &Followed) -> Self {
        let failures = Failure::all_in(trace);
        let annotation = trace
            .steps()
            .find(|step| matches!(step.subject, Subject::Annotation(_)));
        let has_step = |name: &String| {
            let mut steps = trace.steps();
            steps.any(|step| {
                step.reason != Reason::NotFollowed
                    && matches!(&step.subject, Subject::Rule(rule) if rule == name)
            })
        };
        let missed = facts.rules.iter().filter(|(name, _)| !has_step(name));
        let missed = missed.map(|(_, rule_match)| *rule_match).max();
        let current = Self::new(State::Current);
        match annotation.map(|step| step.reason) {
            _ if !failures.is_empty() => {
                let note = Vec::from_iter(failures.iter().map(Failure::to_string)).join("; ");
                current.with_warning(State::Failed, "RefreshFailed", note)
            }
            None if facts.has_patch => Self::new(State::NotSeen),
            _ if missed == Some(RuleMatch::Yes) => Self::new(State::NotSeen),
            _ if missed.is_some() => Self::new(State::NotSelected),
            _ => current,
        }
    }

    /// An outage makes no Event: one for every object would only add to the load.
    fn after(mut self, error: Error) -> Self {
        let passing = [
            StatusCode::UNAUTHORIZED,
            StatusCode::CONFLICT,
            StatusCode::TOO_MANY_REQUESTS,
        ];
        match error.code() {
            _ if error.is_not_found() => Self::new(State::Gone),
            Some(code) if code.is_client_error() && !passing.contains(&code) => {
                self.with_warning(State::Failed, "RefreshFailed", without_values(&error))
            }
            _ => {
                self.result.state = State::Unavailable;
                self.outage = Some(error);
                self
            }
        }
    }
}

/// The API server quotes an invalid value, which may be a Secret's, and many may read Events.
fn without_values(error: &Error) -> String {
    let causes = match error {
        Error::Api(status) if status.is_invalid() => {
            status.details.iter().flat_map(|it| &it.causes)
        }
        _ => return error.to_string(),
    };
    let fields = Vec::from_iter(causes.map(|cause| cause.field.as_str())).join(", ");
    format!("the patched object is not valid at: {fields}; inlay diff shows the API server's words")
}
