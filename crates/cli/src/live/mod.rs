//! The commands and flags that reach a live cluster.

mod connection;
mod controller;
mod diff;
mod explain;
mod pacing;
mod plan;
mod policies;
mod preview;
mod record;
mod refresh;
mod resume;
mod revert;
mod save;
mod secrets;
mod selection;
mod sources;
mod status;
mod tally;

use anyhow::Result;
use clap::Subcommand;

use crate::status::Status;
pub use connection::Connection;
pub use explain::{LiveExplain, requester};
pub use preview::LivePreview;
pub use save::save;

#[derive(Subcommand)]
pub enum Command {
    Status(status::StatusCommand),
    Diff(diff::Diff),
    Plan(plan::Plan),
    Record(record::Record),
    Refresh(refresh::Refresh),
    Revert(revert::Revert),
    Controller(controller::Controller),
    Resume(resume::Resume),
}

impl Command {
    pub fn run(self) -> Result<Status> {
        let runtime = connection::runtime()?;
        match self {
            Self::Controller(command) => runtime.block_on(command.run()),
            Self::Status(command) => runtime.block_on(command.run()),
            Self::Diff(command) => runtime.block_on(command.run()),
            Self::Plan(command) => command.run(),
            Self::Record(command) => command.run(),
            Self::Refresh(command) => runtime.block_on(command.run()),
            Self::Revert(command) => runtime.block_on(command.run()),
            Self::Resume(command) => runtime.block_on(command.run()),
        }
    }
}
