//! The members of a map that is being patched, sorted by key.

use std::collections::BTreeMap;
use std::iter;
use std::rc::Rc;

use inlay_json::{Json, Members};

use crate::node::Node;

/// Opening a map builds no tree, since most patches change a few members that it already has.
#[derive(Clone, Default)]
pub(crate) struct Fields<'a> {
    /// The object's own members. Only their keys are used.
    own: Option<&'a Members>,
    /// The value at each key of `own`, unless it was removed.
    values: Box<[Option<Node<'a>>]>,
    /// The members whose keys are not in `own`.
    added: BTreeMap<Rc<str>, Node<'a>>,
    len: usize,
}

impl<'a> Fields<'a> {
    pub fn of(own: &'a Members, node: fn(&'a Json) -> Node<'a>) -> Self {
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

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        match self.own_index(key) {
            Some(index) => self.values.get(index)?.as_ref(),
            None => self.added.get(key),
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node<'a>> {
        match self.own_index(key) {
            Some(index) => self.values.get_mut(index)?.as_mut(),
            None => self.added.get_mut(key),
        }
    }

    pub fn insert(&mut self, key: &str, node: Node<'a>) {
        let earlier = match self.own_index(key).and_then(|it| self.values.get_mut(it)) {
            Some(value) => value.replace(node),
            None => self.added.insert(key.into(), node),
        };
        self.len += usize::from(earlier.is_none());
    }

    pub fn remove(&mut self, key: &str) -> Option<Node<'a>> {
        let node = match self.own_index(key) {
            Some(index) => self.values.get_mut(index)?.take(),
            None => self.added.remove(key),
        }?;
        self.len -= 1;
        Some(node)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Rc<str>, &Node<'a>)> {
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

    pub fn values(&self) -> impl Iterator<Item = &Node<'a>> {
        self.iter().map(|(_, value)| value)
    }

    /// In no particular order.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Node<'a>> {
        self.values
            .iter_mut()
            .flatten()
            .chain(self.added.values_mut())
    }
}

#[cfg(test)]
mod tests {
    use inlay_budget::Budget;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn any_edits_give_what_they_give_in_a_tree() {
        let (mut random, budget) = (fastrand::Rng::with_seed(1), Budget::times(10));
        let numbers = Vec::from_iter((0..40).map(Value::from));
        let text = |node: &Node| {
            crate::write::to_json(node, &budget)
                .unwrap()
                .text()
                .into_owned()
        };
        for size in 0..20 {
            let own = Value::from_iter((0..size).map(|it| ((2 * it).to_string(), json!(it))));
            let (object, mut expected) = (Json::from(&own), own.as_object().unwrap().clone());
            let mut fields = Fields::of(object.members(&budget).unwrap().unwrap(), Node::Kept);
            for number in &numbers {
                let key = random.usize(..2 * size + 3).to_string();
                if random.bool() {
                    fields.insert(&key, Node::Given(number));
                    expected.insert(key.clone(), number.clone());
                } else {
                    let removed = fields.remove(&key).as_ref().map(text);
                    assert_eq!(removed, expected.remove(&key).map(|it| it.to_string()));
                }
                assert_eq!(
                    fields.get(&key).map(text),
                    expected.get(&key).map(Value::to_string)
                );
                assert_eq!(fields.len(), expected.len());
                let found = fields
                    .iter()
                    .map(|(key, node)| (key.to_string(), text(node)));
                assert!(
                    found.eq(expected
                        .iter()
                        .map(|(key, it)| (key.clone(), it.to_string())))
                );
            }
        }
    }
}
