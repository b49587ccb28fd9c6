//! Deals with one request's annotation: runs its patch, or keeps its receipt in order.

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::annotated::Annotated;
use super::plan::{self, Plan, RunPlan, Trust};
use super::receipt::Receipt;
use super::{execution, leftovers};
use crate::object::metadata::{self, with_annotation};
use crate::object::path;
use crate::problem::{Origin, Problem};
use crate::render::{Renderer, tokens};
use crate::report::{self, Report};
use crate::settings::Annotations;
use crate::trace::{Reason, Step, Subject};

/// The request's object after its annotation has been dealt with.
pub(crate) fn admit(
    renderer: &mut Renderer<'_>,
    report: &mut Report,
    budget: &Budget,
) -> Result<Json, Problem> {
    let keys = &renderer.settings.annotations;
    let origin = || Origin::Annotation(keys.key.clone());
    let own = |problem: Problem| match problem.origin {
        Origin::Request => problem.about(&origin()),
        _ => problem,
    };
    let mut dispatch = Dispatch {
        renderer,
        keys,
        budget,
        step: None,
        warnings: Vec::new(),
    };
    let outcome = dispatch.object(report.steps.is_some()).map_err(own);
    report.warn_of_all(dispatch.warnings.into_iter().map(own));
    if let Some(mut step) = dispatch.step {
        report.trace(|| {
            step.reads = dispatch.renderer.gate.take_log();
            step.failure = outcome
                .as_ref()
                .err()
                .map(report::failure)
                .or(step.failure.take());
            step
        });
    }
    outcome
}

struct Dispatch<'d, 'a> {
    renderer: &'d mut Renderer<'a>,
    keys: &'d Annotations,
    budget: &'d Budget,
    /// `None` as long as no patch has been seen.
    step: Option<Step>,
    warnings: Vec<Problem>,
}

impl Dispatch<'_, '_> {
    fn object(&mut self, is_traced: bool) -> Result<Json, Problem> {
        let (request, budget) = (self.renderer.request, self.budget);
        for object in request.stored.iter().chain([&request.sent]) {
            if metadata::is_revision(request.kind, object, budget)? {
                return self.on_revision();
            }
        }
        self.follow_plan(&request.sent, is_traced)
    }

    fn follow_plan(&mut self, sent: &Json, is_traced: bool) -> Result<Json, Problem> {
        let (keys, budget) = (self.keys, self.budget);
        let Some(patch) = Annotated::read(sent, keys, budget)? else {
            return self.without_patch();
        };
        let (plan, object) = plan::decide(self.renderer, sent, &patch, budget)?;
        let plan = match plan {
            Plan::DropType => {
                let message = format!(
                    "{} is removed, since the manifest does not have it",
                    keys.type_key()
                );
                self.warnings.push(Problem::new(message));
                return self.follow_plan(&object, is_traced);
            }
            Plan::Run(plan) => plan,
            Plan::Copy { receipt, trust } => {
                let receipt = self.as_far_as_trusted(receipt, trust)?;
                if !self.creates_with_token(&receipt)? {
                    return self.on_copy(&receipt, trust);
                }
                RunPlan::on_copy(receipt)
            }
            Plan::Skip { reason, undone } => {
                self.begin_step(reason);
                let warning = |field: String| {
                    Problem::new(format!(
                        "{} is changed, but the patch that sets it did not run: {reason}",
                        path::shown(&field)
                    ))
                };
                self.warnings.extend(undone.map(warning));
                return Ok(object);
            }
        };
        let mut step = Step::new(Subject::Annotation(keys.key.clone()), plan.reason);
        let mut warnings = Vec::new();
        let traced = is_traced.then_some(&mut step);
        let outcome = execution::run(
            self.renderer,
            &patch,
            &plan,
            &object,
            (&mut warnings, traced),
            budget,
        );
        self.warnings.extend(warnings);
        let step = self.step.insert(step);
        match outcome {
            Err(problem) if !plan.is_required => {
                let problem = problem.about(&Origin::Annotation(keys.key.clone()));
                step.failure = Some(report::failure(&problem));
                self.warnings.push(
                    problem.followed_by("the update goes through without running the patch again"),
                );
                Ok(object)
            }
            outcome => outcome,
        }
    }

    fn begin_step(&mut self, reason: Reason) {
        self.step = Some(Step::new(
            Subject::Annotation(self.keys.key.clone()),
            reason,
        ));
    }

    /// A rollback copies a revision's annotations back to its workload, so only Kubernetes' own
    /// controllers may write them.
    fn on_revision(&mut self) -> Result<Json, Problem> {
        let (request, keys, budget) = (self.renderer.request, self.keys, self.budget);
        let mut object = request.sent.clone();
        if !request.requester.is_kubernetes_controller() {
            for key in [keys.key.clone(), keys.type_key(), keys.receipt_key()] {
                let stored = request
                    .stored
                    .as_ref()
                    .map(|it| metadata::annotation(it, &key, budget));
                object = with_annotation(
                    &object,
                    &key,
                    stored.transpose()?.flatten().as_deref(),
                    budget,
                )?;
            }
            if !object.is_same_node(&request.sent) {
                self.begin_step(Reason::Revision);
                self.warnings.push(Problem::new(
                    "the change to the patch or its receipt is dropped: a revision takes them from \
                     its workload, so make the change there",
                ));
            }
        }
        let Some(patch) = Annotated::read(&object, keys, budget)? else {
            return Ok(object);
        };
        self.begin_step(Reason::Revision);
        if metadata::is_revision(request.kind, &object, budget)? {
            return Ok(object);
        }
        // It leaves its Deployment, and an older policy may not have guarded it until now.
        let digest = patch.digest(budget)?;
        let receipt =
            plan::receipt_for(&patch, &digest).unwrap_or_else(|| Receipt::unknown(digest));
        with_annotation(
            &object,
            &keys.receipt_key(),
            Some(&receipt.without_rights().to_text()),
            budget,
        )
    }

    /// No receipt outlives its patch.
    fn without_patch(&mut self) -> Result<Json, Problem> {
        let (request, keys, budget) = (self.renderer.request, self.keys, self.budget);
        let object = with_annotation(&request.sent, &keys.receipt_key(), None, budget)?;
        let Some(stored) = &request.stored else {
            return Ok(object);
        };
        let Some(removed) = Annotated::read(stored, keys, budget)? else {
            return Ok(object);
        };
        self.begin_step(Reason::PatchRemoved);
        let receipt = removed.receipt();
        let added = receipt
            .iter()
            .flat_map(|receipt| receipt.added.iter().chain(&receipt.left));
        let found = leftovers::find(added, &[], stored, &object, budget)?;
        self.warnings.extend(leftovers::warning(&found, keys.prune));
        match keys.prune {
            true => leftovers::remove(&found, &object, budget),
            false => Ok(object),
        }
    }

    fn as_far_as_trusted(&mut self, receipt: Receipt, trust: Trust) -> Result<Receipt, Problem> {
        let request = self.renderer.request;
        self.begin_step(Reason::Copy);
        let mut reads = Vec::new();
        for read in receipt.reads.iter().filter(|_| trust == Trust::Reviewed) {
            reads.extend(self.renderer.gate.permit(read.clone())?);
        }
        Ok(match trust {
            Trust::Reviewed => Receipt {
                reads,
                ..receipt.without_rights()
            },
            Trust::None if request.stored.is_none() => receipt.without_rights(),
            Trust::Whole | Trust::None => receipt,
        })
    }

    fn creates_with_token(&self, receipt: &Receipt) -> Result<bool, Problem> {
        let (request, settings) = (self.renderer.request, self.renderer.settings);
        if request.stored.is_some() || receipt.tokens.is_empty() {
            return Ok(false);
        }
        let objects = (&Members::default().into(), &request.sent);
        Ok(tokens::first_sent(
            receipt.tokens.keys(),
            request,
            settings,
            objects,
            self.budget,
        )?
        .is_some())
    }

    fn on_copy(&mut self, receipt: &Receipt, trust: Trust) -> Result<Json, Problem> {
        let (request, keys) = (self.renderer.request, self.keys);
        let refresh = match trust {
            Trust::None => String::new(),
            _ => format!(", or change {}", keys.refresh_key()),
        };
        self.warnings.push(Problem::new(format!(
            "the patch did not run: this is a copy (a restore, a replica or a rollback), which keeps \
             the values that it came with; to run it, apply a manifest without {}{refresh}",
            keys.receipt_key(),
        )));
        with_annotation(
            &request.sent,
            &keys.receipt_key(),
            Some(&receipt.to_text()),
            self.budget,
        )
    }
}
