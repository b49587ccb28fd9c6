//! Strips directives from the parts of a patch that have nothing in the object to merge into.

use inlay_budget::Budget;
use serde_json::Value;

use super::directive::{Marker, PATCH, is_deletion, is_directive, marker};
use crate::Error;
use crate::document::children;
use crate::node::{Fields, Node, charge_key, charge_list, charge_map};

/// What is left out of a fresh value. kubectl's rule depends on where the value lands.
#[derive(Clone, Copy)]
pub(super) struct Fresh {
    drops_nulls: bool,
    /// Whether a map that has a `$patch` is dropped, even for `$patch: replace`.
    drops_marked_maps: bool,
}

impl Fresh {
    /// A field that the object lacks, or holds with another type.
    pub(super) const FIELD: Self = Self {
        drops_nulls: true,
        drops_marked_maps: true,
    };
    /// A list that the object lacks, given with `$setElementOrder`.
    pub(super) const ORDERED_LIST: Self = Self {
        drops_nulls: false,
        drops_marked_maps: true,
    };
    /// A replacement, or a new item of a built-in list.
    pub(super) const WHOLE: Self = Self {
        drops_nulls: false,
        drops_marked_maps: false,
    };
    /// A new item of a custom resource's list. Drops nulls now, so a second run changes nothing.
    pub(super) const CUSTOM_ITEM: Self = Self {
        drops_nulls: true,
        drops_marked_maps: false,
    };

    /// The value, unless its own `$patch` takes it away.
    pub(super) fn value<'a>(
        self,
        value: &'a Value,
        budget: &Budget,
    ) -> Result<Option<Node<'a>>, Error> {
        if self.drops_marked_maps {
            if value.get(PATCH).is_some_and(|marker| !marker.is_null()) {
                return Ok(None);
            }
        } else if marker(value)? == Some(Marker::Delete) {
            return Ok(Some(Node::Map(Fields::default())));
        }
        self.content(value, budget).map(Some)
    }

    /// The value, whatever its own `$patch` says.
    pub(super) fn content<'a>(self, value: &'a Value, budget: &Budget) -> Result<Node<'a>, Error> {
        match value {
            Value::Object(members) if !members.is_empty() => {
                charge_map(0, budget)?;
                let mut fields = Fields::default();
                for (key, member) in members {
                    budget.steps(1)?;
                    if is_directive(key) || (self.drops_nulls && member.is_null()) {
                        continue;
                    }
                    if let Some(node) = self
                        .value(member, budget)
                        .map_err(|error| error.under(&**key))?
                    {
                        charge_key(key, budget)?;
                        fields.insert(key, node);
                    }
                }
                Ok(Node::Map(fields))
            }
            Value::Array(items) if self.leaves_out_any(value, budget)? => {
                self.items(items, budget).map(Node::List)
            }
            _ => Ok(Node::Given(value)),
        }
    }

    fn leaves_out_any(self, value: &Value, budget: &Budget) -> Result<bool, Error> {
        budget.steps(1)?;
        let mut members = value.as_object().into_iter().flatten();
        if members.any(|(key, it)| is_directive(key) || (self.drops_nulls && it.is_null())) {
            return Ok(true);
        }
        for child in children(value) {
            if self.leaves_out_any(child, budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn items<'a>(
        self,
        items: &'a [Value],
        budget: &Budget,
    ) -> Result<Vec<Node<'a>>, Error> {
        charge_list(items.len(), budget)?;
        let mut nodes = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            if !self.leaves_out_any(item, budget)? {
                nodes.push(Node::Given(item));
                continue;
            }
            let node = self
                .value(item, budget)
                .map_err(|error| error.under(index))?;
            nodes.extend(node.filter(|_| !is_bare_marker(item) && !is_deletion(item)));
        }
        Ok(nodes)
    }
}

/// Whether `item` is only `{$patch: ...}`, which is a directive for the list and not an item.
fn is_bare_marker(item: &Value) -> bool {
    item.as_object()
        .is_some_and(|members| members.len() == 1 && members.contains_key(PATCH))
}
