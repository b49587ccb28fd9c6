//! The instances of the policy that files describe: bare settings, or ClusterAdmissionPolicies.

mod instance;
mod merge;
mod pod_fields;
mod recognise;
mod rule;
mod timeouts;
pub(crate) mod webhook;

pub use instance::Policy;
pub(crate) use pod_fields::SPEC;
pub(crate) use recognise::settings_in;
pub use recognise::{Sources, is_inlay};
pub(crate) use rule::LocatedRule;
pub(crate) use timeouts::Timeouts;
