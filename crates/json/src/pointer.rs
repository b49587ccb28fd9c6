//! JSON pointers (RFC 6901), read as leniently as Kubernetes reads them.

use std::borrow::Cow;

use inlay_budget::Budget;

use crate::{Error, Json};

/// The keys and indexes in `pointer`. Text before the first `/` is ignored, and a `~` that starts
/// no escape stands for itself.
pub fn tokens(pointer: &str) -> impl Iterator<Item = Cow<'_, str>> {
    pointer.split('/').skip(1).map(|token| {
        if token.contains('~') {
            Cow::Owned(token.replace("~1", "/").replace("~0", "~"))
        } else {
            Cow::Borrowed(token)
        }
    })
}

/// Appends one key or index to `pointer`.
pub fn push(pointer: &mut String, token: &str) {
    pointer.push('/');
    if !token.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        return pointer.push_str(token);
    }
    for character in token.chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            other => pointer.push(other),
        }
    }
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
