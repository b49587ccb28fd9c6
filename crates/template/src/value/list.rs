//! Go's slices.

use std::cell::OnceCell;
use std::rc::Rc;

use super::lazy::Unread;
use super::{Value, release};

/// The memory charged for a list besides its items.
pub(crate) const LIST_SIZE: usize = 96;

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
    unread: Option<Unread>,
    items: OnceCell<Vec<Value>>,
    /// `sortAlpha` is the only function that changes a list, and twice is the same as once.
    sorted: OnceCell<List>,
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
        Self::build(ListType::Any, false, Some(unread), OnceCell::new())
    }

    fn build(
        list_type: ListType,
        is_nil: bool,
        unread: Option<Unread>,
        items: OnceCell<Vec<Value>>,
    ) -> Self {
        Self(Rc::new(Node {
            list_type,
            is_nil,
            unread,
            items,
            sorted: OnceCell::new(),
        }))
    }

    pub(crate) fn items(&self) -> &[Value] {
        let node = &self.0.sorted.get().unwrap_or(self).0;
        node.items
            .get_or_init(|| node.unread.as_ref().map(Unread::items).unwrap_or_default())
    }

    /// The items, unless they are JSON that has not been read.
    pub(super) fn read_items(&self) -> &[Value] {
        self.0.items.get().map_or(&[], Vec::as_slice)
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
        self.0
            .unread
            .clone()
            .filter(|_| self.0.items.get().is_none())
            .map(Self::unread)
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
        if let Some(items) = Rc::into_inner(self.0).and_then(|mut node| node.items.take()) {
            pending.extend(items.into_iter().filter(Value::holds_values));
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        release::all(self.items.take().unwrap_or_default());
    }
}
