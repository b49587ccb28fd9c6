//! The Kubernetes vocabulary that Inlay's policy and tools share: kinds, references, operations
//! and names, and the [`Cluster`] through which the policy reads.
//!
//! ```
//! use inlay_kubernetes::{GroupVersionKind, Reference};
//!
//! let web = Reference::new("apps/v1", "Deployment", "shop", "web");
//! assert_eq!(web.group_version_kind(), GroupVersionKind::new("apps/v1", "Deployment"));
//! assert_eq!(web.to_string(), "Deployment shop/web");
//! ```

mod cluster;
mod field_mask;
mod kind;
pub mod names;
mod operation;
mod plural;
mod pod_controllers;
mod quantity;
mod reference;
pub mod share;
pub mod wildcard;

pub use cluster::{AccessReview, Cluster, ClusterError, Extent};
pub use field_mask::FieldMask;
pub use kind::{GroupVersionKind, split_api_version};
pub use operation::Operation;
pub use plural::likely_plurals;
pub use pod_controllers::POD_CONTROLLERS;
pub use quantity::Quantity;
pub use reference::Reference;
