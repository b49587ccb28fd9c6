//! One run of an object's patch: undo the last run, render, patch, hold what is immutable, record.

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::{Annotated, Past};
use super::receipt::Receipt;
use crate::gate::{Reads, Rights};
use crate::language::annotation_patch_type;
use crate::object::{diff, path, size};
use crate::patching::{Applied, Effects, Patcher, Seen, generated, immutability, tokens};
use crate::problem::{Origin, Problem};
use crate::render::{Context, Renderer};
use crate::report::{self, Fields};
use crate::request::Request;
use crate::trace::Step;
use crate::undo::{Claims, Generated, Mode, Overruling, RulesReceipt, Undone};

pub(super) struct AnnotationRun<'e> {
    pub patch: &'e Annotated<'e>,
    pub past: &'e Past,
    /// The reads that the patch's earlier runs have recorded.
    pub known: &'e Reads,
    pub warnings: &'e mut Vec<Problem>,
    /// The trace step to fill in, if a trace was requested.
    pub step: Option<&'e mut Step>,
}

/// The request's objects, prepared for the patch by undoing earlier changes.
pub(super) struct Start<'r> {
    /// The stored object, without receipts and without the rules' additions.
    pub stored: Option<Json>,
    /// The sent object, without receipts and without the rules' additions.
    pub sent: Json,
    /// The rules' additions that were removed from `sent`, in rule order.
    pub rules: Vec<Undone<'r>>,
    /// The earlier runs that were undone, starting from `sent`, each with its receipt.
    pub runs: Vec<(Undone<'r>, &'r Receipt)>,
}

/// What the patch made of the undone object.
pub(super) struct Outcome {
    pub before: Json,
    pub after: Json,
    pub effects: Effects,
    pub seen: Seen,
    /// Whether the template used `request` or `oldObject`, in this run or an earlier one.
    pub has_history: bool,
}

impl<'e> AnnotationRun<'e> {
    /// The patched object, with its receipt.
    pub fn run(
        mut self,
        context: &mut Context<'_>,
        (undoing, budget): (&Budget, &Budget),
    ) -> Result<Json, Problem> {
        let request = context.request;
        let recording = &Budget::new();
        let claims = Claims::new(
            &request.sent,
            &request.settings.annotations.receipt_key(),
            undoing,
        );
        let rules = RulesReceipt::of(request.stored.as_ref().unwrap_or(&request.sent), undoing)?;
        let mut receipt = Receipt::default();

        let start = self.undo(request, &rules, &claims, undoing)?;
        let mut outcome = self.patch(context, &start, (budget, recording))?;
        receipt.generated = self.keep_earlier_work(request, &start, &mut outcome, recording)?;
        let result = self.with_others_work(request, &start, &outcome, &mut receipt, recording)?;
        let result = self.hold_immutable(request, &mut outcome, result, recording)?;
        self.record(context, &start, &outcome, &claims, &mut receipt, recording)?;
        self.report(request, &start, &outcome, &result, &claims, recording)?;

        let result = self.with_receipt(request, receipt, &result, recording)?;
        self.warnings
            .extend(size::check(&request.sent, &result, recording)?);
        Ok(if result.is_unchanged_from(&request.sent, recording)? {
            request.sent.clone()
        } else {
            result
        })
    }

    /// The receipt of this same patch's last run.
    pub fn last(&self) -> Option<&'e Receipt> {
        self.past
            .stored_for(&self.patch.digest)
            .or(self.past.brought.as_ref())
    }

    /// What any earlier version of the patch has generated.
    pub fn last_generated(&self) -> Generated {
        let last = self.past.stored.as_ref().or(self.past.brought.as_ref());
        last.map(|it| it.generated.clone()).unwrap_or_default()
    }

    fn patch(
        &mut self,
        context: &mut Context<'_>,
        start: &Start<'_>,
        (budget, recording): (&Budget, &Budget),
    ) -> Result<Outcome, Problem> {
        let keys = &context.request.settings.annotations;
        let patch_type = annotation_patch_type(&self.patch.type_name)
            .map_err(|problem| problem.about(&Origin::Annotation(keys.type_key())))?;
        let before = start
            .runs
            .last()
            .map_or(&start.sent, |(undone, _)| &undone.object);
        let before = &generated::clear(
            context.request,
            &self.last_generated(),
            before.clone(),
            budget,
        )?;
        let origin = Origin::Annotation(keys.key.clone());
        let mut renderer = Renderer::new(context, Rights::Namespace(self.known), origin, budget);
        renderer.scope.object = before.clone();
        let (template, dot) = (renderer.parse(&self.patch.template)?, renderer.dot(before));
        let mut patcher = Patcher::new(renderer);
        patcher.lists_named_fields = true;
        patcher.removes_twins = self.unrecorded_past(start, false).is_some()
            || self.last().is_some_and(|it| !it.spent.is_empty());
        let after = match patcher.apply(&template, patch_type, dot.clone(), before) {
            Ok(Applied::Changed(patched)) => patcher.as_stored(patch_type, before, patched),
            Ok(Applied::Unchanged | Applied::Removed) => Ok(before.clone()),
            Err(problem) => Err(problem),
        };
        let after = patcher.renderer.invalidity().map_or(after, Err);
        // Twins come from an earlier run and not from the manifest, so `before` must not hold them.
        let before = match patcher.effects.replaced_tokens.is_empty() {
            true => before.clone(),
            false => patcher.without_twins()?,
        };
        let Patcher {
            renderer, effects, ..
        } = patcher;
        self.warnings.extend(renderer.warnings);
        let after = after?;
        tokens::check_none_is_secret(&effects)?;
        tokens::check_none_is_in_text(&effects)?;
        Ok(Outcome {
            seen: Seen::new(dot, &renderer.calls, &before, recording),
            has_history: renderer.calls.has_used_history
                || self.last().is_some_and(|it| it.history),
            before,
            after,
            effects,
        })
    }

    /// Keeps the stored value of each immutable field, in `result` and also in `outcome`, so that
    /// the receipt describes what is stored.
    fn hold_immutable(
        &mut self,
        request: &Request<'_>,
        outcome: &mut Outcome,
        result: Json,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        let (result, held) = immutability::hold(request, &request.sent, result, budget)?;
        for field in &held {
            let value = path::find(&result, field, budget)?.cloned();
            outcome.after = path::with(&outcome.after, field, value, budget)?;
        }
        self.warnings.extend(immutability::warning(&held));
        if let Some(step) = &mut self.step {
            step.held = held;
        }
        Ok(result)
    }

    /// Tells the requester what was overruled, and fills in the trace.
    fn report(
        &mut self,
        request: &Request<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        result: &Json,
        claims: &Claims,
        budget: &Budget,
    ) -> Result<(), Problem> {
        let (sent, effects) = (&request.sent, &outcome.effects);
        let last = self.past.stored.as_ref();
        let last = last.filter(|it| !it.partial && !it.history && it.undo.mode != Mode::Replace);
        let update = last.zip(request.stored.as_ref());
        if update.is_none() && self.step.is_none() {
            return Ok(());
        }
        let changed = diff::fields(sent, result, budget)?;
        if let Some((last, stored)) =
            update.filter(|_| self.last().is_some() && self.patch.mode() != Mode::Replace)
        {
            let overruling = Overruling {
                stored,
                sent,
                claims,
                secrets: &effects.secrets,
                budget,
            };
            let base = start.stored.as_ref().unwrap_or(stored);
            let last_sent = || Ok(last.undo.undo((base, base), claims, budget)?.object);
            self.warnings
                .extend(overruling.warning(&changed, last_sent)?);
        }
        let Some(step) = &mut self.step else {
            return Ok(());
        };
        let fields = Fields {
            named: effects.set_fields(),
            run: (&outcome.before, &outcome.after),
            changed,
            undone: start.runs.iter().map(|(undone, _)| undone).collect(),
            secrets: &effects.secrets,
        };
        report::record_fields(step, fields, (sent, result))
    }
}
