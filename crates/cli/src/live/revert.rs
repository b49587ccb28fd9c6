//! `inlay revert`: takes back what a deleted rule added.

use anyhow::Result;
use clap::Args;
use inlay_cluster::rollout::Restart;
use inlay_cluster::{ByRule, Checker, Outcome, Report, Resource, SelectedObject};
use inlay_kubernetes::Reference;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format::printable;

use super::pacing::PacingFlags;
use super::selection::SelectionFlags;
use super::tally::Tally;
use crate::status::Status;
use crate::terminal::{Show, print};

/// Take back what a deleted rule added
#[derive(Args)]
#[command(mut_arg("rule", |arg| arg.required(true).help("The rule, which no policy may have any more")))]
#[command(mut_arg("source", |arg| arg.hide(true).conflicts_with("rule")))]
#[command(after_help = "\
It goes by each object's receipt, and deletes the objects that the rule created. Replaced tokens,
generated values and others' edits stay. Workloads that then restart take turns.

Examples:
  inlay revert --rule proxy --dry-run
  inlay revert --rule proxy --wait
  inlay revert --rule proxy deployments -n shop")]
pub struct Revert {
    /// Say what would become of each object, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pacing: PacingFlags,
    #[command(flatten)]
    selection: SelectionFlags,
}

impl Revert {
    pub async fn run(self) -> Result<Status> {
        let rule = self.selection.rule.as_deref().unwrap_or_default();
        let left = ByRule::Left(rule.to_owned());
        let selected = self.selection.select_by(Some(left)).await?;
        let (count, mut tally) = (selected.targets.len(), Tally::default());
        if count == 0 {
            Diagnostic::warning(format!("no object has a record of rule \"{rule}\"")).show();
        }
        let would = if self.dry_run { "would be " } else { "" };
        let show = |target: &SelectedObject, report: &Report| {
            let words = match (
                tally.add(report),
                report.before.as_ref().zip(report.after.as_ref()),
            ) {
                (words, _) if report.outcome != Outcome::Changed || !report.failures.is_empty() => {
                    words.to_owned()
                }
                (_, None) => format!("{would}deleted"),
                (_, Some((before, after))) if Restart::of(before, after).is_some() => {
                    format!("{would}reverted, with a rollout")
                }
                (_, Some(_)) => format!("{would}reverted"),
            };
            let line = format!("[{}/{count}] {}: {words}\n", tally.total, target.reference);
            print(&printable(&line))
        };
        let pacing = self.pacing.for_selected(&selected);
        let revert = async |checker: &Checker, resource: &Resource, object: &Reference| {
            let may_restart = |restart: &Restart| pacing.admit(resource, object, restart);
            let task = (rule, self.dry_run);
            resource
                .revert(checker.client(), object, task, &may_restart)
                .await
        };
        let rolled_out = pacing.run(revert, show).await?;
        let status = tally.finish(&format!("{would}reverted"));
        Ok(selected.status.max(rolled_out).max(status))
    }
}
