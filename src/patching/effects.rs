//! What patches have done, beyond what their result shows.

use std::collections::BTreeSet;

use crate::object::secrecy::Secrets;

/// A receipt and a trace are made from these.
#[derive(Default)]
pub(crate) struct Effects {
    /// The fields that the patches name, whether or not they had to change them.
    pub named: Vec<String>,
    /// Those of them where `defaults` left the object's own value.
    pub(super) unused_defaults: BTreeSet<String>,
    /// Each token of a `replace`, with its text.
    pub tokens: Vec<(String, String)>,
    /// Those of them that the object held.
    pub replaced_tokens: BTreeSet<String>,
    pub(super) generated: Vec<GeneratedField>,
    pub secrets: Secrets,
}

/// A field of some defaults whose value is made from random ones.
pub(super) struct GeneratedField {
    pub path: String,
    /// The indexes of the random values that it holds. It is empty if it was made from unknown ones.
    pub draws: BTreeSet<usize>,
}

impl Effects {
    /// The fields whose values are the patches'.
    pub fn set_fields(&self) -> Vec<String> {
        let named = self.named.iter();
        named
            .filter(|field| !self.unused_defaults.contains(*field))
            .cloned()
            .collect()
    }
}
