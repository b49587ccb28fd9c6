//! Types: asking for them, and converting between them.

use super::Context;
use crate::error::Result;
use crate::flaw::FlawKind;
use crate::value::{Data, List, ListType, STRING_SIZE, Str, VALUE_SIZE, Value};

functions! {
    "typeOf" => type_of: self_charging + self_tracing,
    "kindOf" => kind_of: self_charging + self_tracing,
    "typeIs" => type_is: self_charging,
    "typeIsLike" => type_is_like: self_charging,
    "kindIs" => kind_is: self_charging,
    "toString" => to_string: printing,
    "toStrings" => to_strings,
    "atoi" => atoi,
    "int" => int,
    "int64" => int64,
    "float64" => float64,
    "toDecimal" => to_decimal,
}

fn type_of(context: &Context, value: Value) -> Result<Str> {
    new_string(context, value.type_name())
}

fn kind_of(context: &Context, value: Value) -> Result<Str> {
    new_string(context, value.kind_name())
}

fn new_string(context: &Context, text: &str) -> Result<Str> {
    context.budget.allocate(STRING_SIZE + text.len())?;
    Ok(text.into())
}

fn type_is(_: &Context, name: Str, value: Value) -> Result<bool> {
    Ok(*name == *value.type_name().as_bytes())
}

fn type_is_like(_: &Context, name: Str, value: Value) -> Result<bool> {
    let actual = value.type_name().as_bytes();
    Ok(*name == *actual || actual.strip_prefix(b"*") == Some(&name))
}

fn kind_is(_: &Context, name: Str, value: Value) -> Result<bool> {
    Ok(*name == *value.kind_name().as_bytes())
}

fn to_string(context: &Context, value: Value) -> Result<Str> {
    context.text_of(&value)
}

/// The items of a list as strings, without its nils. Any other value counts as one item.
pub(super) fn to_strings(context: &Context, value: Value) -> Result<List> {
    let items = match &value.0 {
        Data::List(list) if list.list_type() == ListType::Strings => return Ok(list.clone()),
        Data::List(list) => list.items(),
        _ => std::slice::from_ref(&value),
    };
    context.budget.allocate(items.len() * VALUE_SIZE)?;
    let present = items.iter().filter(|item| !item.is_nil());
    let strings = present.map(|item| context.text_of(item).map(Value::from));
    Ok(List::new(
        ListType::Strings,
        strings.collect::<Result<_>>()?,
    ))
}

/// Go gives the nearest int for a number that is too large.
fn atoi(context: &Context, text: Str) -> Result<Value> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let number = match text.as_str().unwrap_or_default().parse::<i64>() {
        Ok(number) => number,
        Err(error) if *error.kind() == PosOverflow => i64::MAX,
        Err(error) if *error.kind() == NegOverflow => i64::MIN,
        Err(_) => 0,
    };
    flag_false_zero(context, &text.into(), number == 0);
    Ok(Value::int(number))
}

fn int(context: &Context, value: Value) -> Result<Value> {
    int64(context, value).map(Value::int)
}

fn int64(context: &Context, value: Value) -> Result<i64> {
    let number = value.to_int64();
    flag_false_zero(context, &value, number == 0);
    Ok(number)
}

fn float64(context: &Context, value: Value) -> Result<f64> {
    let number = value.to_float64();
    flag_false_zero(context, &value, number == 0.0);
    Ok(number)
}

/// Sprig gives zero for text that it cannot read, such as `500m`.
fn flag_false_zero(context: &Context, value: &Value, is_zero: bool) {
    let is_other_text = |text: &Str| text.iter().any(|byte| !b"+-0.".contains(byte));
    if is_zero && value.as_string().is_some_and(is_other_text) {
        context.flag(FlawKind::NotANumber);
    }
}

fn to_decimal(context: &Context, octal: Value) -> Result<i64> {
    let text = context.text_of(&octal)?;
    Ok(text
        .as_str()
        .and_then(|text| i64::from_str_radix(text, 8).ok())
        .unwrap_or(0))
}
