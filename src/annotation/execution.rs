//! Runs an object's patch as planned.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::PatchType;
use inlay_template::Template;
use inlay_values::Form;

use super::annotated::Annotated;
use super::delivery::Delivery;
use super::footprint::{Footprint, Pass, outermost_that_fit};
use super::plan::RunPlan;
use super::repetition::{Remedy, Repetition};
use super::{leftovers, recording, replacement};
use crate::gate::Rights;
use crate::language::patch_form;
use crate::object::metadata;
use crate::object::{overruled, path, size};
use crate::problem::{Origin, Problem};
use crate::render::{Applied, Renderer, Run, idempotence};
use crate::report;
use crate::settings::Annotations;
use crate::trace::{Reason, Step};

struct Execution<'e, 'a> {
    renderer: &'e mut Renderer<'a>,
    keys: &'e Annotations,
    patch: &'e Annotated<'e>,
    plan: &'e RunPlan,
    template: Template,
    form: Form,
    rights: Rights<'e>,
    warnings: &'e mut Vec<Problem>,
    /// Pays for the rare third run, on an object without an earlier run's work.
    third_run: Budget,
}

/// The patched `object`, with its receipt. `step` is given if a trace is asked for.
pub(super) fn run(
    renderer: &mut Renderer<'_>,
    patch: &Annotated<'_>,
    plan: &RunPlan,
    object: &Json,
    (warnings, mut step): (&mut Vec<Problem>, Option<&mut Step>),
    budget: &Budget,
) -> Result<Json, Problem> {
    let (request, settings) = (renderer.request, renderer.settings);
    let keys = &settings.annotations;
    let stored = plan.stored_receipt.as_ref().filter(|_| !plan.is_author);
    let author = stored.and_then(|it| it.author_to_review(settings.remembered_groups()));
    let rights = plan.rights(author.as_ref(), request);
    if let Some(step) = &mut step {
        step.rights = Some(rights.traced(&request.requester));
    }
    let form = patch_form(patch.patch_type())
        .map_err(|problem| problem.about(&Origin::Annotation(keys.type_key())))?;
    let template = Run::new(
        renderer,
        rights,
        Origin::Annotation(keys.key.clone()),
        budget,
    )
    .parse(&patch.template)?;
    let mut execution = Execution {
        renderer,
        keys,
        patch,
        plan,
        template,
        form,
        rights,
        warnings,
        third_run: Budget::new(),
    };
    let (pass, warnings) = execution.pass(object, budget);
    execution.warnings.extend(warnings);
    execution.finish(pass?, step)
}

impl Execution<'_, '_> {
    fn finish(mut self, mut pass: Pass, step: Option<&mut Step>) -> Result<Json, Problem> {
        let (request, object) = (self.renderer.request, pass.given.clone());
        // The patch may have spent nearly all of the request's budget.
        let budget = Budget::new();
        if let Some(stored) = &request.stored {
            if let Some(receipt) = &self.plan.stored_receipt
                && self.plan.reason == Reason::Refreshed
            {
                replacement::check_is_current(
                    self.renderer,
                    receipt,
                    &pass.notes.tokens,
                    &pass.result,
                    &budget,
                )?;
            }
            pass = self.without_repetition(pass, stored, &budget)?;
        }
        let footprint = Footprint::of(&pass, self.form, &budget)?;
        let mut receipt = recording::rights(self.renderer, self.plan, &pass.notes.reads);
        let mut result = pass.result.clone();
        if let Some(stored) = &request.stored {
            (result, receipt.left) = self.without_leftovers(&pass, &footprint, stored, &budget)?;
            // Git's placeholders are meant to be overruled. A value that someone has just typed is not.
            let previews_manifest = request.is_preview() && self.patch.receipt_text.is_none();
            let is_typed = self.plan.delivery == Delivery::Edit && !previews_manifest;
            if is_typed && self.plan.is_same_patch && self.form != Form::Tokens {
                self.warnings.extend(overruled::warning(
                    &footprint.changed,
                    stored,
                    &object,
                    &budget,
                )?);
            }
        }
        if let Some(step) = step {
            report::record_fields(
                step,
                &pass.notes.set_fields(),
                (&object, &result),
                pass.notes.has_secret_keys,
            )?;
        }
        if !self.plan.is_author && self.plan.stored_receipt.is_none() {
            return Ok(result);
        }
        let is_from_manifest = self.plan.delivery == Delivery::Manifest;
        footprint.record(&mut receipt, &result, is_from_manifest, &budget)?;
        let result = recording::store(
            self.renderer,
            self.plan,
            self.patch,
            receipt,
            &result,
            &budget,
        )?;
        self.warnings
            .extend(size::check(&request.sent, &result, &budget)?);
        Ok(result)
    }

    /// Also gives the pass's warnings, which stand even if it fails.
    fn pass(&mut self, object: &Json, budget: &Budget) -> (Result<Pass, Problem>, Vec<Problem>) {
        let mut run = Run::new(
            self.renderer,
            self.rights,
            Origin::Annotation(self.keys.key.clone()),
            budget,
        );
        run.scope.object = object.clone();
        run.lists_named_fields = true;
        let dot = run.dot(object);
        let result = match run.apply(&self.template, self.form, dot.clone(), object) {
            Ok(Applied::Changed(patched)) => run.as_stored(object, patched),
            Ok(Applied::Unchanged | Applied::Removed) => Ok(object.clone()),
            Err(problem) => Err(problem),
        };
        let result = run.invalidity().map_or(result, Err);
        let mut notes = run.notes;
        let warnings = std::mem::take(&mut notes.warnings);
        (
            result.map(|result| Pass {
                given: object.clone(),
                result,
                dot,
                notes,
            }),
            warnings,
        )
    }

    /// What one more pass would make of `object`.
    fn trial(&mut self, object: &Json, budget: &Budget) -> Result<Json, Problem> {
        Ok(self.pass(object, budget).0?.result)
    }

    fn without_repetition(
        &mut self,
        mut pass: Pass,
        stored: &Json,
        budget: &Budget,
    ) -> Result<Pass, Problem> {
        let is_idempotent_by_nature =
            !matches!(self.form, Form::Patch(PatchType::Json) | Form::Tokens)
                && !pass.has_read_object();
        if is_idempotent_by_nature
            || pass.result.is_same_node(&pass.given)
            || !metadata::is_changed_besides(&[], stored, &pass.result, budget)?
        {
            return Ok(pass);
        }
        let second_run = self.trial(&pass.result, &self.renderer.second_runs.clone());
        let repeated = idempotence::changed_again(&pass.result, second_run, budget)?;
        let sent_receipt = self.patch.receipt();
        let repetition = Repetition {
            plan: self.plan,
            sent_receipt: sent_receipt.as_ref(),
            stored,
            given: &pass.given,
            names_manager: self
                .renderer
                .request
                .field_manager
                .is_some_and(|name| !name.is_empty()),
            budget,
        };
        let is_asked_for = self.plan.is_required || self.plan.reason == Reason::Refreshed;
        let (mut earlier_items, mut kept) = (Vec::new(), Vec::new());
        for field in repeated {
            let problem =
                idempotence::problem(&field, &pass.result, pass.notes.has_secret_keys, budget)?;
            match repetition.remedy(&field, &pass.result)? {
                _ if !is_asked_for => return Err(problem),
                Remedy::Refuse => {
                    return Err(problem.followed_by("guard it, or apply the object's manifest"));
                }
                Remedy::None => {}
                Remedy::Remove(items) => earlier_items.extend(items),
                Remedy::KeepAsSent => {
                    self.warnings
                        .push(problem.followed_by("that field stays as it was sent"));
                    kept.push(field);
                }
            }
        }
        let sent = pass.given.clone();
        if !earlier_items.is_empty() {
            let fresh = leftovers::remove(&earlier_items, &sent, budget)?;
            pass = self.pass(&fresh, &self.third_run.clone()).0?;
        }
        for field in kept {
            let value = path::find(&sent, &field, budget)?.cloned();
            pass.result = path::with(&pass.result, &field, value, budget)?;
        }
        Ok(pass)
    }

    /// The result, pruned if the settings say so, and the leftovers that it still holds.
    fn without_leftovers(
        &mut self,
        pass: &Pass,
        footprint: &Footprint,
        stored: &Json,
        budget: &Budget,
    ) -> Result<(Json, Vec<String>), Problem> {
        let Some(earlier) = &self.plan.stored_receipt else {
            return Ok((pass.result.clone(), Vec::new()));
        };
        // A manifest brings every token again, so a key that is not made again had an earlier text.
        let renames_again = self.form == Form::Tokens
            && self.plan.is_same_patch
            && self.plan.delivery == Delivery::Manifest;
        let is_new_patch = !self.plan.is_same_patch || renames_again;
        let prunes = self.keys.prune || (renames_again && earlier.left.is_empty());
        let candidates = earlier
            .added
            .iter()
            .filter(|_| is_new_patch)
            .chain(&earlier.left);
        let named: Vec<&String> = footprint.named.iter().chain(&footprint.changed).collect();
        let mut found = leftovers::find(candidates, &named, stored, &pass.result, budget)?;
        if !found.is_empty() && pass.has_read_object() && (is_new_patch || prunes) {
            // A template that adds a field only if it is absent does not name it while it is there.
            let pruned = leftovers::remove(&found, &pass.result, budget)?;
            match self.trial(&pruned, &self.third_run.clone()) {
                Ok(again) => {
                    found.retain(|field| matches!(path::find(&again, field, budget), Ok(None)))
                }
                Err(_) => found.clear(),
            }
        }
        if is_new_patch || prunes {
            self.warnings.extend(leftovers::warning(&found, prunes));
        }
        Ok(match prunes {
            true => (leftovers::remove(&found, &pass.result, budget)?, Vec::new()),
            false => (pass.result.clone(), outermost_that_fit(found)),
        })
    }
}
