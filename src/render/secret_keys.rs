//! Keeps a key that a patch made from a Secret's data out of the messages of later steps.
//!
//! Later steps see the key as an ordinary part of the object, so messages are redacted by word.

use std::collections::BTreeSet;

use inlay_budget::{Budget, Limit};
use inlay_template::{REDACTED, Rendering};

/// A shorter word is more likely an index or a part of the message's own text.
const SHORTEST_WORD: usize = 3;

/// The words to redact: the secret text of each patch that has made a key from a Secret's data.
#[derive(Default)]
pub(crate) struct SecretKeys(BTreeSet<String>);

impl SecretKeys {
    pub fn note(&mut self, rendering: &Rendering, budget: &Budget) -> Result<(), Limit> {
        for text in rendering.secret_texts() {
            budget.scan(text.len())?;
            for word in text
                .split(is_separator)
                .filter(|it| it.len() >= SHORTEST_WORD)
            {
                budget.allocate(size_of::<String>() + word.len())?;
                self.0.insert(word.to_owned());
            }
        }
        Ok(())
    }

    pub fn redact(&self, message: String) -> String {
        if self.0.is_empty() {
            return message;
        }
        let parts = message.split_inclusive(is_separator).flat_map(|part| {
            let word = part.trim_end_matches(is_separator);
            match part.strip_prefix(word).filter(|_| self.0.contains(word)) {
                Some(separator) => [REDACTED, separator],
                None => [part, ""],
            }
        });
        parts.collect()
    }
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric()
}
