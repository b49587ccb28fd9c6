//! What differs between two states of an object, without what they have in common.

use std::collections::BTreeSet;

use inlay_policy::settings::RULES_RECEIPT;
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::objects::fields::Fields;
use crate::output::format::{printable, yaml};
use crate::policy::Policy;

/// Enough to show a field's parent keys. Only long texts and lists without names need more.
const CONTEXT_LINES: usize = 12;

/// The JSON merge patch that makes `after` of `before`.
pub fn merge_patch(before: &Value, after: &Value) -> Value {
    let (Value::Object(before), Value::Object(after)) = (before, after) else {
        return after.clone();
    };
    let removed = before.keys().filter(|key| !after.contains_key(*key));
    let removed = removed.map(|key| (key.clone(), Value::Null));
    let changed = after.iter().filter_map(|(key, new)| {
        let old = before.get(key).unwrap_or(&Value::Null);
        (old != new).then(|| (key.clone(), merge_patch(old, new)))
    });
    removed.chain(changed).collect::<Map<_, _>>().into()
}

/// The object without Inlay's receipts, and the metadata that every write changes.
pub fn without_bookkeeping<'a>(
    mut object: Value,
    policies: impl IntoIterator<Item = &'a Policy>,
) -> Value {
    if let Some(annotations) = object.map_mut("/metadata/annotations") {
        annotations.remove(RULES_RECEIPT);
        for policy in policies {
            annotations.remove(&policy.settings.annotations.receipt_key());
        }
    }
    if let Some(metadata) = object.map_mut("/metadata") {
        metadata.retain(|key, value| match key.as_str() {
            "managedFields" | "resourceVersion" | "generation" => false,
            "annotations" => value.as_object().is_none_or(|all| !all.is_empty()),
            _ => true,
        });
    }
    object
}

/// The fields that differ and the way to them, as the lines of a diff. So the same change has the
/// same text, whatever else the objects hold. Null stands for no object.
pub fn changed_fields(before: &Value, after: &Value) -> String {
    if before == after {
        return String::new();
    }
    let (mut before, mut after) = (before.clone(), after.clone());
    drop_what_is_equal(&mut before, &mut after);
    let [old, new] = [before, after].map(|side| match side.is_null() {
        true => String::new(),
        false => yaml(&side),
    });
    let diff = TextDiff::from_lines(old.as_str(), new.as_str());
    let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().map(|hunk| {
        let lines = hunk.iter().flat_map(|op| diff.iter_changes(op));
        // A side that is left with nothing is written as an empty map, which is no change.
        let lines = lines.filter(|line| line.value() != "{}\n");
        String::from_iter(lines.map(|line| format!("{}{}", line.tag(), line.value())))
    });
    printable(&Vec::from_iter(hunks).join(" ...\n"))
}

fn drop_what_is_equal(before: &mut Value, after: &mut Value) {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            before.retain(|key, old| {
                let is_equal = after.get(key) == Some(old);
                if is_equal {
                    after.remove(key);
                } else if let Some(new) = after.get_mut(key) {
                    drop_what_is_equal(old, new);
                }
                !is_equal
            });
            drop_emptied(before, after);
        }
        (Value::Array(before), Value::Array(after)) if have_one_order(before, after) => {
            before.retain_mut(|old| {
                let name = old.text("/name").to_owned();
                let Some(new) = after.iter_mut().find(|it| it.text("/name") == name) else {
                    return true;
                };
                if old == new {
                    after.retain(|it| it.text("/name") != name);
                    return false;
                }
                drop_what_is_equal(old, new);
                for item in [old, new].into_iter().filter_map(Value::as_object_mut) {
                    item.insert("name".into(), name.as_str().into());
                }
                true
            });
        }
        _ => {}
    }
}

/// Drops a key that is empty on one side, since the other side's lines show the change.
fn drop_emptied(before: &mut Map<String, Value>, after: &mut Map<String, Value>) {
    let is_empty = |value: &Value| match value {
        Value::Object(map) => map.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    };
    let has = |side: &Map<String, Value>, key: &str| side.get(key).is_some_and(|it| !is_empty(it));
    before.retain(|key, value| !is_empty(value) || !has(after, key));
    after.retain(|key, value| !is_empty(value) || !has(before, key));
}

/// Whether each item has a name of its own, and those that both lists hold are in the same order.
fn have_one_order(before: &[Value], after: &[Value]) -> bool {
    let [old, new] =
        [before, after].map(|items| Vec::from_iter(items.iter().map(|it| it.text("/name"))));
    let [olds, news] = [&old, &new].map(|names| BTreeSet::from_iter(names.iter().copied()));
    let kept = old.iter().filter(|name| news.contains(*name));
    (olds.len(), news.len()) == (old.len(), new.len())
        && !olds.contains("")
        && !news.contains("")
        && kept.eq(new.iter().filter(|name| olds.contains(*name)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_merge_patch_leads_from_one_state_to_the_other() {
        let mut object = json!({"a": {"kept": 1, "gone": 2, "list": [1, 2]}, "b": "text"});
        let after = json!({"a": {"kept": 1, "list": [2], "new": {}}, "b": {"now": "a map"}});
        let patch = merge_patch(&object, &after);
        assert_eq!(patch.pointer("/a/kept"), None);
        json_patch::merge(&mut object, &patch);
        assert_eq!(object, after);
    }

    #[test]
    fn only_what_changes_is_shown_with_the_names_of_its_items() {
        let pod = |image: &str| {
            let env = json!([{"name": "REGION", "value": "north"}]);
            json!({"containers": [{"name": "log"}, {"name": "web", "image": image, "env": env}]})
        };
        assert_eq!(
            changed_fields(&pod("web:1"), &pod("web:2")),
            " containers:\n-- image: web:1\n+- image: web:2\n   name: web\n"
        );
    }

    #[test]
    fn a_new_order_is_a_change() {
        let (one, other) = (json!({"name": "a"}), json!({"name": "b"}));
        let lines = changed_fields(&json!([one, other]), &json!([other, one]));
        assert!(lines.contains("+- name") && lines.contains("-- name"));
    }
}
