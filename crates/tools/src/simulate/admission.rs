//! The answer of all the policies to one request.

use std::collections::BTreeSet;

use inlay_policy::Cause;
use inlay_policy::trace::{PolicyTrace, Step, Trace};
use serde_json::Value;

use crate::output::diagnostic::Diagnostic;

/// The answer of all the policies.
#[derive(Default)]
pub struct Admission {
    /// The object as it is admitted; `None` if it is refused.
    pub object: Option<Value>,
    /// Whether that differs from the sent one.
    pub is_changed: bool,
    /// The warnings, and the reasons for a refusal.
    pub findings: Vec<Finding>,
    /// What each policy did. It is empty unless the simulator traces.
    pub trace: Trace,
}

/// A warning or, if it is an error, a reason for the refusal.
pub struct Finding {
    /// Its words and its place.
    pub diagnostic: Diagnostic,
    /// What caused the problem.
    pub cause: Cause,
}

impl Admission {
    /// The reasons for a refusal.
    pub fn refusals(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.diagnostics().filter(|each| each.is_error())
    }

    /// The warnings.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.diagnostics().filter(|each| !each.is_error())
    }

    fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> + Clone {
        self.findings.iter().map(|finding| &finding.diagnostic)
    }
}

impl Finding {
    pub(crate) fn is_not_idempotent(&self) -> bool {
        self.cause == Cause::NotIdempotent
    }
}

/// Adds the `steps` that did not run to the trace. A rule that is in several policies is listed
/// only where it ran, or once if it ran nowhere.
pub(crate) fn add_idle_steps(trace: &mut Trace, mut steps: Vec<Step>) {
    steps.retain(|step| !step.ran() && step.failure.is_none());
    let mut idle = PolicyTrace::default();
    idle.steps = steps;
    trace.policies.push(idle);
    let ran = trace.steps().filter(|step| step.ran());
    let mut told: BTreeSet<String> = ran.map(|step| step.subject.to_string()).collect();
    for policy in &mut trace.policies {
        policy
            .steps
            .retain(|step| step.ran() || told.insert(step.subject.to_string()));
    }
}
