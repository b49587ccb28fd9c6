//! `inlay test`: runs cases, and reports those whose result is not the expected one.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::styling::AnsiColor;
use inlay_tools::cases::{self, Outcome, Suite, junit_report};
use inlay_tools::input::Reader;
use inlay_tools::output::format::{counted, printable};

use crate::status::Status;
use crate::terminal::{Show, coloured_diff, print_styled};

/// Run test cases: an object, a cluster and settings, and the expected object or refusal
#[derive(Args)]
#[command(after_help = "\
A case is one YAML document. Paths in it start from its file:

  name: fills in the cluster's name
  object: machineset.yaml
  cluster: [infrastructure.yaml]
  settings: settings.yaml
  expect:
    object: expected.yaml    # or contains: {...}, includes: {...}, unchanged: true, reject: [TEXT]

Examples:
  inlay test .
  inlay test shop.test.yaml --junit report.xml")]
pub struct Test {
    /// Files of cases, or folders to search for NAME.test.yaml
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Also write a JUnit XML report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Test {
    pub fn run(self) -> Result<Status> {
        let (mut reader, mut suites) = (Reader::default(), Vec::new());
        for suite in cases::run(&self.paths, &mut reader) {
            print(&suite)?;
            suites.push(suite);
        }
        reader.left_out().show();
        let outcomes = || {
            suites
                .iter()
                .flat_map(|suite| &suite.cases)
                .map(|case| case.outcome)
        };
        let Some(worst) = outcomes().max() else {
            bail!("found no case; in a folder, only files named NAME.test.yaml are read");
        };
        let count = |wanted| outcomes().filter(|outcome| *outcome == wanted).count();
        print_styled(&format!(
            "{}: {} passed, {} failed, {} could not run\n",
            counted(outcomes().count(), "case"),
            count(Outcome::Passed),
            count(Outcome::Failed),
            count(Outcome::CouldNotRun),
        ))?;
        if let Some(path) = &self.junit {
            let written = fs::write(path, junit_report(&suites));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(match worst {
            Outcome::Passed => Status::Success,
            Outcome::Failed => Status::Failure,
            Outcome::CouldNotRun => Status::CouldNotRun,
        })
    }
}

fn print(suite: &Suite) -> Result<()> {
    suite.cases.iter().try_for_each(|case| {
        let (word, style) = match case.outcome {
            Outcome::Passed => ("ok   ", AnsiColor::Green.on_default()),
            Outcome::Failed => ("FAIL ", AnsiColor::Red.on_default()),
            Outcome::CouldNotRun => ("ERROR", AnsiColor::Red.on_default()),
        };
        let title = printable(&format!("{}: {}", suite.file, case.name));
        let detail = coloured_diff(&printable(&case.detail));
        print_styled(&format!("{style}{word}{style:#} {title}\n{detail}"))
    })
}
