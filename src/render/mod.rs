//! Renders templates, and answers the functions that reach outside them.

mod config_digest;
mod context;
mod functions;
mod masks;
mod object_copies;
mod object_methods;
mod random;
mod renderer;
mod secret_keys;

pub(crate) use context::Context;
pub(crate) use functions::absence;
pub(crate) use renderer::{Calls, Renderer, located};
