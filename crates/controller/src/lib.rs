//! Keeps objects in step with their sources. `docs/controller.md` is its manual.
//!
//! The policy stays the only engine: the controller renders nothing and writes no field. It sends
//! an object through admission as a dry run, learns from the trace what was read, watches that,
//! and sends the object for real when admission would change it.

mod access;
mod backoff;
mod check;
mod copies;
mod coverage;
mod events;
mod http;
mod index;
mod kinds;
mod leader;
mod ledger;
mod metrics;
mod pacing;
mod plan;
mod policies;
mod process;
mod scope;
mod session;
mod watch;
mod watches;

pub use leader::lease_holder;
pub use ledger::{Entries, Ledger};
pub use process::{Error, Options, log_as_json, run};
