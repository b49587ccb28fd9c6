//! What new settings would do to a cluster's objects: the result of `inlay plan`.

mod effect;
mod markdown;
mod report;
mod workload;

pub use effect::{Consequence, Effect};
pub use report::Forecast;
pub use workload::Workload;
