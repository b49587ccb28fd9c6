//! The fields that a patch names, whether or not it had to change them.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::{Json, pointer};
use inlay_patch::{ITEM_KEYS, PatchType, Schema, is_directive};
use serde_json::{Map, Value};

use crate::object::diff::MOST_CHILDREN;
use crate::object::path;
use crate::problem::Problem;

/// Other parties add their own items to this list, and the patch's are merged with them.
const FINALIZERS: &str = "/metadata/finalizers";

/// The [paths](path) that a patch names.
pub(super) struct Named {
    pub all: Vec<String>,
    /// The paths in `all` where the object's own value overrides the default.
    pub unused_defaults: Vec<String>,
}

/// Returns the fields of `result` that the patch `document` sets or removes. List items that a JSON
/// patch inserts or removes are left out, because they always show in the diff.
pub(super) fn fields(
    document: &Value,
    (patch_type, schema): (PatchType, &Schema),
    result: &Json,
    budget: &Budget,
) -> Result<Named, Problem> {
    let mut walk = Walk {
        merges_lists: matches!(
            patch_type,
            PatchType::Strategic | PatchType::Apply | PatchType::Defaults
        ),
        has_directives: patch_type == PatchType::Strategic,
        is_defaults: patch_type == PatchType::Defaults,
        at: String::new(),
        found: Vec::new(),
        unused_defaults: Vec::new(),
        budget,
    };
    match document {
        Value::Array(operations) => {
            for operation in operations {
                walk.operation(operation, schema, result)?;
            }
        }
        document => walk.value(document, schema, Some(result))?,
    }
    Ok(Named {
        all: walk.found,
        unused_defaults: walk.unused_defaults,
    })
}

struct Walk<'b> {
    merges_lists: bool,
    has_directives: bool,
    is_defaults: bool,
    /// Leads to the value that is being visited.
    at: String,
    found: Vec<String>,
    unused_defaults: Vec<String>,
    budget: &'b Budget,
}

impl Walk<'_> {
    fn operation(
        &mut self,
        operation: &Value,
        schema: &Schema,
        result: &Json,
    ) -> Result<(), Problem> {
        let text = |key| {
            operation
                .get(key)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        let (op, pointer) = (text("op"), text("path"));
        let parent = path::parent(pointer).unwrap_or_default();
        // Following every pointer is costly, so beyond the limit rely on the diff alone.
        if op == "test" || self.found.len() > MOST_CHILDREN {
            return Ok(());
        }
        let list = path::find(result, parent, self.budget)?;
        if op != "replace" && list.is_some_and(|list| list.kind() == inlay_json::Kind::List) {
            return Ok(());
        }
        self.at = path::from_pointer(result, pointer, self.budget)?;
        let value = operation.get("value").unwrap_or(&Value::Null);
        self.value(value, schema, path::find(result, pointer, self.budget)?)
    }

    fn under(
        &mut self,
        step: &str,
        visit: impl FnOnce(&mut Self) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let length = self.at.len();
        pointer::push(&mut self.at, step);
        let outcome = visit(self);
        self.at.truncate(length);
        outcome
    }

    /// The patch's depth is limited, and so is this recursion.
    fn value(
        &mut self,
        value: &Value,
        schema: &Schema,
        result: Option<&Json>,
    ) -> Result<(), Problem> {
        self.budget.allocate(self.at.len() + size_of::<String>())?;
        match value {
            Value::Object(members) if !self.names_whole(members) => {
                self.members(members, "", schema, result)
            }
            Value::Array(items) if self.merges_lists && items.len() <= MOST_CHILDREN => {
                self.items(value, items, schema, result)
            }
            _ => self.whole(value, result),
        }
    }

    fn whole(&mut self, value: &Value, result: Option<&Json>) -> Result<(), Problem> {
        if self.is_defaults && !path::same(Some(&Json::from(value)), result, self.budget)? {
            self.unused_defaults.push(self.at.clone());
        }
        self.found.push(self.at.clone());
        Ok(())
    }

    fn names_whole(&self, members: &Map<String, Value>) -> bool {
        members.len() > MOST_CHILDREN
            || (self.has_directives
                && (members.contains_key("$patch") || members.contains_key("$retainKeys")))
    }

    fn members(
        &mut self,
        members: &Map<String, Value>,
        item_key: &str,
        schema: &Schema,
        result: Option<&Json>,
    ) -> Result<(), Problem> {
        for (key, member) in members.iter().filter(|(key, _)| *key != item_key) {
            if !self.has_directives || !is_directive(key) {
                self.under(key, |walk| walk.member(key, member, schema, result))?;
            } else if let Some(list) = key.strip_prefix("$deleteFromPrimitiveList/") {
                let items = member.as_array().map_or(&[][..], Vec::as_slice);
                self.under(list, |walk| walk.by_digest(items))?;
            }
        }
        Ok(())
    }

    fn member(
        &mut self,
        key: &str,
        member: &Value,
        parent: &Schema,
        result: Option<&Json>,
    ) -> Result<(), Problem> {
        let below = result.map(|it| it.get(key, self.budget)).transpose()?;
        // The schema matters only on the way to a list that merges.
        match self.merges_lists && (member.is_object() || member.is_array()) {
            true => self.value(member, &parent.field(key), below.flatten()),
            false => self.value(member, parent, below.flatten()),
        }
    }

    fn items(
        &mut self,
        list: &Value,
        items: &[Value],
        schema: &Schema,
        result: Option<&Json>,
    ) -> Result<(), Problem> {
        let budget = self.budget;
        let merged = result.map(|list| list.items(budget)).transpose()?;
        let merged = merged.flatten().unwrap_or_default();
        let key = match !items.is_empty() && schema.has_keyed_items() {
            true => shared_key(items, merged, budget)?,
            false => None,
        };
        let Some(key) = key else {
            if self.at == FINALIZERS {
                return self.by_digest(items);
            }
            return self.whole(list, result);
        };
        let (schema, mut step) = (schema.item(), [key, "="].concat());
        for (index, item) in items.iter().enumerate() {
            let name = key_value(item, key);
            step.truncate(key.len() + 1);
            step.push_str(name.as_deref().unwrap_or_default());
            // Keys are unique, and a patch often names the items in their order.
            let in_result = result.map(|list| path::child_from(list, &step, index, budget));
            let in_result = in_result.transpose()?.flatten().map(|(item, _)| item);
            self.under(&step, |walk| match item.as_object() {
                Some(members) if members.len() > 1 && !walk.names_whole(members) => {
                    walk.members(members, key, &schema, in_result)
                }
                _ => {
                    walk.found.push(walk.at.clone());
                    Ok(())
                }
            })?;
        }
        Ok(())
    }

    fn by_digest(&mut self, items: &[Value]) -> Result<(), Problem> {
        for item in items.iter().take(MOST_CHILDREN) {
            let step = path::step_by_digest(&Json::from(item), self.budget)?;
            self.found.push(path::join(&self.at, &step));
        }
        Ok(())
    }
}

/// Like [`path::item_key`], but the key must identify both the patch's and the result's items.
fn shared_key(
    items: &[Value],
    merged: &[Json],
    budget: &Budget,
) -> Result<Option<&'static str>, Problem> {
    for key in ITEM_KEYS {
        if path::are_distinct(items.iter().map(|it| Ok(key_value(it, key))), budget)?
            && path::are_distinct(
                merged.iter().map(|it| path::key_value(it, key, budget)),
                budget,
            )?
        {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

fn key_value<'v>(item: &'v Value, key: &str) -> Option<Cow<'v, str>> {
    match item.get(key)? {
        Value::String(text) if text.len() + 2 <= path::LONGEST_KEY_VALUE => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
