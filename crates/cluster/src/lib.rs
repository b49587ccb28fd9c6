//! A live cluster, reached through a kubeconfig.
//!
//! [`Live`] is the policy's [`Cluster`](inlay_policy::Cluster) over an API server. A [`Selection`]
//! finds stored objects, and [`refresh`] sends one through admission again. Nothing here prints.

mod client;
mod discovery;
mod error;
mod live;
mod refresh;
mod resource;
mod selection;

pub use client::{Client, ConnectOptions};
pub use discovery::Discovery;
pub use error::Error;
pub use live::{Live, Obstacle, Requester};
pub use refresh::{Outcome, Refreshed, refresh};
pub use resource::{Object, PAGE_SIZE, Resource};
pub use selection::{Found, Selection, Target};

/// The annotation in which `kubectl apply` keeps a copy of the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
