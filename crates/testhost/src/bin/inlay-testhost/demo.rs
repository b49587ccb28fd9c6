//! `demo`: admits one object, and shows what the policy read and what it changed.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use anyhow::{Result, bail};
use inlay_testhost::{
    Exchange, HostCall, MemoryCluster, Module, Policy, Request, read_document, read_objects,
};
use serde_json::Value;
use similar::TextDiff;

const LINE_WIDTH: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// The manifest to create, as a cluster administrator
    #[arg(long, value_name = "FILE")]
    object: PathBuf,
    /// The objects that the cluster holds: a file or a directory
    #[arg(long, value_name = "PATH")]
    cluster: PathBuf,
    /// The policy's settings
    #[arg(short, long, value_name = "FILE")]
    settings_path: PathBuf,
    /// The module
    module: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let object: Value = read_document(&arguments.object)?;
    println!(
        "Creating {} in a cluster that holds {},\nwith {} under wasmtime as its admission policy.",
        arguments.object.display(),
        arguments.cluster.display(),
        arguments.module.display(),
    );
    let policy = Policy::new(&Module::load(&arguments.module)?)
        .settings(read_document(&arguments.settings_path)?)
        .cluster(MemoryCluster::new(read_objects(&arguments.cluster)?).sharing_all());
    let outcome = crate::checked(policy)?.validate(&Request::create(object.clone()))?;

    println!("\nThe policy asked the cluster:");
    for exchange in &outcome.trace.exchanges {
        println!("  {} -> {}", exchange.call, describe_reply(exchange));
    }
    for warning in outcome.warnings() {
        println!("\nWarning: {warning}");
    }
    let Some(admitted) = &outcome.object else {
        bail!("the policy refused the object: {}", outcome.message());
    };
    println!("\nIt changed these lines:");
    print_diff(
        &yaml_serde::to_string(&object)?,
        &yaml_serde::to_string(admitted)?,
    );
    Ok(())
}

fn describe_reply(exchange: &Exchange) -> String {
    match (&exchange.call, &exchange.reply) {
        (HostCall::CanI(_), Ok(status)) => status.clone(),
        (_, Ok(_)) => "found".into(),
        (_, Err(failure)) => match failure.guest_text() {
            text if text.contains("Cannot find") => "not found".into(),
            text => text,
        },
    }
}

fn print_diff(before: &str, after: &str) {
    let diff = TextDiff::from_lines(before, after);
    let diff = diff.unified_diff().context_radius(2).to_string();
    let coloured = stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for line in diff.lines().map(shortened) {
        match line.chars().next() {
            Some('@') => println!("  ..."),
            Some('-') if coloured => println!("\x1b[31m{line}\x1b[0m"),
            Some('+') if coloured => println!("\x1b[32m{line}\x1b[0m"),
            _ => println!("{line}"),
        }
    }
}

fn shortened(line: &str) -> String {
    let mut characters = line.chars();
    let start: String = characters.by_ref().take(LINE_WIDTH).collect();
    start + characters.next().map_or("", |_| "...")
}
