//! YAML as Kubernetes reads and writes it: `sigs.k8s.io/yaml` over go-yaml 2.
//!
//! Reading has two stages. [`parse`] and its kin build a tree of untyped scalars that know where
//! they stand in the text; [`Node::to_json`] then gives each its type. Both, and [`to_string`],
//! charge a [`Budget`](inlay_budget::Budget).
//!
//! ```
//! use inlay_budget::Budget;
//!
//! let budget = Budget::new();
//! let node = inlay_yaml::parse("{paused: no, mode: 0644}", &budget)?.expect("a document");
//! let value = node.to_json(&budget)?;
//! assert_eq!(inlay_yaml::to_string(&value, &budget)?, "mode: 420\npaused: false\n");
//! # Ok::<(), inlay_yaml::Error>(())
//! ```
//!
//! Reading differs from Go in a few corners:
//!
//! | Text | Go | Here |
//! | --- | --- | --- |
//! | JSON's `\/` and surrogate pairs; `%YAML 1.2`; `[a?b]` | An error | Read |
//! | `[a:]`, `{a:}` | The string `a:` | An error |
//! | `,`, `[` or `]` in a tag | Part of the tag | Ends the tag |
//! | A byte order mark that starts a later line | A character | Skipped, or an error |
//! | `.inf` or `.nan` under a key that is repeated later | Dropped | An error |

mod common;
mod error;
mod escapes;
mod events;
mod libyaml;
mod load;
mod node;
mod number;
mod read;
mod timestamp;
mod typing;
mod write;

pub use error::Error;
pub use node::{Content, Entry, Node, Scalar, Style};
pub use read::{parse, parse_all, parse_first};
pub use write::{Sink, Source, View, to_string, write_from};
