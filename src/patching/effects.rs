//! What patches have done, beyond what their result shows.

use std::collections::BTreeSet;

use crate::object::secrecy::Secrets;

/// The facts about a run that its receipt and its trace need.
#[derive(Default)]
pub(crate) struct Effects {
    /// The fields that the patches name, whether or not they had to change them.
    pub named: Vec<String>,
    /// The `named` fields where `defaults` kept the object's own value.
    pub(super) unused_defaults: BTreeSet<String>,
    /// Each token of a `replace`, with its text.
    pub tokens: Vec<(String, String)>,
    /// The tokens that were found in the object.
    pub replaced_tokens: BTreeSet<String>,
    pub(super) generated: Vec<GeneratedField>,
    pub secrets: Secrets,
}

/// A field to which `defaults` gives a value made from random values.
pub(super) struct GeneratedField {
    pub path: String,
    /// The indexes in `Calls::draws` of the random values in the field. Empty if unknown.
    pub draws: BTreeSet<usize>,
}

impl Effects {
    /// Returns the fields whose values come from the patches.
    pub fn set_fields(&self) -> Vec<String> {
        let named = self.named.iter();
        named
            .filter(|field| !self.unused_defaults.contains(*field))
            .cloned()
            .collect()
    }
}
