//! The patch that an object carries in an annotation, through the object's whole life.

mod annotated;
mod authentication;
mod delivery;
mod dispatch;
mod execution;
mod footprint;
mod guard;
mod leftovers;
mod plan;
mod receipt;
mod recording;
mod repetition;
mod replacement;

pub(crate) use dispatch::admit;
pub use receipt::Receipt;
