//! Defaults, choices and refusals.

use super::{Context, Rest, Traced};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Str, Value};

functions! {
    "not" | "empty" => empty: self_charging,
    "default" => default: self_charging + self_tracing,
    "coalesce" => coalesce: self_charging + self_tracing,
    "all" => all: self_charging,
    "any" => any: self_charging,
    "ternary" => ternary: self_charging + self_tracing,
    "required" => required: self_charging + self_tracing,
    "fail" => fail,
}

/// The most bytes of a template's own message that an error keeps.
const MESSAGE_LENGTH: usize = 4096;

fn empty(_: &Context, value: Value) -> Result<bool> {
    Ok(!value.is_true())
}

fn default(_: &Context, fallback: Value, Rest(given): Rest<Value>) -> Result<Value> {
    Ok(given
        .into_iter()
        .next()
        .filter(Value::is_true)
        .unwrap_or(fallback))
}

fn coalesce(_: &Context, Rest(values): Rest<Value>) -> Result<Value> {
    let chosen = values.iter().find(|value| value.is_true());
    // A missing argument knows why it is missing.
    let missing = || values.iter().rfind(|value| value.is_nil());
    Ok(chosen
        .or_else(missing)
        .cloned()
        .unwrap_or_else(Value::missing))
}

fn all(_: &Context, Rest(values): Rest<Value>) -> Result<bool> {
    Ok(values.iter().all(Value::is_true))
}

fn any(_: &Context, Rest(values): Rest<Value>) -> Result<bool> {
    Ok(values.iter().any(Value::is_true))
}

fn ternary(_: &Context, if_true: Value, if_false: Value, condition: bool) -> Result<Value> {
    Ok(if condition { if_true } else { if_false })
}

fn required(_: &Context, message: Traced<Str>, value: Value) -> Result<Value> {
    if value.is_nil() || value.as_string().is_some_and(|string| string.is_empty()) {
        return Err(refusal(ErrorKind::Evaluation, message));
    }
    Ok(value)
}

fn fail(_: &Context, message: Traced<Str>) -> Result<Value> {
    Err(refusal(ErrorKind::Fail, message))
}

fn refusal(kind: ErrorKind, Traced(text, message): Traced<Str>) -> Error {
    let shown = match message.1.is_secret() {
        true => message.redacted(),
        false => text,
    };
    let kept = shown.get(..MESSAGE_LENGTH).unwrap_or(&shown);
    Error::new(kind, String::from_utf8_lossy(kept).trim())
}
