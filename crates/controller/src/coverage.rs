//! Which scopes are under watch at this moment.

use std::collections::BTreeMap;

use inlay_kubernetes::Reference;

use crate::scope::enclosing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Watched,
    Forbidden,
}

/// A scope that is not listed is not seen: its watch has yet to begin, or has failed.
#[derive(Default)]
pub struct Coverage(BTreeMap<Reference, Sight>);

impl Coverage {
    /// Records the scope's state, and tells whether the state has changed.
    pub fn set(&mut self, scope: &Reference, sight: Option<Sight>) -> bool {
        let before = match sight {
            Some(sight) => self.0.insert(scope.clone(), sight),
            None => self.0.remove(scope),
        };
        before != sight
    }

    pub fn is_watched(&self, read: &Reference) -> bool {
        self.has(read, Sight::Watched)
    }

    pub fn is_forbidden(&self, read: &Reference) -> bool {
        self.has(read, Sight::Forbidden) && !self.is_watched(read)
    }

    fn has(&self, read: &Reference, sight: Sight) -> bool {
        let mut scopes = enclosing(read).into_iter();
        scopes.any(|scope| self.0.get(&scope) == Some(&sight))
    }
}
