//! One run of an object's patch: undo the last run, patch, hold what is immutable, record.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::{Annotated, Past, object_name};
use super::receipt::{FORMAT_VERSION, Receipt};
use super::{leftovers, tokens};
use crate::gate::{Reads, Rights};
use crate::language::patch_form;
use crate::object::condense::condense;
use crate::object::metadata::{self, annotation, with_annotation};
use crate::object::{diff, path, size};
use crate::problem::{Origin, Problem};
use crate::render::{self, Applied, Notes, Renderer, Run, Seen, generated};
use crate::report::{self, Fields};
use crate::settings::RULES_RECEIPT;
use crate::trace::Step;
use crate::undo::repetition::{self, Repetition};
use crate::undo::{
    Claims, EarlierValues, Generated, Mode, Overruling, Recorder, RulesReceipt, UNRECORDED, Undone,
};

/// The bytes that the receipt's `paths` may take. Beyond that, a parent stands for its children.
const MOST_PATH_BYTES: usize = 16 << 10;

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
struct Start<'r> {
    /// The stored one without receipts, and without what rules have added since the patch ran.
    stored: Option<Json>,
    /// The sent one, likewise.
    sent: Json,
    /// What the rules had added to it, in their order.
    rules: Vec<Undone<'r>>,
    /// The runs that were undone in it, each with its receipt.
    runs: Vec<(Undone<'r>, &'r Receipt)>,
}

/// What the patch made of the undone object.
struct Outcome {
    before: Json,
    after: Json,
    notes: Notes,
    seen: Seen,
    /// Whether the template depends on history, now or at an earlier run.
    has_history: bool,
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
    fn last(&self) -> Option<&'e Receipt> {
        self.past
            .stored_for(&self.patch.digest)
            .or(self.past.brought.as_ref())
    }

    /// What any earlier version of the patch has generated.
    fn last_generated(&self) -> Generated {
        let last = self.past.stored.as_ref().or(self.past.brought.as_ref());
        last.map(|it| it.generated.clone()).unwrap_or_default()
    }

    fn undo<'r>(
        &self,
        renderer: &Renderer<'_>,
        rules: &'r RulesReceipt,
        claims: &Claims,
        budget: &Budget,
    ) -> Result<Start<'r>, Problem>
    where
        'e: 'r,
    {
        let (request, key) = (
            renderer.request,
            renderer.settings.annotations.receipt_key(),
        );
        let bare = |object| {
            with_annotation(
                &with_annotation(object, &key, None, budget)?,
                RULES_RECEIPT,
                None,
                budget,
            )
        };
        let mut sent = bare(&request.sent)?;
        let mut stored = request.stored.as_ref().map_or(Ok(sent.clone()), bare)?;
        let mut hidden = Vec::new();
        for entry in rules.rules.iter().rev() {
            hidden.splice(
                ..0,
                entry.undo_additions((&mut stored, &mut sent), claims, budget)?,
            );
        }
        let mut runs: Vec<(Undone<'r>, &'r Receipt)> = Vec::new();
        // A receipt that is brought describes the values that are brought with it.
        for (receipt, base) in [(&self.past.stored, &stored), (&self.past.brought, &sent)] {
            if let Some(receipt) = receipt.as_ref().filter(|it| !it.history) {
                let object = runs.last().map_or(&sent, |(undone, _)| &undone.object);
                let mut undone = receipt.undo.undo((base, object), claims, budget)?;
                if let Some(stored) = &request.stored {
                    undone.follow_manifest((&claims.of(stored), claims), budget)?;
                }
                runs.push((undone, receipt));
            }
        }
        let stored = request.stored.is_some().then_some(stored);
        Ok(Start {
            stored,
            sent,
            rules: hidden,
            runs,
        })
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

    /// What is known of earlier runs, if the object may still hold their work.
    fn unrecorded_past(&self, start: &Start<'_>, has_history: bool) -> Option<repetition::Past> {
        let is_same_patch = self.past.stored_patch_is_same?;
        let receipt = self.past.stored.as_ref();
        let is_incomplete = start.runs.iter().any(|(undone, _)| undone.is_incomplete);
        match receipt {
            Some(it) if is_same_patch && (it.history || (has_history && it.partial)) => {
                Some(repetition::Past::History)
            }
            Some(it) if !it.partial && !it.history && !is_incomplete => None,
            Some(_) if is_same_patch => Some(repetition::Past::Run),
            _ => Some(repetition::Past::Unknown),
        }
    }

    /// Makes the outcome agree with the earlier runs where those still count.
    fn keep_earlier_work(
        &self,
        start: &Start<'_>,
        outcome: &mut Outcome,
        budget: &Budget,
    ) -> Result<(), Problem> {
        for (undone, receipt) in &start.runs {
            if let Some(field) = undone.unrecorded().find(|field| outcome.seen.has(field)) {
                return Err(unrecorded(field));
            }
            let are_defaults = [undone.mode, self.patch.mode()] == [Mode::Defaults; 2];
            if receipt.digest == self.patch.digest || are_defaults {
                outcome.after = undone.keep_places(outcome.after.clone(), budget)?;
            } else {
                let objects = [&mut outcome.before, &mut outcome.after];
                render::tokens::refill(undone, &outcome.notes, &start.sent, objects, budget)?;
            }
        }
        if let Some((past, stored)) = self
            .unrecorded_past(start, outcome.has_history)
            .zip(start.stored.as_ref())
        {
            let repetition = Repetition {
                past,
                mode: self.patch.mode(),
                is_read: &|field| outcome.seen.has(field),
                hides_paths: outcome.notes.secrets.is_any(),
                budget,
            };
            (outcome.before, outcome.after) =
                repetition.remove(stored, (&outcome.before, &outcome.after))?;
        }
        Ok(())
    }

    /// The patch's result with all that is not its own: what others put into its additions, what
    /// the rules added, and what an earlier patch left.
    fn with_others_work(
        &mut self,
        renderer: &Renderer<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        receipt: &mut Receipt,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        let (request, keys) = (renderer.request, &renderer.settings.annotations);
        let (mut result, mut left) = (outcome.after.clone(), Vec::new());
        for (undone, earlier) in start.runs.iter().rev() {
            // A template may have printed an addition only beside a placeholder that is not known.
            let lacks_placeholders = earlier.partial && outcome.seen.has("");
            if earlier.digest == self.patch.digest && !lacks_placeholders && !outcome.has_history {
                result = undone.with_others_work(result, budget)?;
            } else {
                let (with_earlier, added) =
                    undone.put_back(result, &outcome.notes.named, budget)?;
                left.extend(added.into_iter().filter(|_| !outcome.has_history));
                result = with_earlier;
            }
            let stand_ins = |object: &Json| object.text().matches(UNRECORDED).count();
            if let Some(field) = undone.unrecorded().next()
                && stand_ins(&result) > stand_ins(&start.sent)
            {
                return Err(unrecorded(field));
            }
        }
        for undone in &start.rules {
            result = undone.put_back(result, &[], budget)?.0;
        }
        if let (Some(stored), Some(earlier)) = (&request.stored, &self.past.stored) {
            if earlier.history && earlier.digest != self.patch.digest {
                left.extend(leftovers::of(earlier, stored, keys, budget)?);
            }
            let is_news = !left.is_empty() || keys.prune || earlier.digest != self.patch.digest;
            left.extend(earlier.left.iter().map(|field| (field.clone(), false)));
            let found = leftovers::find(left, &outcome.notes.named, stored, &result, budget)?;
            self.warnings
                .extend(leftovers::warning(&found, keys.prune).filter(|_| is_news));
            match keys.prune {
                true => result = leftovers::remove(&found, &result, budget)?,
                false => receipt.left = leftovers::to_remember(found),
            }
        }
        for key in [RULES_RECEIPT, &keys.receipt_key()] {
            result = with_annotation(
                &result,
                key,
                annotation(&request.sent, key, budget)?.as_deref(),
                budget,
            )?;
        }
        Ok(result)
    }

    fn record(
        &mut self,
        renderer: &mut Renderer<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        claims: &Claims,
        receipt: &mut Receipt,
        budget: &Budget,
    ) -> Result<(), Problem> {
        let Outcome {
            before,
            after,
            notes,
            seen,
            has_history,
        } = outcome;
        let (request, mode) = (renderer.request, self.patch.mode());
        let past = self.unrecorded_past(start, *has_history);
        let is_first_run = request.stored.is_none() && self.patch.receipt_text.is_none();
        let is_manifests = |pointer: &str| {
            let field = path::from_pointer(after, pointer, budget).unwrap_or_default();
            is_first_run
                || claims.has_applied(&request.sent, &field) == Ok(true)
                || claims.has_last_applied(&request.sent, &field) == Ok(true)
        };
        let may_be_patched = |pointer: &str| {
            let is_recorded = past.is_none() && self.past.stored_patch_is_same == Some(true);
            let is_as_stored = |stored| {
                let field = path::from_pointer(after, pointer, budget)?;
                path::same_at(&field, stored, before, budget)
            };
            start
                .stored
                .as_ref()
                .is_some_and(|it| !is_recorded && is_as_stored(it) != Ok(false))
        };
        let earlier_values = EarlierValues {
            may_be_patched: &may_be_patched,
            patch_text: &self.patch.template,
            last_record: self.past.stored.as_ref().map(|it| &it.undo),
            is_manifests: &is_manifests,
            is_undone: past.is_none(),
            is_read: &|pointer| seen.has(pointer),
        };
        let schema = renderer.schema_so_far();
        let recorder = Recorder {
            mode,
            tokens: &notes.tokens,
            secrets: &notes.secrets,
            is_secret_object: request.kind.is("", "Secret"),
            has_keyed_items: &|pointer| schema.at_pointer(pointer).has_keyed_items(),
            earlier_values: Some(earlier_values).filter(|_| !has_history),
            budget,
        };
        // The tokens of a template with history are never brought back.
        let recorded = if *has_history && mode == Mode::Replace {
            before
        } else {
            after
        };
        receipt.undo = recorder.record(before, recorded)?.0;
        let mut paths = Vec::new();
        for field in notes
            .named
            .iter()
            .filter(|_| !matches!(mode, Mode::Defaults | Mode::Replace))
        {
            if *has_history || path::same_at(field, before, after, budget)? {
                paths.push(notes.secrets.shown(field).to_owned());
            }
        }
        if let Some(last) = self.last().filter(|_| *has_history) {
            receipt.undo = last.undo.followed_by(std::mem::take(&mut receipt.undo));
            paths.extend_from_slice(&last.paths);
        }
        receipt.paths = condense(&paths, MOST_PATH_BYTES, budget)?;
        receipt.history = *has_history;
        receipt.set_reads(renderer.gate.take_reads(), self.known);
        if mode == Mode::Replace && !has_history {
            let mut spent = self
                .last()
                .map_or_else(BTreeMap::new, |it| it.spent.clone());
            let lost = start
                .runs
                .iter()
                .flat_map(|(undone, _)| &undone.lost_tokens);
            spent.extend(lost.map(|token| (token.clone(), String::new())));
            let may_be_spent = past.is_some() || (self.last().is_none() && !is_first_run);
            receipt.spent =
                tokens::check_spent(renderer, (&spent, may_be_spent), notes, before, budget)?;
            let is_unused = |token: &&String| {
                !notes.replaced_tokens.contains(*token) && !receipt.spent.contains_key(*token)
            };
            let unused: Vec<&String> = receipt.undo.tokens.iter().filter(is_unused).collect();
            self.warnings.extend(render::tokens::unused_warnings(
                renderer, &unused, before, budget,
            )?);
        }
        Ok(())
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

    fn with_receipt(
        &self,
        renderer: &Renderer<'_>,
        mut receipt: Receipt,
        result: &Json,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        let (request, settings) = (renderer.request, renderer.settings);
        let keys = &settings.annotations;
        let is_kept = |key: &str| {
            path::same_at(
                &path::join("/metadata/annotations", key),
                &request.sent,
                result,
                budget,
            )
        };
        receipt.digest.clone_from(&self.patch.digest);
        // A patch may change or remove itself, and a changed one starts from nothing.
        if !is_kept(&keys.key)? || !is_kept(&keys.type_key())? {
            let Some(left) = Annotated::read(result, settings, budget)? else {
                return with_annotation(result, &keys.receipt_key(), None, budget);
            };
            if left.digest != receipt.digest {
                receipt = Receipt {
                    digest: left.digest,
                    partial: true,
                    ..Receipt::default()
                };
            }
        }
        // Where a later webhook has moved things, the same run is recorded in other words.
        if let (Some(stored), Some(last)) = (&request.stored, self.past.stored_for(&receipt.digest))
            && !last.partial
            && last.generated == receipt.generated
            && (&last.reads, &last.secret_reads, &last.spent)
                == (&receipt.reads, &receipt.secret_reads, &receipt.spent)
            && !metadata::is_changed_besides(&[], stored, &request.sent, budget)?
            && !metadata::is_changed_besides(&[], stored, result, budget)?
        {
            return Ok(result.clone());
        }
        receipt.version = FORMAT_VERSION;
        receipt.object = Some(object_name(request.kind, result, budget)?);
        with_annotation(
            result,
            &keys.receipt_key(),
            Some(&receipt.to_text()),
            budget,
        )
    }
}

fn unrecorded(field: &str) -> Problem {
    Problem::new(format!(
        "the patch needs what the manifest had at {}, and a receipt keeps no value that may be a \
         Secret's, nor a large one that the template did not read; apply the manifest again",
        path::shown(field)
    ))
}
