//! A live cluster, reached through a kubeconfig.
//!
//! [`Live`] is the policy's [`Cluster`](inlay_policy::Cluster) over an API server. A [`Selection`]
//! finds stored objects. [`SelectedObject::check`] asks what admission would do to one now, and
//! [`SelectedObject::refresh`] has it done. Nothing here prints.

mod admission;
mod client;
mod discovery;
mod error;
mod host_cache;
mod install;
mod live;
mod refresh;
mod resource;
mod selected;
mod selection;

pub use admission::{DryRun, Traced, Written, retry_on_conflict};
pub use client::{Client, ConnectOptions};
pub use discovery::Discovery;
pub use error::Error;
pub use host_cache::{HOST_CACHE_SECONDS, stale_for};
pub use install::{Install, RuleForKind, RuleMatch, installed_policies, policy_kind};
pub use live::{FailedRequest, LAST_APPLIED, Live, Requester};
pub use refresh::{Failure, RefreshOutcome, RefreshResult};
pub use resource::{Metadata, Object, PAGE_SIZE, Resource};
pub use selected::SelectedObject;
pub use selection::{Found, Selection};
