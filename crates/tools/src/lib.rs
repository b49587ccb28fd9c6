//! What the `inlay` command does with files, as a library.
//!
//! Nothing here prints or reaches a cluster. Results and faults come back as data.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`input`] | Reads objects and settings, and remembers where each value stands |
//! | [`policy`] | The instances of the policy that those files describe |
//! | [`simulate`] | Plays the API server for the policy's own admission code |
//! | [`explain`] | Puts the trace of an admission into words |
//! | [`cases`] | Runs the case files of `inlay test` |
//! | [`fleet`] | Previews manifests on many recorded clusters |
//! | [`forecast`] | Holds what `inlay plan` finds, and puts it into words |
//! | [`import`] | Turns patch-operator's resources into rules |
//! | [`lint`] | Finds faults without rendering anything |
//! | [`install`] | Plans the ClusterAdmissionPolicies and their RBAC |

pub mod cases;
pub mod changes;
mod checks;
mod definitions;
pub mod diagnostic;
mod embedded;
pub mod explain;
pub mod fields;
pub mod fleet;
pub mod forecast;
pub mod format;
pub mod import;
pub mod input;
pub mod install;
pub mod kinds;
pub mod lint;
mod outline;
pub mod overlay;
pub mod policy;
mod reads;
mod selector;
pub mod simulate;
mod subresource;
