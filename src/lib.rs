//! Inlay: a Kubewarden policy that fills cluster-specific values into Kubernetes objects.
//!
//! Built for `wasm32-wasip1` this crate is the policy module. Linked natively it is the same
//! admission code over any [`Cluster`], which is how the `inlay` command previews patches.
//!
//! ```
//! use inlay_policy::{Outcome, Snapshot, admit};
//! use serde_json::json;
//!
//! let mut cluster = Snapshot::new(vec![json!({
//!     "apiVersion": "v1", "kind": "ConfigMap",
//!     "metadata": {"namespace": "shop", "name": "facts"}, "data": {"account": "012345"},
//! })]);
//! let patch = r#"data: {account: {{ fromConfigMap "shop" "facts" "account" }} }"#;
//! let payload = json!({"request": {
//!     "operation": "CREATE", "kind": {"version": "v1", "kind": "ConfigMap"},
//!     "namespace": "shop", "userInfo": {"username": "tenant"},
//!     "object": {
//!         "apiVersion": "v1", "kind": "ConfigMap",
//!         "metadata": {"name": "app", "annotations": {"redhat-cop.redhat.io/patch": patch}},
//!     },
//! }});
//! let verdict = admit(payload.to_string().as_bytes(), &mut cluster);
//! let Outcome::Patched(object) = verdict.outcome else { panic!("{verdict:?}") };
//! assert!(object.text().contains(r#""data":{"account":"012345"}"#));
//! ```

mod admission;
mod annotation;
mod cluster;
mod context;
mod decoding;
mod functions;
mod gate;
#[cfg(target_arch = "wasm32")]
mod guest;
mod metadata;
mod names;
mod object_methods;
mod patching;
mod pointer;
mod problem;
mod request;
mod requester;
mod rules;
mod run;
mod selector;
pub mod settings;
mod settling;
pub mod trace;
mod verdict;

pub use admission::admit;
pub use annotation::Receipt;
pub use cluster::{AccessReview, Cluster, ClusterError, Reference, Snapshot};
pub use functions::parse_template;
pub use patching::patch_type;
pub use problem::{Cause, Origin, Problem};
pub use request::Operation;
pub use verdict::{Outcome, Verdict};
