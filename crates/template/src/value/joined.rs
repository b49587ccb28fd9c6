//! Lists and strings that are put together only when they are read.
//!
//! Otherwise a loop that appends to a variable would copy the whole value in every iteration.
//! Reading reuses the first part's buffer if it is unshared, so a loop that also reads is linear.

use std::cell::RefCell;

use inlay_budget::{Budget, Limit, MAX_MEMORY};

/// The memory charged for a joined value, and for each of its parts.
const JOINED_SIZE: usize = 128;
const PART_SIZE: usize = 16;

/// A handle to items that never change.
pub(super) trait Part: Clone {
    type Item: Clone;
    /// The memory charged for an item.
    const ITEM_SIZE: usize;

    fn length(&self) -> usize;
    /// The parts of this value, if it is joined and has not been read.
    fn unread_parts(&self) -> Option<&Joined<Self>>;
    fn as_slice(&self) -> &[Self::Item];
    /// Takes the buffer, if this is the only handle to it.
    fn take_if_unshared(&mut self) -> Option<Vec<Self::Item>>;
}

pub(super) struct Joined<P> {
    parts: RefCell<Vec<P>>,
    length: usize,
    budget: Budget,
}

impl<P: Part> Joined<P> {
    /// Fails if the joined value would exceed the memory limit.
    pub fn new(mut parts: Vec<P>, budget: &Budget) -> Result<Self, Limit> {
        budget.allocate(JOINED_SIZE + parts.len() * PART_SIZE)?;
        parts.retain(|part| part.length() > 0);
        let length = parts.iter().map(P::length).fold(0, usize::saturating_add);
        if length.saturating_mul(P::ITEM_SIZE) > MAX_MEMORY {
            return Err(budget.exceed(Limit::Memory));
        }
        Ok(Self {
            parts: parts.into(),
            length,
            budget: budget.clone(),
        })
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn take_parts(&self) -> Vec<P> {
        self.parts.take()
    }

    /// Concatenates and releases the parts. If the budget runs out, returns no items, and the
    /// budget keeps the error.
    pub fn read(&self) -> Vec<P::Item> {
        self.try_read().unwrap_or_default()
    }

    fn try_read(&self) -> Result<Vec<P::Item>, Limit> {
        let mut pending = self.take_parts();
        pending.reverse();
        let mut items = Vec::new();
        while let Some(mut part) = pending.pop() {
            self.budget.steps(3)?;
            if let Some(joined) = part.unread_parts() {
                pending.extend(joined.parts.borrow().iter().rev().cloned());
            } else if items.is_empty()
                && let Some(buffer) = part.take_if_unshared()
            {
                items = buffer;
            } else {
                self.reserve(&mut items)?;
                self.budget.steps(part.length() * P::ITEM_SIZE / 64)?;
                items.extend_from_slice(part.as_slice());
            }
        }
        Ok(items)
    }

    /// Makes room for all items. A reused buffer doubles, because it will likely be reused again.
    fn reserve(&self, items: &mut Vec<P::Item>) -> Result<(), Limit> {
        if items.capacity() < self.length {
            let capacity = self.length.max(2 * items.capacity());
            self.budget.allocate(capacity * P::ITEM_SIZE)?;
            items.reserve_exact(capacity - items.len());
        }
        Ok(())
    }
}
