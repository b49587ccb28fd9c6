//! Writes a run's receipt.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;

use super::annotated::{Annotated, object_name};
use super::receipt::{FORMAT_VERSION, Receipt};
use super::run::{AnnotationRun, Outcome, Start};
use super::tokens;
use crate::object::condense::condense;
use crate::object::metadata::{self, with_annotation, with_json_annotation};
use crate::object::path;
use crate::object::trail::same_at_each;
use crate::patching::{self};
use crate::problem::Problem;
use crate::render::Context;
use crate::request::Request;
use crate::undo::{Claims, EarlierValues, Mode, Recorder};

/// The bytes that the receipt's `paths` may take. Beyond that, a parent stands for its children.
const MOST_PATH_BYTES: usize = 16 << 10;

impl AnnotationRun<'_> {
    pub(super) fn record(
        &mut self,
        context: &mut Context<'_>,
        start: &Start<'_>,
        outcome: &Outcome,
        claims: &Claims,
        receipt: &mut Receipt,
        budget: &Budget,
    ) -> Result<(), Problem> {
        let Outcome {
            before,
            after,
            effects,
            seen,
            has_history,
        } = outcome;
        let (request, mode) = (context.request, self.patch.mode());
        let past = self.unrecorded_past(start, *has_history);
        let is_first_run = request.stored.is_none() && self.patch.receipt_text.is_none();
        let is_manifests = |field: &str| {
            is_first_run
                || claims.has_applied(&request.sent, field) == Ok(true)
                || claims.has_last_applied(&request.sent, field) == Ok(true)
        };
        let is_recorded = past.is_none() && self.past.stored_patch_is_same == Some(true);
        let unrecorded = start.stored.as_ref().filter(|_| !is_recorded);
        let may_be_patched = |field: &str| {
            unrecorded.is_some_and(|it| path::same_at(field, it, before, budget) != Ok(false))
        };
        let earlier_values = EarlierValues {
            may_be_patched: &may_be_patched,
            patch_text: &self.patch.template,
            last_record: self.past.stored.as_ref().map(|it| &it.undo),
            is_manifests: &is_manifests,
            is_undone: past.is_none(),
            is_read: &|field| seen.has(field),
        };
        let schema = context.schema_so_far();
        let recorder = Recorder {
            mode,
            tokens: &effects.tokens,
            secrets: &effects.secrets,
            is_secret_object: request.kind.is("", "Secret"),
            has_keyed_items: &|field| schema.at_pointer(field).has_keyed_items(),
            earlier_values: Some(earlier_values).filter(|_| !has_history),
            budget,
        };
        // A template that uses `request` or `oldObject` is never undone, so record no replacements.
        let recorded = if *has_history && mode == Mode::Replace {
            before
        } else {
            after
        };
        receipt.undo = recorder.record(before, recorded)?.0;
        let named = match mode {
            Mode::Defaults | Mode::Replace => Vec::new(),
            _ if *has_history => effects.named.iter().collect(),
            _ => same_at_each(&effects.named, before, after, budget)?,
        };
        let mut paths = Vec::from_iter(named.iter().map(|it| effects.secrets.shown(it).to_owned()));
        if let Some(last) = self.last().filter(|_| *has_history) {
            receipt.undo = last.undo.followed_by(std::mem::take(&mut receipt.undo));
            paths.extend_from_slice(&last.paths);
        }
        receipt.paths = condense(&paths, MOST_PATH_BYTES, budget)?;
        receipt.history = *has_history;
        receipt.set_reads(context.gate.take_reads(), self.known);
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
            receipt.spent = tokens::check_spent(
                request,
                (&spent, may_be_spent),
                effects,
                (before, &is_manifests),
                budget,
            )?;
            let is_unused = |token: &&String| {
                !effects.replaced_tokens.contains(*token) && !receipt.spent.contains_key(*token)
            };
            let unused: Vec<&String> = receipt.undo.tokens.iter().filter(is_unused).collect();
            self.warnings.extend(patching::tokens::unused_warnings(
                request, &unused, before, budget,
            )?);
        }
        Ok(())
    }

    pub(super) fn with_receipt(
        &self,
        request: &Request<'_>,
        mut receipt: Receipt,
        result: &Json,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        let settings = request.settings;
        let keys = &settings.annotations;
        let is_kept = |key: &str| {
            let place = ["metadata", "annotations", key];
            path::same(
                request.sent.at(place, budget)?,
                result.at(place, budget)?,
                budget,
            )
        };
        receipt.digest.clone_from(&self.patch.digest);
        // A patch may change or remove its own annotation. A changed patch gets an empty receipt.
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
        // Keep the receipt if nothing has changed. A later webhook may have moved items, and a new
        // receipt would then differ and cause a needless write.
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
        with_json_annotation(result, &keys.receipt_key(), &receipt, budget)
    }
}
