//! What the rules' patches and checks share on their way through one request.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;

use super::matching;
use super::selection::Selected;
use crate::problem::{Cause, Problem};
use crate::render::Context;
use crate::report::{self, Report};
use crate::settings::FailurePolicy;
use crate::trace::{Reason, Step, Subject};

pub(super) struct Pipeline<'p, 'a> {
    pub context: &'p mut Context<'a>,
    pub report: &'p mut Report,
    pub rules: &'p [Selected],
    pub budget: &'p Budget,
    /// Pays for the runs that only an update needs, such as the check of idempotence, so that an
    /// update costs a rule no more than a create.
    pub second_runs: &'p Budget,
    /// The refusals from calls of `invalid`. They count even if the template fails afterwards.
    pub refusals: Vec<Problem>,
    /// One trace step for each rule that has had its turn.
    pub steps: Vec<Step>,
}

impl<'p, 'a> Pipeline<'p, 'a> {
    pub fn new(
        context: &'p mut Context<'a>,
        report: &'p mut Report,
        rules: &'p [Selected],
        (budget, second_runs): (&'p Budget, &'p Budget),
    ) -> Self {
        let (refusals, steps) = (Vec::new(), Vec::new());
        Self {
            context,
            report,
            rules,
            budget,
            second_runs,
            refusals,
            steps,
        }
    }

    pub fn is_traced(&self) -> bool {
        self.report.steps.is_some()
    }

    pub fn pass_over_all(&mut self, reason: Reason) {
        self.steps = self.rules.iter().map(|it| new_step(it, reason)).collect();
    }

    /// Hands the steps to the trace, and gives the refusals.
    pub fn finish(self) -> Vec<Problem> {
        if let Some(steps) = &mut self.report.steps {
            steps.extend(self.steps);
        }
        self.refusals
    }

    /// Returns why the rule does not match `object`, or `None` if it does.
    pub fn mismatch(
        &mut self,
        selected: &Selected,
        object: &Json,
    ) -> Result<Option<Reason>, Problem> {
        let request = self.context.request;
        if let Some(reason) = matching::mismatch(self.context, selected, object, self.budget)? {
            return Ok(Some(reason));
        }
        // Exempt Kubernetes' controllers, except on a Scale or an Eviction: a user can make an
        // autoscaler send a Scale for them.
        if selected.is_implied
            && selected.parent.is_none()
            && request.requester.is_kubernetes_controller()
        {
            return Ok(Some(Reason::SystemRequest));
        }
        if !selected.is_for_version {
            let warning = Problem::new(format!(
                "the rule did not run: it is for {}, and the request is for {}; have the policy's \
                 rules list only the first, so that the API server converts such requests",
                selected.kind.kind.api_version(),
                request.kind.api_version(),
            ));
            self.report.warn(warning.about(&selected.rule.origin("")));
            return Ok(Some(Reason::OtherVersion));
        }
        let is_template_of_controller = selected.kind.pod_template.is_some()
            && matching::is_left_to_controller(request, selected, self.budget)?;
        Ok(is_template_of_controller.then_some(Reason::Revision))
    }

    /// The stored object, if the request updates it and the rule is for it.
    pub fn matching_stored(&mut self, selected: &Selected) -> Result<Option<&'a Json>, Problem> {
        let request = self.context.request;
        match request
            .stored
            .as_ref()
            .filter(|_| request.operation == Operation::Update)
        {
            Some(stored) if self.mismatch(selected, stored)?.is_none() => Ok(Some(stored)),
            _ => Ok(None),
        }
    }

    /// Completes the trace step of the rule at `index`. A failure that the rule's `failurePolicy`
    /// ignores becomes a warning, and is returned as `Ok(Err(cause))`.
    pub fn conclude<T>(
        &mut self,
        index: usize,
        outcome: Result<T, Problem>,
    ) -> Result<Result<T, Cause>, Problem> {
        let (Some(Selected { rule, .. }), Some(step)) =
            (self.rules.get(index), self.steps.get_mut(index))
        else {
            return outcome.map(Ok);
        };
        let outcome = outcome.map_err(|problem| problem.or_about(&rule.origin("")));
        for read in self.context.gate.take_log() {
            if !step.reads.contains(&read) {
                step.reads.push(read);
            }
        }
        step.failure = outcome
            .as_ref()
            .err()
            .map(report::failure)
            .or(step.failure.take());
        match outcome {
            Err(problem)
                if rule.failure_policy == FailurePolicy::Ignore
                    && !matches!(problem.cause, Cause::Limit | Cause::NotIdempotent) =>
            {
                let cause = problem.cause;
                self.report.warn(
                    problem.followed_by("the rule is skipped, as its failurePolicy is Ignore"),
                );
                Ok(Err(cause))
            }
            outcome => outcome.map(Ok),
        }
    }
}

pub(super) fn new_step(selected: &Selected, reason: Reason) -> Step {
    Step::new(Subject::Rule(selected.rule.name.clone()), reason)
}
