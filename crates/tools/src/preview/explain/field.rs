//! A field of an object, as people write it and as a trace names it.

use std::fmt::Write;

use inlay_json::pointer;
use serde_json::Value;

/// The keys and indexes that lead to a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Field(Vec<String>);

impl Field {
    /// Reads a JSON pointer, or a path such as `spec.containers[name=web].image`, against an object.
    ///
    /// A key with dots in it may be written as it is, with `\.`, or as `['a.b']`. The field need
    /// not exist, but an item that is picked by its key must.
    pub fn find(path: &str, object: &Value) -> Result<Self, String> {
        if path.starts_with('/') {
            return Ok(Self::at_pointer(path));
        }
        let mut rest = path.trim_start_matches(['{', '$']).trim_end_matches('}');
        let (mut steps, mut value) = (Vec::new(), object);
        while !rest.is_empty() {
            let (step, after) = match rest.strip_prefix('[') {
                Some(inside) => {
                    let (inside, after) = inside.split_once(']').ok_or("a [ is not closed")?;
                    (bracketed(inside, value)?, after)
                }
                None => key(rest.strip_prefix('.').unwrap_or(rest), value)?,
            };
            value = child(value, &step);
            steps.push(step);
            rest = after;
        }
        Ok(Self(steps))
    }

    pub(super) fn at_pointer(text: &str) -> Self {
        Self(pointer::tokens(text).map(String::from).collect())
    }

    pub(super) fn pointer(&self) -> String {
        let mut text = String::new();
        self.0
            .iter()
            .for_each(|step| pointer::push(&mut text, step));
        text
    }

    /// Whether one of the two is the other, or is inside it.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }

    pub(super) fn exists_in(&self, object: &Value) -> bool {
        !self
            .0
            .iter()
            .fold(object, |value, step| child(value, step))
            .is_null()
    }

    /// The path as [`Self::find`] reads it. The object tells an index from a key.
    pub(super) fn path_in(&self, object: &Value) -> String {
        let (mut path, mut value) = (String::new(), object);
        for step in &self.0 {
            let is_plain = step
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c));
            // Writing to a string cannot fail.
            let _ = match value {
                Value::Array(_) => write!(path, "[{step}]"),
                _ if is_plain => write!(path, ".{step}"),
                _ => write!(path, "['{step}']"),
            };
            value = child(value, step);
        }
        match path.trim_start_matches('.') {
            "" => "the whole object".to_owned(),
            path => path.to_owned(),
        }
    }
}

fn child<'v>(value: &'v Value, step: &str) -> &'v Value {
    let found = match value {
        Value::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
        _ => value.get(step),
    };
    found.unwrap_or(&Value::Null)
}

/// The key that `text` starts with, and the rest. The longest key that `map` has wins.
fn key<'t>(text: &'t str, map: &Value) -> Result<(String, &'t str), String> {
    let ends = text
        .match_indices(['.', '['])
        .map(|(at, _)| at)
        .chain([text.len()]);
    let cuts = ends
        .filter_map(|end| text.split_at_checked(end))
        .filter(|(key, _)| !key.ends_with('\\'));
    let cuts: Vec<_> = cuts
        .map(|(key, rest)| (key.replace("\\.", "."), rest))
        .collect();
    let found = cuts
        .iter()
        .rfind(|(key, _)| map.get(key).is_some())
        .or(cuts.first());
    found
        .filter(|(key, _)| !key.is_empty())
        .cloned()
        .ok_or_else(|| "a key is missing".to_owned())
}

/// An index, a quoted key, or the index of the item with `KEY=VALUE`.
fn bracketed(inside: &str, list: &Value) -> Result<String, String> {
    let unquoted = |text: &str| text.trim_matches(['\'', '"']).to_owned();
    let Some((key, wanted)) = inside
        .split_once('=')
        .filter(|_| !inside.starts_with(['\'', '"']))
    else {
        return Ok(unquoted(inside));
    };
    // kubectl's JSONPath writes the same as `?(@.name=="web")`.
    let (key, wanted) = (
        key.trim_start_matches("?(@."),
        unquoted(wanted.trim_start_matches('=').trim_end_matches(')')),
    );
    let mut items = list.as_array().into_iter().flatten();
    let index = items.position(|item| {
        item.get(key)
            .is_some_and(|found| unquoted(&found.to_string()) == wanted)
    });
    index
        .map(|index| index.to_string())
        .ok_or_else(|| format!("no item has {key}={wanted}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_may_be_written_in_several_ways() {
        let object = json!({"labels": {"a.b/c": "", "a": ""}, "ports": [{"port": 80}, {"name": "web", "port": 443}]});
        for (pointer, paths) in [
            (
                "/labels/a.b~1c",
                &[
                    "labels.a.b/c",
                    r"labels.a\.b/c",
                    "labels['a.b/c']",
                    "/labels/a.b~1c",
                ][..],
            ),
            (
                "/ports/1/port",
                &[
                    "ports[1].port",
                    "ports.1.port",
                    "ports[name=web].port",
                    "ports[port=443].port",
                ],
            ),
            ("/ports/1", &[r#"{.ports[?(@.name=="web")]}"#]),
            ("/absent/x.y", &[r".absent.x\.y"]),
        ] {
            for path in paths {
                let field = Field::find(path, &object).unwrap();
                assert_eq!(field.pointer(), pointer, "{path}");
                assert_eq!(Field::find(&field.path_in(&object), &object), Ok(field));
            }
        }
        for path in ["ports[name=db]", "ports[0", "labels..a"] {
            assert!(Field::find(path, &object).is_err(), "{path}");
        }
    }
}
