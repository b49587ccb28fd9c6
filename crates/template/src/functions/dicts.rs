//! Maps. Where Go's order is random, keys come sorted.

use std::slice;

use super::{Context, Rest, Traced, made_from};
use crate::error::{Error, Result};
use crate::value::{
    ENTRY_SIZE, Key, LIST_SIZE, MAP_SIZE, Map, MapType, Provenance, Str, VALUE_SIZE, Value,
};

functions! {
    "dict" => dict: self_charging + self_tracing,
    "get" => get: self_charging + self_tracing,
    "set" => set: self_charging + self_tracing,
    "unset" => unset: self_charging + selecting,
    "hasKey" => has_key: self_charging,
    "pluck" => pluck: self_charging + selecting,
    "pick" => pick: self_charging + selecting,
    "omit" => omit: selecting,
    "keys" => keys: selecting,
    "values" => values: selecting,
    "dig" => dig: self_charging + self_tracing,
    "deepCopy" | "mustDeepCopy" => deep_copy: self_charging + self_tracing,
}

/// The steps of making a map and, later, freeing it.
const MAP_STEPS: usize = 8;

fn find(context: &Context, map: &Map, key: &[u8]) -> Result<Option<Value>> {
    map.charge_search(key, &context.budget)?;
    Ok(map.get(key))
}

/// The value of `key` in `map`, which is `whole`, or a missing one; and whether it was there.
pub(super) fn entry(
    context: &Context,
    map: &Map,
    whole: &Value,
    key: &Value,
) -> Result<(Value, bool)> {
    let budget = &context.budget;
    let name = key.as_string().map(Str::to_key).unwrap_or_default();
    let provenance = whole.provenance(budget);
    let found = find(context, map, &name)?;
    let is_there = found.is_some();
    let is_quotable = provenance.source().is_some() && !key.1.is_secret();
    let mut value = match found {
        Some(value) => value,
        None if whole.is_nil() => whole.clone().absent_field(&name, is_quotable, budget)?,
        None => Value::absent(map, name, is_quotable, budget)?,
    };
    value.1.inherit_from_key(&key.1, budget);
    Ok((value.inheriting(&provenance, budget), is_there))
}

/// Like [`entry`], but an absent key gives the empty string.
pub(super) fn entry_or_empty(
    context: &Context,
    map: &Map,
    whole: &Value,
    key: &Value,
    function: &str,
) -> Result<Value> {
    let (value, is_there) = entry(context, map, whole, key)?;
    if is_there {
        return Ok(value);
    }
    // In a template's own map, the empty string is the usual way to start a count or a text.
    let provenance = match value.1.source() {
        Some(_) => made_from(slice::from_ref(&value), function, &context.budget)?,
        None => value.1,
    };
    Ok(Value::from(Str::default()).inheriting(&provenance, &context.budget))
}

/// Gives a map the secrecy and the flaws of a key that is put in it.
fn acquire_key(context: &Context, map: &Map, key: &Provenance) {
    let mut acquired = Provenance::default();
    acquired.inherit_from_key(key, &context.budget);
    map.acquire(&acquired, &context.budget);
}

fn new_map(context: &Context) -> Result<Map> {
    context.budget.steps(MAP_STEPS)?;
    context.budget.allocate(MAP_SIZE)?;
    Ok(Map::new(MapType::Any))
}

/// Fills a map that the template cannot reach yet, so that no cycle can form.
fn add(context: &Context, map: &Map, key: Key, value: Value) -> Result<()> {
    map.charge_search(&key, &context.budget)?;
    context.budget.allocate(ENTRY_SIZE)?;
    map.insert(key, value);
    Ok(())
}

fn dict(context: &Context, Rest(pairs): Rest<Value>) -> Result<Map> {
    let map = new_map(context)?;
    let mut pairs = pairs.into_iter();
    while let Some(key) = pairs.next() {
        let value = pairs.next().unwrap_or_else(|| Str::default().into());
        add(context, &map, context.text_of(&key)?.to_key(), value)?;
        let provenance = made_from(slice::from_ref(&key), "dict", &context.budget)?;
        acquire_key(context, &map, &provenance);
    }
    Ok(map)
}

fn get(
    context: &Context,
    Traced(map, whole): Traced<Map>,
    Traced(_, key): Traced<Str>,
) -> Result<Value> {
    entry_or_empty(context, &map, &whole, &key, "get")
}

fn set(
    context: &Context,
    Traced(map, whole): Traced<Map>,
    Traced(name, key): Traced<Str>,
    value: Value,
) -> Result<Value> {
    context.store(&map, name.to_key(), value)?;
    acquire_key(context, &map, &key.1);
    Ok(whole)
}

fn unset(context: &Context, map: Map, key: Str) -> Result<Map> {
    map.charge_search(&key, &context.budget)?;
    context.note_change(&map);
    map.remove(&key);
    Ok(map)
}

fn has_key(context: &Context, map: Map, key: Str) -> Result<bool> {
    map.charge_search(&key, &context.budget)?;
    Ok(map.contains(&key))
}

fn pluck(context: &Context, key: Str, Rest(maps): Rest<Map>) -> Result<Value> {
    context
        .budget
        .allocate(LIST_SIZE + maps.len() * VALUE_SIZE)?;
    let found = maps
        .iter()
        .filter_map(|map| find(context, map, &key).transpose());
    Ok(Value::list(found.collect::<Result<_>>()?))
}

fn pick(context: &Context, map: Map, Rest(keys): Rest<Str>) -> Result<Map> {
    let picked = new_map(context)?;
    for key in keys {
        if let Some(value) = find(context, &map, &key)? {
            add(context, &picked, key.to_key(), value)?;
        }
    }
    Ok(picked)
}

fn omit(context: &Context, map: Map, Rest(keys): Rest<Str>) -> Result<Map> {
    let kept = Map::new(MapType::Any);
    for (key, value) in map.entries(&context.budget)? {
        add(context, &kept, key, value)?;
    }
    keys.into_iter()
        .try_fold(kept, |kept, key| unset(context, kept, key))
}

fn keys(context: &Context, Rest(maps): Rest<Map>) -> Result<Value> {
    context
        .budget
        .allocate(maps.iter().map(Map::len).sum::<usize>() * VALUE_SIZE)?;
    Ok(Value::strings(
        maps.iter().flat_map(Map::keys).map(Str::from),
    ))
}

fn values(context: &Context, map: Map) -> Result<Value> {
    Ok(Value::list(
        map.entries(&context.budget)?
            .into_iter()
            .map(|(_, value)| value)
            .collect(),
    ))
}

fn dig(context: &Context, Rest(arguments): Rest<Value>) -> Result<Value> {
    let (keys, fallback, start) = match arguments.as_slice() {
        [keys @ .., fallback, start] if !keys.is_empty() => (keys, fallback, start),
        _ => {
            return Err(Error::evaluation(
                "the function takes keys, then a default, then a map",
            ));
        }
    };
    if keys.iter().any(|key| key.as_string().is_none()) {
        return Err(Error::evaluation("each key must be a string"));
    }
    let mut current = start.clone();
    for key in keys {
        // Go refuses this. As for `index`, an object's absent map has no keys.
        if current.is_nil() && current.1.source().is_some() {
            return Ok(fallback.clone());
        }
        let Some(map) = current
            .as_map()
            .filter(|map| map.map_type() == MapType::Any)
        else {
            return Err(Error::evaluation(format!(
                "cannot dig into {}",
                current.described()
            )));
        };
        match entry(context, map, &current, key)? {
            (value, true) => current = value,
            (_, false) => return Ok(fallback.clone()),
        }
    }
    Ok(current)
}

fn deep_copy(context: &Context, value: Value) -> Result<Value> {
    if value.is_nil() {
        return Err(Error::evaluation(format!(
            "cannot copy {}",
            value.described()
        )));
    }
    Ok(value.deep_copy(&context.budget)?)
}
