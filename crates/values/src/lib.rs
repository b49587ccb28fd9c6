//! Reads a rendered template as YAML in such a way that printed values stay values.
//!
//! The YAML parser sees a one-character marker in place of each printed value, so the document's
//! shape comes from the template alone. The values are then put back into the parsed scalars, which
//! the schema gives their types. In an annotation, printed text that is itself YAML is pasted:
//! parsed as part of the document. `docs/values.md` gives the rules.

mod document;
mod error;
mod fill;
mod indent;
mod mask;
mod nodes;
mod parsed;
mod paste;
mod placeholders;
mod serialised;
mod token_text;
mod typing;
mod walk;

pub use document::Document;
pub use error::Error;
pub use mask::Author;
pub use walk::Reading;
