//! Runs templates: answers their functions, and applies what they print to the object.

mod config_digest;
mod functions;
pub(crate) mod generated;
pub(crate) mod idempotence;
mod masks;
mod named;
mod object_copies;
mod object_methods;
mod patching;
mod random;
mod relabelling;
mod renderer;
mod replacing;
mod run;
mod secret_keys;
mod seen;
mod settling;
pub(crate) mod tokens;
mod twins;

pub(crate) use functions::absence;
pub(crate) use patching::Applied;
pub(crate) use relabelling::Relabelling;
pub(crate) use renderer::{Renderer, immutability_warning};
pub(crate) use run::{Notes, Run};
pub(crate) use seen::Seen;
