//! How the writer sees values, so that a caller's own tree needs no conversion.

use std::borrow::Cow;

use serde_json::{Number, Value};

use crate::Error;

/// One level of a value.
pub enum View<'v, T> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(&'v str),
    /// A list's items.
    List(&'v [T]),
    /// A map's members, in any order.
    Map(Vec<(Cow<'v, str>, &'v T)>),
    /// A value that JSON has no form for, such as NaN. Writing it is an error.
    Unwritable,
}

/// Writes the value that it is shown.
pub type Sink<'s, T> = &'s mut dyn FnMut(View<'_, T>) -> Result<(), Error>;

/// Shows values of one type to the writer.
pub trait Source {
    /// The type of the values.
    type Value;

    /// Calls `write` once, with the first level of `value`.
    fn show(&self, value: &Self::Value, write: Sink<'_, Self::Value>) -> Result<(), Error>;
}

pub(crate) struct JsonSource;

impl Source for JsonSource {
    type Value = Value;

    fn show(&self, value: &Value, write: Sink<'_, Value>) -> Result<(), Error> {
        write(match value {
            Value::Null => View::Null,
            Value::Bool(truth) => View::Bool(*truth),
            Value::Number(number) => View::Number(number.clone()),
            Value::String(text) => View::String(text),
            Value::Array(items) => View::List(items),
            Value::Object(members) => {
                View::Map(members.iter().map(|(key, it)| (key.into(), it)).collect())
            }
        })
    }
}
