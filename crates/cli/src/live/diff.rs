//! `inlay diff`: shows the stored objects that admission would change now.

use anyhow::Result;
use clap::Args;
use inlay_cluster::{RefreshResult, SelectedObject};
use inlay_tools::fields::Fields;
use inlay_tools::format;

use super::secrets::mask;
use super::selection::SelectionFlags;
use super::tally::Tally;
use crate::status::Status;
use crate::terminal::{coloured_diff, print_styled};

/// Show the stored objects that admission would change now
#[derive(Args)]
#[command(after_help = "\
It makes only dry runs, and exits with 1 if an object is stale or cannot be checked.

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
        let show = |target: &SelectedObject, report: &RefreshResult| {
            tally.add(report);
            let Some(dry_run) = report.dry_run.as_ref().filter(|each| each.is_stale()) else {
                return Ok(());
            };
            let (mut before, mut after) = (dry_run.before.clone(), dry_run.after.clone());
            if before.is("", "Secret") {
                mask(&mut before, &mut after);
            }
            let stored = format!("{}, as stored", target.reference);
            let refreshed = format!("{}, as refreshed", target.reference);
            let diff = format::diff((&stored, &before), (&refreshed, &after));
            print_styled(&coloured_diff(&diff))
        };
        selected.run(SelectedObject::check, show).await?;
        let status = selected.status.max(tally.finish("stale"));
        Ok(status.max(Status::failure_if(tally.changed > 0)))
    }
}
