//! The instances of the policy that files describe: bare settings, or ClusterAdmissionPolicies.

mod instance;
mod merge;
mod recognise;
pub(crate) mod target;
mod timeouts;
pub(crate) mod webhook;

pub use instance::Policy;
pub(crate) use recognise::settings_in;
pub use recognise::{Sources, is_inlay};
pub(crate) use timeouts::Timeouts;
