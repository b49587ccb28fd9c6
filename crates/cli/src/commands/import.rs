//! `inlay import`: turns patch-operator's `Patch` and `ResourceLocker` resources into rules.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use inlay_tools::import;
use inlay_tools::output::format;

use crate::status::Status;
use crate::terminal::{self, Show, read_objects};

/// Turn patch-operator's Patch and ResourceLocker resources into rules
#[derive(Args)]
#[command(after_help = "\
It prints settings, and says on standard error what does not carry over.

Examples:
  inlay import patches/ > settings.yaml
  kubectl get patches -A -o yaml | inlay import - | inlay manifest -")]
pub struct Import {
    /// Files or folders of those resources; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Write `follow: true`, so that the controller reconciles the targets as the operator did
    #[arg(long)]
    follow: bool,
}

impl Import {
    pub fn run(self) -> Result<Status> {
        let imported = import::import(&read_objects(&self.files)?, self.follow)?;
        imported.findings.show();
        terminal::print(&format::yaml(&imported.settings))?;
        Ok(Status::of_findings(&imported.findings))
    }
}
