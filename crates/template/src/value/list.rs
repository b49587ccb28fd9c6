//! Go's slices.

use std::cell::OnceCell;
use std::rc::Rc;

use inlay_budget::{Budget, Limit};

use super::joined::{Joined, Part};
use super::unread::Unread;
use super::{VALUE_SIZE, Value, release};

/// The memory charged for a list besides its items.
pub(crate) const LIST_SIZE: usize = 96;
/// A shorter list is copied rather than joined.
const SHORTEST_JOINED: usize = 16;

/// A shared list.
#[derive(Clone)]
pub(crate) struct List(Rc<Node>);

/// The type of a list's items, which shows in `typeOf`, `deepEqual` and `%#v`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListType {
    Any,
    Strings,
    Ints,
    Lists,
}

struct Node {
    list_type: ListType,
    is_nil: bool,
    source: Option<Source>,
    items: OnceCell<Vec<Value>>,
    /// The sorted list after `sortAlpha`, the only function that changes a list in place.
    sorted: OnceCell<List>,
}

/// Where the items come from when they are first read.
enum Source {
    Json(Unread),
    Lists(Joined<List>),
}

impl List {
    pub(crate) fn new(list_type: ListType, items: Vec<Value>) -> Self {
        Self::build(list_type, false, None, items.into())
    }

    /// Go's nil slice: empty, but `null` in JSON.
    pub(crate) fn nil(list_type: ListType) -> Self {
        Self::build(list_type, true, None, OnceCell::new())
    }

    pub(super) fn unread(unread: Unread) -> Self {
        let source = Some(Source::Json(unread));
        Self::build(ListType::Any, false, source, OnceCell::new())
    }

    /// A new list of the items that `parts` have now.
    pub(crate) fn joined(parts: &[&Self], budget: &Budget) -> Result<Self, Limit> {
        let lengths = parts.iter().map(|part| part.len());
        let length = lengths.fold(0, usize::saturating_add);
        if length < SHORTEST_JOINED {
            budget.allocate(LIST_SIZE + length * VALUE_SIZE)?;
            let items = parts.iter().flat_map(|part| part.items()).cloned();
            return Ok(Self::new(ListType::Any, items.collect()));
        }
        let parts = parts.iter().map(|part| part.current().clone()).collect();
        let source = Some(Source::Lists(Joined::new(parts, budget)?));
        Ok(Self::build(ListType::Any, false, source, OnceCell::new()))
    }

    fn build(
        list_type: ListType,
        is_nil: bool,
        source: Option<Source>,
        items: OnceCell<Vec<Value>>,
    ) -> Self {
        Self(Rc::new(Node {
            list_type,
            is_nil,
            source,
            items,
            sorted: OnceCell::new(),
        }))
    }

    /// The list as its holders see it, which is sorted once `sortAlpha` has been called on it.
    fn current(&self) -> &Self {
        self.0.sorted.get().unwrap_or(self)
    }

    pub(crate) fn items(&self) -> &[Value] {
        self.current().as_slice()
    }

    /// The number of items. Unlike `items().len()`, this does not concatenate a joined list.
    pub(crate) fn len(&self) -> usize {
        self.length()
    }

    /// The items, unless they are JSON that has not been read.
    pub(super) fn read_items(&self) -> &[Value] {
        match (&self.0.source, self.0.items.get()) {
            (Some(Source::Json(_)), None) => &[],
            _ => self.as_slice(),
        }
    }

    /// Makes every holder of this list of strings see it in sorted order.
    pub(crate) fn set_sorted(&self, sorted: Vec<Value>) {
        self.0
            .sorted
            .get_or_init(|| Self::new(self.0.list_type, sorted));
    }

    pub(crate) fn list_type(&self) -> ListType {
        self.0.list_type
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.0.is_nil
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// A copy that costs nothing, if none of the list has been read yet.
    pub(super) fn copy_if_unread(&self) -> Option<Self> {
        match (&self.0.source, self.0.items.get()) {
            (Some(Source::Json(unread)), None) => Some(Self::unread(unread.clone())),
            _ => None,
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self.0.list_type {
            ListType::Any => "[]interface {}",
            ListType::Strings => "[]string",
            ListType::Ints => "[]int",
            ListType::Lists => "[][]interface {}",
        }
    }

    /// Drops this handle. If it was the last, the items go to `pending` instead of being dropped.
    pub(super) fn release_into(self, pending: &mut Vec<Value>) {
        if let Some(mut node) = Rc::into_inner(self.0) {
            pending.extend(node.take_values().into_iter().filter(Value::holds_values));
        }
    }
}

impl Part for List {
    type Item = Value;
    const ITEM_SIZE: usize = VALUE_SIZE;

    fn length(&self) -> usize {
        self.unread_parts()
            .map_or_else(|| self.as_slice().len(), Joined::length)
    }

    fn unread_parts(&self) -> Option<&Joined<Self>> {
        match (&self.0.source, self.0.items.get()) {
            (Some(Source::Lists(joined)), None) => Some(joined),
            _ => None,
        }
    }

    fn as_slice(&self) -> &[Value] {
        self.0.items.get_or_init(|| match &self.0.source {
            Some(Source::Json(unread)) => Value::items_of(unread).unwrap_or_default(),
            Some(Source::Lists(joined)) => joined.read(),
            None => Vec::new(),
        })
    }

    fn take_if_unshared(&mut self) -> Option<Vec<Value>> {
        Rc::get_mut(&mut self.0)?.items.take()
    }
}

impl Node {
    /// The items, or the lists that they would be read from.
    fn take_values(&mut self) -> Vec<Value> {
        match (self.items.take(), &self.source) {
            (Some(items), _) => items,
            (None, Some(Source::Lists(joined))) => {
                joined.take_parts().into_iter().map(Value::from).collect()
            }
            (None, _) => Vec::new(),
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        release::all(self.take_values());
    }
}
