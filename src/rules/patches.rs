//! Takes back what the rules last added, runs their patches in order, and records them again.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;

use super::ledger::Ledger;
use super::pipeline::Pipeline;
use super::run::RuleRun;
use super::selection::Selected;
use super::turn::Round;
use super::{changes, matching};
use crate::object::metadata::{self, with_annotation};
use crate::patching::{Relabelling, immutability};
use crate::problem::Problem;
use crate::settings::RULES_RECEIPT;
use crate::undo::{Claims, RuleEntry, RulesReceipt};

/// `object` after the patch of every rule.
pub(super) fn apply(pipeline: &mut Pipeline<'_, '_>, object: Json) -> Result<Json, Problem> {
    let request = pipeline.context.request;
    let is_refresh = request.is_unattended && request.updated().is_some();
    let mut is_run: Vec<bool> = pipeline
        .rules
        .iter()
        .map(|it| !is_refresh || it.rule.follow)
        .collect();
    let result = apply_some(pipeline, &is_run, &object)?;
    let Some(stored) = request.updated().filter(|_| is_refresh) else {
        if !holds_back_rollout(pipeline, (&object, &result))? {
            return Ok(result);
        }
        return apply_again(pipeline, &is_run, &object);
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
    pipeline.context.gate.take_log();
    if !is_needed {
        return Ok(result);
    }
    apply_again(pipeline, &is_run, &object)
}

fn apply_again(
    pipeline: &mut Pipeline<'_, '_>,
    is_run: &[bool],
    object: &Json,
) -> Result<Json, Problem> {
    pipeline.refusals.clear();
    pipeline.report.changed_by_rules.clear();
    apply_some(pipeline, is_run, object)
}

/// If a relabelling would start a rollout, limits each rule that does not heed the changed keys.
fn holds_back_rollout(
    pipeline: &mut Pipeline<'_, '_>,
    (object, result): (&Json, &Json),
) -> Result<bool, Problem> {
    let (request, settings, budget) = (
        pipeline.context.request,
        pipeline.context.request.settings,
        &Budget::new(),
    );
    let Some(stored) = request.updated().filter(|_| !result.is_same_node(object)) else {
        return Ok(false);
    };
    let Some(relabelling) = Relabelling::of(request, budget)? else {
        return Ok(false);
    };
    if relabelling.would_roll_out(&request.sent, object, budget)?
        || !relabelling.would_roll_out(object, result, budget)?
    {
        return Ok(false);
    }
    for selected in pipeline.rules {
        let (rule, target) = (&selected.rule, settings.target(&selected.rule));
        let is_for_template = selected.kind.pod_template.is_some();
        let is_reselected = !is_for_template
            && target.selector_mismatch(stored, budget)?
                != target.selector_mismatch(object, budget)?;
        let reads = |(_, text): &(String, &str)| {
            (!is_for_template || text.contains("object"))
                && relabelling.may_be_read_by(text, settings)
        };
        let is_heeded = is_reselected || rule.templates().iter().any(reads);
        if is_heeded && pipeline.report.changed_by_rules.contains(&rule.name) {
            pipeline
                .rules
                .iter()
                .for_each(|it| it.is_held_back.set(false));
            return Ok(false);
        }
        selected.is_held_back.set(!is_heeded);
    }
    pipeline.report.warn(Relabelling::warning());
    Ok(true)
}

/// Whether the rule would patch something that `object` has anew.
fn overrules_change(
    pipeline: &mut Pipeline<'_, '_>,
    selected: &Selected,
    (stored, object): (&Json, &Json),
) -> Result<bool, Problem> {
    let budget = pipeline.second_runs;
    if !selected.rule.patches() || pipeline.mismatch(selected, object)?.is_some() {
        return Ok(false);
    }
    let claims = Claims::new(object, RULES_RECEIPT, budget);
    let mut ledger = Ledger::none(object, &claims, budget);
    let patched = RuleRun::new(pipeline.context, selected, budget).patch(object, &mut ledger)?;
    Ok(!changes::overruled(stored, (object, &patched), budget)?.is_empty())
}

fn apply_some(
    pipeline: &mut Pipeline<'_, '_>,
    is_run: &[bool],
    object: &Json,
) -> Result<Json, Problem> {
    let (request, rules, budget) = (pipeline.context.request, pipeline.rules, &Budget::new());
    let receipt = RulesReceipt::of(object, budget)?;
    let stored = request
        .stored
        .as_ref()
        .map(|it| RulesReceipt::of(it, budget))
        .transpose()?;
    let mut is_recorded = Vec::new();
    for (selected, is_run) in rules.iter().zip(is_run) {
        is_recorded.push(*is_run && matching::is_recorded(request, selected, budget)?);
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
    let mut round = Round {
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
        (result, entry) = round.turn((index, selected), ledger, *is_run, result)?;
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
        (result, held) = immutability::hold(request, &round.sent, result, budget)?;
        round
            .pipeline
            .report
            .warn_of_all(immutability::warning(&held));
    }
    let is_as_sent =
        result.size() == round.sent.size() && result.equals(&round.sent, budget) == Ok(true);
    if !is_recorded.contains(&true) {
        return Ok(if is_as_sent { object.clone() } else { result });
    }
    // Where a later webhook has moved things, the same run is recorded in other words.
    let names = |entries: &[RuleEntry]| {
        entries
            .iter()
            .map(|it| (it.name.clone(), it.digest.clone()))
            .collect::<BTreeSet<_>>()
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
