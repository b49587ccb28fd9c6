//! What a patch made of an object.

use inlay_budget::{Budget, Limit, MAX_OBJECT_SIZE};
use inlay_json::Json;

use crate::{Error, UnknownField};

/// What a patch made of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Patched {
    /// The result. Fields that the patch does not name keep their original text.
    pub object: Json,
    /// Whether `object` differs in meaning from the input. If not, it is the same node.
    pub is_changed: bool,
    /// The fields that the patch adds and the schema does not know. They are in `object`.
    pub unknown_fields: Vec<UnknownField>,
    /// JSON pointers to where a `replace` changed the object. A renamed key has both its names.
    pub replaced_at: Vec<String>,
    /// The tokens that a `replace` found, in sorted order.
    pub replaced_tokens: Vec<String>,
    /// Whether a fuller schema could have given a `replace` another result.
    pub depends_on_schema: bool,
}

impl Patched {
    pub(crate) fn new(object: Json, is_changed: bool, budget: &Budget) -> Result<Self, Error> {
        if is_changed && object.size() > MAX_OBJECT_SIZE {
            return Err(budget.exceed(Limit::ObjectSize).into());
        }
        Ok(Self {
            object,
            is_changed,
            replaced_at: Vec::new(),
            unknown_fields: Vec::new(),
            replaced_tokens: Vec::new(),
            depends_on_schema: false,
        })
    }
}
