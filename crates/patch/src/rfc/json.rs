//! JSON patch (RFC 6902), as lenient as Kubernetes.

use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING, MAX_OBJECT_SIZE};
use inlay_json::pointer;
use serde_json::Value;

use super::operation::{Action, Operation};
use crate::Error;
use crate::identity::equal;
use crate::measure::{depth, size};
use crate::node::{Fields, Node, charge_key, charge_list, charge_map};

/// The cost of reading one operation.
const STEPS_PER_OPERATION: usize = 16;
/// The items that a list can shift in the time of one step.
const SHIFTED_ITEMS_PER_STEP: usize = 16;

pub(crate) fn apply<'a>(
    object: Node<'a>,
    operations: &'a [Value],
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    let mut editor = Editor {
        root: object,
        copied: 0,
        budget,
    };
    for (index, operation) in operations.iter().enumerate() {
        budget.steps(STEPS_PER_OPERATION)?;
        let operation = Operation::read(index, operation)?;
        editor
            .run(&operation)
            .map_err(|error| operation.blame(error))?;
    }
    Ok(editor.root)
}

struct Editor<'a, 'b> {
    root: Node<'a>,
    /// The bytes that `copy` has added so far.
    copied: usize,
    budget: &'b Budget,
}

/// What a pointer's last step must find in a list.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Item,
    /// A place between items, or at either end.
    Gap,
}

/// Where a pointer leads.
enum Target<'r, 'a> {
    Root(&'r mut Node<'a>),
    /// A key that the map may not have.
    Member(&'r mut Fields<'a>, Rc<str>),
    /// An index that [`index`] has checked.
    Item(&'r mut Vec<Node<'a>>, usize),
}

impl<'a> Editor<'a, '_> {
    fn run(&mut self, operation: &Operation<'a>) -> Result<(), Error> {
        let path = operation.path;
        match operation.action {
            Action::Add(value) => self.put(path, Node::Given(value), Goal::Gap, 0),
            Action::Replace(value) => self.put(path, Node::Given(value), Goal::Item, 0),
            Action::Remove => self.remove(path),
            Action::Move(from) => {
                let value = self.source(from)?;
                self.remove(from)?;
                self.put(path, value, Goal::Gap, pointer::tokens(from).count())
            }
            Action::Copy(from) => {
                let value = self.source(from)?;
                self.copied = self.copied.saturating_add(size(&value, self.budget)?);
                if self.copied > MAX_OBJECT_SIZE {
                    return Err(self.budget.exceed(Limit::ObjectSize).into());
                }
                self.put(path, value, Goal::Gap, pointer::tokens(from).count())
            }
            Action::Test(expected) => {
                match equal(&self.read(path)?, &Node::Given(expected), self.budget)? {
                    true => Ok(()),
                    false => Err(Error::new(
                        "the test failed: the object holds another value there",
                    )),
                }
            }
        }
    }

    /// Adds or replaces. Nesting is checked only if `path` is deeper than the value's `old_level`.
    fn put(
        &mut self,
        path: &str,
        value: Node<'a>,
        goal: Goal,
        old_level: usize,
    ) -> Result<(), Error> {
        let level = pointer::tokens(path).count();
        if level > old_level && level.saturating_add(depth(&value, self.budget)?) > MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        match find(&mut self.root, path, goal, self.budget)? {
            Target::Root(root) => *root = value,
            // In a map, Kubernetes lets `replace` add.
            Target::Member(fields, key) => fields.insert(&key, value),
            Target::Item(items, index) => {
                let end = index + usize::from(goal == Goal::Item);
                if goal == Goal::Gap {
                    charge_shift(items, index, self.budget)?;
                    charge_list(1, self.budget)?;
                }
                items.splice(index..end, [value]);
            }
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<(), Error> {
        let absent =
            || Error::no_such_path(path, "does not exist; check for it in the template first");
        match find(&mut self.root, path, Goal::Item, self.budget)? {
            Target::Root(_) => Err(Error::new("the whole object cannot be removed")),
            Target::Member(fields, key) => fields.remove(&key).map(drop).ok_or_else(absent),
            Target::Item(items, index) => {
                charge_shift(items, index, self.budget)?;
                items.remove(index);
                Ok(())
            }
        }
    }

    /// A copy of the value at `path`. An absent key reads as null.
    fn read(&mut self, path: &str) -> Result<Node<'a>, Error> {
        let found = find(&mut self.root, path, Goal::Item, self.budget)?.into_value();
        let Some(value) = found else {
            return Ok(Node::NULL);
        };
        charge_copy(value, self.budget)?;
        Ok(value.clone())
    }

    /// The value that `move` or `copy` takes.
    fn source(&mut self, from: &str) -> Result<Node<'a>, Error> {
        if from.is_empty() {
            return Err(Error::new("the whole object cannot be moved or copied").under("from"));
        }
        let mut value = self.read(from).map_err(|error| error.under("from"))?;
        mark_moved(&mut value);
        Ok(value)
    }
}

impl<'r, 'a> Target<'r, 'a> {
    fn into_value(self) -> Option<&'r mut Node<'a>> {
        match self {
            Self::Root(root) => Some(root),
            Self::Member(fields, key) => fields.get_mut(&key),
            Self::Item(items, index) => items.get_mut(index),
        }
    }
}

/// Follows `path`, opening the maps and lists on the way.
fn find<'r, 'a>(
    root: &'r mut Node<'a>,
    path: &str,
    goal: Goal,
    budget: &Budget,
) -> Result<Target<'r, 'a>, Error> {
    budget.scan(path.len().saturating_mul(4))?;
    let levels = pointer::tokens(path).count();
    if levels > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    let mut target = Target::Root(root);
    for (level, token) in pointer::tokens(path).enumerate() {
        budget.steps(4)?;
        let parent = target.into_value().ok_or_else(|| {
            Error::no_such_path(
                prefix(path, level),
                "does not exist; add it first, or use a merge patch, which creates missing maps",
            )
        })?;
        *parent = std::mem::replace(parent, Node::NULL).into_opened(budget)?;
        let is_last = level + 1 == levels;
        target = match parent {
            Node::Map(fields) => {
                if is_last {
                    charge_key(&token, budget)?;
                }
                Target::Member(fields, token.into())
            }
            Node::List(items) => {
                let index = index(&token, items.len(), if is_last { goal } else { Goal::Item });
                let index = index.ok_or_else(|| no_such_item(path, level, items.len()))?;
                Target::Item(items, index)
            }
            _ => {
                let reason = "is neither a map nor a list";
                return Err(Error::no_such_path(prefix(path, level), reason));
            }
        };
    }
    Ok(target)
}

fn charge_shift(items: &[Node], index: usize, budget: &Budget) -> Result<(), Limit> {
    budget.steps(items.len().saturating_sub(index) / SHIFTED_ITEMS_PER_STEP)
}

/// Charges for cloning `node`. Only its opened maps and lists are copied; the rest is shared.
fn charge_copy(node: &Node, budget: &Budget) -> Result<(), Error> {
    match node {
        Node::Map(fields) => {
            charge_map(fields.len(), budget)?;
            fields.values().try_for_each(|it| charge_copy(it, budget))
        }
        Node::List(items) => {
            charge_list(1 + items.len(), budget)?;
            items.iter().try_for_each(|it| charge_copy(it, budget))
        }
        Node::Kept(_) | Node::Moved(_) | Node::Given(_) => Ok(()),
    }
}

/// Reads an index as Go does: `+1` and `01` are numbers, and `-1` counts from the end.
fn index(token: &str, length: usize, goal: Goal) -> Option<usize> {
    let places = length + usize::from(goal == Goal::Gap);
    if token == "-" && goal == Goal::Gap {
        return Some(length);
    }
    let index: isize = token.parse().ok()?;
    usize::try_from(index)
        .ok()
        .or_else(|| places.checked_add_signed(index))
        .filter(|index| *index < places)
}

fn no_such_item(path: &str, level: usize, length: usize) -> Error {
    Error::no_such_path(
        prefix(path, level + 1),
        &format!(
            "does not exist: the list's length is {length}; use an index from 0, or \"-\" to append"
        ),
    )
}

/// The first `levels` steps of `path`.
fn prefix(path: &str, levels: usize) -> &str {
    let end = path
        .match_indices('/')
        .nth(levels)
        .map_or(path.len(), |(end, _)| end);
    path.get(..end).unwrap_or(path)
}

/// Marks `node` as moved, so that it is checked against the schema of its new field.
fn mark_moved(node: &mut Node) {
    match node {
        Node::Kept(json) => *node = Node::Moved(json),
        Node::Map(fields) => fields.values_mut().for_each(mark_moved),
        Node::List(items) => items.iter_mut().for_each(mark_moved),
        Node::Moved(_) | Node::Given(_) => {}
    }
}
