//! The patch that an object carries in an annotation, through the object's whole life.

mod annotated;
mod dispatch;
mod earlier_formats;
mod earlier_runs;
mod failure;
mod leftovers;
mod receipt;
mod recording;
mod run;
mod tokens;

pub(crate) use dispatch::admit;
pub use receipt::Receipt;
