//! A map from token to text, and its replacement in one string.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use inlay_budget::{Budget, Limit, MAX_OBJECT_SIZE};
use inlay_json::bytes;
use serde_json::Value;

use crate::node::{Node, describe};
use crate::{Error, token};

/// How many bytes can be searched for the start of a token in one budget step.
const SKIPPED_BYTES_PER_STEP: usize = 24;

/// A token and its text.
type Entry = (String, String);

#[derive(Clone, Debug)]
pub(crate) struct Tokens {
    /// Sorted by first byte and then longest first.
    entries: Vec<Entry>,
    /// Whether any token starts with this byte.
    starts: Box<[bool; 256]>,
    /// The first byte that all tokens share, if any, as with `__ZONE__` and `__REGION__`.
    only_start: Option<u8>,
    /// The prefix of the JSON escapes that could encode a character of a token.
    hiding_escape: &'static str,
}

impl Tokens {
    pub(crate) fn new(document: Value) -> Result<Self, Error> {
        let members = match document {
            Value::Object(members) => members,
            Value::Null => Default::default(),
            other => {
                let found = describe(Node::Given(&other).kind());
                return Err(Error::new(format!(
                    "replace takes a map from token to text, not {found}"
                )));
            }
        };
        let mut entries = Vec::with_capacity(members.len());
        let mut starts = Box::new([false; 256]);
        for (token, text) in members {
            let first = token
                .bytes()
                .next()
                .and_then(|it| starts.get_mut(usize::from(it)));
            *first.ok_or_else(|| Error::new("a token cannot be empty").under(""))? = true;
            let text = match text {
                Value::String(text) => text,
                Value::Number(_) | Value::Bool(_) => text.to_string(),
                other => {
                    let found = describe(Node::Given(&other).kind());
                    let message =
                        format!("a token stands for text, not {found}; to remove it, write \"\"");
                    return Err(Error::new(message).under(&*token));
                }
            };
            entries.push((token, text));
        }
        entries.sort_by_key(|(token, _)| (token.bytes().next(), Reverse(token.len())));
        let has_short_escape = |it: char| it.is_control() || "\"\\/".contains(it);
        let hiding_escape = match entries.iter().any(|it| it.0.contains(has_short_escape)) {
            true => "\\",
            false => "\\u",
        };
        let [first, last] = [entries.first(), entries.last()].map(|it| it?.0.bytes().next());
        Ok(Self {
            only_start: first.filter(|_| first == last),
            entries,
            starts,
            hiding_escape,
        })
    }

    pub(super) fn may_be_in(&self, text: &str, budget: &Budget) -> Result<bool, Limit> {
        Ok(self.find(text, 0, |_, _| true, budget)?.is_some())
    }

    /// Whether a string or a key in this JSON text may hold a token. An escape may hide one.
    pub(super) fn may_be_in_json(&self, text: &str, budget: &Budget) -> Result<bool, Limit> {
        if self.may_be_in(text, budget)? {
            return Ok(true);
        }
        Ok(!self.entries.is_empty()
            && bytes::contains(text, b'\\')
            && text.contains(self.hiding_escape))
    }

    /// Whether all of `text` is one token.
    pub(super) fn has(&self, text: &str, budget: &Budget) -> Result<bool, Limit> {
        budget.steps(1 + self.entries.len() / 4)?;
        Ok(self.entries.iter().any(|(token, _)| token == text))
    }

    /// Returns `text` with each token replaced, or `None` if nothing changes. Replacement text is
    /// not searched again. Adds the matched tokens to `found`.
    pub(super) fn replace<'t>(
        &'t self,
        text: &str,
        found: &mut BTreeSet<&'t str>,
        budget: &Budget,
    ) -> Result<Option<String>, Limit> {
        let (mut replaced, mut copied) = (String::new(), 0);
        let all = self.entries.iter().map(|(token, _)| token.as_str());
        let counts = |at: usize, token: &str| token::counts(text, at, token, all.clone());
        while let Some((start, (token, value))) = self.find(text, copied, counts, budget)? {
            budget.allocate(2 * (start - copied + value.len()))?;
            replaced.reserve(if copied == 0 {
                text.len() + value.len()
            } else {
                0
            });
            replaced.push_str(text.get(copied..start).unwrap_or_default());
            replaced.push_str(value);
            copied = start + token.len();
            found.insert(token);
            if replaced.len() > MAX_OBJECT_SIZE {
                return Err(budget.exceed(Limit::ObjectSize));
            }
        }
        if copied == 0 {
            return Ok(None);
        }
        budget.allocate(2 * (text.len() - copied))?;
        replaced.push_str(text.get(copied..).unwrap_or_default());
        Ok((replaced != text).then_some(replaced))
    }

    /// Finds the first token at or after `from` that `counts` accepts, preferring the longest.
    fn find(
        &self,
        text: &str,
        mut from: usize,
        counts: impl Fn(usize, &str) -> bool,
        budget: &Budget,
    ) -> Result<Option<(usize, &Entry)>, Limit> {
        let may_start = |byte: &u8| self.starts.get(usize::from(*byte)) == Some(&true);
        loop {
            let rest = text.as_bytes().get(from..).unwrap_or_default();
            let skipped = match self.only_start {
                Some(byte) => bytes::position(rest, |word| word.equal_to(byte)),
                None => rest.iter().position(may_start),
            };
            budget.steps(1 + skipped.unwrap_or(rest.len()) / SKIPPED_BYTES_PER_STEP)?;
            let Some((skipped, rest)) = skipped.and_then(|at| Some((at, rest.get(at..)?))) else {
                return Ok(None);
            };
            let first = self
                .entries
                .partition_point(|(token, _)| token.as_bytes().first() < rest.first());
            let candidates = self.entries.iter().skip(first);
            for entry in
                candidates.take_while(|(token, _)| token.as_bytes().first() == rest.first())
            {
                budget.steps(1 + entry.0.len().min(rest.len()) / 64)?;
                if rest.starts_with(entry.0.as_bytes()) {
                    budget.steps(2 + self.entries.len() / 4)?;
                    if counts(from + skipped, &entry.0) {
                        return Ok(Some((from + skipped, entry)));
                    }
                }
            }
            from += skipped + 1;
        }
    }
}
