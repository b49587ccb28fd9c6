//! A live cluster, reached through a kubeconfig.
//!
//! [`Live`] is the policy's [`Cluster`](inlay_kubernetes::Cluster) over an API server. A [`Selection`]
//! finds stored objects. [`Checker::check`] asks what admission would do to one now, and
//! [`Checker::refresh`] has it done. Nothing here prints.

mod admission;
mod checker;
mod client;
mod created;
mod discovery;
mod error;
mod install;
mod live;
mod places;
mod proposal;
mod proxy;
mod resource;
mod revert;
mod review;
pub mod rollout;
mod selection;
mod state;
mod witness;

pub use admission::{DryRun, Traced, Written};
pub use checker::Checker;
pub use client::{Client, ConnectOptions};
pub use created::creator;
pub use discovery::Discovery;
pub use error::Error;
pub use install::{
    Install, RuleForKind, RuleMatch, installed_policies, policy_kind, recorded_rules,
};
pub use live::{FailedRequest, LAST_APPLIED, Live, Requester};
pub use places::{Namespaces, Place, Presence, live_namespaces};
pub use resource::{Metadata, Object, PAGE_SIZE, Resource};
pub use selection::{ByRule, Found, SelectedObject, Selection};
pub use state::{Failure, Outcome, Report};
