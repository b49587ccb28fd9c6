//! What the tools know of Kubernetes' objects and kinds.

pub mod fields;
pub mod kinds;
pub(crate) mod selector;
pub(crate) mod subresource;
