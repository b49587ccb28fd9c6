//! The `inlay` command: see, test and install patches before they reach a cluster.
//!
//! This crate parses arguments and prints. The work is done by `inlay-tools` and, under the
//! feature `cluster`, by `inlay-cluster`. `docs/cli.md` is the reference.

mod commands;
#[cfg(feature = "cluster")]
mod live;
mod status;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use status::Status;
use terminal::Show;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let status = commands::Inlay::parse().run().unwrap_or_else(|error| {
        error.show();
        Status::CouldNotRun
    });
    ExitCode::from(status as u8)
}
