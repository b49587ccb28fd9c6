//! JSON pointers (RFC 6901), read as leniently as Kubernetes reads them.

use std::borrow::Cow;

use inlay_budget::Budget;

use crate::{Error, Json, bytes};

/// The keys and indexes in `pointer`. Text before the first `/` is ignored, and a `~` that starts
/// no escape stands for itself.
pub fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut rest = pointer;
    std::iter::from_fn(move || {
        let token;
        (token, rest) = split_first(rest)?;
        Some(token)
    })
}

/// The first of the [`tokens`] of `pointer`, and the pointer that follows it.
pub fn split_first(pointer: &str) -> Option<(Cow<'_, str>, &str)> {
    let slash = |text: &str| bytes::position(text.as_bytes(), |word| word.equal_to(b'/'));
    let rest = pointer.get(slash(pointer)? + 1..)?;
    let (token, rest) = rest.split_at_checked(slash(rest).unwrap_or(rest.len()))?;
    Some(match bytes::contains(token, b'~') {
        true => (unescaped(token).into(), rest),
        false => (token.into(), rest),
    })
}

fn unescaped(token: &str) -> String {
    let mut parts = token.split('~');
    let mut plain = String::with_capacity(token.len());
    plain.push_str(parts.next().unwrap_or_default());
    for part in parts {
        plain.push(if part.starts_with('1') { '/' } else { '~' });
        plain.push_str(part.strip_prefix(['0', '1']).unwrap_or(part));
    }
    plain
}

/// Appends one key or index to `pointer`.
pub fn push(pointer: &mut String, token: &str) {
    pointer.push('/');
    let mut rest = token;
    let marks = |word: bytes::Word| word.equal_to(b'~') | word.equal_to(b'/');
    while let Some(at) = bytes::position(rest.as_bytes(), marks) {
        let (plain, special) = rest.split_at_checked(at).unwrap_or_default();
        pointer.push_str(plain);
        pointer.push('~');
        pointer.push(if special.starts_with('~') { '0' } else { '1' });
        rest = special.get(1..).unwrap_or_default();
    }
    pointer.push_str(rest);
}

impl Json {
    /// The value that a JSON pointer leads to.
    pub fn at_pointer(&self, pointer: &str, budget: &Budget) -> Result<Option<&Json>, Error> {
        tokens(pointer).try_fold(Some(self), |value, token| {
            value.map_or(Ok(None), |value| value.child(&token, budget))
        })
    }

    /// The member or the item that one of a pointer's [`tokens`] names.
    pub fn child(&self, token: &str, budget: &Budget) -> Result<Option<&Json>, Error> {
        budget.steps(2)?;
        match self.items(budget)? {
            Some(items) => Ok(token.parse().ok().and_then(|index: usize| items.get(index))),
            None => self.get(token, budget),
        }
    }
}
