//! Runs an object's patch as planned, and works out its new receipt.

use std::collections::BTreeSet;

use inlay_budget::{Budget, MAX_READS};
use inlay_json::Json;
use inlay_kubernetes::Reference;
use inlay_patch::PatchType;
use inlay_template::Template;
use inlay_values::Form;

use super::annotated::Annotated;
use super::authentication::Authenticator;
use super::delivery::Delivery;
use super::footprint::{Footprint, Pass, outermost_that_fit};
use super::leftovers;
use super::plan::RunPlan;
use super::receipt::Receipt;
use super::repetition::{Remedy, Repetition};
use crate::gate::Rights;
use crate::language::patch_form;
use crate::object::metadata::{self, with_annotation};
use crate::object::{overruled, path, size};
use crate::problem::{Origin, Problem};
use crate::render::{Applied, Renderer, Run, idempotence, tokens};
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
    let stored = plan.stored_receipt.as_ref();
    let remembered = settings
        .controller
        .as_ref()
        .map_or(&[][..], |it| &it.remember_groups);
    let author = stored
        .filter(|_| !plan.is_author)
        .and_then(|it| it.author_to_review(remembered));
    let reads = stored.map_or(&[][..], |receipt| &receipt.reads);
    let rights = match &author {
        _ if plan.is_author => Rights::Requester,
        // The plan has authenticated the receipt only if the patch is the stored one.
        Some((author, _)) if request.is_unattended && plan.is_same_patch => {
            Rights::Author { reads, author }
        }
        Some((author, true)) => Rights::Receipt {
            reads,
            author: Some(author),
        },
        _ => Rights::Receipt {
            reads,
            author: None,
        },
    };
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
    let mut pass = execution.pass(object, budget);
    execution.warnings.append(&mut pass.1);
    execution.finish(pass.0?, step)
}

impl Execution<'_, '_> {
    fn finish(mut self, mut pass: Pass, step: Option<&mut Step>) -> Result<Json, Problem> {
        let (request, object) = (self.renderer.request, pass.given.clone());
        // The patch may have spent nearly all of the request's budget.
        let budget = Budget::new();
        if let Some(stored) = &request.stored {
            self.check_replaced_texts(&pass, &budget)?;
            pass = self.without_repetition(pass, stored, &budget)?;
        }
        let footprint = Footprint::of(&pass, self.form, &budget)?;
        let mut receipt = self.receipt_before_run(&pass.notes.reads);
        let mut result = pass.result.clone();
        if let Some(stored) = &request.stored {
            (result, receipt.left) = self.without_leftovers(&pass, &footprint, stored, &budget)?;
            // Git's placeholders are meant to be overruled. A value that someone has just typed is not.
            if self.plan.delivery == Delivery::Edit
                && self.plan.is_same_patch
                && self.form != Form::Tokens
            {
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
                &footprint.named,
                (&object, &result),
                pass.notes.has_secret_keys,
            )?;
        }
        if !self.plan.is_author && self.plan.stored_receipt.is_none() {
            return Ok(result);
        }
        footprint.record(
            &mut receipt,
            &result,
            self.plan.delivery == Delivery::Manifest,
            &budget,
        )?;
        // A patch may change or remove itself.
        let text = match Annotated::read(&result, self.keys, &budget)? {
            Some(left) => {
                if !left.has_same_patch(self.patch) {
                    receipt.digest = left.digest(&budget)?;
                }
                receipt.mac = self.mac(&receipt, &result, &budget)?;
                Some(receipt.to_text())
            }
            None => None,
        };
        let result = with_annotation(&result, &self.keys.receipt_key(), text.as_deref(), &budget)?;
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

    /// A refresh cannot replace a token that is gone, so it must not pass for having done so.
    fn check_replaced_texts(&self, pass: &Pass, budget: &Budget) -> Result<(), Problem> {
        let is_refresh = self.plan.reason == Reason::Refreshed;
        let Some(receipt) = self
            .plan
            .stored_receipt
            .as_ref()
            .filter(|it| is_refresh && !it.tokens.is_empty())
        else {
            return Ok(());
        };
        let object = tokens::decoded(self.renderer.request, &pass.result, budget)?;
        let object = path::with(
            &object,
            &path::join("/metadata/annotations", &self.keys.receipt_key()),
            None,
            budget,
        )?;
        // Written anew, so that the object and the texts have the same escapes.
        let object = object.to_value(budget)?.to_string();
        for (token, text) in &pass.notes.tokens {
            let quoted = serde_json::Value::from(text.as_str()).to_string();
            budget.scan(object.len())?;
            if receipt.tokens.get(token) == Some(&true)
                && !object.contains(quoted.get(1..quoted.len() - 1).unwrap_or_default())
            {
                return Err(Problem::new(format!(
                    "the text for the token {token} has changed, and the object no longer holds \
                     the token; apply its manifest again"
                )));
            }
        }
        Ok(())
    }

    /// The receipt is vouched for if its author has brought the patch or asked for it to be run,
    /// or if it was vouched for before.
    fn mac(
        &mut self,
        receipt: &Receipt,
        result: &Json,
        budget: &Budget,
    ) -> Result<Option<String>, Problem> {
        let authenticator = Authenticator::new(self.renderer, result, budget)?;
        let stored = self
            .plan
            .stored_receipt
            .as_ref()
            .filter(|_| self.plan.is_same_patch);
        let is_asked_for =
            self.plan.is_author && matches!(self.plan.reason, Reason::Applied | Reason::Refreshed);
        if authenticator.has_key()
            && (is_asked_for || stored.is_some_and(|it| authenticator.verifies(it)))
        {
            return Ok(authenticator.sign(receipt));
        }
        // The key may be out of reach only for now.
        Ok(stored
            .filter(|it| it.mac.is_some() && it.rights_text() == receipt.rights_text())
            .and_then(|it| it.mac.clone()))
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

    /// The receipt with its rights brought up to date, before the run's footprint goes in.
    fn receipt_before_run(&self, reads: &BTreeSet<Reference>) -> Receipt {
        let (plan, requester, digest) = (
            self.plan,
            &self.renderer.request.requester,
            self.plan.digest.clone(),
        );
        let mut receipt = match plan.stored_receipt.clone() {
            Some(stored) if plan.is_same_patch || !plan.is_author => Receipt { digest, ..stored },
            // What an earlier patch added still counts as added, if this one goes on setting it.
            Some(stored) => Receipt {
                earlier: match self.renderer.request.kind.is("apps", "Deployment") {
                    true => stored.history(),
                    false => Vec::new(),
                },
                added: stored.added,
                ..Receipt::new(digest)
            },
            None => Receipt::new(digest),
        };
        if plan.is_author {
            let author = Some(requester.username.clone()).filter(|name| !name.is_empty());
            // A template that guards a lookup reads nothing the second time, yet may need it again.
            let earlier = receipt
                .reads
                .iter()
                .filter(|read| receipt.author == author && !reads.contains(read));
            let all: BTreeSet<&Reference> = reads.iter().chain(earlier).take(MAX_READS).collect();
            receipt.reads = all.into_iter().cloned().collect();
            let remembered = self
                .renderer
                .settings
                .controller
                .as_ref()
                .map_or(&[][..], |it| &it.remember_groups);
            let (groups, others): (BTreeSet<_>, BTreeSet<_>) = requester
                .further_groups()
                .partition(|group| remembered.contains(group));
            receipt.groups = groups.into_iter().cloned().collect();
            receipt.has_all_groups =
                others.is_empty() && author.is_some() && !requester.is_service_account();
            receipt.author = author;
        }
        receipt
    }
}
