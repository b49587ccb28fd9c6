//! The merge that a forced server-side apply makes for a manager that owns no field yet.
//!
//! <https://kubernetes.io/docs/reference/using-api/server-side-apply/#merge-strategy>

use std::collections::{BTreeMap, VecDeque};

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::{Map, Value};

use crate::environment::places;
use crate::identity::{Identity, Item, Required, identify, identify_all};
use crate::node::{Fields, Node, charge_key, charge_list, charge_map};
use crate::schema::ListType;
use crate::{Error, PatchType, Schema, is_directive};

/// Merges `patch` into `current`, which is null where the object has nothing.
pub(crate) fn merge<'a>(
    current: Node<'a>,
    patch: &'a Value,
    schema: &Schema,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    match patch {
        Value::Object(members) => {
            let fields = if current.kind() == Kind::Object && !schema.is_atomic() {
                current.into_fields(budget)?
            } else {
                charge_map(0, budget)?;
                Fields::default()
            };
            merge_map(fields, members, schema, budget).map(Node::Map)
        }
        Value::Array(items) => merge_list(current, items, schema, budget).map(Node::List),
        _ => Ok(Node::Given(patch)),
    }
}

fn merge_map<'a>(
    mut fields: Fields<'a>,
    patch: &'a Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<Fields<'a>, Error> {
    for (key, value) in patch {
        charge_key(key, budget)?;
        let current = fields.remove(key).unwrap_or(Node::NULL);
        let merged = if is_directive(key) {
            Err(Error::new(
                "apply has no directives; remove this one, or use a strategic merge patch",
            ))
        } else {
            merge_field(current, value, &schema.field(key), budget)
        };
        if let Some(node) = merged.map_err(|error| error.under(key.as_str()))? {
            fields.insert(key, node);
        }
    }
    Ok(fields)
}

fn merge_field<'a>(
    current: Node<'a>,
    patch: &'a Value,
    schema: &Schema,
    budget: &Budget,
) -> Result<Option<Node<'a>>, Error> {
    if !patch.is_null() {
        return merge(current, patch, schema, budget).map(Some);
    }
    // A null lists no members or items, so a map or a list that merges keeps all that it has.
    let keeps = match &*current.opened(budget)? {
        Node::Map(fields) => !fields.is_empty() && !schema.is_atomic(),
        Node::List(items) => {
            !items.is_empty() && !matches!(schema.list_type(PatchType::Apply), ListType::Whole)
        }
        _ => false,
    };
    Ok(if keeps {
        Some(current)
    } else {
        schema.is_nullable().then_some(Node::Given(patch))
    })
}

fn merge_list<'a>(
    current: Node<'a>,
    patch: &'a [Value],
    schema: &Schema,
    budget: &Budget,
) -> Result<Vec<Node<'a>>, Error> {
    charge_list(patch.len().saturating_mul(2), budget)?;
    let list_type = schema.list_type(PatchType::Apply);
    let mut layout = Layout::default();
    if !matches!(list_type, ListType::Whole) {
        let indexes = index_by_identity(patch, &list_type, budget)?;
        let items = current.into_items(budget)?;
        layout = Layout::new(
            identify_all(items, &list_type, Required::Nothing, budget)?,
            &indexes,
        );
    }

    let item_schema = schema.item();
    let mut given = VecDeque::with_capacity(patch.len());
    for (index, value) in patch.iter().enumerate() {
        let counterpart = layout.counterparts.remove(&index);
        let is_shared = counterpart.is_some();
        let merged = merge(
            counterpart.unwrap_or(Node::NULL),
            value,
            &item_schema,
            budget,
        );
        let node = merged.map_err(|error| error.under(index))?;
        given.push_back(Given {
            index,
            is_shared,
            node,
        });
    }
    if schema.is_environment() {
        given = in_object_order(given, &layout.slots);
    }
    Ok(interleave(layout.slots, given))
}

fn index_by_identity(
    patch: &[Value],
    list_type: &ListType,
    budget: &Budget,
) -> Result<BTreeMap<Identity, usize>, Error> {
    let mut indexes = BTreeMap::new();
    for (index, value) in patch.iter().enumerate() {
        let identity = identify(&Node::Given(value), list_type, Required::EveryKey, budget);
        let identity = identity.map_err(|error| error.under(index))?;
        if let Some(first) = indexes.insert(identity, index) {
            let message = format!(
                "this is item {first} again, and apply takes each item once; remove one of them"
            );
            return Err(Error::new(message).under(index));
        }
    }
    Ok(indexes)
}

/// The object's list, with each item matched to the patch's items.
#[derive(Default)]
struct Layout<'a> {
    slots: Vec<Slot<'a>>,
    /// The object's item that each patch item merges into, by the patch item's index.
    counterparts: BTreeMap<usize, Node<'a>>,
}

enum Slot<'a> {
    /// An item that the patch does not name.
    Own(Node<'a>),
    /// An item that the patch names at this index.
    Shared(usize),
}

/// One of the patch's items, merged.
struct Given<'a> {
    index: usize,
    is_shared: bool,
    node: Node<'a>,
}

impl<'a> Layout<'a> {
    fn new(items: Vec<Item<'a>>, patch: &BTreeMap<Identity, usize>) -> Self {
        let mut layout = Self::default();
        for Item { identity, node } in items {
            let Some(&index) = patch.get(&identity) else {
                layout.slots.push(Slot::Own(node));
                continue;
            };
            layout.slots.push(Slot::Shared(index));
            // If the object has several items with this key, the patch's item replaces them all.
            layout
                .counterparts
                .entry(index)
                .and_modify(|first| *first = Node::NULL)
                .or_insert(node);
        }
        layout
    }
}

/// Reorders the patch's env vars so that existing ones keep the object's order.
/// Does nothing if the object repeats one of them, because its position is then ambiguous.
fn in_object_order<'a>(given: VecDeque<Given<'a>>, slots: &[Slot]) -> VecDeque<Given<'a>> {
    let mut positions = BTreeMap::new();
    for (position, slot) in slots.iter().enumerate() {
        if let Slot::Shared(index) = slot
            && positions.insert(*index, position).is_some()
        {
            return given;
        }
    }
    let places = places((0..given.len()).map(|index| positions.get(&index).copied()));
    let mut placed: Vec<_> = places.zip(given).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, item)| item).collect()
}

/// Combines the lists so that the patch's items and the object's own each keep their order. A
/// shared item that is next in the patch's order keeps its position, and the new items that precede
/// it in the patch go just before it.
fn interleave<'a>(slots: Vec<Slot<'a>>, mut given: VecDeque<Given<'a>>) -> Vec<Node<'a>> {
    let mut turns: VecDeque<usize> = given
        .iter()
        .filter(|item| item.is_shared)
        .map(|item| item.index)
        .collect();
    let mut list = Vec::with_capacity(slots.len() + given.len());
    for slot in slots {
        match slot {
            Slot::Own(node) => list.push(node),
            Slot::Shared(index) if turns.front() == Some(&index) => {
                turns.pop_front();
                let turn = given.iter().position(|item| item.index == index);
                let brought = given.drain(..turn.map_or(0, |turn| turn + 1));
                list.extend(brought.map(|item| item.node));
            }
            // All shared items are placed, so the next new item takes this duplicate's position.
            Slot::Shared(_) if turns.is_empty() => {
                list.extend(given.pop_front().map(|item| item.node))
            }
            Slot::Shared(_) => {}
        }
    }
    list.extend(given.into_iter().map(|item| item.node));
    list
}
