//! JSON, written as Go writes it and read with every number as a float.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit};
use inlay_json::tree_size;

use super::Context;
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::format::{write_json_float, write_value};
use crate::utf8::{characters, is_invalid};
use crate::value::{
    Data, Depth, ENTRY_SIZE, LIST_SIZE, List, ListType, MAP_SIZE, Map, MapType, Provenance,
    STRING_SIZE, Str, VALUE_SIZE, Value,
};
use crate::writer::Writer;
use crate::{Flaw, PieceKind, Serialiser, surrogates};

functions! {
    "toJson" => to_json: plain,
    "mustToJson" => must_to_json: plain,
    "toPrettyJson" => to_pretty_json: plain,
    "mustToPrettyJson" => must_to_pretty_json: plain,
    "toRawJson" | "mustToRawJson" => to_raw_json: plain,
    "fromJson" => from_json: plain,
    "fromJsonArray" => from_json_array: plain,
    "mustFromJson" => must_from_json: plain,
}

const MARK: PieceKind = PieceKind::Serialised(Serialiser::Json);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Compact,
    Pretty,
    /// Compact, with `<`, `>` and `&` left as they are.
    Raw,
}

fn to_json(context: &Context, value: Value) -> Result<Str> {
    Ok(or_empty(context, must_to_json(context, value))?.marked(MARK))
}

fn must_to_json(context: &Context, value: Value) -> Result<Str> {
    Ok(encode(context, &value, Style::Compact)?.marked(MARK))
}

fn to_pretty_json(context: &Context, value: Value) -> Result<Str> {
    Ok(or_empty(context, must_to_pretty_json(context, value))?.marked(MARK))
}

fn must_to_pretty_json(context: &Context, value: Value) -> Result<Str> {
    Ok(encode(context, &value, Style::Pretty)?.marked(MARK))
}

fn to_raw_json(context: &Context, value: Value) -> Result<Str> {
    Ok(encode(context, &value, Style::Raw)?.marked(MARK))
}

fn from_json(context: &Context, text: Str) -> Result<Value> {
    map_or_error(
        context,
        "fromJson",
        must_from_json(context, text),
        Map::nil(),
    )
}

fn from_json_array(context: &Context, text: Str) -> Result<Value> {
    list_or_error(
        context,
        "fromJsonArray",
        must_from_json(context, text),
        List::nil(ListType::Any),
    )
}

fn must_from_json(context: &Context, text: Str) -> Result<Value> {
    let budget = &context.budget;
    let mut text = match text.as_str() {
        Some(text) => Cow::Borrowed(text),
        None => {
            budget.steps(text.len())?;
            context.flag(FlawKind::MangledBytes);
            characters(&text).map(|(character, _)| character).collect()
        }
    };
    if text.contains("\\ud") || text.contains("\\uD") {
        text = surrogates::mend(&text, budget)?.into();
    }
    Ok(from_tree(&parse(&text, budget)?, context)?)
}

/// Turns a function's own failure into a value, as Helm does. A limit stays an error.
fn or_else<T>(outcome: Result<T>, fallback: impl FnOnce(&str) -> T) -> Result<T> {
    match outcome {
        Err(error) if error.is_recoverable() => Ok(fallback(error.message())),
        outcome => outcome,
    }
}

/// The text that was written, or the empty string.
pub(super) fn or_empty(context: &Context, written: Result<Str>) -> Result<Str> {
    or_else(written, |_| {
        context.flag(FlawKind::Unwritable);
        Str::default()
    })
}

/// The map that was read, or one whose `Error` says what is wrong.
pub(super) fn map_or_error(
    context: &Context,
    function: &str,
    read: Result<Value>,
    for_null: Map,
) -> Result<Value> {
    or_else(expect_kind(context, read, for_null.into()), |message| {
        Value::map([("Error", complaint(context, function, message))])
    })
}

/// The list that was read, or one whose only item says what is wrong.
pub(super) fn list_or_error(
    context: &Context,
    function: &str,
    read: Result<Value>,
    for_null: List,
) -> Result<Value> {
    or_else(expect_kind(context, read, for_null.into()), |message| {
        Value::list(vec![complaint(context, function, message)])
    })
}

/// Only the message is flawed, so the result can still be merged with defaults.
fn complaint(context: &Context, function: &str, message: &str) -> Value {
    let flaw = Provenance::flawed(Flaw::of(FlawKind::Unreadable, function));
    Value::from(message).inheriting(&flaw, &context.budget)
}

fn expect_kind(context: &Context, read: Result<Value>, for_null: Value) -> Result<Value> {
    /// The steps of wording a failure.
    const FAILURE_STEPS: usize = 30;
    context.budget.steps(FAILURE_STEPS)?;
    match read? {
        value if value.is_nil() => Ok(for_null),
        value if value.kind_name() == for_null.kind_name() => Ok(value),
        value => Err(Error::evaluation(format!(
            "the text holds {}, not {}",
            value.described(),
            for_null.described()
        ))),
    }
}

pub(super) fn parse(text: &str, budget: &Budget) -> Result<serde_json::Value> {
    budget.scan(text.len().saturating_mul(3))?;
    budget.allocate(tree_size(text).map_err(|limit| budget.exceed(limit))?)?;
    serde_json::from_str(text)
        .map_err(|error| Error::evaluation(inlay_json::Error::from(error).to_string()))
}

/// Converts a tree whose depth is bounded.
pub(super) fn from_tree(tree: &serde_json::Value, context: &Context) -> Result<Value, Limit> {
    use serde_json::Value as Tree;
    let budget = &context.budget;
    budget.steps(2)?;
    Ok(match tree {
        Tree::Null => Value::nil(),
        Tree::Bool(truth) => (*truth).into(),
        Tree::Number(number) => from_number(number, context),
        Tree::String(text) => {
            budget.allocate(STRING_SIZE + text.len())?;
            text.as_str().into()
        }
        Tree::Array(items) => {
            budget.allocate(LIST_SIZE + items.len() * VALUE_SIZE)?;
            Value::list(
                items
                    .iter()
                    .map(|item| from_tree(item, context))
                    .collect::<Result<_, _>>()?,
            )
        }
        Tree::Object(members) => {
            let map = new_map(members.len(), budget)?;
            for (key, member) in members {
                budget.allocate(STRING_SIZE + key.len())?;
                map.charge_search(key.as_bytes(), budget)?;
                map.insert(key.as_bytes().into(), from_tree(member, context)?);
            }
            map.into()
        }
    })
}

/// An empty map whose first `entries` entries are paid for.
pub(super) fn new_map(entries: usize, budget: &Budget) -> Result<Map, Limit> {
    /// So many fit in the node that every map pays for.
    const FIRST_ENTRIES: usize = 11;
    budget.allocate(MAP_SIZE)?;
    if entries > FIRST_ENTRIES {
        budget.allocate(entries * ENTRY_SIZE)?;
    }
    Ok(Map::new(MapType::Any))
}

pub(super) fn from_number(number: &serde_json::Number, context: &Context) -> Value {
    /// Beyond this a float cannot hold every integer.
    const LARGEST_EXACT: u64 = 1 << 53;
    match number.as_i64() {
        Some(whole)
            if whole.unsigned_abs() > LARGEST_EXACT && context.formatting.keeps_values_exact =>
        {
            whole.into()
        }
        _ => number.as_f64().map_or_else(Value::nil, Value::from),
    }
}

pub(super) fn encode(context: &Context, value: &Value, style: Style) -> Result<Str> {
    let mut encoder = Encoder {
        out: context.writer(),
        style,
    };
    encoder.value(value, Depth::default())?;
    Ok(encoder.out.finish())
}

struct Encoder<'a> {
    out: Writer<'a>,
    style: Style,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Value, depth: Depth) -> Result<()> {
        self.out.budget().steps(1)?;
        match &value.0 {
            Data::List(list) if !list.is_nil() => self.list(list.items(), depth),
            Data::Map(map) if !map.is_nil() => self.map(map, depth),
            _ => self.scalar(value),
        }
    }

    fn scalar(&mut self, value: &Value) -> Result<()> {
        let unwritable =
            || Error::evaluation("JSON has no form for NaN, an infinity or a year beyond 9999");
        match &value.0 {
            Data::Missing(_) | Data::Nil(_) | Data::List(_) | Data::Map(_) => {
                Ok(self.out.push("null")?)
            }
            Data::String(text) => Ok(self.string(text)?),
            Data::Float(number) if number.is_finite() => {
                Ok(write_json_float(&mut self.out, *number)?)
            }
            Data::Float(_) => Err(unwritable()),
            Data::Object(object) => {
                object.charge_text(self.out.budget())?;
                match object.as_integer() {
                    Some(number) => write_value(&mut self.out, &number.into()),
                    None => Ok(self.string(object.json_text().ok_or_else(unwritable)?.as_bytes())?),
                }
            }
            _ => write_value(&mut self.out, value),
        }
    }

    fn list(&mut self, items: &[Value], depth: Depth) -> Result<()> {
        let inner = depth.deeper(self.out.budget())?;
        self.out.push("[")?;
        for (index, item) in items.iter().enumerate() {
            self.start_item(index, inner)?;
            self.value(item, inner)?;
        }
        Ok(self.close("]", items.len(), depth)?)
    }

    fn map(&mut self, map: &Map, depth: Depth) -> Result<()> {
        let inner = depth.deeper(self.out.budget())?;
        self.out.push("{")?;
        for (index, (key, item)) in map.entries(self.out.budget())?.iter().enumerate() {
            self.start_item(index, inner)?;
            self.string(key)?;
            self.out.push(if self.style == Style::Pretty {
                ": "
            } else {
                ":"
            })?;
            self.value(item, inner)?;
        }
        Ok(self.close("}", map.len(), depth)?)
    }

    fn start_item(&mut self, index: usize, depth: Depth) -> Result<(), Limit> {
        if index > 0 {
            self.out.push(",")?;
        }
        self.new_line(depth)
    }

    fn close(&mut self, bracket: &str, items: usize, depth: Depth) -> Result<(), Limit> {
        if items > 0 {
            self.new_line(depth)?;
        }
        self.out.push(bracket)
    }

    fn new_line(&mut self, depth: Depth) -> Result<(), Limit> {
        if self.style == Style::Pretty {
            self.out.push("\n")?;
            self.out.fill(b' ', 2 * depth.levels())?;
        }
        Ok(())
    }

    fn string(&mut self, text: &[u8]) -> Result<(), Limit> {
        let is_raw = self.style == Style::Raw;
        let is_plain = |byte| match byte {
            b'<' | b'>' | b'&' => is_raw,
            b'"' | b'\\' => false,
            _ => (b' '..=0x7f).contains(&byte),
        };
        self.out.push("\"")?;
        self.out.push_escaped(
            text,
            is_plain,
            &|out, character, spelling| match character {
                '"' => out.push("\\\""),
                '\\' => out.push("\\\\"),
                '\x08' => out.push("\\b"),
                '\x0c' => out.push("\\f"),
                '\n' => out.push("\\n"),
                '\r' => out.push("\\r"),
                '\t' => out.push("\\t"),
                ..='\x7f' | '\u{2028}' | '\u{2029}' => {
                    out.push_hexadecimal("\\u", character.into(), 4)
                }
                _ if is_invalid(character, spelling) => {
                    out.formatting.flag(FlawKind::MangledBytes);
                    out.push("\\ufffd")
                }
                _ => out.push(spelling),
            },
        )?;
        self.out.push("\"")
    }
}
