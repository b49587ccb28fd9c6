//! The members of a map that is being patched, sorted by key.

use std::collections::BTreeMap;
use std::iter;
use std::rc::Rc;

use inlay_json::{Json, Members};

/// Opening a map builds no tree, since most patches change a few members that it already has.
#[derive(Clone)]
pub(crate) struct OpenMap<'a, N> {
    /// The object's own members. Only their keys are used.
    own: Option<&'a Members>,
    /// The value at each key of `own`, unless it was removed.
    values: Box<[Option<N>]>,
    /// The members whose keys are not in `own`.
    added: BTreeMap<Rc<str>, N>,
    len: usize,
}

impl<N> Default for OpenMap<'_, N> {
    fn default() -> Self {
        Self {
            own: None,
            values: Box::default(),
            added: BTreeMap::new(),
            len: 0,
        }
    }
}

impl<'a, N> OpenMap<'a, N> {
    pub fn of(own: &'a Members, node: fn(&'a Json) -> N) -> Self {
        Self {
            own: Some(own),
            values: own.iter().map(|(_, value)| Some(node(value))).collect(),
            added: BTreeMap::new(),
            len: own.len(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn own_index(&self, key: &str) -> Option<usize> {
        self.own?.index_of(key)
    }

    pub fn get(&self, key: &str) -> Option<&N> {
        match self.own_index(key) {
            Some(index) => self.values.get(index)?.as_ref(),
            None => self.added.get(key),
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut N> {
        match self.own_index(key) {
            Some(index) => self.values.get_mut(index)?.as_mut(),
            None => self.added.get_mut(key),
        }
    }

    pub fn insert(&mut self, key: &str, node: N) {
        let earlier = match self.own_index(key).and_then(|it| self.values.get_mut(it)) {
            Some(value) => value.replace(node),
            None => self.added.insert(key.into(), node),
        };
        self.len += usize::from(earlier.is_none());
    }

    pub fn remove(&mut self, key: &str) -> Option<N> {
        let node = match self.own_index(key) {
            Some(index) => self.values.get_mut(index)?.take(),
            None => self.added.remove(key),
        }?;
        self.len -= 1;
        Some(node)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Rc<str>, &N)> {
        let keys = self
            .own
            .into_iter()
            .flat_map(Members::iter)
            .map(|(key, _)| key);
        let own = keys.zip(&self.values);
        let mut own = own
            .filter_map(|(key, value)| Some((key, value.as_ref()?)))
            .peekable();
        let mut added = self.added.iter();
        let mut next_added = added.next();
        iter::from_fn(move || match next_added {
            None => own.next(),
            Some((key, _)) => own
                .next_if(|(own, _)| *own < key)
                .or_else(|| std::mem::replace(&mut next_added, added.next())),
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &Rc<str>> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &N> {
        self.iter().map(|(_, value)| value)
    }

    /// In no particular order.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut N> {
        self.values
            .iter_mut()
            .flatten()
            .chain(self.added.values_mut())
    }
}

#[cfg(test)]
mod tests {
    use inlay_budget::Budget;
    use serde_json::Value;

    use super::*;

    #[test]
    fn any_edits_give_what_they_give_in_a_tree() {
        let (mut random, budget) = (fastrand::Rng::with_seed(1), Budget::new());
        for size in 0..20 {
            let mut expected = BTreeMap::from_iter((0..size).map(|it| ((2 * it).to_string(), it)));
            let object = Json::from(&Value::from_iter(expected.clone()));
            let members = object.members(&budget).unwrap().unwrap();
            let mut map = OpenMap::of(members, |it| it.text().parse::<usize>().unwrap());
            for number in 100..140 {
                let key = random.usize(..2 * size + 3).to_string();
                if random.bool() {
                    map.insert(&key, number);
                    expected.insert(key.clone(), number);
                } else {
                    assert_eq!(map.remove(&key), expected.remove(&key));
                }
                assert_eq!(
                    (map.get(&key), map.len()),
                    (expected.get(&key), expected.len())
                );
                assert!(
                    map.iter()
                        .map(|(key, it)| (key.to_string(), *it))
                        .eq(expected.clone())
                );
            }
        }
    }
}
