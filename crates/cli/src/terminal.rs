//! Writes results to standard output, and diagnostics to standard error.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::styling::{AnsiColor, Style};
use inlay_tools::input::{Document, Reader};
use inlay_tools::output::diagnostic::{Diagnostic, Diagnostics};

/// What can be drawn on standard error.
pub trait Show {
    fn show(&self);
}

impl Show for Diagnostic {
    fn show(&self) {
        say(&self.styled());
    }
}

impl Show for [Diagnostic] {
    fn show(&self) {
        self.iter().for_each(Show::show);
    }
}

impl Show for anyhow::Error {
    fn show(&self) {
        match (
            self.downcast_ref::<Diagnostics>(),
            self.downcast_ref::<Diagnostic>(),
        ) {
            (Some(several), _) => several.0.show(),
            (_, Some(only)) => only.show(),
            _ => Diagnostic::error(format!("{self:#}")).show(),
        }
    }
}

/// Reads files, and shows what was left out of them.
pub fn read<T>(work: impl FnOnce(&mut Reader) -> Result<T, Diagnostics>) -> Result<T> {
    let mut reader = Reader::default();
    let result = work(&mut reader);
    reader.left_out().show();
    Ok(result?)
}

pub fn read_objects(paths: &[PathBuf]) -> Result<Vec<Document>> {
    read(|reader| reader.read_objects(paths))
}

/// Writes a line to standard error, with its colours only on a terminal.
pub fn say(line: &str) {
    // Standard error has no buffer, so the colours are removed first and the line is one write.
    let choice = anstream::AutoStream::choice(&io::stderr());
    let _ = match choice {
        anstream::ColorChoice::Never => {
            io::stderr().write_all(format!("{}\n", anstream::adapter::strip_str(line)).as_bytes())
        }
        _ => writeln!(anstream::stderr(), "{line}"),
    };
}

/// Prints data as it is.
pub fn print(text: &str) -> Result<()> {
    write(io::stdout().lock(), text)
}

/// Prints text for people, with its colours only on a terminal.
pub fn print_styled(text: &str) -> Result<()> {
    write(anstream::stdout().lock(), text)
}

/// A closed pipe, as after `| head`, changes neither the work nor the exit code.
fn write(mut out: impl Write, text: &str) -> Result<()> {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub fn coloured_diff(diff: &str) -> String {
    let paint = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}\n")
    };
    diff.lines().map(paint).collect()
}
