//! The commands and flags that reach a live cluster.

mod connection;
mod preview;
mod refresh;
mod save;
mod selection;

use anyhow::Result;
use clap::Subcommand;

use crate::status::Status;
pub use connection::Connection;
pub use preview::report_obstacles;
pub use save::save;

#[derive(Subcommand)]
pub enum Command {
    Refresh(refresh::Refresh),
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Refresh(command) => command.run(),
        }
    }
}
