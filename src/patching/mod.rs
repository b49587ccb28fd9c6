//! Applies what a template has printed to the object, and makes the result fit to be stored.

mod effects;
pub(crate) mod generated;
pub(crate) mod idempotence;
pub(crate) mod immutability;
mod named;
mod patcher;
mod reading;
mod relabelling;
mod replacing;
mod seen;
mod storing;
pub(crate) mod tokens;
mod twins;

pub(crate) use effects::Effects;
pub(crate) use patcher::{Applied, Patcher};
pub(crate) use relabelling::Relabelling;
pub(crate) use seen::Seen;
