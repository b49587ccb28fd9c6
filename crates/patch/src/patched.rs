//! What a patch made of an object.

use inlay_budget::{Budget, Limit, MAX_OBJECT_SIZE};
use inlay_json::Json;

use crate::{Error, UnknownField};

/// What a patch made of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Patched {
    /// The result. What the patch does not name is the text that arrived.
    pub object: Json,
    /// JSON pointers to what differs; empty exactly when the result equals the object.
    ///
    /// Maps, new ones too, are followed down to their leaves, and so are lists that keep their
    /// length. Whatever was removed, and a list of another length, is one pointer.
    pub changed: Vec<String>,
    /// The fields that the patch adds and the schema does not know. They are in `object`.
    pub unknown_fields: Vec<UnknownField>,
    /// The tokens that a [`replace`](crate::Patch::replace) found, in sorted order.
    pub replaced_tokens: Vec<String>,
    /// Whether a fuller schema could have given a `replace` another result.
    pub depends_on_schema: bool,
}

impl Patched {
    pub(crate) fn new(object: Json, changed: Vec<String>, budget: &Budget) -> Result<Self, Error> {
        if !changed.is_empty() && object.size() > MAX_OBJECT_SIZE {
            return Err(budget.exceed(Limit::ObjectSize).into());
        }
        Ok(Self {
            object,
            changed,
            unknown_fields: Vec::new(),
            replaced_tokens: Vec::new(),
            depends_on_schema: false,
        })
    }
}
