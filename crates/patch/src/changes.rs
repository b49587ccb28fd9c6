//! What differs between the object and the result, as JSON pointers.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members, pointer};

use crate::Error;
use crate::node::{ENTRY_SIZE, Fields, Node};

pub(crate) fn between(before: &Json, after: &Node, budget: &Budget) -> Result<Vec<String>, Error> {
    let mut walk = Walk {
        pointer: String::new(),
        depth: 0,
        changed: Vec::new(),
        budget,
    };
    walk.compare(before, after)?;
    Ok(walk.changed)
}

struct Walk<'b> {
    pointer: String,
    depth: usize,
    changed: Vec<String>,
    budget: &'b Budget,
}

impl Walk<'_> {
    fn compare(&mut self, before: &Json, after: &Node) -> Result<(), Error> {
        let budget = self.budget;
        if before.kind() != after.kind() {
            return if before.kind() == Kind::Null {
                self.added(after)
            } else {
                self.record()
            };
        }
        if let Some(scalar) = after.scalar(budget)? {
            let is_same = Node::Kept(before).scalar(budget)? == Some(scalar);
            return if is_same { Ok(()) } else { self.record() };
        }
        match (
            &*after.opened(budget)?,
            before.members(budget)?,
            before.items(budget)?,
        ) {
            (Node::Map(fields), Some(members), _) => self.compare_maps(members, fields),
            (Node::List(items), _, Some(old_items)) if items.len() == old_items.len() => {
                for (index, (old, new)) in old_items.iter().zip(items).enumerate() {
                    if !is_untouched(old, new) {
                        self.under(&index.to_string(), Some(old), Some(new))?;
                    }
                }
                Ok(())
            }
            _ => self.record(),
        }
    }

    fn compare_maps(&mut self, before: &Members, after: &Fields) -> Result<(), Error> {
        self.budget.steps(before.len())?;
        let mut before = before.iter().peekable();
        for (key, new) in after {
            while let Some((removed, old)) = before.next_if(|(old_key, _)| *old_key < key) {
                self.under(removed, Some(old), None)?;
            }
            let old = before
                .next_if(|(old_key, _)| *old_key == key)
                .map(|(_, old)| old);
            if !old.is_some_and(|old| is_untouched(old, new)) {
                self.under(key, old, Some(new))?;
            }
        }
        before.try_for_each(|(removed, old)| self.under(removed, Some(old), None))
    }

    /// A new map counts member by member, so that others may put their own members beside them.
    fn added(&mut self, node: &Node) -> Result<(), Error> {
        if node.kind() != Kind::Object {
            return self.record();
        }
        match &*node.opened(self.budget)? {
            Node::Map(fields) if !fields.is_empty() => fields
                .iter()
                .try_for_each(|(key, member)| self.under(key, None, Some(member))),
            _ => self.record(),
        }
    }

    fn under(
        &mut self,
        token: &str,
        before: Option<&Json>,
        after: Option<&Node>,
    ) -> Result<(), Error> {
        if self.depth >= MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        self.budget.steps(2 + token.len() / 4)?;
        let length = self.pointer.len();
        pointer::push(&mut self.pointer, token);
        self.depth += 1;
        match (before, after) {
            (Some(before), Some(after)) => self.compare(before, after)?,
            (None, Some(after)) => self.added(after)?,
            (_, None) => self.record()?,
        }
        self.depth -= 1;
        self.pointer.truncate(length);
        Ok(())
    }

    fn record(&mut self) -> Result<(), Error> {
        self.budget.allocate(ENTRY_SIZE + self.pointer.len())?;
        self.changed.push(self.pointer.clone());
        Ok(())
    }
}

fn is_untouched(before: &Json, after: &Node) -> bool {
    matches!(after, Node::Kept(json) | Node::Moved(json) if json.is_same_node(before))
}
