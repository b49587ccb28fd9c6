//! One run of an object's patch: undo the last run, patch, hold what is immutable, record.

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::{Annotated, Past};
use super::receipt::Receipt;
use crate::gate::{Reads, Rights};
use crate::language::patch_form;
use crate::object::{diff, path, size};
use crate::problem::{Origin, Problem};
use crate::render::{self, Applied, Notes, Renderer, Run, Seen, generated};
use crate::report::{self, Fields};
use crate::trace::Step;
use crate::undo::{Claims, Generated, Mode, Overruling, RulesReceipt, Undone};

pub(super) struct Execution<'e> {
    pub patch: &'e Annotated<'e>,
    pub past: &'e Past,
    /// The reads that are not new.
    pub known: &'e Reads,
    pub warnings: &'e mut Vec<Problem>,
    /// Given if a trace is asked for.
    pub step: Option<&'e mut Step>,
}

/// The request's objects as the patch is to meet them.
pub(super) struct Start<'r> {
    /// The stored one without receipts, and without what rules have added since the patch ran.
    pub stored: Option<Json>,
    /// The sent one, likewise.
    pub sent: Json,
    /// What the rules had added to it, in their order.
    pub rules: Vec<Undone<'r>>,
    /// The runs that were undone in it, each with its receipt.
    pub runs: Vec<(Undone<'r>, &'r Receipt)>,
}

/// What the patch made of the undone object.
pub(super) struct Outcome {
    pub before: Json,
    pub after: Json,
    pub notes: Notes,
    pub seen: Seen,
    /// Whether the template depends on history, now or at an earlier run.
    pub has_history: bool,
}

impl<'e> Execution<'e> {
    /// The patched object, with its receipt.
    pub fn run(mut self, renderer: &mut Renderer<'_>, budget: &Budget) -> Result<Json, Problem> {
        let (request, keys) = (renderer.request, &renderer.settings.annotations);
        // Undoing and recording leave the patch its budget, so an update can do what a create could.
        let (undoing, recording) = (&Budget::new(), &Budget::new());
        let receipt_key = keys.receipt_key();
        let claims = Claims::new(&request.sent, &receipt_key, undoing);
        let rules = RulesReceipt::of(request.stored.as_ref().unwrap_or(&request.sent), undoing)?;
        let start = self.undo(renderer, &rules, &claims, undoing)?;
        let mut outcome = self.patch(renderer, &start, budget)?;
        self.keep_earlier_work(&start, &mut outcome, recording)?;

        let mut receipt = Receipt::default();
        let (known, objects) = (
            (&self.last_generated(), &outcome.notes),
            (&mut outcome.before, &mut outcome.after),
        );
        receipt.generated = generated::keep(renderer, known, objects, recording)?;
        let result = self.with_others_work(renderer, &start, &outcome, &mut receipt, recording)?;
        let (result, held) = renderer.hold_immutable(&request.sent, result, recording)?;
        for field in &held {
            let value = path::find(&result, field, recording)?.cloned();
            outcome.after = path::with(&outcome.after, field, value, recording)?;
        }
        self.warnings.extend(render::immutability_warning(&held));
        self.record(renderer, &start, &outcome, &claims, &mut receipt, recording)?;
        self.report(
            renderer,
            &start,
            &outcome,
            (&result, held),
            &claims,
            recording,
        )?;
        let result = self.with_receipt(renderer, receipt, &result, recording)?;
        self.warnings
            .extend(size::check(&request.sent, &result, recording)?);
        Ok(
            match result.size() == request.sent.size() && result.equals(&request.sent, recording)? {
                true => request.sent.clone(),
                false => result,
            },
        )
    }

    /// The receipt of this same patch's last run.
    pub fn last(&self) -> Option<&'e Receipt> {
        self.past
            .stored_for(&self.patch.digest)
            .or(self.past.brought.as_ref())
    }

    /// What any earlier version of the patch has generated.
    fn last_generated(&self) -> Generated {
        let last = self.past.stored.as_ref().or(self.past.brought.as_ref());
        last.map(|it| it.generated.clone()).unwrap_or_default()
    }

    fn patch(
        &mut self,
        renderer: &mut Renderer<'_>,
        start: &Start<'_>,
        budget: &Budget,
    ) -> Result<Outcome, Problem> {
        let keys = &renderer.settings.annotations;
        let form = patch_form(&self.patch.patch_type)
            .map_err(|problem| problem.about(&Origin::Annotation(keys.type_key())))?;
        let before = start
            .runs
            .last()
            .map_or(&start.sent, |(undone, _)| &undone.object);
        let before = &generated::clear(renderer, &self.last_generated(), before.clone(), budget)?;
        let origin = Origin::Annotation(keys.key.clone());
        let mut run = Run::new(renderer, Rights::Namespace(self.known), origin, budget);
        run.scope.object = before.clone();
        run.lists_named_fields = true;
        run.removes_twins = self.unrecorded_past(start, false).is_some()
            || self.last().is_some_and(|it| !it.spent.is_empty());
        let template = run.parse(&self.patch.template)?;
        let dot = run.dot(before);
        let after = match run.apply(&template, form, dot.clone(), before) {
            Ok(Applied::Changed(patched)) => run.as_stored(form, before, patched),
            Ok(Applied::Unchanged | Applied::Removed) => Ok(before.clone()),
            Err(problem) => Err(problem),
        };
        let after = run.invalidity().map_or(after, Err);
        // A twin is an earlier run's result, and nothing that the manifest had.
        let before = &match run.notes.replaced_tokens.is_empty() {
            true => before.clone(),
            false => run.without_twins()?,
        };
        let mut notes = run.notes;
        self.warnings.append(&mut notes.warnings);
        let after = after?;
        render::tokens::check_none_is_secret(&notes)?;
        render::tokens::check_none_is_in_text(&notes)?;
        Ok(Outcome {
            seen: Seen::new(dot, &notes, (before, &after)),
            has_history: notes.has_used_history || self.last().is_some_and(|it| it.history),
            before: before.clone(),
            after,
            notes,
        })
    }

    /// Tells the requester what was overruled, and fills in the trace.
    fn report(
        &mut self,
        renderer: &Renderer<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        (result, held): (&Json, Vec<String>),
        claims: &Claims,
        budget: &Budget,
    ) -> Result<(), Problem> {
        let (sent, notes) = (&renderer.request.sent, &outcome.notes);
        let last = self.past.stored.as_ref();
        let last = last.filter(|it| !it.partial && !it.history && it.undo.mode != Mode::Replace);
        let update = last.zip(renderer.request.stored.as_ref());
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
                secrets: &notes.secrets,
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
        step.held = held;
        let fields = Fields {
            named: notes.set_fields(),
            run: (&outcome.before, &outcome.after),
            changed,
            undone: start.runs.iter().map(|(undone, _)| undone).collect(),
            secrets: &notes.secrets,
        };
        report::record_fields(step, fields, (sent, result))
    }
}
