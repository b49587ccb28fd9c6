//! `inlay refresh`: has admission run again on objects that exist.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use inlay_cluster::{Client, Outcome, refresh};
use k8s_openapi::jiff::Timestamp;

use super::connection::{Connection, runtime};
use super::selection::SelectionFlags;
use crate::status::Status;
use crate::terminal::{self as output, Show, say};
use inlay_tools::diagnostic::Diagnostic;
use inlay_tools::format::{counted, printable};
use inlay_tools::policy::Policy;

/// Have admission run again on existing objects
#[derive(Args)]
#[command(after_help = "\
It sets the annotation <key>-refresh of each object to the time, as the kubeconfig's user.

Examples:
  inlay refresh --source secret/platform/registry --dry-run    # a source has changed
  inlay refresh serviceaccounts -A -l team=shop                # there is a new rule
  inlay refresh --annotated -A                                # objects older than the policy")]
pub struct Refresh {
    #[command(flatten)]
    selection: SelectionFlags,
    /// List the objects, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The policy's settings, if they name another annotation key [repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
    #[command(flatten)]
    connection: Connection,
}

impl Refresh {
    pub fn run(self) -> Result<Status> {
        runtime()?.block_on(self.refresh_all())
    }

    async fn refresh_all(self) -> Result<Status> {
        let policies = Policy::read_all(&self.settings)?;
        let keys = policies
            .into_iter()
            .map(|policy| policy.settings.annotations);
        let keys = keys.min_by_key(|keys| !keys.enabled).unwrap_or_default();
        let client = Client::connect(&self.connection.options()).await?;
        let (targets, status) = self.selection.find(&client, &keys).await?;
        let total = counted(targets.len(), "object");
        if self.dry_run {
            let lines = targets
                .iter()
                .map(|target| printable(&format!("{}\n", target.reference)));
            output::print(&lines.collect::<String>())?;
            say(&format!("{total} would be refreshed"));
            return Ok(status);
        }
        let (now, mut failed) = (Timestamp::now().to_string(), 0);
        for (target, number) in targets.iter().zip(1..) {
            let title = target.reference.to_string();
            let refreshed = refresh(&client, target, &keys, &now).await;
            for warning in &refreshed.warnings {
                Diagnostic::warning(warning).about(&title).show();
            }
            let mut fail = |why: &str| {
                Diagnostic::error(why).about(&title).show();
                failed += 1;
                "failed"
            };
            let word = match refreshed.outcome {
                Outcome::Refreshed => "refreshed",
                Outcome::Gone => "gone",
                Outcome::Dropped => fail("the update went through, but a patch did not run"),
                Outcome::NotSeen => fail(
                    "it has no receipt, so its patch did not run; is the policy installed for its kind?",
                ),
                Outcome::Failed(error) => fail(&error.to_string()),
            };
            let line = format!("[{number}/{}] {title}: {word}\n", targets.len());
            output::print(&printable(&line))?;
        }
        say(&format!("{total}, {failed} failed"));
        Ok(status.max(Status::failure_if(failed > 0)))
    }
}
