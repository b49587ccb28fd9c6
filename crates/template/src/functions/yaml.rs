//! Helm's YAML functions. As in Kubernetes, YAML holds only what JSON can.

use std::borrow::Cow;

use inlay_budget::Limit;
use inlay_yaml::{Content, Entry, Node, Scalar, Source, View};
use serde_json::Number;

use super::{Context, json};
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::utf8::characters;
use crate::value::{
    Data, Key, LIST_SIZE, List, ListType, Map, MapType, STRING_SIZE, Str, VALUE_SIZE, Value,
};
use crate::{PieceKind, Serialiser};

functions! {
    "toYaml" => to_yaml: plain,
    "fromYaml" => from_yaml: plain,
    "fromYamlArray" => from_yaml_array: plain,
}

/// The steps of finding out whether a scalar is a number, and which.
const NUMBER_STEPS: usize = 12;

fn to_yaml(context: &Context, value: Value) -> Result<Str> {
    let text = json::or_empty(context, write(context, &value))?;
    Ok(text.marked(PieceKind::Serialised(Serialiser::Yaml)))
}

fn from_yaml(context: &Context, text: Str) -> Result<Value> {
    json::map_or_error(
        context,
        "fromYaml",
        read(context, &text),
        Map::new(MapType::Any),
    )
}

fn from_yaml_array(context: &Context, text: Str) -> Result<Value> {
    json::list_or_error(
        context,
        "fromYamlArray",
        read(context, &text),
        List::new(ListType::Any, Vec::new()),
    )
}

fn write(context: &Context, value: &Value) -> Result<Str> {
    let is_exact = context.formatting.keeps_values_exact;
    let text = inlay_yaml::write_from(context, value, is_exact, &context.budget);
    let text = text.map_err(failure)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

impl Source for Context {
    type Value = Value;

    fn show(
        &self,
        value: &Value,
        write: inlay_yaml::Sink<'_, Value>,
    ) -> Result<(), inlay_yaml::Error> {
        match &value.0 {
            Data::List(list) if !list.is_nil() => write(View::List(list.items())),
            Data::Map(map) if !map.is_nil() => {
                let entries = map.entries(&self.budget)?;
                let members = entries.iter().map(|(key, it)| Ok((mended(self, key)?, it)));
                write(View::Map(members.collect::<Result<_, Limit>>()?))
            }
            Data::Missing(_) | Data::Nil(_) | Data::List(_) | Data::Map(_) => write(View::Null),
            Data::Bool(truth) => write(View::Bool(*truth)),
            Data::String(text) => write(View::String(&mended(self, text)?)),
            Data::Object(object) if object.as_integer().is_none() => {
                object.charge_text(&self.budget)?;
                let text = object.json_text();
                write(text.as_deref().map_or(View::Unwritable, View::String))
            }
            _ => write(number_of(value).map_or(View::Unwritable, View::Number)),
        }
    }
}

/// The text, with U+FFFD for each byte that is not UTF-8.
fn mended<'t>(context: &Context, text: &'t [u8]) -> Result<Cow<'t, str>, Limit> {
    if let Ok(text) = str::from_utf8(text) {
        return Ok(text.into());
    }
    context.budget.steps(text.len())?;
    context.budget.allocate(text.len().saturating_mul(6))?;
    context.flag(FlawKind::MangledBytes);
    Ok(characters(text).map(|(character, _)| character).collect())
}

fn number_of(value: &Value) -> Option<Number> {
    match value.0 {
        // Integers are much faster to write, and `fromYaml` has made floats of them all.
        Data::Float(number) if f64::from(number as i32) == number => Some((number as i32).into()),
        Data::Float(number) => Number::from_f64(number),
        _ => Number::from_i128(value.as_integer()?),
    }
}

fn read(context: &Context, text: &Str) -> Result<Value> {
    let text = text
        .as_str()
        .ok_or_else(|| Error::evaluation("the text is not valid UTF-8"))?;
    match inlay_yaml::parse_first(text, &context.budget).map_err(failure)? {
        Some(document) => value_of(context, &document).map_err(|it| failure(it.located(text))),
        None => Ok(Value::nil()),
    }
}

fn value_of(context: &Context, node: &Node) -> Result<Value, inlay_yaml::Error> {
    let budget = &context.budget;
    Ok(match &node.content {
        Content::Scalar(scalar) => match string_of(context, scalar)? {
            Some(text) => text.into(),
            None => json::from_tree(&node.to_json(budget)?, context)?,
        },
        Content::Sequence(nodes) => {
            budget.allocate(LIST_SIZE + nodes.len() * VALUE_SIZE)?;
            let mut items = Vec::with_capacity(nodes.len());
            for node in nodes {
                items.push(value_of(context, node)?);
            }
            Value::list(items)
        }
        Content::Mapping(entries) => {
            let map = json::new_map(entries.len(), budget)?;
            for Entry { key, value, .. } in entries {
                let key = key_of(context, key)?;
                map.charge_search(&key, budget)?;
                map.insert(key, value_of(context, value)?);
            }
            map.into()
        }
    })
}

fn key_of(context: &Context, node: &Node) -> Result<Key, inlay_yaml::Error> {
    if let Content::Scalar(scalar) = &node.content
        && let Some(text) = string_of(context, scalar)?
    {
        return Ok(text.as_bytes().into());
    }
    Ok(node.to_key(&context.budget)?.as_bytes().into())
}

/// The scalar's text if it is a string, with a copy paid for.
fn string_of<'s>(context: &Context, scalar: &'s Scalar) -> Result<Option<&'s str>, Limit> {
    if !scalar
        .text
        .starts_with(|first: char| first.is_ascii_alphabetic())
    {
        context.budget.steps(NUMBER_STEPS + scalar.text.len() / 8)?;
    }
    context.budget.steps(1)?;
    context.budget.allocate(STRING_SIZE + scalar.text.len())?;
    Ok(scalar.as_string())
}

fn failure(error: inlay_yaml::Error) -> Error {
    error.limit().map_or_else(
        || Error::evaluation(format!("invalid YAML: {error}")),
        Error::from,
    )
}
