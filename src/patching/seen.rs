//! Tells which fields of its object a template has read.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_template::Value;

use crate::object::path;
use crate::object::trail::Trail;
use crate::problem::Problem;
use crate::render::Calls;

pub(crate) struct Seen {
    trail: RefCell<Trail<Place>>,
    budget: Budget,
}

enum Place {
    /// The template accessed this part of the object. Holds its copy and the original JSON.
    Taken(Value, Json, ItemsByStep),
    /// The template may have read everything at and below this field.
    Read,
    Unread,
}

/// The index of each list item by its path step. Built once, to avoid a search for each item.
type ItemsByStep = OnceCell<BTreeMap<String, usize>>;

impl Seen {
    /// `dot` is the template's copy of `before`, the object before the run.
    pub fn new(dot: Value, calls: &Calls, before: &Json, budget: &Budget) -> Self {
        let root = if calls.has_read_object {
            Place::Read
        } else if dot.was_read() {
            Place::Taken(dot, before.clone(), OnceCell::new())
        } else {
            Place::Unread
        };
        Self {
            trail: RefCell::new(Trail::new(root)),
            budget: budget.clone(),
        }
    }

    /// Whether the template has read the field at this [path](path). Returns true when unsure.
    pub fn has(&self, field: &str) -> bool {
        let mut trail = self.trail.borrow_mut();
        let place = trail.follow(field, |place, step| self.step(place, step));
        !matches!(place, Ok(Place::Unread))
    }

    fn step(&self, place: &Place, step: &str) -> Result<Place, Problem> {
        let (value, json, by_step) = match place {
            Place::Taken(value, json, by_step) => (value, json, by_step),
            Place::Read => return Ok(Place::Read),
            Place::Unread => return Ok(Place::Unread),
        };
        let Some(items) = json.items(&self.budget)? else {
            return Ok(
                match (value.member_if_read(step), json.get(step, &self.budget)?) {
                    (None, _) => Place::Unread,
                    (Some(member), Some(own)) => Place::Taken(member, own.clone(), OnceCell::new()),
                    (Some(_), None) => Place::Read,
                },
            );
        };
        // Find items by key only, because the run may have changed their indexes.
        if let (Some((key, _)), None) = (step.split_once('='), by_step.get()) {
            let _ = by_step.set(path::by_step(items, key, &self.budget)?);
        }
        let index = by_step.get().and_then(|all| all.get(step));
        Ok(
            match index.and_then(|&index| value.item(index).zip(items.get(index))) {
                Some((item, own)) => Place::Taken(item, own.clone(), OnceCell::new()),
                None => Place::Read,
            },
        )
    }
}
