//! Go's own functions for measuring, indexing and printing.

use super::{Context, Rest, dicts};
use crate::error::{Error, Result};
use crate::value::{Data, Map, MapType, Str, Value};
use crate::{PieceKind, Serialiser, format};

functions! {
    "len" => len: self_charging + selecting,
    "index" => index: self_charging + self_tracing,
    "print" => print: printing + joining,
    "printf" => printf: printing + joining,
    "println" => println: printing + joining,
    "call" => call: self_charging,
}

fn len(_: &Context, value: Value) -> Result<Value> {
    Ok(Value::size(match &value.0 {
        Data::String(string) => string.len(),
        Data::List(list) => list.len(),
        Data::Map(map) => map.len(),
        _ => {
            return Err(Error::evaluation(format!(
                "{} has no length",
                value.described()
            )));
        }
    }))
}

fn index(context: &Context, subject: Value, Rest(keys): Rest<Value>) -> Result<Value> {
    if subject.is_nil() && subject.1.source().is_none() {
        return Err(cannot_index(&subject));
    }
    let budget = &context.budget;
    let step = |current: Value, key: &Value| {
        let mut part = match &current.0 {
            Data::Map(map) => return entry(context, map, &current, key),
            Data::List(list) => item(list.items(), key)?.clone(),
            Data::String(string) => Data::Uint8(*item(string, key)?).into(),
            // Go refuses this. An object's labels are often absent, and it reads as a field does.
            _ if current.is_nil() && current.1.source().is_some() => {
                let name = key.as_string().filter(|_| !key.1.is_secret());
                let written = name.map(Str::to_key).unwrap_or_default();
                return Ok(current.absent_field(&written, name.is_some(), budget)?);
            }
            // The caller explains the arguments, but cannot see what was reached on the way.
            _ => return Err(cannot_index(&current).explained_by(&[current])),
        };
        part.1.inherit_from_key(&key.1, budget);
        Ok(part.inheriting(&current.1, budget))
    };
    keys.iter().try_fold(subject, step)
}

fn cannot_index(value: &Value) -> Error {
    Error::evaluation(format!("cannot index {}", value.described()))
}

fn entry(context: &Context, map: &Map, whole: &Value, key: &Value) -> Result<Value> {
    if key.as_string().is_none() {
        return Err(Error::evaluation(format!(
            "a map's key must be a string, not {}",
            key.described()
        )));
    }
    match map.map_type() {
        MapType::Strings => dicts::entry_or_empty(context, map, whole, key, "index"),
        MapType::Any => Ok(dicts::entry(context, map, whole, key)?.0),
    }
}

fn item<'a, T>(items: &'a [T], index: &Value) -> Result<&'a T> {
    let Some(number) = index.as_integer() else {
        return Err(Error::evaluation(format!(
            "an index must be an integer, not {}",
            index.described()
        )));
    };
    let item = usize::try_from(number)
        .ok()
        .and_then(|index| items.get(index));
    item.ok_or_else(|| Error::evaluation("the index is out of range"))
}

fn print(context: &Context, Rest(values): Rest<Value>) -> Result<Str> {
    let mut out = context.writer().joining();
    format::write_all(&mut out, &values)?;
    Ok(out.finish())
}

fn printf(context: &Context, pattern: Str, Rest(values): Rest<Value>) -> Result<Str> {
    context.budget.scan(pattern.len())?;
    let mut out = context.writer().joining();
    format::printf(&mut out, &pattern, &values)?;
    Ok(match (&*pattern, values.as_slice()) {
        (b"%q", [Value(Data::String(_), _)]) => out
            .finish()
            .marked(PieceKind::Serialised(Serialiser::Quote)),
        _ => out.finish(),
    })
}

fn println(context: &Context, Rest(values): Rest<Value>) -> Result<Str> {
    let mut out = context.writer().joining();
    out.push_separated(&values, b" ", &format::write_value)?;
    out.push("\n")?;
    Ok(out.finish())
}

/// No value is a function, so this always fails; but a template that does not reach it parses.
fn call(_: &Context, callee: Value, _: Rest<Value>) -> Result<Value> {
    Err(Error::evaluation(format!(
        "cannot call {}",
        callee.described()
    )))
}
