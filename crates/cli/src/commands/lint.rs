//! `inlay lint`: checks annotations and settings with no cluster.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use inlay_tools::input::Reader;
use inlay_tools::lint::lint;
use inlay_tools::output::format::counted;
use inlay_tools::policy::Sources;

use crate::status::Status;
use crate::terminal::{Show, say};

/// Check annotations and settings, with no cluster: syntax, functions and patch types
#[derive(Args)]
#[command(after_help = "\
Examples:
  inlay lint manifests/ settings.yaml
  helm template shop ./chart | inlay lint -")]
pub struct Lint {
    /// Files or folders of objects, settings and ClusterAdmissionPolicies; - is standard input
    #[arg(value_name = "FILE", required_unless_present = "settings")]
    files: Vec<PathBuf>,
    /// More settings, such as those that name the annotation's key [repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
}

impl Lint {
    pub fn run(self) -> Result<Status> {
        let mut reader = Reader::lenient();
        let sources = Sources::read(&mut reader, &self.files, &self.settings)?;
        let left_out = reader.left_out();
        left_out.show();
        let unread = left_out.iter().filter(|each| each.is_error()).count();
        if sources.objects.is_empty() && sources.settings.is_empty() && !reader.saw_empty_stream() {
            if unread > 0 {
                return Ok(Status::CouldNotRun);
            }
            bail!("there are no objects or settings in the input");
        }
        let report = lint(&sources);
        report.findings.show();
        let checked = [
            counted(report.annotations, "annotation"),
            counted(report.rules, "rule"),
        ];
        let summary = match report
            .findings
            .iter()
            .filter(|each| each.is_error())
            .count()
        {
            0 => format!("no errors in {}", checked.join(" and ")),
            errors => counted(errors, "error"),
        };
        if unread > 0 {
            say(&format!(
                "{summary}; {} could not be read",
                counted(unread, "input")
            ));
            return Ok(Status::CouldNotRun);
        }
        say(&summary);
        Ok(Status::of_findings(&report.findings))
    }
}
