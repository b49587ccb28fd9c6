//! JSON patch and JSON merge patch. Both leave unparsed what the patch does not reach.

pub(crate) mod json;
pub(crate) mod merge;
pub(crate) mod operation;
