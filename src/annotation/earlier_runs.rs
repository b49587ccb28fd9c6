//! Undoes the earlier runs, and carries over what must outlast them.

use inlay_budget::Budget;
use inlay_json::Json;

use super::leftovers;
use super::receipt::Receipt;
use super::run::{AnnotationRun, Outcome, Start};
use crate::object::metadata::{annotation, with_annotation};
use crate::object::path;
use crate::patching::{generated, tokens};
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::RULES_RECEIPT;
use crate::undo::repetition::{self, Repetition};
use crate::undo::{Claims, Generated, Mode, RulesReceipt, UNRECORDED, Undone};

impl<'e> AnnotationRun<'e> {
    pub(super) fn undo<'r>(
        &self,
        request: &Request<'_>,
        rules: &'r RulesReceipt,
        claims: &Claims,
        budget: &Budget,
    ) -> Result<Start<'r>, Problem>
    where
        'e: 'r,
    {
        let key = request.settings.annotations.receipt_key();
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
        // The stored receipt describes `stored`, and a receipt from the request describes `sent`.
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

    /// Says what is known of earlier runs whose changes could not all be undone, if there are any.
    pub(super) fn unrecorded_past(
        &self,
        start: &Start<'_>,
        has_history: bool,
    ) -> Option<repetition::Past> {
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

    /// Keeps in `outcome` what must survive from earlier runs: item order, first defaults and
    /// generated values. Returns the record of generated values for the new receipt.
    pub(super) fn keep_earlier_work(
        &self,
        request: &Request<'_>,
        start: &Start<'_>,
        outcome: &mut Outcome,
        budget: &Budget,
    ) -> Result<Generated, Problem> {
        for (undone, receipt) in &start.runs {
            if let Some(field) = undone.unrecorded().find(|field| outcome.seen.has(field)) {
                return Err(unrecorded(field));
            }
            let are_defaults = [undone.mode, self.patch.mode()] == [Mode::Defaults; 2];
            if receipt.digest == self.patch.digest || are_defaults {
                outcome.after = undone.keep_places(outcome.after.clone(), budget)?;
            } else {
                let objects = [&mut outcome.before, &mut outcome.after];
                tokens::refill(undone, &outcome.effects, &start.sent, objects, budget)?;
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
                hides_paths: outcome.effects.secrets.is_any(),
                budget,
            };
            (outcome.before, outcome.after) =
                repetition.remove(stored, (&outcome.before, &outcome.after))?;
        }
        let known = (&self.last_generated(), &outcome.effects);
        generated::keep(
            request,
            known,
            (&mut outcome.before, &mut outcome.after),
            budget,
        )
    }

    /// Returns the patch's result with the changes that are not its own put back: others' edits
    /// inside its additions, the rules' additions, and the leftovers of an earlier patch.
    pub(super) fn with_others_work(
        &mut self,
        request: &Request<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        receipt: &mut Receipt,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        let keys = &request.settings.annotations;
        let (mut result, mut left) = (outcome.after.clone(), Vec::new());
        for (undone, earlier) in start.runs.iter().rev() {
            // The template may add a field only when it sees a placeholder, which a partial receipt
            // cannot restore. Such a field must stay.
            let lacks_placeholders = earlier.partial && outcome.seen.has("");
            if earlier.digest == self.patch.digest && !lacks_placeholders && !outcome.has_history {
                result = undone.with_others_work(result, budget)?;
            } else {
                let (with_earlier, added) =
                    undone.put_back(result, &outcome.effects.named, budget)?;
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
            let found = leftovers::find(left, &outcome.effects.named, stored, &result, budget)?;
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
}

fn unrecorded(field: &str) -> Problem {
    Problem::new(format!(
        "the patch needs what the manifest had at {}, and a receipt keeps no value that may be a \
         Secret's, nor a large one that the template did not read; apply the manifest again",
        path::shown(field)
    ))
}
