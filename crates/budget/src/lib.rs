//! The limits of one admission request, and the meter that enforces them.
//!
//! Every stage (templates, YAML, patches) charges the same [`Budget`] before it works or
//! allocates. Charges are counts, not time, so a request gets the same answer on every machine.
//!
//! ```
//! use inlay_budget::{Budget, Limit};
//!
//! let budget = Budget::new();
//! assert_eq!(budget.allocate(1024), Ok(()));
//! assert_eq!(budget.allocate(usize::MAX), Err(Limit::Memory));
//! assert_eq!(budget.steps(1), Err(Limit::Memory));
//! ```

mod limit;

use std::cell::Cell;
use std::rc::Rc;

pub use limit::{
    Limit, MAX_MEMORY, MAX_NESTING, MAX_OBJECT_SIZE, MAX_OPERATIONS, MAX_READS, MAX_RENDERED_SIZE,
    MAX_STEPS,
};

/// Bytes that a simple pass (parse, compare, escape) covers in the time of one step.
const SCANNED_BYTES_PER_STEP: usize = 8;
/// Bytes of fresh memory that can be touched in the time of one step.
const ALLOCATED_BYTES_PER_STEP: usize = 32;

/// What one request may still spend. Clones share the same meter.
///
/// Once a limit is met every later charge fails too, so code that cannot return an error may
/// drop one: the request is still refused at the next charge.
#[derive(Clone, Debug)]
pub struct Budget(Rc<Meter>);

#[derive(Clone, Debug, Default)]
struct Meter {
    /// The least total that is too much. Both are zero once any limit has been met.
    too_many_steps: Cell<usize>,
    too_much_memory: Cell<usize>,
    steps: Cell<usize>,
    memory: Cell<usize>,
    exceeded: Cell<Option<Limit>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new()
    }
}

impl Budget {
    /// The full budget of one request.
    pub fn new() -> Self {
        Self::times(1)
    }

    /// The budget of `requests` requests, for work outside admission such as reading a file.
    pub fn times(requests: usize) -> Self {
        Self(Rc::new(Meter {
            too_many_steps: Cell::new(MAX_STEPS.saturating_mul(requests).saturating_add(1)),
            too_much_memory: Cell::new(MAX_MEMORY.saturating_mul(requests).saturating_add(1)),
            ..Meter::default()
        }))
    }

    /// A meter of its own, with as much as this one has left.
    #[must_use]
    pub fn remainder(&self) -> Self {
        Self(Rc::new(Meter::clone(&self.0)))
    }

    /// Charges work. One step is about 30 ns in the module: a map lookup, a small allocation.
    #[inline]
    pub fn steps(&self, count: usize) -> Result<(), Limit> {
        self.charge(&self.0.steps, count, &self.0.too_many_steps, Limit::Work)
    }

    /// Charges one pass over `bytes` bytes.
    #[inline]
    pub fn scan(&self, bytes: usize) -> Result<(), Limit> {
        self.steps(1 + bytes / SCANNED_BYTES_PER_STEP)
    }

    /// Charges memory that is about to be allocated and filled. Freeing gives nothing back.
    #[inline]
    pub fn allocate(&self, bytes: usize) -> Result<(), Limit> {
        self.charge(
            &self.0.memory,
            bytes,
            &self.0.too_much_memory,
            Limit::Memory,
        )?;
        self.steps(1 + bytes / ALLOCATED_BYTES_PER_STEP)
    }

    /// Records that a limit was met elsewhere, and returns the first one that was.
    #[cold]
    pub fn exceed(&self, limit: Limit) -> Limit {
        let first = self.0.exceeded.get().unwrap_or(limit);
        self.0.exceeded.set(Some(first));
        self.0.too_many_steps.set(0);
        self.0.too_much_memory.set(0);
        first
    }

    /// Fails if any limit has been met.
    #[inline]
    pub fn check(&self) -> Result<(), Limit> {
        self.0.exceeded.get().map_or(Ok(()), Err)
    }

    /// The steps charged so far.
    pub fn steps_spent(&self) -> usize {
        self.0.steps.get()
    }

    /// The bytes of memory charged so far.
    pub fn memory_spent(&self) -> usize {
        self.0.memory.get()
    }

    #[inline]
    fn charge(
        &self,
        spent: &Cell<usize>,
        amount: usize,
        too_much: &Cell<usize>,
        limit: Limit,
    ) -> Result<(), Limit> {
        let total = spent.get().saturating_add(amount);
        if total >= too_much.get() {
            return Err(self.exceed(limit));
        }
        spent.set(total);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_step_is_allowed_and_the_next_is_not() {
        let budget = Budget::new();
        assert_eq!(budget.steps(MAX_STEPS), Ok(()));
        assert_eq!(budget.steps(1), Err(Limit::Work));
    }

    #[test]
    fn clones_share_the_meter_and_the_first_limit_stays() {
        let budget = Budget::new();
        budget.clone().exceed(Limit::Nesting);
        assert_eq!(budget.exceed(Limit::Work), Limit::Nesting);
        assert_eq!(budget.scan(0), Err(Limit::Nesting));
    }
}
