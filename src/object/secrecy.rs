//! Tells which texts of a run's result may have been made from a Secret's data.

use std::cell::OnceCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use inlay_budget::Budget;
use inlay_json::Json;
use serde_json::Value;

use crate::problem::Problem;

/// What a run's templates have printed, if any of it was secret.
#[derive(Default)]
pub(crate) struct Secrets {
    printed: String,
    redacted: String,
    /// Whether a key or a path was made from a Secret's data.
    pub has_keys: bool,
    /// The sorted hashes of the words in `printed` and in `redacted`.
    words: OnceCell<[Vec<u64>; 2]>,
}

impl Secrets {
    /// Records a template's output that holds secrets, both as printed and redacted.
    pub fn note(&mut self, printed: &str, redacted: &str) {
        self.printed.extend([printed, "\n"]);
        self.redacted.extend([redacted, "\n"]);
        self.words.take();
    }

    pub fn is_any(&self) -> bool {
        !self.printed.is_empty()
    }

    /// Whether `text` must not be shown. Text that the run wrote (`is_new`) may have been encoded
    /// or joined, so it is public only if all its words appear in the redacted output.
    pub fn hides(&self, text: &str, is_new: bool) -> bool {
        if !self.is_any() || text.is_empty() {
            return false;
        }
        let [printed, public] = self.words.get_or_init(|| {
            [&self.printed, &self.redacted].map(|text| {
                let mut all: Vec<u64> = words(text).collect();
                all.sort_unstable();
                all
            })
        });
        let count = |all: &[u64], word: u64| {
            all.partition_point(|it| *it <= word) - all.partition_point(|it| *it < word)
        };
        let is_secret = |word: u64| match count(public, word) {
            0 if is_new => true,
            in_the_open => count(printed, word) > in_the_open,
        };
        words(text).any(is_secret) || words(text).next().is_none()
    }

    pub fn hides_key(&self, key: &str, is_new: bool) -> bool {
        self.has_keys && self.hides(key, is_new)
    }

    /// Whether all of a value that the run wrote may be shown.
    pub fn is_public_value(&self, value: &Json, budget: &Budget) -> Result<bool, Problem> {
        if !self.is_any() {
            return Ok(true);
        }
        let value = value.to_value(budget)?;
        let mut pending = vec![&value];
        while let Some(value) = pending.pop() {
            let is_hidden = match value {
                Value::Array(items) => {
                    pending.extend(items);
                    false
                }
                Value::Object(members) => {
                    pending.extend(members.values());
                    members.keys().any(|key| self.hides_key(key, true))
                }
                Value::String(text) => self.hides(text, true),
                scalar => self.hides(&scalar.to_string(), true),
            };
            if is_hidden {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A [path](super::path) as far as it may be shown.
    pub fn shown<'p>(&self, path: &'p str) -> &'p str {
        let is_hidden = |step: &str| match step.split_once('=') {
            Some((_, name)) => self.hides(name, true),
            None => step.starts_with('#') || self.hides_key(step, false),
        };
        let level = self
            .is_any()
            .then(|| super::path::steps(path).position(|it| is_hidden(&it)));
        level
            .flatten()
            .and_then(|level| super::path::ancestor(path, level))
            .unwrap_or(path)
    }
}

/// The hash of each word. Whitespace and the punctuation of YAML and JSON separate words.
fn words(text: &str) -> impl Iterator<Item = u64> {
    let parts = text.split(|it: char| it.is_whitespace() || "\"',:[]{}".contains(it));
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    parts
        .filter(|word| !word.is_empty())
        .map(move |word| hasher.hash_one(word))
}
