//! Shared JSON that is read only as far as it is needed.
//!
//! A [`Json`] is immutable and cheap to clone. It stays the text that arrived until someone asks
//! for a member or an item, and then only that one level is split. What nobody looks at is
//! written back byte for byte, and costs no tree.
//!
//! ```
//! use inlay_budget::Budget;
//! use inlay_json::Json;
//!
//! let budget = Budget::new();
//! let object = Json::parse(r#"{"metadata":{"name":"web"},"spec":{"ratio":1.50}}"#.into())?;
//! let name = object.at(["metadata", "name"], &budget)?;
//! assert_eq!(name.and_then(Json::as_str).as_deref(), Some("web"));
//! assert!(object.text().contains("1.50"));
//! # Ok::<(), inlay_json::Error>(())
//! ```

mod buffer;
pub mod bytes;
mod cost;
mod equality;
mod error;
mod json;
mod json_path;
mod members;
mod normal;
pub mod pointer;
mod quoting;
mod split;

pub use cost::tree_size;
pub use error::Error;
pub use json::{Json, Kind, Members};
pub use json_path::{JsonPath, Match, PathError, Tree};
pub use members::SortedMembers;
