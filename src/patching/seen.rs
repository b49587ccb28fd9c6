//! Tells which fields of its object a template has read.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use inlay_template::Value;

use crate::object::path;
use crate::problem::Problem;
use crate::render::Calls;

pub(crate) struct Seen {
    /// `None` if the run may have read anything.
    dot: Option<Value>,
    before: Json,
    after: Json,
    budget: Budget,
}

impl Seen {
    /// `dot` is what the template was given of the object `before` its run.
    pub fn new(dot: Value, calls: &Calls, (before, after): (&Json, &Json)) -> Self {
        Self {
            dot: Some(dot).filter(|_| !calls.has_read_object),
            before: before.clone(),
            after: after.clone(),
            budget: Budget::new(),
        }
    }

    /// Whether it has read this field of its result. In doubt, it has.
    pub fn has(&self, field: &str) -> bool {
        self.dot
            .as_ref()
            .is_none_or(|dot| dot.was_read() && self.follow(dot, field).unwrap_or(true))
    }

    fn follow(&self, dot: &Value, field: &str) -> Result<bool, Problem> {
        let budget = &self.budget;
        let (mut value, mut json) = (dot.clone(), &self.before);
        for step in path::steps(&path::from_pointer(&self.after, field, budget)?) {
            let child = path::child(json, &step, budget)?;
            let next = match (json.kind(), child) {
                // Only an item's key is sure to be the same before the run and after it.
                (Kind::List, Some((_, Some(index)))) if step.contains('=') => {
                    value.to_items(budget)?.into_iter().nth(index)
                }
                (Kind::List, _) => return Ok(true),
                _ => value.member_if_read(&step),
            };
            match (next, child) {
                (None, _) => return Ok(false),
                (Some(next), Some((child, _))) => (value, json) = (next, child),
                (Some(_), None) => break,
            }
        }
        Ok(true)
    }
}
