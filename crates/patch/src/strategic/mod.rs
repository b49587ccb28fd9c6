//! Strategic merge patch, as `kubectl patch` applies it. This file merges maps.
//!
//! <https://kubernetes.io/docs/tasks/manage-kubernetes-objects/update-api-object-kubectl-patch/>

mod directive;
mod fresh;
mod list;
mod named_items;
mod order;

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::{Map, Value};

pub(crate) use self::directive::is_deletion;
pub use self::directive::is_directive;
use self::directive::{
    DELETE_FROM_LIST, Marker, RETAIN_KEYS, SET_ELEMENT_ORDER, list_name, marker, operand,
};
use self::fresh::Fresh;
use self::list::ListMerge;
pub(crate) use self::named_items::allow_renaming;
use crate::node::{Fields, Node, charge_key, charge_list};
use crate::{Error, Schema};

/// Merges the map `patch` into the map `target`.
pub(crate) fn merge<'a>(
    target: Node<'a>,
    patch: &'a Value,
    schema: &Schema,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    let Value::Object(members) = patch else {
        return Ok(target);
    };
    let marker = marker(patch)?;
    if marker == Some(Marker::Delete) {
        return Ok(Node::Map(Fields::default()));
    }
    if marker == Some(Marker::Replace) || schema.is_replaced() {
        return Fresh::WHOLE.content(patch, budget);
    }

    let mut fields = target.into_fields(budget)?;
    let has_directives = members.keys().any(|key| key.starts_with('$'));
    let mut ordered = BTreeSet::new();
    if has_directives {
        retain_keys(&mut fields, members, budget)?;
        ordered = merge_ordered_lists(&mut fields, members, schema, budget)?;
    }
    for (key, value) in members {
        if !is_directive(key) && !ordered.contains(key.as_str()) {
            charge_key(key, budget)?;
            let merged = merge_field(fields.remove(key), value, || schema.field(key), budget);
            if let Some(node) = merged.map_err(|error| error.under(key.as_str()))? {
                fields.insert(key, node);
            }
        }
    }
    if has_directives {
        delete_from_lists(&mut fields, members, schema, budget)?;
    }
    Ok(Node::Map(fields))
}

/// Whether a CRD could change how this member of a patch merges. A CRD affects only lists.
pub(crate) fn depends_on_crd((key, value): (&String, &Value)) -> bool {
    match value {
        Value::Object(members) => members.iter().any(depends_on_crd),
        _ => value.is_array() && key != RETAIN_KEYS,
    }
}

fn merge_field<'a>(
    current: Option<Node<'a>>,
    patch: &'a Value,
    schema: impl Fn() -> Schema,
    budget: &Budget,
) -> Result<Option<Node<'a>>, Error> {
    match (current, patch) {
        (_, Value::Null) => Ok(None),
        (Some(map), Value::Object(_)) if map.kind() == Kind::Object => {
            merge(map, patch, &schema(), budget).map(Some)
        }
        (Some(list), Value::Array(items)) if list.kind() == Kind::List => {
            ListMerge::new(&schema(), budget)
                .merge(list, items)
                .map(Some)
        }
        _ => Fresh::FIELD.value(patch, budget),
    }
}

/// Obeys `$retainKeys` by removing the fields that it does not name.
fn retain_keys(
    fields: &mut Fields,
    patch: &Map<String, Value>,
    budget: &Budget,
) -> Result<(), Error> {
    let Some(names) = patch.get(RETAIN_KEYS) else {
        return Ok(());
    };
    let names = operand(RETAIN_KEYS, names)?;
    charge_list(
        names.len().saturating_add(fields.len()).saturating_mul(2),
        budget,
    )?;
    let mut retained = BTreeSet::new();
    retained.extend(names.iter().filter_map(Value::as_str));
    for (key, value) in patch {
        if !value.is_null() && !is_directive(key) && !retained.contains(key.as_str()) {
            let message =
                "the patch sets this field, but its $retainKeys does not name it; add it there";
            return Err(Error::new(message).under(&**key));
        }
    }
    let others = fields.keys().filter(|key| !retained.contains(&***key));
    for key in Vec::from_iter(others.cloned()) {
        fields.remove(&key);
    }
    Ok(())
}

/// Merges the lists that have a `$setElementOrder`, and returns their names.
fn merge_ordered_lists<'a>(
    fields: &mut Fields<'a>,
    patch: &'a Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<BTreeSet<&'a str>, Error> {
    let mut ordered = BTreeSet::new();
    for (key, order) in patch {
        let Some(name) = list_name(key, SET_ELEMENT_ORDER)?.filter(|name| !is_directive(name))
        else {
            continue;
        };
        let order = operand(key, order)?;
        charge_key(name, budget)?;
        let schema = schema.field(name);
        let merged = ListMerge::new(&schema, budget).merge_in_order(
            fields.remove(name),
            patch.get(name),
            order,
        );
        if let Some(list) = merged.map_err(|error| error.under(name))? {
            fields.insert(name, list);
        }
        ordered.insert(name);
    }
    Ok(ordered)
}

/// Obeys each `$deleteFromPrimitiveList`.
fn delete_from_lists<'a>(
    fields: &mut Fields<'a>,
    patch: &'a Map<String, Value>,
    schema: &Schema,
    budget: &Budget,
) -> Result<(), Error> {
    for (key, unwanted) in patch {
        // A loop that printed no item leaves null.
        let Some(name) = list_name(key, DELETE_FROM_LIST)?.filter(|_| !unwanted.is_null()) else {
            continue;
        };
        let unwanted = operand(key, unwanted)?;
        budget.steps(4)?;
        if let Some(list) = fields
            .get_mut(name)
            .filter(|list| list.kind() == Kind::List)
        {
            let current = std::mem::replace(list, Node::NULL);
            let remaining = ListMerge::new(&schema.field(name), budget).without(current, unwanted);
            *list = remaining.map_err(|error| error.under(&**key))?;
        }
    }
    Ok(())
}
