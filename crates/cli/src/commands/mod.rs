//! The commands, each in its own module.

mod each_cluster;
mod explain;
mod import;
mod lint;
mod manifest;
mod preview;
mod simulation;
mod test;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::status::Status;
use crate::terminal;

/// See, test and install Inlay patches before they reach a cluster
#[derive(Parser)]
#[command(
    name = "inlay",
    version,
    after_help = "\
Examples:
  inlay preview machineset.yaml --cluster infrastructure.yaml --output diff
  helm template shop ./chart | inlay preview - --live -n shop
  inlay manifest manifests/ --module registry.example.com/inlay:v1 | kubectl apply -f -

Exit codes: 0 all is well; 1 an object was refused or a check failed; 2 could not run."
)]
pub struct Inlay {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Preview(preview::Preview),
    Explain(explain::Explain),
    Test(test::Test),
    Lint(lint::Lint),
    Manifest(manifest::Manifest),
    Import(import::Import),
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    Live(crate::live::Command),
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(inlay completions bash)")]
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Inlay {
    pub fn run(self) -> Result<Status> {
        match self.command {
            Command::Preview(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Test(command) => command.run(),
            Command::Lint(command) => command.run(),
            Command::Manifest(command) => command.run(),
            Command::Import(command) => command.run(),
            #[cfg(feature = "cluster")]
            Command::Live(command) => command.run(),
            Command::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: Shell) -> Result<Status> {
    // Write to a buffer, since the generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Inlay::command(), "inlay", &mut script);
    terminal::print(&String::from_utf8(script)?)?;
    Ok(Status::Success)
}
