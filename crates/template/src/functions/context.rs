//! What functions share while one template is rendered.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use inlay_budget::Budget;

use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::format::to_text;
use crate::value::{ENTRY_SIZE, Key, Map, Str, Value, WeakMap};
use crate::writer::{Formatting, Writer};

/// The memory that a record of a store keeps: itself, and the shell of its map.
const STORE_SIZE: usize = 16;

/// The first argument of every function.
pub(crate) struct Context {
    pub(crate) budget: Budget,
    pub(crate) formatting: Formatting,
    /// Whether a map that was read from JSON has been changed.
    pub(crate) has_changed_json: Cell<bool>,
    caches: RefCell<Vec<Rc<dyn Any>>>,
    /// The maps that may be part of a cycle.
    linked: RefCell<Vec<WeakMap>>,
}

impl Context {
    pub(crate) fn new(budget: &Budget, keeps_values_exact: bool) -> Self {
        Self {
            budget: budget.clone(),
            formatting: Formatting::new(keeps_values_exact),
            has_changed_json: Cell::new(false),
            caches: RefCell::default(),
            linked: RefCell::default(),
        }
    }

    /// The one value of type `T`, for a group to keep things in between calls.
    pub(crate) fn cache<T: Default + 'static>(&self) -> Rc<T> {
        let mut caches = self.caches.borrow_mut();
        let known = caches
            .iter()
            .find_map(|cache| Rc::clone(cache).downcast().ok());
        known.unwrap_or_else(|| {
            let cache = Rc::new(T::default());
            caches.push(cache.clone());
            cache
        })
    }

    /// An empty buffer that is charged as it grows.
    pub(crate) fn writer(&self) -> Writer<'_> {
        Writer::new(&self.budget, &self.formatting)
    }

    /// What `toString` gives.
    pub(crate) fn text_of(&self, value: &Value) -> Result<Str> {
        to_text(value, self.writer())
    }

    /// Reports that Go's result for the running call is not what an author would mean.
    pub(crate) fn flag(&self, flaw: FlawKind) {
        self.formatting.flag(flaw);
    }

    /// Sets a key of a map that the template can reach.
    pub(crate) fn store(&self, map: &Map, key: Key, value: Value) -> Result<()> {
        if map.is_nil() {
            return Err(Error::evaluation("cannot set a key of a missing map"));
        }
        map.charge_search(&key, &self.budget)?;
        self.budget.allocate(ENTRY_SIZE + STORE_SIZE)?;
        if value.holds_values() {
            self.linked.borrow_mut().push(map.downgrade());
        }
        self.note_change(map);
        map.insert(key, value);
        Ok(())
    }

    pub(crate) fn note_change(&self, map: &Map) {
        self.has_changed_json
            .update(|had| had || map.is_from_json());
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.linked.get_mut().iter().for_each(WeakMap::clear);
    }
}
