//! The administrator's rules: every patch in order, then every check on the final object.

mod execution;
mod matching;
mod pod_template;
mod selection;
mod sources;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;

use crate::object::{diff, metadata, overruled};
use crate::problem::{Cause, Origin, Problem};
use crate::render::{Renderer, idempotence};
use crate::report::{self, Report};
use crate::settings::{FailurePolicy, Rule};
use crate::trace::{self, Reason, Step, Subject};
use execution::Execution;
pub(crate) use selection::{Selected, for_request};

/// The kubectl commands with which a person changes single fields.
const KUBECTL_EDITS: [&str; 5] = [
    "kubectl-annotate",
    "kubectl-edit",
    "kubectl-label",
    "kubectl-patch",
    "kubectl-set",
];

/// The object after every rule, or all that is wrong with it.
pub(crate) fn admit(
    renderer: &mut Renderer<'_>,
    report: &mut Report,
    rules: &[Selected],
    object: Json,
    budget: &Budget,
) -> Result<Json, Vec<Problem>> {
    let mut pipeline = Pipeline {
        renderer,
        report,
        budget,
        refusals: Vec::new(),
    };
    let outcome = pipeline.run(rules, object);
    let mut refusals = pipeline.refusals;
    match outcome {
        Ok(object) if refusals.is_empty() => Ok(object),
        outcome => {
            refusals.extend(outcome.err());
            Err(refusals)
        }
    }
}

struct Pipeline<'p, 'a> {
    renderer: &'p mut Renderer<'a>,
    report: &'p mut Report,
    budget: &'p Budget,
    /// What templates have called invalid, which stands even if they then fail.
    refusals: Vec<Problem>,
}

impl Pipeline<'_, '_> {
    fn run(&mut self, rules: &[Selected], mut object: Json) -> Result<Json, Problem> {
        if rules.is_empty() {
            return Ok(object);
        }
        if matching::changes_only_finalizers(self.renderer.request, &object, self.budget)? {
            for selected in rules {
                self.report
                    .trace(|| new_step(&selected.rule, Reason::OnlyFinalizers));
            }
            return Ok(object);
        }
        let mut to_check = Vec::new();
        for selected in rules {
            let mut step = new_step(&selected.rule, Reason::Matched);
            let outcome = self.patch(selected, &object, &mut step);
            let has_matched = step.ran();
            let position = self.report.steps.as_ref().map(Vec::len);
            self.report.trace(|| step);
            match self.conclude(&selected.rule, position, outcome)? {
                Some(patched) => object = patched,
                None => continue,
            }
            to_check.push((selected, has_matched, position));
        }
        let matched = to_check
            .iter()
            .filter(|(selected, has_matched, _)| *has_matched && selected.rule.patches());
        self.warn_of_second_rollout(&matched.map(|entry| entry.0).collect::<Vec<_>>(), &object);
        for (selected, has_matched, position) in to_check {
            let outcome = self.validate(selected, has_matched, position, &object);
            match self.conclude(&selected.rule, position, outcome) {
                Err(problem) if problem.cause == Cause::Limit => return Err(problem),
                outcome => self.refusals.extend(outcome.err()),
            }
        }
        Ok(object)
    }

    /// Why the rule does not run on `object`, if it does not.
    fn mismatch(&mut self, selected: &Selected, object: &Json) -> Result<Option<Reason>, Problem> {
        let request = self.renderer.request;
        if let Some(reason) = matching::mismatch(self.renderer, selected, object, self.budget)? {
            return Ok(Some(reason));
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
        // Once anything changes, every rule runs, or an annotation could get past one.
        if request.is_unattended
            && !selected.rule.follow
            && let Some(stored) = request.updated()
            && !metadata::is_changed_besides(&[], stored, object, self.budget)?
        {
            return Ok(Some(Reason::NotFollowed));
        }
        let is_template_of_controller = selected.kind.pod_template.is_some()
            && matching::is_left_to_controller(request, selected, self.budget)?;
        Ok(is_template_of_controller.then_some(Reason::Revision))
    }

    fn patch(
        &mut self,
        selected: &Selected,
        object: &Json,
        step: &mut Step,
    ) -> Result<Json, Problem> {
        let (request, rule) = (self.renderer.request, &selected.rule);
        if let Some(reason) = self.mismatch(selected, object)? {
            step.reason = reason;
            return Ok(object.clone());
        }
        if rule.patches() && matching::is_left_to_controller(request, selected, self.budget)? {
            step.reason = Reason::Revision;
            return Ok(object.clone());
        }
        step.rights = Some(trace::Rights::Policy);
        if request.operation == Operation::Delete {
            return Ok(object.clone());
        }
        let mut execution = Execution::new(self.renderer, selected, self.budget);
        execution.run.lists_named_fields = self.report.steps.is_some();
        let result = execution.patch(object);
        let (mut notes, invalidity) = execution.finish();
        self.refusals.extend(invalidity);
        self.report.warn_of_all(std::mem::take(&mut notes.warnings));
        let result = result?;
        if self.report.steps.is_some() {
            report::record_fields(
                step,
                &notes.set_fields(),
                (object, &result),
                notes.has_secret_keys,
            )?;
        }
        if result.is_same_node(object) {
            return Ok(result);
        }
        // A Pod that is made from a patched template meets the rule again.
        if request.operation == Operation::Update || selected.kind.pod_template.is_some() {
            self.check_idempotence(selected, &result, notes.has_secret_keys)?;
        }
        if !notes.has_secret_keys {
            self.warn_of_overruled(rule, object, &result)?;
        }
        self.report.changed_by_rules.push(rule.name.clone());
        Ok(result)
    }

    fn check_idempotence(
        &mut self,
        selected: &Selected,
        result: &Json,
        is_secret: bool,
    ) -> Result<(), Problem> {
        let budget = &self.renderer.second_runs.clone();
        if matching::mismatch(self.renderer, selected, result, budget)?.is_some() {
            return Ok(());
        }
        let second_run = Execution::new(self.renderer, selected, budget).patch(result);
        let Some(field) = idempotence::changed_again(result, second_run, budget)?
            .into_iter()
            .next()
        else {
            return Ok(());
        };
        let problem = idempotence::problem(&field, result, is_secret, budget)?;
        Err(problem.followed_by(match selected.kind.pod_template {
            Some(_) => "guard it, since the rule runs on the template and again on each Pod",
            None => "guard it, or set the rule's operations to [CREATE]",
        }))
    }

    /// Rules that are each idempotent need not be so together, as when a later one adds a container.
    fn warn_of_second_rollout(&mut self, matched: &[&Selected], result: &Json) {
        let is_workload = matched
            .iter()
            .any(|selected| selected.kind.pod_template.is_some());
        if matched.len() < 2 || !is_workload || self.report.changed_by_rules.is_empty() {
            return;
        }
        let budget = self.renderer.second_runs.clone();
        let (mut object, mut first_to_change) = (result.clone(), None);
        for selected in matched {
            // This is only advice, so a failure counts as no change.
            if let Ok(again) = Execution::new(self.renderer, selected, &budget).patch(&object)
                && !again.is_same_node(&object)
            {
                first_to_change.get_or_insert(&selected.rule);
                object = again;
            }
        }
        self.renderer.gate.take_log();
        if let Some(rule) = first_to_change.filter(|_| object.equals(result, &budget) == Ok(false))
        {
            let message = "the rule would change what a later rule has added, so the workload's next \
                update will roll it out again; put the later rule first";
            self.report
                .warn(Problem::new(message).about(&rule.origin("")));
        }
    }

    fn warn_of_overruled(
        &mut self,
        rule: &Rule,
        given: &Json,
        result: &Json,
    ) -> Result<(), Problem> {
        let request = self.renderer.request;
        if let Some(stored) = request.updated()
            && request
                .field_manager
                .is_some_and(|name| KUBECTL_EDITS.contains(&name))
        {
            let budget = &self.renderer.second_runs.clone();
            let changed = diff::fields(given, result, budget)?;
            let warning = overruled::warning(&changed, stored, &request.sent, budget)?;
            self.report
                .warn_of_all(warning.map(|it| it.about(&rule.origin(""))));
        }
        Ok(())
    }

    /// A later patch may have brought the object within the rule, so it is matched once more.
    fn validate(
        &mut self,
        selected: &Selected,
        has_matched: bool,
        position: Option<usize>,
        object: &Json,
    ) -> Result<(), Problem> {
        let Some(source) = &selected.rule.validate else {
            return Ok(());
        };
        if !has_matched && self.mismatch(selected, object)?.is_some() {
            return Ok(());
        }
        let mut execution = Execution::new(self.renderer, selected, self.budget);
        let outcome = execution.validate(source, object);
        let (notes, invalidity) = execution.finish();
        if let Some(step) = self.report.step_at(position) {
            (step.reason, step.rights) = (Reason::Matched, Some(trace::Rights::Policy));
            step.failure = invalidity.as_ref().map(report::failure);
        }
        self.refusals.extend(invalidity);
        self.report.warn_of_all(notes.warnings);
        outcome
    }

    /// Completes the rule's step of the trace. A failure becomes a warning and `None`, if the
    /// rule's `failurePolicy` allows.
    fn conclude<T>(
        &mut self,
        rule: &Rule,
        position: Option<usize>,
        outcome: Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let outcome = outcome.map_err(|problem| match problem.origin {
            Origin::Request => problem.about(&rule.origin("")),
            _ => problem,
        });
        if let Some(step) = self.report.step_at(position) {
            let reads = self.renderer.gate.take_log();
            let new: Vec<_> = reads
                .into_iter()
                .filter(|read| !step.reads.contains(read))
                .collect();
            step.reads.extend(new);
            step.failure = outcome
                .as_ref()
                .err()
                .map(report::failure)
                .or(step.failure.take());
        }
        match outcome {
            Err(problem)
                if rule.failure_policy == FailurePolicy::Ignore
                    && !matches!(problem.cause, Cause::Limit | Cause::Unsettled) =>
            {
                self.report.warn(
                    problem.followed_by("the rule is skipped, as its failurePolicy is Ignore"),
                );
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }
}

fn new_step(rule: &Rule, reason: Reason) -> Step {
    Step::new(Subject::Rule(rule.name.clone()), reason)
}
