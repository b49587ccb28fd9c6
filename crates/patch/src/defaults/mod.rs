//! Defaults: a patch that fills only what is absent or null.

mod conflicts;
mod resources;

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::{Map, Value};

use crate::document::children;
use crate::identity::{Required, identify, identify_all};
use crate::node::{Fields, Node, charge_key, charge_list, charge_map};
use crate::schema::ListType;
use crate::{Error, PatchType, Schema, is_directive};

/// Refuses a directive, which would remove or replace something.
pub(crate) fn check(defaults: &Value) -> Result<(), Error> {
    let mut keys = defaults.as_object().into_iter().flat_map(Map::keys);
    for (index, child) in children(defaults).enumerate() {
        match keys.next() {
            Some(key) if is_directive(key) => {
                let message =
                    "defaults only fill what is absent, and take no directive; use a patch";
                return Err(Error::new(message).under(&**key));
            }
            Some(key) => check(child).map_err(|error| error.under(&**key))?,
            None => check(child).map_err(|error| error.under(index))?,
        }
    }
    Ok(())
}

/// Fills `current`, which is null where the object has nothing.
pub(crate) fn fill<'a>(
    current: Node<'a>,
    defaults: &'a Value,
    schema: &Schema,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    match (current.kind(), defaults) {
        (Kind::Object | Kind::Null, Value::Object(members)) => {
            charge_map(0, budget)?;
            fill_map(current.into_fields(budget)?, members, schema, budget).map(Node::Map)
        }
        (Kind::List, Value::Array(items)) => match list_keys(schema) {
            Some(keyed) => fill_list(current, items, &keyed, &schema.item(), budget),
            None => Ok(current),
        },
        (Kind::Null, Value::Array(items)) => {
            charge_list(items.len(), budget)?;
            let schema = schema.item();
            let items = items
                .iter()
                .map(|item| fill(Node::NULL, item, &schema, budget));
            items.collect::<Result<_, _>>().map(Node::List)
        }
        (Kind::Null, _) => Ok(Node::Given(defaults)),
        _ => Ok(current),
    }
}

fn fill_map<'a>(
    mut fields: Fields<'a>,
    defaults: &'a Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<Fields<'a>, Error> {
    if conflicts::names_another_source(&fields, defaults, schema, budget)? {
        return Ok(fields);
    }
    let mut wanted = Vec::with_capacity(defaults.len());
    for (key, default) in defaults.iter().filter(|(_, default)| !default.is_null()) {
        charge_key(key, budget)?;
        let is_absent = fields.get(key).is_none_or(|it| it.kind() == Kind::Null);
        if is_absent && conflicts::is_excluded(key, &fields, defaults, schema, budget)? {
            continue;
        }
        wanted.push((key, default));
    }
    for (key, default) in wanted {
        let current = fields.remove(key).unwrap_or(Node::NULL);
        let node = fill(current, default, &schema.field(key), budget);
        let node = node.map_err(|error| error.under(key.as_str()))?;
        fields.insert(key, node);
    }
    if schema.declares("limits") && schema.declares("requests") {
        resources::keep_requests_within_limits(&mut fields, budget)?;
    }
    Ok(fields)
}

/// Prefers server-side apply's list keys, which are more exact: a port's include its protocol.
fn list_keys(schema: &Schema) -> Option<ListType<'_>> {
    let keys_under = |patch_type| match schema.list_type(patch_type) {
        ListType::Keyed(keys) => Some(keys),
        ListType::Set | ListType::Whole => None,
    };
    let mut keys = keys_under(PatchType::Apply).or_else(|| keys_under(PatchType::Strategic))?;
    for key in &mut keys {
        // Go's schemas give a required name the default "", which no item can have.
        key.default.take_if(|default| default.text() == "\"\"");
    }
    Some(ListType::Keyed(keys))
}

/// Fills the items that the list has, and adds the others last.
fn fill_list<'a>(
    current: Node<'a>,
    defaults: &'a [Value],
    keyed: &ListType,
    schema: &Schema,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    charge_list(defaults.len().saturating_mul(2), budget)?;
    let own = identify_all(
        current.into_items(budget)?,
        keyed,
        Required::Nothing,
        budget,
    )?;
    let port_names = conflicts::port_names(&own, schema, budget)?;
    let mut positions: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let mut items = Vec::with_capacity(own.len());
    for item in own {
        positions
            .entry(item.identity)
            .or_default()
            .push(items.len());
        items.push(item.node);
    }
    for (index, default) in defaults.iter().enumerate() {
        let identity = identify(&Node::Given(default), keyed, Required::EveryKey, budget);
        let identity = identity.map_err(|error| error.under(index))?;
        // No two ports may have one name.
        let name = default.get("name").and_then(Value::as_str);
        let namesake = name.and_then(|name| port_names.get(name));
        if namesake.is_some_and(|port| *port != identity) {
            continue;
        }
        let positions = positions.entry(identity).or_insert_with(|| {
            items.push(Node::NULL);
            vec![items.len() - 1]
        });
        for &position in positions.iter() {
            if let Some(item) = items.get_mut(position) {
                let filled = fill(std::mem::replace(item, Node::NULL), default, schema, budget);
                *item = filled.map_err(|error| error.under(index))?;
            }
        }
    }
    Ok(Node::List(items))
}
