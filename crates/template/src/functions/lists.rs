//! Lists. Each `must` function is the same as its namesake, since either fails the template.

use std::collections::BTreeSet;

use super::flow::selected_from;
use super::{Context, Rest};
use crate::error::{Error, Result};
use crate::number::to_size;
use crate::value::{LIST_SIZE, List, ListType, VALUE_SIZE, Value};

functions! {
    "list" | "tuple" => list: self_charging + self_tracing,
    "first" | "mustFirst" => first: self_charging + selecting,
    "last" | "mustLast" => last: self_charging + selecting,
    "rest" | "mustRest" => rest: selecting,
    "initial" | "mustInitial" => initial: selecting,
    "append" | "push" | "mustAppend" | "mustPush" => append: self_charging + self_tracing,
    "appendMissing" => append_missing: self_charging + self_tracing,
    "prepend" | "mustPrepend" => prepend: self_charging + self_tracing,
    "concat" => concat: self_charging + selecting,
    "reverse" | "mustReverse" => reverse: selecting,
    "compact" | "mustCompact" => compact: selecting,
    "uniq" | "mustUniq" => uniq: selecting,
    "without" | "mustWithout" => without: selecting,
    "has" | "mustHas" => has: self_charging,
    "slice" | "mustSlice" => slice: self_charging + selecting,
    "chunk" | "mustChunk" => chunk: selecting,
}

fn list_of(value: &Value) -> Result<&List> {
    let list = value.as_list();
    list.ok_or_else(|| Error::evaluation(format!("expected a list, not {}", value.described())))
}

fn items(value: &Value) -> Result<&[Value]> {
    list_of(value).map(List::items)
}

fn charge_list(context: &Context, length: usize) -> Result<()> {
    Ok(context
        .budget
        .allocate(length.saturating_mul(VALUE_SIZE).saturating_add(LIST_SIZE))?)
}

fn list(context: &Context, Rest(items): Rest<Value>) -> Result<Value> {
    charge_list(context, items.len())?;
    Ok(Value::list(items))
}

fn first(context: &Context, list: Value) -> Result<Value> {
    item_or_missing(context, items(&list)?.first())
}

fn last(context: &Context, list: Value) -> Result<Value> {
    item_or_missing(context, items(&list)?.last())
}

fn item_or_missing(context: &Context, item: Option<&Value>) -> Result<Value> {
    match item {
        Some(item) => Ok(item.clone()),
        None => Ok(Value::missing_because(
            "the list is empty",
            &context.budget,
        )?),
    }
}

fn rest(_: &Context, list: Value) -> Result<List> {
    Ok(remainder(items(&list)?.split_first()))
}

fn initial(_: &Context, list: Value) -> Result<List> {
    Ok(remainder(items(&list)?.split_last()))
}

fn remainder(split: Option<(&Value, &[Value])>) -> List {
    match split {
        Some((_, items)) => List::new(ListType::Any, items.to_vec()),
        None => List::nil(ListType::Any),
    }
}

fn append(context: &Context, list: Value, item: Value) -> Result<Value> {
    let parts = [list_of(&list)?, &only(context, item)?];
    let longer = List::joined(&parts, &context.budget)?;
    Ok(extending(context, list, longer.into()))
}

/// An absent list is an empty one, as in a Pod with no tolerations.
fn append_missing(context: &Context, list: Value, Rest(wanted): Rest<Value>) -> Result<Value> {
    let own = if list.is_nil() { &[] } else { items(&list)? };
    charge_list(context, own.len() + wanted.len())?;
    let mut all = own.to_vec();
    'wanted: for item in wanted {
        for other in &all {
            if other.is_same_json(&item, &context.budget)? {
                continue 'wanted;
            }
        }
        all.push(item);
    }
    Ok(extending(context, list, Value::list(all)))
}

fn prepend(context: &Context, list: Value, item: Value) -> Result<Value> {
    let parts = [&only(context, item)?, list_of(&list)?];
    let longer = List::joined(&parts, &context.budget)?;
    Ok(extending(context, list, longer.into()))
}

fn only(context: &Context, item: Value) -> Result<List> {
    charge_list(context, 1)?;
    Ok(List::new(ListType::Any, vec![item]))
}

/// Gives `longer` the provenance of the list that it extends. The new item keeps its own.
fn extending(context: &Context, list: Value, longer: Value) -> Value {
    let provenance = selected_from(&[list], "append", &longer, &context.budget);
    longer.inheriting(&provenance, &context.budget)
}

fn concat(context: &Context, Rest(lists): Rest<Value>) -> Result<List> {
    let parts = lists.iter().map(list_of).collect::<Result<Vec<_>>>()?;
    let whole = List::joined(&parts, &context.budget)?;
    Ok(match whole.len() {
        0 => List::nil(ListType::Any),
        _ => whole,
    })
}

fn reverse(_: &Context, list: Value) -> Result<Value> {
    Ok(Value::list(items(&list)?.iter().rev().cloned().collect()))
}

fn compact(_: &Context, list: Value) -> Result<Value> {
    Ok(Value::list(
        items(&list)?
            .iter()
            .filter(|item| item.is_true())
            .cloned()
            .collect(),
    ))
}

/// Strings and integers are found in sets, so only other items take quadratic time.
fn uniq(context: &Context, list: Value) -> Result<Value> {
    let items = items(&list)?;
    context
        .budget
        .allocate(items.len().saturating_mul(3 * VALUE_SIZE))?;
    let levels = 1 + items.len().max(1).ilog2() as usize;
    let (mut seen, mut others, mut kept) = (BTreeSet::new(), Vec::new(), Vec::new());
    for item in items {
        let text = item.as_string().map(|string| &**string);
        let is_new = if text.is_some() || item.as_integer().is_some() {
            context
                .budget
                .steps(levels * (1 + text.map_or(0, |text| text.len() / 64)))?;
            seen.insert((text, item.as_integer(), item.type_name()))
        } else if holds(context, &others, item)? {
            false
        } else {
            others.push(item.clone());
            true
        };
        if is_new {
            kept.push(item.clone());
        }
    }
    Ok(Value::list(kept))
}

fn without(context: &Context, list: Value, Rest(unwanted): Rest<Value>) -> Result<Value> {
    let mut kept = Vec::new();
    for item in items(&list)? {
        if !holds(context, &unwanted, item)? {
            kept.push(item.clone());
        }
    }
    Ok(Value::list(kept))
}

fn has(context: &Context, item: Value, list: Value) -> Result<bool> {
    Ok(!list.is_nil() && holds(context, items(&list)?, &item)?)
}

fn holds(context: &Context, items: &[Value], wanted: &Value) -> Result<bool> {
    for item in items {
        if item.deep_equals(wanted, &context.budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn slice(context: &Context, list: Value, Rest(bounds): Rest<Value>) -> Result<Value> {
    let items = items(&list)?;
    if items.is_empty() {
        return item_or_missing(context, None);
    }
    let lengths = bounds
        .iter()
        .take(2)
        .filter_map(Value::as_string)
        .map(|text| text.len());
    context.budget.scan(lengths.sum())?;
    let bound = |index, default| {
        bounds
            .get(index)
            .map_or(Some(default), |bound: &Value| to_size(bound.to_int64()))
    };
    let part = bound(0, 0)
        .zip(bound(1, items.len()))
        .and_then(|(start, end)| items.get(start..end));
    let part = part.ok_or_else(|| Error::evaluation("the indexes are out of range"))?;
    charge_list(context, part.len())?;
    Ok(List::new(
        list.as_list().map_or(ListType::Any, List::list_type),
        part.to_vec(),
    )
    .into())
}

fn chunk(context: &Context, size: i64, list: Value) -> Result<List> {
    let items = items(&list)?;
    let size = to_size(size)
        .filter(|&size| size > 0)
        .ok_or_else(|| Error::evaluation("the size must be at least 1"))?;
    let chunks = items
        .chunks(size)
        .map(|chunk| charge_list(context, chunk.len()).map(|()| Value::list(chunk.to_vec())));
    Ok(List::new(ListType::Lists, chunks.collect::<Result<_>>()?))
}
