//! Runs case files: each case has an object, a cluster, settings and an expected result.

mod case;
mod expectation;
mod junit;
mod matching;
mod section;
mod selection;
mod suite;

pub use junit::junit_report;
pub use suite::{Outcome, Report, Suite, run};
