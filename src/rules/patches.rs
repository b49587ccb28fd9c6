//! Takes back what the rules last added, runs their patches in order, and records them again.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::Operation;

use super::execution::Execution;
use super::ledger::Ledger;
use super::matching;
use super::pipeline::{Pipeline, new_step};
use super::selection::Selected;
use crate::object::metadata::{self, with_annotation};
use crate::object::{diff, path};
use crate::problem::{Cause, Problem};
use crate::render::{self, Notes, idempotence};
use crate::report::{self, Fields};
use crate::settings::RULES_RECEIPT;
use crate::trace::{Reason, Rights};
use crate::undo::{Claims, Mode, Overruling, RuleEntry, RulesReceipt};

/// `object` after the patch of every rule.
pub(super) fn apply(pipeline: &mut Pipeline<'_, '_>, object: Json) -> Result<Json, Problem> {
    let request = pipeline.renderer.request;
    let is_refresh = request.is_unattended && request.updated().is_some();
    let mut is_run: Vec<bool> = pipeline
        .rules
        .iter()
        .map(|it| !is_refresh || it.rule.follow)
        .collect();
    let result = apply_some(pipeline, &is_run, &object)?;
    let Some(stored) = request.updated().filter(|_| is_refresh) else {
        return Ok(result);
    };
    if !metadata::is_changed_besides(&[], stored, &result, pipeline.budget)? {
        return Ok(result);
    }
    // A refresh must not carry a value past a rule that is not followed.
    let mut is_needed = false;
    for (selected, is_run) in pipeline.rules.iter().zip(&mut is_run).filter(|it| !*it.1) {
        *is_run = overrules_change(pipeline, selected, (stored, &result)).unwrap_or(true);
        is_needed |= *is_run;
    }
    pipeline.renderer.gate.take_log();
    if !is_needed {
        return Ok(result);
    }
    pipeline.refusals.clear();
    pipeline.report.changed_by_rules.clear();
    apply_some(pipeline, &is_run, &object)
}

/// Whether the rule would patch something that `object` has anew.
fn overrules_change(
    pipeline: &mut Pipeline<'_, '_>,
    selected: &Selected,
    (stored, object): (&Json, &Json),
) -> Result<bool, Problem> {
    let budget = &pipeline.renderer.second_runs.clone();
    if !selected.rule.patches() || pipeline.mismatch(selected, object)?.is_some() {
        return Ok(false);
    }
    let claims = Claims::new(object, RULES_RECEIPT, budget);
    let mut ledger = Ledger::none(object, &claims, budget);
    let patched = Execution::new(pipeline.renderer, selected, budget).patch(object, &mut ledger)?;
    for field in diff::fields(object, &patched, budget)? {
        let item = path::innermost_item(path::parent(&field).unwrap_or_default());
        let is_new = |item| {
            Ok::<_, Problem>(
                path::find(stored, item, budget)?.is_none()
                    && path::find(object, item, budget)?.is_some(),
            )
        };
        if !path::same_at(&field, stored, object, budget)?
            || item.map(is_new).transpose()? == Some(true)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// One pass of the patches over the request's object.
struct Pass<'s, 'p, 'a> {
    pipeline: &'s mut Pipeline<'p, 'a>,
    /// The object before anything was taken back, without the rules' receipt.
    sent: Json,
    claims: &'s Claims,
    /// Pays for undoing and recording, so that an update costs a rule no more than a create.
    budget: &'s Budget,
}

fn apply_some(
    pipeline: &mut Pipeline<'_, '_>,
    is_run: &[bool],
    object: &Json,
) -> Result<Json, Problem> {
    let (request, rules, budget) = (pipeline.renderer.request, pipeline.rules, &Budget::new());
    let receipt = RulesReceipt::of(object, budget)?;
    let stored = request
        .stored
        .as_ref()
        .map(|it| RulesReceipt::of(it, budget))
        .transpose()?;
    let mut is_recorded = Vec::new();
    for (selected, is_run) in rules.iter().zip(is_run) {
        is_recorded.push(*is_run && matching::is_recorded(pipeline.renderer, selected, budget)?);
    }
    let recorded = || {
        rules
            .iter()
            .zip(&is_recorded)
            .filter(|it| *it.1)
            .map(|it| &it.0.rule.name)
    };
    // A restore or a rollback brings the entries that describe its values.
    let is_brought = recorded().any(|name| {
        receipt
            .entry(name)
            .is_some_and(|entry| stored.as_ref().and_then(|it| it.entry(name)) != Some(entry))
    });
    let (last, base) = match stored.as_ref().zip(request.stored.as_ref()) {
        Some((stored, object)) if !is_brought => (stored, object),
        _ => (&receipt, object),
    };
    let bare = |object: &Json| match is_recorded.contains(&true) {
        true => with_annotation(object, RULES_RECEIPT, None, budget),
        false => Ok(object.clone()),
    };
    let claims = Claims::new(object, RULES_RECEIPT, budget);
    let (sent, mut base) = (bare(object)?, bare(base)?);
    let (mut result, mut ledgers) = (sent.clone(), Vec::new());
    for (Selected { rule, .. }, is_recorded) in rules.iter().zip(&is_recorded).rev() {
        let last = last.entry(&rule.name);
        let past = (last, last.is_none() || is_brought);
        ledgers.push(match is_recorded {
            true => Ledger::open(rule, past, (&mut base, &mut result), &claims, budget)?,
            false => Ledger::none(&base, &claims, budget),
        });
    }
    let has_undone = !result.is_same_node(&sent);

    pipeline.steps.clear();
    let mut pass = Pass {
        pipeline,
        sent,
        claims: &claims,
        budget,
    };
    let is_foreign = |entry: &&RuleEntry| !rules.iter().any(|it| it.rule.name == entry.name);
    let mut entries: Vec<RuleEntry> = receipt.rules.iter().filter(is_foreign).cloned().collect();
    let turns = rules
        .iter()
        .zip(ledgers.into_iter().rev())
        .zip(is_run.iter().zip(&is_recorded));
    for (index, ((selected, ledger), (is_run, is_recorded))) in turns.enumerate() {
        let entry;
        (result, entry) = pass.turn((index, selected), ledger, *is_run, result)?;
        let name = &selected.rule.name;
        let untouched = || {
            stored
                .as_ref()
                .and_then(|it| it.entry(name))
                .or(receipt.entry(name))
                .cloned()
        };
        entries.extend(if *is_recorded { entry } else { untouched() });
    }
    if has_undone {
        let held;
        (result, held) = pass
            .pipeline
            .renderer
            .hold_immutable(&pass.sent, result, budget)?;
        pass.pipeline
            .report
            .warn_of_all(render::immutability_warning(&held));
    }
    let is_as_sent =
        result.size() == pass.sent.size() && result.equals(&pass.sent, budget) == Ok(true);
    if !is_recorded.contains(&true) {
        return Ok(if is_as_sent { object.clone() } else { result });
    }
    // Where a later webhook has moved things, the same run is recorded in other words.
    let names = |entries: &[RuleEntry]| {
        entries
            .iter()
            .map(|it| (it.name.clone(), it.digest.clone()))
            .collect::<std::collections::BTreeSet<_>>()
    };
    if let Some(stored) = request.updated()
        && is_as_sent
        && names(&entries) == names(&receipt.rules)
        && !metadata::is_changed_besides(&[], stored, object, budget)?
    {
        return Ok(object.clone());
    }
    let order = |entry: &RuleEntry| receipt.rules.iter().position(|it| it.name == entry.name);
    if entries.iter().all(|entry| order(entry).is_some())
        && receipt.rules.iter().any(|it| is_foreign(&it))
    {
        entries.sort_by_key(order);
    }
    RulesReceipt::store(entries, if is_as_sent { object } else { &result }, budget)
}

impl Pass<'_, '_, '_> {
    /// `object` after one rule, and the rule's entry in the receipt.
    fn turn(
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
        let (result, notes, entry) = match self.pipeline.conclude(index, outcome)? {
            // What a template with history has set is never taken back.
            Ok(Some((result, notes))) if notes.has_used_history => {
                (ledger.put_back(result)?, notes, None)
            }
            Ok(Some((result, notes))) => (result, notes, ledger.entry(&selected.rule)),
            Ok(None) => (ledger.take_back(object.clone())?, Notes::default(), None),
            // Nothing is known of the source, so nothing is taken away.
            Err(Cause::Host) => return Ok((ledger.put_back(object)?, ledger.last.cloned())),
            Err(_) => {
                let mut tokens = ledger.last.cloned();
                tokens
                    .iter_mut()
                    .for_each(|it| it.undo.retain(|it| it.mode == Mode::Replace));
                ledger.undone.retain(|it| it.mode != Mode::Replace);
                (
                    ledger.take_back(object.clone())?,
                    Notes::default(),
                    tokens.filter(|it| !it.undo.is_empty()),
                )
            }
        };
        self.report(selected, &ledger, &notes, (&object, &result))?;
        Ok((result, entry))
    }

    /// `None` if the rule does not run.
    fn patch(
        &mut self,
        selected: &Selected,
        ledger: &mut Ledger<'_>,
        is_run: bool,
        object: &Json,
    ) -> Result<Option<(Json, Notes)>, Problem> {
        let pipeline = &mut *self.pipeline;
        let (request, budget) = (pipeline.renderer.request, pipeline.budget);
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
        if reason.is_some() || request.operation == Operation::Delete {
            return Ok(None);
        }
        let mut execution = Execution::new(pipeline.renderer, selected, budget);
        execution.run.lists_named_fields = is_traced;
        let result = execution.patch(object, ledger);
        let (mut notes, invalidity) = execution.finish();
        pipeline.refusals.extend(invalidity);
        pipeline
            .report
            .warn_of_all(std::mem::take(&mut notes.warnings));
        let result = result?;
        // A Pod that is made from a patched template meets the rule again.
        let is_for_template = selected.kind.pod_template.is_some();
        let is_undone = !ledger.has_overwritten && !notes.has_used_history;
        if !result.is_same_node(object)
            && (is_for_template || (request.operation == Operation::Update && !is_undone))
        {
            let mut entry = ledger
                .entry(&selected.rule)
                .filter(|_| !is_for_template && !notes.has_used_history);
            entry
                .iter_mut()
                .for_each(|it| it.undo.retain(|it| it.mode != Mode::Replace));
            self.check_idempotence(selected, entry.as_ref(), &result, notes.secrets.has_keys)?;
        }
        Ok(Some((result, notes)))
    }

    /// Runs the rule again on its `result`, after undoing what `entry` records.
    fn check_idempotence(
        &mut self,
        selected: &Selected,
        entry: Option<&RuleEntry>,
        result: &Json,
        is_secret: bool,
    ) -> Result<(), Problem> {
        let renderer = &mut *self.pipeline.renderer;
        let budget = &renderer.second_runs.clone();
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
        if matching::mismatch(renderer, selected, &object, budget)?.is_some() {
            return Ok(());
        }
        let problem = match Execution::new(renderer, selected, budget).patch(&object, &mut ledger) {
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

    /// Tells what the rule has changed of the sent object, by its run or by no longer running.
    fn report(
        &mut self,
        selected: &Selected,
        ledger: &Ledger<'_>,
        notes: &Notes,
        (before, after): (&Json, &Json),
    ) -> Result<(), Problem> {
        let (pipeline, sent, budget) = (&mut *self.pipeline, &self.sent, self.budget);
        let (stored, is_traced) = (pipeline.renderer.request.updated(), pipeline.is_traced());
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
        if let Some(stored) = stored.filter(|_| has_managers && notes.tokens.is_empty()) {
            let overruling = Overruling {
                stored,
                sent,
                claims: self.claims,
                secrets: &notes.secrets,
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
            named: notes.set_fields(),
            run: (tokens_back.map_or(before, |it| &it.object), after),
            changed,
            undone: ledger.undone.iter().collect(),
            secrets: &notes.secrets,
        };
        report::record_fields(step, fields, (sent, after))
    }
}
