//! JSON patch (RFC 6902), as lenient as Kubernetes.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit, MAX_NESTING, MAX_OBJECT_SIZE};
use inlay_json::pointer;
use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

use super::operation::{Action, Operation};
use super::outline::Parts;
use crate::Error;
use crate::identity::equal;
use crate::measure::{depth, size};
use crate::node::Node;

/// Reading an operation, and handing it to the library.
const STEPS_PER_OPERATION: usize = 24;
/// The items that a list can shift in the time of one step.
const SHIFTED_ITEMS_PER_STEP: usize = 16;

pub(crate) fn apply<'a>(
    object: Node<'a>,
    operations: &'a [Value],
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    let mut parts = Parts::new(budget);
    let mut editor = Editor {
        root: parts.outline(object)?,
        parts,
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
    editor.parts.node(&editor.root)
}

struct Editor<'a, 'b> {
    root: Value,
    parts: Parts<'a, 'b>,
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

/// Where a pointer leads: a strict pointer of at most one step, and the outline it starts from.
struct Target<'r> {
    parent: &'r mut Value,
    step: PointerBuf,
    /// The items from this place to the end of its list.
    following: usize,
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

    /// Adds or replaces. The value is known to fit `old_level` steps below the root.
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
        let (value, budget) = (self.parts.outline(value)?, self.budget);
        let place = self.find(path, goal)?;
        let path = place.step.clone();
        // In a map, Kubernetes lets `replace` add.
        if goal == Goal::Item && place.parent.is_array() {
            return place.edit(PatchOperation::Replace(ReplaceOperation { path, value }));
        }
        budget.steps(place.following / SHIFTED_ITEMS_PER_STEP)?;
        place.edit(PatchOperation::Add(AddOperation { path, value }))
    }

    fn remove(&mut self, path: &str) -> Result<(), Error> {
        if path.is_empty() {
            return Err(Error::new("the whole object cannot be removed"));
        }
        let budget = self.budget;
        let place = self.find(path, Goal::Item)?;
        if place.value().is_none() {
            return Err(Error::no_such_path(
                path,
                "does not exist; check for it in the template first",
            ));
        }
        budget.steps(place.following / SHIFTED_ITEMS_PER_STEP)?;
        let path = place.step.clone();
        place.edit(PatchOperation::Remove(RemoveOperation { path }))
    }

    /// The value at `path`. An absent key reads as null.
    fn read(&mut self, path: &str) -> Result<Node<'a>, Error> {
        let place = find(
            &mut self.root,
            &mut self.parts,
            path,
            Goal::Item,
            self.budget,
        )?;
        place
            .value()
            .map_or(Ok(Node::NULL), |outline| self.parts.node(outline))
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

    fn find(&mut self, path: &str, goal: Goal) -> Result<Target<'_>, Error> {
        find(&mut self.root, &mut self.parts, path, goal, self.budget)
    }
}

impl Target<'_> {
    fn value(&self) -> Option<&Value> {
        self.parent.pointer(self.step.as_str())
    }

    fn edit(self, operation: PatchOperation) -> Result<(), Error> {
        // A failed patch is thrown away, so nothing needs undoing.
        json_patch::patch_unsafe(self.parent, &[operation])
            .map_err(|error| Error::new(error.kind.to_string()))
    }
}

/// Follows `path`, opening the outline on the way.
fn find<'r>(
    root: &'r mut Value,
    parts: &mut Parts,
    path: &str,
    goal: Goal,
    budget: &Budget,
) -> Result<Target<'r>, Error> {
    budget.scan(path.len().saturating_mul(4))?;
    let levels = pointer::tokens(path).count();
    if levels > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    let mut parent = root;
    for (level, token) in pointer::tokens(path).enumerate() {
        budget.steps(4)?;
        parts.open(parent)?;
        let is_last = level + 1 == levels;
        let (token, index) = match &*parent {
            Value::Object(_) => (token, None),
            Value::Array(items) => {
                let index = index(&token, items.len(), if is_last { goal } else { Goal::Item });
                let index = index.ok_or_else(|| no_such_item(path, level, items.len()))?;
                (Cow::Owned(index.to_string()), Some(index))
            }
            _ => {
                return Err(Error::no_such_path(
                    prefix(path, level),
                    "is neither a map nor a list",
                ));
            }
        };
        if is_last {
            let length = parent.as_array().map_or(0, Vec::len);
            let following = length.saturating_sub(index.unwrap_or(0));
            return Ok(Target {
                parent,
                step: PointerBuf::from_tokens([&*token]),
                following,
            });
        }
        let child = match index {
            Some(index) => parent.get_mut(index),
            None => parent.get_mut(&*token),
        };
        parent = child.ok_or_else(|| {
            Error::no_such_path(
                prefix(path, level + 1),
                "does not exist; add it first, or use a merge patch, which creates missing maps",
            )
        })?;
    }
    Ok(Target {
        parent,
        step: PointerBuf::new(),
        following: 0,
    })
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

/// What has left its field must be checked against the schema of its new one.
fn mark_moved(node: &mut Node) {
    match node {
        Node::Kept(json) => *node = Node::Moved(json),
        Node::Map(fields) => fields.values_mut().for_each(mark_moved),
        Node::List(items) => items.iter_mut().for_each(mark_moved),
        Node::Moved(_) | Node::Given(_) => {}
    }
}
