//! Tells which fields of its object a template has read.

use std::cell::RefCell;

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use inlay_template::Value;

use crate::object::path;
use crate::object::trail::Trail;
use crate::problem::Problem;
use crate::render::Calls;

pub(crate) struct Seen {
    trail: RefCell<Trail<Place>>,
    budget: Budget,
}

#[derive(Clone)]
enum Place {
    /// The template has taken this value, which is a copy of this part of the object.
    Taken(Value, Json),
    /// The template may have read all that is here.
    Read,
    Unread,
}

impl Seen {
    /// `dot` is what the template was given of the object `before` its run.
    pub fn new(dot: Value, calls: &Calls, before: &Json, budget: &Budget) -> Self {
        let root = if calls.has_read_object {
            Place::Read
        } else if dot.was_read() {
            Place::Taken(dot, before.clone())
        } else {
            Place::Unread
        };
        Self {
            trail: RefCell::new(Trail::new(root)),
            budget: budget.clone(),
        }
    }

    /// Whether the template has read the field at this [path](path). In doubt, it has.
    pub fn has(&self, field: &str) -> bool {
        let mut trail = self.trail.borrow_mut();
        let place = trail.follow(field, |place, step| self.step(place, step));
        !matches!(place, Ok(Place::Unread))
    }

    fn step(&self, place: &Place, step: &str) -> Result<Place, Problem> {
        let Place::Taken(value, json) = place else {
            return Ok(place.clone());
        };
        let child = path::child(json, step, &self.budget)?;
        let next = match (json.kind(), child) {
            // Only an item's key is sure to be the same before the run and after it.
            (Kind::List, Some((_, Some(index)))) if step.contains('=') => value.item(index),
            (Kind::List, _) => return Ok(Place::Read),
            _ => value.member_if_read(step),
        };
        Ok(match (next, child) {
            (None, _) => Place::Unread,
            (Some(next), Some((child, _))) => Place::Taken(next, child.clone()),
            (Some(_), None) => Place::Read,
        })
    }
}
