//! Plans an install: the ClusterAdmissionPolicies, the RBAC that their reads need, and the shares.

mod cel;
mod conditions;
mod controller;
mod grants;
mod masks;
mod needs;
mod options;
mod outage;
mod partition;
mod plan;
mod pod_updates;
mod prerequisites;
mod rbac;
mod shares;
mod sources;
mod spec;

pub use controller::{FollowedAnnotations, LEASE_NAME, PROBE_NAME, ROLLOUTS_LEASE_NAME};
pub use options::Options;
pub use plan::{Plan, plan};
pub use prerequisites::Prerequisites;
pub use rbac::{Account, Right};
pub use sources::{may_read_secrets, named_reads};
