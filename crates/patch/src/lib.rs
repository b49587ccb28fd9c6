//! The four Kubernetes patch types over JSON, defaults, token replacement, and the schemas that
//! guide them.
//!
//! A patch is applied to the JSON that arrived. Only the maps and lists that it reaches into are
//! split; the rest is not parsed, and comes back byte for byte.
//!
//! ```
//! use inlay_budget::Budget;
//! use inlay_json::Json;
//! use inlay_patch::{Patch, PatchType, Schema};
//! use serde_json::json;
//!
//! let pod = Json::parse(r#"{"spec":{"containers":[{"name":"app"},{"name":"proxy"}]}}"#.into())?;
//! let schema = Schema::built_in("v1", "Pod").unwrap_or_else(Schema::schemaless);
//! let document = json!({"spec": {"containers": [{"name": "proxy", "image": "proxy:2"}]}});
//!
//! let patched = Patch::new(PatchType::Strategic, document)?.apply(&pod, &schema, &Budget::new())?;
//! assert!(patched.object.text().ends_with(r#"{"image":"proxy:2","name":"proxy"}]}}"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod changes;
mod check;
mod defaults;
mod document;
mod environment;
mod error;
mod identity;
mod items;
mod kinds;
mod measure;
mod node;
mod number;
mod open_map;
mod patch;
mod patch_type;
mod patched;
mod path;
mod replace;
mod rfc;
mod schema;
mod strategic;
pub mod token;
mod write;

pub use check::UnknownField;
pub use error::Error;
pub use items::with_items;
pub use kinds::{NoSuchKind, check_kind};
pub use patch::Patch;
pub use patch_type::PatchType;
pub use patched::Patched;
pub use path::{ITEM_KEYS, PathStep};
pub use schema::{
    Expects, Resource, Schema, built_in_kinds, built_in_resource, is_built_in_group,
    known_pod_template,
};
pub use strategic::is_directive;
