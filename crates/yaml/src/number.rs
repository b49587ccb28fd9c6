//! Numbers as go-yaml reads and writes them.

use std::fmt::{Display, LowerExp};
use std::str::FromStr;

use serde_json::Value;

pub(crate) enum Number {
    Signed(i64),
    /// Only what is too large to be signed.
    Unsigned(u64),
    Float(f64),
}

/// The number that bare text stands for, if any.
pub(crate) fn read(text: &str) -> Option<Number> {
    let float = match text {
        ".nan" | ".NaN" | ".NAN" => f64::NAN,
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => f64::INFINITY,
        "-.inf" | "-.Inf" | "-.INF" => f64::NEG_INFINITY,
        _ => return read_digits(text),
    };
    Some(Number::Float(float))
}

fn read_digits(text: &str) -> Option<Number> {
    match text.as_bytes().first()? {
        b'0'..=b'9' | b'+' | b'-' => {}
        b'.' if underscores_separate_digits(text) => {}
        _ => return None,
    }
    let is_of_number = |byte: u8| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte);
    if !text.bytes().all(is_of_number) {
        return None;
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| {
        // Rust also reads the words for infinity and NaN, and rounds overflow to infinity.
        let float = text.parse().ok().filter(|float: &f64| float.is_finite());
        float.map(Number::Float)
    })
}

fn underscores_separate_digits(text: &str) -> bool {
    !text.ends_with('_')
        && text.as_bytes().windows(3).all(|window| match window {
            [before, b'_', after] => before.is_ascii_digit() && after.is_ascii_digit(),
            _ => true,
        })
}

fn integer(text: &str) -> Option<Number> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match magnitude.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if magnitude.starts_with('0') => (8, magnitude),
        _ => (10, magnitude),
    };
    // Only a binary number may have its sign after the prefix.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let value = i128::from_str_radix(digits, radix).ok()?;
    let value = if text.starts_with('-') { -value } else { value };
    match i64::try_from(value) {
        Ok(value) => Some(Number::Signed(value)),
        Err(_) if text.contains('+') => None,
        Err(_) => u64::try_from(value).ok().map(Number::Unsigned),
    }
}

/// A float after a trip through Go's JSON, which writes whole numbers with no point.
pub(crate) fn to_json(float: f64) -> Option<Value> {
    if float.fract() == 0.0 && float.abs() < 1e20 {
        // The shortest digits that name the float, padded with zeros: not its exact value.
        let digits = float.to_string();
        let signed = digits.parse::<i64>().map(Value::from);
        if let Ok(integer) = signed.or_else(|_| digits.parse::<u64>().map(Value::from)) {
            return Some(integer);
        }
    }
    serde_json::Number::from_f64(float).map(Value::Number)
}

/// Kubernetes names a key by the nearest 32-bit float.
pub(crate) fn float_key(float: f64) -> String {
    match float as f32 {
        f32::INFINITY => ".inf".to_owned(),
        f32::NEG_INFINITY => "-.inf".to_owned(),
        float if float.is_nan() => ".nan".to_owned(),
        float => shortest(float),
    }
}

pub(crate) fn write(number: &serde_json::Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) => match to_json(float) {
            Some(Value::Number(whole)) if !whole.is_f64() => whole.to_string(),
            _ => shortest(float),
        },
        None => number.to_string(),
    }
}

/// Go's `%g` with the fewest digits.
fn shortest<F: Display + LowerExp + FromStr + PartialEq>(float: F) -> String {
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let places = digits.split_once('.').map_or(0, |(_, places)| places.len());
    let exponent = exponent.parse::<i32>().unwrap_or_default();
    // Of two that are equally near, Rust's shortest form takes the larger and Go's the even one.
    let even = |text: String| Some(text).filter(|text| text.parse().is_ok_and(|f: F| f == float));
    if (-4..6).contains(&exponent) {
        let places = places.saturating_add_signed(-exponent as isize);
        return even(format!("{float:.places$}")).unwrap_or_else(|| float.to_string());
    }
    // Only a float with few exact digits can lie midway, and the others are slow to write exactly.
    let may_tie = exponent.abs() < 30;
    let even = may_tie.then(|| format!("{float:.places$e}")).and_then(even);
    let digits = even
        .as_deref()
        .and_then(|even| even.split('e').next())
        .unwrap_or(digits);
    format!("{digits}e{exponent:+03}")
}
