//! What a request's answer says besides the object: warnings, the trace and the verdict.

mod pointers;
mod verdict;

use inlay_json::Json;

use crate::problem::Problem;
use crate::trace::{PolicyTrace, Step};
pub(crate) use pointers::{Fields, record_fields};
#[cfg(target_arch = "wasm32")]
pub(crate) use verdict::one_per_line;
pub use verdict::{Outcome, Verdict};

/// The API server cuts warnings short once they come to 4,096 characters.
pub(crate) const MOST_WARNINGS: usize = 32;
const LONGEST_WARNING: usize = 1024;
const LONGEST_REFUSAL: usize = 8192;

pub(crate) struct Report {
    pub warnings: Vec<Problem>,
    /// The names of the rules that changed the object.
    pub changed_by_rules: Vec<String>,
    /// The names of the `Warn` rules that would have changed or refused the object.
    pub warned_by_rules: Vec<String>,
    /// `None` unless a trace is asked for.
    pub steps: Option<Vec<Step>>,
}

impl Report {
    pub fn new(is_traced: bool) -> Self {
        Self {
            warnings: Vec::new(),
            changed_by_rules: Vec::new(),
            warned_by_rules: Vec::new(),
            steps: is_traced.then(Vec::new),
        }
    }

    pub fn warn(&mut self, problem: Problem) {
        if self.warnings.len() >= MOST_WARNINGS {
            return;
        }
        let mut warning = shortened(problem, LONGEST_WARNING);
        // The API server drops a warning that holds a control character.
        let words = warning.message.split(char::is_control);
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        warning.message = words.join(" ");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn warn_of_all(&mut self, problems: impl IntoIterator<Item = Problem>) {
        problems.into_iter().for_each(|problem| self.warn(problem));
    }

    /// Adds a step to the trace. Calls `step` only if a trace was requested.
    pub fn trace(&mut self, step: impl FnOnce() -> Step) {
        if let Some(steps) = &mut self.steps {
            steps.push(step());
        }
    }

    /// Builds the verdict. `received` is the request's object, and `sent` is that object without an
    /// earlier policy's trace.
    pub fn into_verdict(
        self,
        result: Result<Json, Vec<Problem>>,
        received: &Json,
        sent: &Json,
    ) -> Verdict {
        let refusal = |problem| shortened(problem, LONGEST_REFUSAL);
        let (outcome, changed_by_rules) = match result {
            Ok(object) if object.is_same_node(received) => (Outcome::Unchanged, Vec::new()),
            Ok(object) => (Outcome::Patched(object), self.changed_by_rules),
            Err(problems) => (
                Outcome::Refused(problems.into_iter().map(refusal).collect()),
                Vec::new(),
            ),
        };
        let trace = self.steps.map(|steps| PolicyTrace {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            steps,
            changed: matches!(&outcome, Outcome::Patched(object) if !object.is_same_node(sent)),
            refusals: match &outcome {
                Outcome::Refused(problems) => problems.iter().map(Problem::to_string).collect(),
                _ => Vec::new(),
            },
        });
        Verdict {
            outcome,
            warnings: self.warnings,
            changed_by_rules,
            warned_by_rules: self.warned_by_rules,
            trace,
        }
    }
}

/// Formats a problem for the `failure` of a trace step.
pub(crate) fn failure(problem: &Problem) -> String {
    shortened(problem.clone(), LONGEST_WARNING).to_string()
}

fn shortened(mut problem: Problem, longest: usize) -> Problem {
    let message = &mut problem.message;
    if message.len() > longest {
        message.truncate(message.floor_char_boundary(longest));
        message.push_str("...");
    }
    problem
}
