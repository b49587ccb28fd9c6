//! Copies and comparisons that go through a whole value.

use inlay_budget::{Budget, Limit};

use super::{Data, Depth, LIST_SIZE, List, Map, VALUE_SIZE, Value};

/// The steps of making a list and, later, freeing it.
const COPY_STEPS: usize = 8;

/// Whether values of different Go types can be equal.
#[derive(Clone, Copy, PartialEq)]
enum Types {
    Count,
    Ignored,
}

impl Value {
    /// Returns a copy that shares no mutable state. JSON that has not been read stays unread.
    pub(crate) fn deep_copy(&self, budget: &Budget) -> Result<Self, Limit> {
        copy(self, Depth::default(), budget)
    }

    /// Go's `reflect.DeepEqual`: the types must be the same too.
    pub(crate) fn deep_equals(&self, other: &Self, budget: &Budget) -> Result<bool, Limit> {
        equal(self, other, Types::Count, Depth::default(), budget)
    }

    /// Whether both would be stored as the same JSON: the `int` 1 is the `int64` 1.
    pub(crate) fn is_same_json(&self, other: &Self, budget: &Budget) -> Result<bool, Limit> {
        equal(self, other, Types::Ignored, Depth::default(), budget)
    }
}

fn copy(value: &Value, depth: Depth, budget: &Budget) -> Result<Value, Limit> {
    let data = match &value.0 {
        Data::List(list) if !list.is_nil() => {
            Data::List(copy_list(list, depth.deeper(budget)?, budget)?)
        }
        Data::Map(map) => {
            let depth = depth.deeper(budget)?;
            Data::Map(map.copy_with(budget, &mut |value| copy(value, depth, budget))?)
        }
        data => data.clone(),
    };
    Ok(Value(data, value.1.clone()))
}

fn copy_list(list: &List, depth: Depth, budget: &Budget) -> Result<List, Limit> {
    budget.steps(COPY_STEPS)?;
    budget.allocate(LIST_SIZE)?;
    if let Some(unread) = list.copy_if_unread() {
        return Ok(unread);
    }
    budget.allocate(list.items().len() * VALUE_SIZE)?;
    let mut items = Vec::with_capacity(list.items().len());
    for item in list.items() {
        items.push(copy(item, depth, budget)?);
    }
    Ok(List::new(list.list_type(), items))
}

fn equal(a: &Value, b: &Value, types: Types, depth: Depth, budget: &Budget) -> Result<bool, Limit> {
    budget.steps(2)?;
    Ok(match (&a.0, &b.0) {
        (Data::String(a), Data::String(b)) => a.len() == b.len() && equal_bytes(a, b, budget)?,
        (Data::Bool(a), Data::Bool(b)) => a == b,
        (Data::Float(a), Data::Float(b)) => a == b,
        _ if types == Types::Count && a.type_name() != b.type_name() => false,
        (Data::Float(float), _) => b.as_integer().is_some_and(|it| it as f64 == *float),
        (_, Data::Float(_)) => equal(b, a, types, depth, budget)?,
        (Data::List(a), Data::List(b)) => {
            a.is_same(b) || equal_lists(a, b, types, depth.deeper(budget)?, budget)?
        }
        (Data::Map(a), Data::Map(b)) => {
            a.is_same(b) || equal_maps(a, b, types, depth.deeper(budget)?, budget)?
        }
        (Data::Object(a), Data::Object(b)) => a.charged_text(budget)? == b.charged_text(budget)?,
        _ if a.as_integer().is_some() => a.as_integer() == b.as_integer(),
        _ => a.type_name() == b.type_name(),
    })
}

fn equal_bytes(a: &[u8], b: &[u8], budget: &Budget) -> Result<bool, Limit> {
    budget.steps(a.len() / 16)?;
    Ok(a == b)
}

fn equal_lists(
    a: &List,
    b: &List,
    types: Types,
    depth: Depth,
    budget: &Budget,
) -> Result<bool, Limit> {
    if a.is_nil() != b.is_nil() || a.items().len() != b.items().len() {
        return Ok(false);
    }
    for (a, b) in a.items().iter().zip(b.items()) {
        if !equal(a, b, types, depth, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps(
    a: &Map,
    b: &Map,
    types: Types,
    depth: Depth,
    budget: &Budget,
) -> Result<bool, Limit> {
    if a.is_nil() != b.is_nil() || a.len() != b.len() {
        return Ok(false);
    }
    for ((a_key, a), (b_key, b)) in a.entries(budget)?.iter().zip(&b.entries(budget)?) {
        if !equal_bytes(a_key, b_key, budget)? || !equal(a, b, types, depth, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}
