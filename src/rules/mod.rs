//! The administrator's rules: every patch in order, then every check on the final object.

mod changes;
mod checks;
mod creation;
mod enforcement;
mod implied;
mod ledger;
mod matching;
mod patches;
mod pipeline;
mod pod_template;
mod round;
mod run;
mod selection;
mod sources;
mod trial;
mod turn;

use inlay_budget::Budget;
use inlay_json::Json;

use crate::problem::Problem;
use crate::render::Context;
use crate::report::Report;
use crate::settings::RuleMode;
use enforcement::enforce;
pub(crate) use selection::{Selected, for_request};

/// Returns the object after every rule, or every problem that the rules find.
pub(crate) fn admit(
    context: &mut Context<'_>,
    report: &mut Report,
    rules: &[Selected],
    object: Json,
    budget: &Budget,
) -> Result<Json, Vec<Problem>> {
    let acting = rules.partition_point(|it| it.rule.mode == RuleMode::Enforce);
    let (acting, warning) = rules.split_at_checked(acting).unwrap_or_default();
    let second_runs = &Budget::new();
    let object = enforce(context, report, acting, object, (budget, second_runs))?;
    if !warning.is_empty() {
        // `Warn` rules get a copy of the remaining budgets, so reaching a limit refuses nothing.
        let budgets = (&budget.remainder(), &second_runs.remainder());
        trial::warn(context, report, warning, object.clone(), budgets);
    }
    Ok(object)
}
