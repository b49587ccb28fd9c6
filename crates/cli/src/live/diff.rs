//! `inlay diff`: shows the stored objects that admission would change now.

use anyhow::Result;
use clap::Args;
use inlay_cluster::{Checker, Outcome, Report, SelectedObject};
use inlay_tools::output::format;

use super::secrets::Secrets;
use super::selection::SelectionFlags;
use super::tally::Tally;
use crate::status::Status;
use crate::terminal::{coloured_diff, print_styled};

/// Show the stored objects that admission would change now
#[derive(Args)]
#[command(after_help = "\
It makes only dry runs, and exits with 1 unless every object is known to be current.

Examples:
  inlay diff -A                                   # whatever has a patch or a rule
  inlay diff --source secret/platform/registry
  inlay diff deployment/web -n shop")]
pub struct Diff {
    #[command(flatten)]
    selection: SelectionFlags,
}

impl Diff {
    pub async fn run(self) -> Result<Status> {
        let selected = self.selection.select().await?;
        let mut tally = Tally::default();
        let show = |target: &SelectedObject, report: &Report| {
            tally.add(report);
            let (Outcome::Changed, Some(mut before), Some(mut after)) =
                (report.outcome, report.before.clone(), report.after.clone())
            else {
                return Ok(());
            };
            if !self.selection.show_secrets {
                Secrets::of(report).mask(&mut before, &mut after);
            }
            let stored = format!("{}, as stored", target.reference);
            let refreshed = format!("{}, as refreshed", target.reference);
            let diff = format::diff((&stored, &before), (&refreshed, &after));
            print_styled(&coloured_diff(&diff))
        };
        selected.run(Checker::check, show).await?;
        let status = selected.status.max(tally.finish("stale"));
        Ok(status.max(Status::failure_if(tally.changed > 0)))
    }
}
