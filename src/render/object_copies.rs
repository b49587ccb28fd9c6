//! Reuses the copies that the function `object` returns across the items of a `forEach`.
//!
//! Each call needs its own copy, and reading a list in a new copy takes time for every item.
//! So the next item's template reuses the copies, unless a template has changed a value.

use inlay_json::Json;
use inlay_template::Value;

/// The most copies to keep. A template that needs more is calling `object` in a loop.
const MOST_COPIES: usize = 16;

#[derive(Default)]
pub(super) struct ObjectCopies {
    copies: Vec<(Json, Value)>,
    /// How many of `copies` the running template has been given.
    given: usize,
}

impl ObjectCopies {
    pub fn start_template(&mut self) {
        self.given = 0;
    }

    /// Returns a cached copy of `object` that the running template has not had, or else `new`.
    pub fn next(&mut self, object: &Json, new: Value) -> Value {
        let index = self.given;
        self.given += 1;
        match self.copies.get(index) {
            Some((original, copy)) if original.is_same_node(object) => return copy.clone(),
            _ => self.copies.truncate(index),
        }
        if index < MOST_COPIES {
            self.copies.push((object.clone(), new.clone()));
        }
        new
    }
}
