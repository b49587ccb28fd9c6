//! What the function `object` gives to the templates of a `forEach`.
//!
//! Each call gets a copy of its own, and reading a list in a new copy takes time for every item.
//! So the next item's template gets the same copies, unless one has been changed.

use inlay_json::Json;
use inlay_template::Value;

/// A template that calls `object` more often than this does so in a loop.
const MOST_COPIES: usize = 16;

#[derive(Default)]
pub(super) struct ObjectCopies {
    copies: Vec<(Json, Value)>,
    /// How many of them the running template has.
    given: usize,
}

impl ObjectCopies {
    pub fn start_template(&mut self) {
        self.given = 0;
    }

    /// A copy of `object` that the running template does not have yet: a kept one, or else `new`.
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
