//! Reads a rendered template as YAML in such a way that printed values stay values.
//!
//! YAML never sees a printed value. Each is masked by one character, so the document's shape comes
//! from the template alone. The values are put back into the scalars of the parsed tree, and the
//! schema gives those their types. In an annotation, text that turns out to be YAML itself is
//! pasted after all. `docs/values.md` gives the rules.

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
