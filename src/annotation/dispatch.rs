//! Runs the patch at every write, with the few exceptions that `docs/life-cycle.md` lists.

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::{Annotated, Past, object_name};
use super::run::AnnotationRun;
use super::{failure, leftovers};
use crate::gate::Reads;
use crate::object::metadata::{self, with_annotation, with_json_annotation};
use crate::object::path;
use crate::patching::{Relabelling, immutability};
use crate::problem::{Origin, Problem};
use crate::render::Context;
use crate::report::{self, Report};
use crate::request::Request;
use crate::trace::{Reason, Rights, Step, Subject};

/// Runs the object's own patch if it is due, and returns the resulting object.
pub(crate) fn admit(
    context: &mut Context<'_>,
    report: &mut Report,
    budget: &Budget,
) -> Result<Json, Problem> {
    let key = &context.request.settings.annotations.key;
    let origin = Origin::Annotation(key.clone());
    let own = |problem: Problem| problem.or_about(&origin);
    let mut dispatch = Dispatch {
        context,
        for_patch: budget,
        budget: &Budget::new(),
        step: None,
        is_traced: report.steps.is_some(),
        warnings: Vec::new(),
    };
    let outcome = dispatch.object().map_err(own);
    report.warn_of_all(dispatch.warnings.into_iter().map(own));
    if let Some(mut step) = dispatch.step {
        report.trace(|| {
            step.reads = dispatch.context.gate.take_log();
            step.failure = outcome.as_ref().err().map(report::failure).or(step.failure);
            step
        });
    }
    outcome
}

struct Dispatch<'d, 'a> {
    context: &'d mut Context<'a>,
    /// The request's budget. Only the patch spends it, so an update can do as much as a create.
    for_patch: &'d Budget,
    /// Pays for reading the receipts and for undoing.
    budget: &'d Budget,
    /// `None` as long as no patch has been seen.
    step: Option<Step>,
    is_traced: bool,
    warnings: Vec<Problem>,
}

impl Dispatch<'_, '_> {
    fn object(&mut self) -> Result<Json, Problem> {
        let (request, settings, budget) = (
            self.context.request,
            self.context.request.settings,
            self.budget,
        );
        let patch = Annotated::read(&request.sent, settings, budget)?;
        let mut past = Past::default();
        let mut stored_text = None;
        if let Some(stored) = &request.stored
            && let Some(earlier) = Annotated::read(stored, settings, budget)?
        {
            past.stored = earlier.receipt(stored, settings, budget)?;
            past.stored_patch_is_same =
                Some(patch.as_ref().is_some_and(|it| it.digest == earlier.digest));
            stored_text = earlier.receipt_text;
        }
        let Some(patch) = patch else {
            return self.without_patch(&past);
        };
        let is_brought = patch.receipt_text != stored_text;
        if is_brought {
            let brought = patch.receipt(&request.sent, settings, budget)?;
            past.brought = brought.filter(|it| it.digest == patch.digest);
        }
        if let Some(reason) = self.exception(&patch, &past, is_brought)? {
            self.begin_step(reason);
            if reason == Reason::Terminating
                && let Some(field) = failure::first_undone(request, &patch, &past, budget)?
            {
                self.warnings.push(Problem::new(format!(
                    "{} is changed, but the patch that sets it did not run: {reason}",
                    path::shown(&field)
                )));
            }
            return Ok(request.sent.clone());
        }
        self.run(&patch, &past, stored_text.as_deref())
    }

    /// Returns the reason to skip the patch, if there is one.
    fn exception(
        &self,
        patch: &Annotated<'_>,
        past: &Past,
        is_brought: bool,
    ) -> Result<Option<Reason>, Problem> {
        let (request, budget) = (self.context.request, self.budget);
        let sent = &request.sent;
        let receipt = match is_brought {
            true => past.brought.as_ref(),
            false => past.stored_for(&patch.digest),
        };
        let name = object_name(request.kind, sent, budget)?;
        // An older receipt may name no object. It then marks a copy if the request brings it.
        let is_anothers = receipt.is_some_and(|it| !it.is_for(&name).unwrap_or(!is_brought));
        let is_copy = is_anothers && metadata::controller(sent, budget)?.is_some();
        if is_copy || metadata::is_revision(request.kind, sent, budget)? {
            return Ok(Some(Reason::Copy));
        }
        Ok(match &request.stored {
            Some(stored) if metadata::is_terminating(stored, budget)? => Some(Reason::Terminating),
            Some(_) if request.requester.is_kubernetes_controller() => Some(Reason::SystemRequest),
            _ => None,
        })
    }

    fn run(
        &mut self,
        patch: &Annotated<'_>,
        past: &Past,
        stored_text: Option<&str>,
    ) -> Result<Json, Problem> {
        let (request, keys) = (
            self.context.request,
            &self.context.request.settings.annotations,
        );
        let name = object_name(request.kind, &request.sent, self.budget)?;
        let own = past
            .stored_for(&patch.digest)
            .filter(|it| it.is_for(&name) != Some(false));
        let known = own.map_or_else(Reads::default, |it| it.known_reads());
        let mut step = Step::new(Subject::Annotation(keys.key.clone()), Reason::Applied);
        step.rights = self
            .is_traced
            .then(|| Rights::Shares(request.recipient().user()));
        let run = AnnotationRun {
            patch,
            past,
            known: &known,
            warnings: &mut self.warnings,
            step: self.is_traced.then_some(&mut step),
        };
        let outcome = run.run(self.context, (self.budget, self.for_patch));
        let step = self.step.insert(step);
        let problem = match outcome {
            Ok(result) if !is_held_back(request, patch, past, &result)? => return Ok(result),
            Ok(_) => {
                self.warnings = vec![Relabelling::warning()];
                return with_annotation(
                    &request.sent,
                    &keys.receipt_key(),
                    stored_text,
                    self.budget,
                );
            }
            Err(problem) => problem,
        };
        let problem = problem.or_about(&Origin::Annotation(keys.key.clone()));
        step.failure = Some(report::failure(&problem));
        // The run may have spent both budgets.
        let budget = &Budget::new();
        if request.stored.is_some() {
            failure::excuse_update(request, patch, past, &problem, budget)?;
            self.warnings.push(
                problem.followed_by("the update goes through without running the patch again"),
            );
            return with_annotation(&request.sent, &keys.receipt_key(), stored_text, budget);
        }
        let receipt = failure::excuse_restore(self.context, patch, past, &problem, budget)?;
        self.warnings
            .push(problem.followed_by("the object is restored with the values that it came with"));
        with_json_annotation(&request.sent, &keys.receipt_key(), &receipt, budget)
    }

    fn begin_step(&mut self, reason: Reason) {
        let key = self.context.request.settings.annotations.key.clone();
        self.step = Some(Step::new(Subject::Annotation(key), reason));
    }

    /// Handles an object with no patch: drops the receipt, and does not restore placeholders.
    fn without_patch(&mut self, past: &Past) -> Result<Json, Problem> {
        let (request, budget) = (self.context.request, self.budget);
        let keys = &self.context.request.settings.annotations;
        let object = with_annotation(&request.sent, &keys.receipt_key(), None, budget)?;
        if past.stored_patch_is_same.is_some() {
            self.begin_step(Reason::PatchRemoved);
        }
        let (Some(stored), Some(receipt)) = (&request.stored, &past.stored) else {
            return Ok(object);
        };
        if metadata::is_revision(request.kind, &object, budget)? {
            return Ok(object);
        }
        let added = leftovers::of(receipt, stored, keys, budget)?;
        let found = leftovers::find(added, &[], stored, &object, budget)?;
        self.warnings.extend(leftovers::warning(&found, keys.prune));
        match keys.prune {
            true => {
                let pruned = leftovers::remove(&found, &object, budget)?;
                Ok(immutability::hold(request, &object, pruned, budget)?.0)
            }
            false => Ok(object),
        }
    }
}

/// Whether `result` would roll out a workload although the write changes only unrelated metadata.
fn is_held_back(
    request: &Request<'_>,
    patch: &Annotated<'_>,
    past: &Past,
    result: &Json,
) -> Result<bool, Problem> {
    let (settings, budget) = (request.settings, &Budget::new());
    if result.is_same_node(&request.sent) {
        return Ok(false);
    }
    let Some(relabelling) = Relabelling::of(request, budget)? else {
        return Ok(false);
    };
    Ok(relabelling.would_roll_out(&request.sent, result, budget)?
        && !relabelling.may_be_read_by(&patch.template, settings)
        && failure::is_patched(request, patch, past, budget)?
        && failure::first_undone(request, patch, past, budget)?.is_none())
}
