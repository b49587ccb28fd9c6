//! Shows what admission would do: to some manifests, on each cluster of a fleet, or under new settings.

mod batch;
pub mod explain;
pub mod fleet;
pub mod forecast;

pub use batch::{Preview, Previewed};
