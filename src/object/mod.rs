//! What admission knows about Kubernetes objects, whatever patches them.

pub(crate) mod comparison;
pub(crate) mod condense;
pub(crate) mod diff;
pub(crate) mod digest;
pub(crate) mod immutable;
pub(crate) mod managed_fields;
pub(crate) mod metadata;
pub(crate) mod path;
pub(crate) mod pod;
pub(crate) mod quantity;
mod registry_login;
pub(crate) mod secrecy;
pub(crate) mod secret;
pub(crate) mod selector;
pub(crate) mod size;
pub(crate) mod trail;
