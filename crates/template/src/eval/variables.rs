//! The variables in scope.

use std::mem;

use inlay_budget::Budget;

use crate::error::{Error, Result};
use crate::syntax::{Pipeline, Variable};
use crate::value::{VALUE_SIZE, Value};

const SEARCHED_PER_STEP: usize = 8;

/// A stack, of which the running template sees only its own part.
pub(super) struct Variables {
    stack: Vec<(Variable, Value)>,
    base: usize,
    /// The stack's greatest length so far. Only growth beyond it is charged.
    peak: usize,
}

impl Variables {
    pub(super) fn new(root: Value) -> Self {
        Self {
            stack: vec![(Variable::ROOT, root)],
            base: 0,
            peak: 1,
        }
    }

    pub(super) fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Forgets what was declared since `mark`.
    pub(super) fn release(&mut self, mark: usize) {
        self.stack.truncate(mark);
    }

    /// Starts a template's own variables, and gives what [`Variables::leave_template`] needs.
    pub(super) fn enter_template(&mut self, root: Value, budget: &Budget) -> Result<usize> {
        let outer_base = mem::replace(&mut self.base, self.stack.len());
        self.declare(Variable::ROOT, root, budget)?;
        Ok(outer_base)
    }

    pub(super) fn leave_template(&mut self, outer_base: usize) {
        self.stack
            .truncate(mem::replace(&mut self.base, outer_base));
    }

    /// The innermost variable of this name.
    pub(super) fn find(&mut self, variable: Variable, budget: &Budget) -> Result<&mut Value> {
        let visible = self.stack.get_mut(self.base..).unwrap_or_default();
        let found = visible
            .iter_mut()
            .rev()
            .enumerate()
            .find(|(_, (name, _))| *name == variable);
        let (distance, (_, value)) = found.ok_or_else(|| {
            Error::evaluation("the variable has not been declared with := on the way here")
        })?;
        budget.steps(distance / SEARCHED_PER_STEP)?;
        Ok(value)
    }

    /// Declares or assigns a pipeline's variables.
    pub(super) fn bind(
        &mut self,
        pipeline: &Pipeline,
        value: &Value,
        budget: &Budget,
    ) -> Result<()> {
        for &variable in &pipeline.variables {
            if pipeline.assigns {
                *self.find(variable, budget)? = value.clone();
            } else {
                self.declare(variable, value.clone(), budget)?;
            }
        }
        Ok(())
    }

    /// Sets the variables of a `range`.
    pub(super) fn set_for_iteration(
        &mut self,
        pipeline: &Pipeline,
        key: Value,
        item: &Value,
        budget: &Budget,
    ) -> Result<()> {
        budget.steps(pipeline.variables.len())?;
        if let [first, _] = *pipeline.variables {
            *self.find(first, budget)? = key;
        }
        if let Some(&last) = pipeline.variables.last() {
            *self.find(last, budget)? = item.clone();
        }
        Ok(())
    }

    fn declare(&mut self, variable: Variable, value: Value, budget: &Budget) -> Result<()> {
        if self.stack.len() == self.peak {
            budget.allocate(3 * VALUE_SIZE)?;
            self.peak += 1;
        }
        self.stack.push((variable, value));
        Ok(())
    }
}
