//! Decides which rules' patches run on a refresh or a metadata-only update, and runs them.

use inlay_budget::Budget;
use inlay_json::Json;

use super::ledger::Ledger;
use super::pipeline::Pipeline;
use super::run::RuleRun;
use super::selection::Selected;
use super::{changes, round};
use crate::object::metadata;
use crate::patching::Relabelling;
use crate::problem::Problem;
use crate::settings::RULES_RECEIPT;
use crate::undo::Claims;

/// `object` after the patch of every rule.
pub(super) fn apply(pipeline: &mut Pipeline<'_, '_>, object: Json) -> Result<Json, Problem> {
    let request = pipeline.context.request;
    let is_refresh = request.is_unattended && request.updated().is_some();
    let mut is_run: Vec<bool> = pipeline
        .rules
        .iter()
        .map(|it| !is_refresh || it.rule.follow)
        .collect();
    let earlier_warnings = pipeline.report.warnings.len();
    // A second round replaces the first, so discard the first round's refusals and warnings.
    let again = |pipeline: &mut Pipeline<'_, '_>, is_run: &[bool]| {
        pipeline.refusals.clear();
        pipeline.report.changed_by_rules.clear();
        pipeline.report.warnings.truncate(earlier_warnings);
        round::apply(pipeline, is_run, &object)
    };
    let result = round::apply(pipeline, &is_run, &object)?;
    let Some(stored) = request.updated().filter(|_| is_refresh) else {
        if !holds_back_rollout(pipeline, (&object, &result))? {
            return Ok(result);
        }
        let result = again(pipeline, &is_run)?;
        pipeline.report.warn(Relabelling::warning());
        return Ok(result);
    };
    if !metadata::is_changed_besides(&[], stored, &result, pipeline.budget)? {
        return Ok(result);
    }
    // A rule without `follow` must still run if it would overrule a value that the refresh changed.
    let mut is_needed = false;
    for (selected, is_run) in pipeline.rules.iter().zip(&mut is_run).filter(|it| !*it.1) {
        *is_run = overrules_change(pipeline, selected, (stored, &result)).unwrap_or(true);
        is_needed |= *is_run;
    }
    pipeline.context.gate.take_log();
    if !is_needed {
        return Ok(result);
    }
    again(pipeline, &is_run)
}

/// Whether to hold back a rollout that the rules would start on a metadata-only update.
/// If so, sets `is_held_back` on each rule that neither reads nor selects by the changed keys.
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
    Ok(true)
}

/// Whether the rule would patch a field in which `object` differs from `stored`.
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
