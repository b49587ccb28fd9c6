//! Values printed as Go's `fmt` prints them.

mod float;
mod integer;
mod printf;
mod spec;
mod string;
mod value;

pub(crate) use float::write_json_float;
pub(crate) use printf::printf;
pub(crate) use string::write_quoted;
pub(crate) use value::{to_text, write_all, write_value};
