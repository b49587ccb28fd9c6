//! Joins several documents of settings into one.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::input::Document;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Diagnostic;

/// Lists are put end to end, without repeats. Two values for one setting are an error.
/// `templates` is what the parts' own texts have been joined into.
pub fn join(parts: &[Document], templates: &str) -> Result<Value, Diagnostic> {
    if let [only] = parts {
        return Ok(only.value.clone());
    }
    let mut joined = match templates {
        "" => json!({}),
        _ => json!({ "templates": templates }),
    };
    for part in parts {
        merge(&mut joined, &part.value, "").map_err(|path| {
            let message = format!("settings, {path}: earlier settings have another value");
            Diagnostic::error(message).at(part.place.under(&path).location())
        })?;
    }
    Ok(joined)
}

/// Fails with the path of a conflict.
fn merge(joined: &mut Value, part: &Value, path: &str) -> Result<(), String> {
    match (joined, part) {
        (_, Value::Null) => {}
        (Value::String(_), Value::String(_)) if path == "templates" => {}
        (joined @ Value::Null, _) => *joined = part.clone(),
        (Value::Object(joined), Value::Object(part)) => {
            for (key, value) in part {
                let path = format!("{path}.{key}");
                let member = joined.entry(key).or_insert(Value::Null);
                merge(member, value, path.trim_start_matches('.'))?;
            }
        }
        (Value::Array(joined), Value::Array(part)) => {
            let identity = |item: &Value| match path {
                "lookups.kinds" => format!("{:?}", item.reference()),
                _ => item.to_string(),
            };
            let mut known: BTreeMap<String, usize> = joined.iter().map(identity).zip(0..).collect();
            for (index, item) in part.iter().enumerate() {
                let position = *known.entry(identity(item)).or_insert(joined.len());
                match joined.get_mut(position) {
                    Some(earlier) => merge(earlier, item, &format!("{path}[{index}]"))?,
                    None => joined.push(item.clone()),
                }
            }
        }
        // Switches such as `enabled` and `list` are on if any part turns them on.
        (Value::Bool(joined), Value::Bool(part)) if !path.ends_with("namespaced") => {
            *joined |= part
        }
        (joined, _) if joined == part => {}
        _ => return Err(path.to_owned()),
    }
    Ok(())
}
