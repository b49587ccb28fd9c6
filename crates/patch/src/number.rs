//! Numbers as Go writes them.

use serde_json::Number;

/// Turns a whole float into an integer: the API server cannot read `3.0` into an integer field.
pub(crate) fn plain(number: Number) -> Number {
    const TWO_TO_THE_64: f64 = 18_446_744_073_709_551_616.0;
    let whole = number
        .as_f64()
        .filter(|float| number.is_f64() && float.fract() == 0.0 && float.abs() < TWO_TO_THE_64);
    // Converting through text gives Go's digits: the shortest that round-trip, padded with zeros.
    whole
        .and_then(|float| Number::from_i128(float.to_string().parse().ok()?))
        .unwrap_or(number)
}
