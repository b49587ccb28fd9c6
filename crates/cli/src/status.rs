//! The exit codes.

use inlay_tools::output::diagnostic::Diagnostic;

/// How a command ended, from best to worst. Each is its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// An object was refused, or a check failed.
    Failure = 1,
    CouldNotRun = 2,
}

impl Status {
    /// A failure if any finding is an error.
    pub fn of_findings(findings: &[Diagnostic]) -> Self {
        Self::failure_if(findings.iter().any(Diagnostic::is_error))
    }

    pub fn failure_if(has_failed: bool) -> Self {
        match has_failed {
            true => Self::Failure,
            false => Self::Success,
        }
    }
}
