//! Runs a rule of the mode `Warn`, which changes and refuses nothing.

use inlay_budget::Budget;
use inlay_json::Json;

use super::enforcement::enforce;
use super::selection::Selected;
use crate::problem::Problem;
use crate::render::Context;
use crate::report::Report;
use crate::trace::Reason;

const MOST_PATHS: usize = 10;

/// Warns of what each of `rules` would have done to the final `object`.
pub(super) fn warn(
    context: &mut Context<'_>,
    report: &mut Report,
    rules: &[Selected],
    mut object: Json,
    budgets: (&Budget, &Budget),
) {
    for selected in rules {
        let (rule, mut trial) = (&selected.rule, Report::new(true));
        let outcome = enforce(
            context,
            &mut trial,
            std::slice::from_ref(selected),
            object.clone(),
            budgets,
        );
        let Some(mut step) = trial.steps.and_then(|mut steps| steps.pop()) else {
            continue;
        };
        let mut findings = Vec::new();
        match outcome {
            Ok(result) if step.changed.is_empty() => object = result,
            Ok(result) => {
                let mut paths: Vec<&str> = step
                    .changed
                    .iter()
                    .take(MOST_PATHS)
                    .map(String::as_str)
                    .collect();
                paths.extend((step.changed.len() > MOST_PATHS).then_some("more"));
                let message = format!("in the mode Enforce it would change {}", paths.join(", "));
                findings.push(Problem::new(message).about(&rule.origin("")));
                object = result;
            }
            Err(problems) => findings.extend(problems.into_iter().map(|problem| {
                let message = format!(
                    "in the mode Enforce it would refuse this: {}",
                    problem.message
                );
                Problem { message, ..problem }
            })),
        }
        report
            .warned_by_rules
            .extend((!findings.is_empty()).then(|| rule.name.clone()));
        report.warn_of_all(findings.into_iter().chain(trial.warnings));
        report.trace(|| {
            step.reason = if step.ran() {
                Reason::OnlyWarns
            } else {
                step.reason
            };
            (step.rights, step.failure) = (None, None);
            (step.changed, step.sets, step.held) = Default::default();
            step
        });
    }
}
