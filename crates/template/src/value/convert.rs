//! Sprig's lenient conversions to numbers: anything that is not a number becomes zero.

use super::{Data, Value};
use crate::number::{parse_float, parse_integer};

impl Value {
    /// What `int64` gives.
    pub(crate) fn to_int64(&self) -> i64 {
        match &self.0 {
            Data::Bool(truth) => (*truth).into(),
            Data::Float(number) => truncate(*number),
            Data::String(string) => string
                .as_str()
                .and_then(|text| parse_integer(without_zero_fraction(text)))
                .and_then(|number| number.try_into().ok())
                .unwrap_or(0),
            _ => self.as_plain_integer().map_or(0, |number| number as i64),
        }
    }

    /// What `float64` gives.
    pub(crate) fn to_float64(&self) -> f64 {
        match &self.0 {
            Data::Bool(truth) => u8::from(*truth).into(),
            Data::Float(number) => *number,
            Data::String(string) => string.as_str().and_then(parse_float).unwrap_or(0.0),
            _ => self.as_plain_integer().map_or(0.0, |number| number as f64),
        }
    }

    /// Sprig converts months and weekdays, but not durations.
    fn as_plain_integer(&self) -> Option<i128> {
        self.as_integer()
            .filter(|_| self.type_name() != "time.Duration")
    }
}

/// Out of range, Go on x86-64 gives the smallest integer.
fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 {
        number as i64
    } else {
        i64::MIN
    }
}

fn without_zero_fraction(text: &str) -> &str {
    let trimmed = text.trim_end_matches('0');
    trimmed
        .strip_suffix('.')
        .filter(|_| trimmed.len() < text.len())
        .unwrap_or(text)
}
