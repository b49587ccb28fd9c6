//! Metered Go templates with the functions of Sprig and Helm.
//!
//! A [`Template`] is parsed once and rendered against a [`Value`]. All work is charged to a
//! budget, and the result says which action printed which text.
//!
//! Each value carries its provenance: the object that it was read from, whether it holds a Secret's
//! data, and its [`Flaw`]s. [`Template::render`] reports those of the printed values.
//!
//! ```
//! use inlay_budget::Budget;
//! use inlay_template::{Host, PieceKind, Template, Value};
//!
//! struct Offline;
//!
//! impl Host for Offline {
//!     fn call(&mut self, name: &str, _: &[&str], _: &[Option<String>], _: bool) -> Result<Value, String> {
//!         Err(format!("{name} needs a cluster"))
//!     }
//!     fn member(&mut self, _: &Value, _: &str) -> Option<Value> {
//!         None
//!     }
//!     fn isolates_tpl(&self) -> bool {
//!         false
//!     }
//! }
//!
//! let budget = Budget::new();
//! let template = Template::parse("app: {{ .name | upper }}", &[], &budget)?;
//! let dot = Value::map([("name", "web".into())]);
//! let rendered = template.render(dot, &mut Offline, &budget)?;
//! assert_eq!(rendered.text, "app: WEB");
//! assert_eq!(rendered.pieces[1].kind, PieceKind::Text);
//! # Ok::<(), inlay_template::Error>(())
//! ```

mod error;
mod eval;
mod flaw;
mod format;
mod functions;
mod host;
mod library;
mod number;
mod pieces;
mod rendering;
mod surrogates;
mod syntax;
mod template;
mod utf8;
mod value;
mod writer;

pub use error::{Error, ErrorKind, Position};
pub use flaw::Flaw;
pub use host::{Host, HostFunction};
pub use library::Library;
pub use pieces::{Piece, PieceKind, Serialiser};
pub use rendering::Rendering;
pub use syntax::Call;
pub use template::{Location, Template};
pub use value::{Fetched, Overreach, REDACTED, Secrecy, Value};
