//! `inlay refresh`: has admission run again on objects that exist.

use anyhow::Result;
use clap::Args;
use inlay_cluster::{Checker, Report, Resource, SelectedObject};
use inlay_kubernetes::Reference;
use inlay_tools::output::format::printable;

use super::pacing::PacingFlags;
use super::selection::{SelectionFlags, WHICH};
use super::tally::Tally;
use crate::status::Status;
use crate::terminal::print;

/// Have admission run again on existing objects
#[derive(Args)]
#[command(mut_group(WHICH, |group| group.required(true)))]
#[command(after_help = "\
Each object gets a dry run first, and is written only if admission would change it.
Workloads that then restart take turns.

Examples:
  inlay refresh --source secret/platform/registry    # a source has changed
  inlay refresh --rule proxy --wait                  # there is a new rule
  inlay refresh serviceaccounts -A -l team=shop
  inlay refresh --annotated -A                       # objects older than the policy
  inlay refresh deployment/web -n shop")]
pub struct Refresh {
    /// List the objects, count those that would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pacing: PacingFlags,
    #[command(flatten)]
    selection: SelectionFlags,
}

impl Refresh {
    pub async fn run(self) -> Result<Status> {
        let selected = self.selection.select().await?;
        let count = selected.targets.len();
        let mut tally = Tally::default();
        if self.dry_run {
            let list = |target: &SelectedObject, report: &Report| {
                tally.add(report);
                print(&printable(&format!("{}\n", target.reference)))
            };
            selected.run(Checker::check, list).await?;
            return Ok(selected.status.max(tally.finish("would be refreshed")));
        }
        let show = |target: &SelectedObject, report: &Report| {
            let words = tally.add(report);
            let line = format!("[{}/{count}] {}: {words}\n", tally.total, target.reference);
            print(&printable(&line))
        };
        let pacing = self.pacing.for_selected(&selected);
        let refresh = async |checker: &Checker, resource: &Resource, object: &Reference| {
            let may_restart =
                async |_: &Report, restart| Ok(pacing.admit(resource, object, &restart));
            checker.refresh_paced(resource, object, &may_restart).await
        };
        let rolled_out = pacing.run(refresh, show).await?;
        Ok(selected.status.max(rolled_out).max(tally.finish("changed")))
    }
}
