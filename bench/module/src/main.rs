//! Measures the built module in the test host. `make/bench.mk` runs it.

#![allow(
    clippy::indexing_slicing,
    reason = "only the program's own JSON is indexed"
)]

mod cases;
mod costliest;
mod damage;
mod everyday;
mod lists;
mod objects;
mod ratios;
mod reply;
mod scaling;
mod scenario;
mod soak;
mod timing;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use inlay_testhost::Module;

const LARGEST_MODULE: u64 = 4_000_000;

#[derive(Parser)]
#[command(name = "inlay-bench")]
struct Arguments {
    /// The policy's module.
    #[arg(long, default_value = "policy.wasm")]
    module: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Prints each figure with its target. A wrong answer is an error; a missed target is not.
    Measure(Measure),
    /// Sends good, broken and runaway requests. One that gets no answer is an error.
    Soak {
        /// How many.
        #[arg(long, default_value_t = 20_000)]
        requests: usize,
        /// The same seed gives the same requests.
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
}

#[derive(Args)]
struct Measure {
    /// Runs only the rows whose name contains this. Those of costly inputs begin `costliest/`.
    #[arg(default_value = "")]
    filter: String,
    /// The directory of accept.wasm and echo.wasm.
    #[arg(long, default_value = "target/wasm32-wasip1/release/examples")]
    baselines: PathBuf,
    /// How long each ratio is measured.
    #[arg(long, default_value_t = 1)]
    seconds: u64,
    /// Prints every costly input, not only the worst.
    #[arg(long)]
    all: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let module = Module::load(&arguments.module)?;
    match arguments.command {
        Command::Measure(options) => measure(&module, &arguments.module, &options),
        Command::Soak { requests, seed } => soak::run(&module, requests, seed),
    }
}

fn measure(module: &Module, file: &Path, options: &Measure) -> Result<()> {
    let modules = ratios::Modules {
        policy: module.clone(),
        accept: Module::load(options.baselines.join("accept.wasm"))?,
        echo: Module::load(options.baselines.join("echo.wasm"))?,
    };
    let duration = Duration::from_secs(options.seconds);
    ratios::report(&modules, &options.filter, duration)?;
    costliest::report(module, &options.filter, options.all)?;
    let size = fs::metadata(file)?.len();
    let verdict = verdict(size <= LARGEST_MODULE);
    println!("\nThe module is {size} bytes; at most {LARGEST_MODULE}: {verdict}");
    Ok(())
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
