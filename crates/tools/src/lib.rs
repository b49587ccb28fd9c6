//! What the `inlay` command does with files, as a library.
//!
//! Nothing here prints or reaches a cluster. Results and faults come back as data. There are five
//! jobs:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`cases`] | Runs the case files of `inlay test` |
//! | [`preview`] | Shows and explains what admission would do |
//! | [`import`] | Turns patch-operator's resources into rules |
//! | [`lint`] | Finds faults without rendering anything |
//! | [`install`] | Plans the ClusterAdmissionPolicies and their RBAC |
//!
//! The other modules serve several of them.

// In layer order: each module imports only from those above it, which a test checks.
pub mod output;

pub mod objects;

pub mod input;

mod templates;

pub mod policy;

mod checks;

pub mod simulate;

pub mod cases;

pub mod preview;

pub mod import;

pub mod lint;

pub mod install;
