//! Counts what `refresh` or `diff` found, and ends the command.

use inlay_cluster::{Outcome, Report};
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format::counted;

use crate::status::Status;
use crate::terminal::{Show, say};

#[derive(Default)]
pub struct Tally {
    pub total: usize,
    pub changed: usize,
    unchanged: usize,
    failed: usize,
    not_sent: usize,
    held: usize,
}

impl Tally {
    /// Counts one object, and says in a word or two how it went.
    pub fn add(&mut self, report: &Report) -> &'static str {
        self.total += 1;
        let (count, words) = match report.outcome {
            _ if report.is_waiting => (&mut self.held, "held"),
            Outcome::Changed if !report.failures.is_empty() => (&mut self.failed, "failed in part"),
            _ if !report.failures.is_empty() => (&mut self.failed, "failed"),
            Outcome::Changed => (&mut self.changed, "changed"),
            Outcome::Unchanged => (&mut self.unchanged, "unchanged"),
            Outcome::NotSent => (&mut self.not_sent, "skipped, as no policy is sent it"),
            Outcome::Gone => return "gone",
        };
        *count += 1;
        words
    }

    /// Prints the counts. `changed` is the command's word for those objects.
    pub fn finish(&self, changed: &str) -> Status {
        let is_unseen = self.not_sent > 0 && self.not_sent == self.total;
        if is_unseen {
            let message = "no policy reported on any of these objects; is one installed for them, \
                           with a module as recent as this command?";
            Diagnostic::error(message).show();
        }
        let skipped = match self.not_sent {
            0 => String::new(),
            count => format!(", {count} skipped"),
        };
        let held = match self.held {
            0 => String::new(),
            count => format!(", {count} held"),
        };
        say(&format!(
            "{}: {} {changed}, {} unchanged, {} failed{skipped}{held}",
            counted(self.total, "object"),
            self.changed,
            self.unchanged,
            self.failed
        ));
        Status::failure_if(is_unseen || self.failed + self.held > 0)
    }
}
