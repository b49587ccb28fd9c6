//! Gives unquoted printed text the type of its field.

use inlay_patch::Expects;
use inlay_yaml::Scalar;
use serde_json::Value;

/// Longer text is never read as a number or a boolean.
const LONGEST_LITERAL: usize = 400;
/// Below this, JSON has a number in exponent form.
const SMALLEST_DECIMAL: f64 = 1e-6;

/// The number or boolean that YAML would read `text` as.
pub(crate) fn literal(text: &str) -> Option<Value> {
    let text = Some(text.trim()).filter(|text| text.len() <= LONGEST_LITERAL)?;
    let value = Scalar::plain(text).resolve().ok()?;
    (value.is_number() || value.is_boolean()).then_some(value)
}

/// The number or boolean that `text` becomes in a field, or `None` if it stays a string.
///
/// `was_string` is false if the template printed a number or a boolean.
pub(crate) fn typed(text: &str, was_string: bool, expects: Expects) -> Option<Value> {
    let unambiguous = |value: &Value| !was_string || prints_back(value, text);
    match expects {
        Expects::String => None,
        Expects::Integer | Expects::Number => literal(text).filter(Value::is_number),
        Expects::Boolean => literal(text).filter(Value::is_boolean),
        Expects::StringOrInteger => literal(text).filter(Value::is_i64).filter(unambiguous),
        Expects::StringOrNumber => literal(text).filter(Value::is_number).filter(unambiguous),
        _ => literal(text).filter(unambiguous),
    }
}

fn prints_back(value: &Value, text: &str) -> bool {
    // Kubernetes holds an integer beyond 63 bits as a float, which drops digits.
    let exact = value.is_boolean()
        || value.is_i64()
        || value
            .as_f64()
            .is_some_and(|number| number.fract() != 0.0 && number.abs() >= SMALLEST_DECIMAL);
    exact && serde_json::to_string(value).is_ok_and(|printed| printed == text)
}
