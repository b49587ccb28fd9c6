//! Inlay: a Kubewarden policy that fills cluster-specific values into Kubernetes objects.
//!
//! Built for `wasm32-wasip1` this crate is the policy module. Linked natively it is the same
//! admission code over any [`Cluster`](inlay_kubernetes::Cluster),
//! which is how the `inlay` command previews patches.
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

// Each module imports only from the modules listed above it. A test enforces this order.
mod problem;

pub mod trace;

mod snapshot;

mod object;

mod language;

pub mod settings;

mod request;

mod gate;

mod undo;

mod report;

mod render;

mod patching;

mod annotation;

mod rules;

mod parents;

mod admission;

mod guest;

pub use admission::{admit, admit_traced};
pub use annotation::Receipt;
pub use language::{annotation_patch_type, check_repeats, may_use, parse_template};
pub use problem::{Cause, Origin, Problem};
pub use report::{Outcome, Verdict};
pub use snapshot::Snapshot;
pub use undo::{TakenBack, take_back_rule};
