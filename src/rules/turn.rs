//! One rule's turn at the object: its run, the check of its idempotence, and what it reports.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;

use super::ledger::Ledger;
use super::pipeline::{Pipeline, new_step};
use super::run::{Finished, RuleRun};
use super::selection::Selected;
use super::{creation, implied, matching};
use crate::object::{diff, metadata, path};
use crate::patching::{Effects, idempotence};
use crate::problem::{Cause, Problem};
use crate::report::{self, Fields};
use crate::trace::{Reason, Rights};
use crate::undo::{Claims, Mode, Overruling, RuleEntry};

/// What the turns of one round share.
pub(super) struct Turns<'s, 'p, 'a> {
    pub pipeline: &'s mut Pipeline<'p, 'a>,
    /// The object before anything was taken back, without the rules' receipt.
    pub sent: Json,
    pub claims: &'s Claims,
    /// Pays for undoing and recording, so that an update costs a rule no more than a create.
    pub budget: &'s Budget,
}

impl Turns<'_, '_, '_> {
    /// `object` after one rule, and the rule's entry in the receipt.
    pub fn take(
        &mut self,
        (index, selected): (usize, &Selected),
        mut ledger: Ledger<'_>,
        is_run: bool,
        object: Json,
    ) -> Result<(Json, Option<RuleEntry>), Problem> {
        self.pipeline
            .steps
            .push(new_step(selected, Reason::Matched));
        let outcome = self.patch(selected, &mut ledger, is_run, &object);
        let (result, effects, entry) = match self.pipeline.conclude(index, outcome)? {
            // What a template that uses `request` or `oldObject` has set is never undone.
            Ok(Some((result, run))) if run.calls.has_used_history => {
                (ledger.put_back(result)?, run.effects, None)
            }
            Ok(Some((result, run))) => (result, run.effects, ledger.entry(&selected.rule)),
            // Keep the additions to an object that the rule created, or it would be left empty.
            Ok(None) if self.keeps_created(selected)? => {
                return Ok((ledger.put_back(object)?, ledger.last.cloned()));
            }
            Ok(None) => (ledger.take_back(object.clone())?, Effects::default(), None),
            // The source may still exist after a failed host call, so keep the last additions.
            Err(Cause::Host) => {
                let object = ledger.with_generated(ledger.put_back(object)?)?;
                return Ok((object, ledger.last.cloned()));
            }
            Err(_) => {
                let mut tokens = ledger.last.cloned();
                tokens
                    .iter_mut()
                    .for_each(|it| it.undo.retain(|it| it.mode == Mode::Replace));
                ledger.undone.retain(|it| it.mode != Mode::Replace);
                (
                    ledger.with_generated(ledger.take_back(object.clone())?)?,
                    Effects::default(),
                    tokens.filter(|it| !it.undo.is_empty() || !it.generated.is_empty()),
                )
            }
        };
        self.report(selected, &ledger, &effects, (&object, &result))?;
        Ok((result, entry))
    }

    fn keeps_created(&self, selected: &Selected) -> Result<bool, Problem> {
        creation::is_marked(self.pipeline.context.request, &selected.rule, self.budget)
    }

    /// `None` if the rule does not run.
    fn patch(
        &mut self,
        selected: &Selected,
        ledger: &mut Ledger<'_>,
        is_run: bool,
        object: &Json,
    ) -> Result<Option<(Json, Finished)>, Problem> {
        let pipeline = &mut *self.pipeline;
        let (request, budget) = (pipeline.context.request, pipeline.budget);
        let reason = match pipeline.mismatch(selected, object)? {
            None if !is_run => Some(Reason::NotFollowed),
            None if selected.rule.patches()
                && matching::is_left_to_controller(request, selected, budget)? =>
            {
                Some(Reason::Revision)
            }
            reason => reason,
        };
        let is_traced = pipeline.is_traced();
        if let Some(step) = pipeline.steps.last_mut() {
            step.reason = reason.unwrap_or(Reason::Matched);
            step.rights = reason.is_none().then_some(Rights::Policy);
        }
        if is_run && selected.rule.patches() && matching::is_implied(request, selected, budget)? {
            return implied::patch(pipeline, selected, reason, object, ledger);
        }
        if reason.is_some() || request.operation == Operation::Delete {
            return Ok(None);
        }
        let is_created = creation::is_marked(request, &selected.rule, budget)?;
        pipeline.context.gate.missing = None;
        let mut run = RuleRun::new(pipeline.context, selected, budget);
        run.patcher.lists_named_fields = is_traced || is_created;
        let result = run.patch(object, ledger);
        let mut finished = run.finish();
        pipeline.refusals.extend(finished.refusal.take());
        pipeline
            .report
            .warn_of_all(std::mem::take(&mut finished.warnings));
        let mut result = result?;
        if is_created {
            let run = (&finished.effects, pipeline.context.gate.missing.take());
            result = creation::finish(request, &selected.rule, (object, result), run, budget)?;
        }
        // A rule for pod templates must be idempotent, because it runs again on each Pod.
        let is_for_template = selected.kind.pod_template.is_some();
        let is_undone = !ledger.has_overwritten && !finished.calls.has_used_history;
        if !result.is_same_node(object)
            && (is_for_template || (request.operation == Operation::Update && !is_undone))
        {
            let mut entry = ledger
                .entry(&selected.rule)
                .filter(|_| !is_for_template && !finished.calls.has_used_history);
            entry
                .iter_mut()
                .for_each(|it| it.undo.retain(|it| it.mode != Mode::Replace));
            self.check_idempotence(
                selected,
                entry.as_ref(),
                &result,
                finished.effects.secrets.has_keys,
            )?;
        }
        Ok(Some((result, finished)))
    }

    /// Runs the rule again on its `result`, after undoing what `entry` records.
    fn check_idempotence(
        &mut self,
        selected: &Selected,
        entry: Option<&RuleEntry>,
        result: &Json,
        is_secret: bool,
    ) -> Result<(), Problem> {
        let (context, budget) = (&mut *self.pipeline.context, self.pipeline.second_runs);
        let (mut stored, mut object) = (result.clone(), result.clone());
        let mut ledger = match entry {
            Some(_) => Ledger::open(
                &selected.rule,
                (entry, false),
                (&mut stored, &mut object),
                self.claims,
                budget,
            )?,
            None => Ledger::none(result, self.claims, budget),
        };
        if matching::mismatch(context, selected, &object, budget)?.is_some() {
            return Ok(());
        }
        let problem = match RuleRun::new(context, selected, budget).patch(&object, &mut ledger) {
            Ok(second) => match idempotence::changed_again(result, &second, budget)?.first() {
                Some(field) => idempotence::problem(field, result, is_secret, budget)?,
                None => return Ok(()),
            },
            Err(problem) if problem.cause == Cause::Limit => return Err(problem),
            Err(problem) => idempotence::failure(problem),
        };
        Err(problem.followed_by(match selected.kind.pod_template {
            Some(_) => "guard it, since the rule runs on the template and again on each Pod",
            None => "guard it, or set the rule's operations to [CREATE]",
        }))
    }

    /// Reports how the rule changed the sent object, by running or by having its last run undone.
    fn report(
        &mut self,
        selected: &Selected,
        ledger: &Ledger<'_>,
        effects: &Effects,
        (before, after): (&Json, &Json),
    ) -> Result<(), Problem> {
        let (pipeline, sent, budget) = (&mut *self.pipeline, &self.sent, self.budget);
        let (stored, is_traced) = (pipeline.context.request.updated(), pipeline.is_traced());
        let undone = ledger.undone.iter().flat_map(|it| it.fields());
        let mut changed = Vec::new();
        if (stored.is_some() || is_traced) && !before.is_same_node(after) {
            changed = diff::fields(before, after, budget)?;
        }
        let has_changed = match ledger.undone.is_empty() {
            true => !before.is_same_node(after),
            false => {
                changed.extend(undone.map(str::to_owned));
                changed.retain(|field| path::same_at(field, sent, after, budget) != Ok(true));
                !changed.is_empty()
            }
        };
        if has_changed {
            pipeline
                .report
                .changed_by_rules
                .push(selected.rule.name.clone());
        }
        // A rule records no placeholder, so only the field managers can tell an edit from a manifest.
        let has_managers = metadata::field(sent, "managedFields", budget)?.is_some();
        if let Some(stored) = stored.filter(|_| has_managers && effects.tokens.is_empty()) {
            let overruling = Overruling {
                stored,
                sent,
                claims: self.claims,
                secrets: &effects.secrets,
                budget,
            };
            let warning = overruling.warning(&changed, || Ok(stored.clone()))?;
            pipeline
                .report
                .warn_of_all(warning.map(|it| it.about(&selected.rule.origin(""))));
        }
        let Some(step) = pipeline.steps.last_mut().filter(|_| is_traced) else {
            return Ok(());
        };
        step.held.clone_from(&ledger.held);
        let tokens_back = ledger.undone.iter().find(|it| it.mode == Mode::Replace);
        let fields = Fields {
            named: effects.set_fields(),
            run: (tokens_back.map_or(before, |it| &it.object), after),
            changed,
            undone: ledger.undone.iter().collect(),
            secrets: &effects.secrets,
        };
        report::record_fields(step, fields, (sent, after))
    }
}
