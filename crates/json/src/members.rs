//! An object's members.

use std::rc::Rc;

use crate::bytes;

const MOST_MEMBERS_SEARCHED_IN_ORDER: usize = 12;

/// An object's members, sorted by key as Go writes them. If a key repeats, the last value wins.
#[derive(Clone, Debug)]
pub struct SortedMembers<V>(pub(crate) Vec<(Rc<str>, V)>);

impl<V> Default for SortedMembers<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V> SortedMembers<V> {
    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&V> {
        self.0.get(self.index_of(key)?).map(|(_, value)| value)
    }

    /// Where [`Self::iter`] gives `key`.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        // A linear search is faster in a small map, because most keys already differ in length.
        match self.0.len() <= MOST_MEMBERS_SEARCHED_IN_ORDER {
            true => self
                .0
                .iter()
                .position(|(known, _)| bytes::is_same(known, key)),
            false => self.position(key).ok(),
        }
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Rc<str>, &V)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// Each key and value, with the value that `other` has at that key. It takes one pass over both.
    pub fn beside<'m>(
        &'m self,
        other: &'m Self,
    ) -> impl Iterator<Item = (&'m Rc<str>, &'m V, Option<&'m V>)> {
        let mut others = other.0.as_slice();
        self.iter().map(move |(key, value)| {
            while let Some(((next, theirs), rest)) = others.split_first() {
                let is_same = Rc::ptr_eq(next, key) || bytes::is_same(next, key);
                if !is_same && bytes::order(next, key).is_gt() {
                    break;
                }
                others = rest;
                if is_same {
                    return (key, value, Some(theirs));
                }
            }
            (key, value, None)
        })
    }

    /// Whether `other` has exactly the same keys.
    pub fn has_same_keys(&self, other: &Self) -> bool {
        let mut pairs = self.iter().zip(other.iter());
        self.len() == other.len()
            && pairs
                .all(|((one, _), (other, _))| Rc::ptr_eq(one, other) || bytes::is_same(one, other))
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets `key`, or removes it if `value` is `None`. For many changes, `collect` is faster.
    pub fn set(&mut self, key: &str, value: Option<V>) {
        let replaced = match self.position(key) {
            Ok(index) => index..index + 1,
            Err(index) => index..index,
        };
        self.0
            .splice(replaced, value.map(|value| (key.into(), value)));
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0
            .binary_search_by(|(known, _)| bytes::order(known, key))
    }
}

impl<V> FromIterator<(Rc<str>, V)> for SortedMembers<V> {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, V)>>(members: I) -> Self {
        let mut members: Vec<_> = members.into_iter().collect();
        if !members.is_sorted_by(|a, b| bytes::order(&a.0, &b.0).is_lt()) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            members.dedup_by(|later, kept| {
                let repeated = later.0 == kept.0;
                if repeated {
                    std::mem::swap(later, kept);
                }
                repeated
            });
        }
        Self(members)
    }
}
