//! Reads objects and settings from files, folders and standard input.

mod document;
pub(crate) mod embedded;
pub(crate) mod files;
mod objects;
mod parse;
mod place;
mod reader;

pub use document::Document;
pub(crate) use objects::Objects;
pub use place::Place;
pub use reader::Reader;
