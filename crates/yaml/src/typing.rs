//! Gives a scalar its type by go-yaml's rules, then makes it JSON as Kubernetes does.

use data_encoding::BASE64_MIME_PERMISSIVE;
use serde_json::Value;

use crate::number::{self, Number};
use crate::timestamp::is_timestamp;
use crate::{Error, Scalar, Style};

pub(crate) enum Typed {
    Null,
    Bool(bool),
    Number(Number),
    Text,
    Decoded(String),
}

/// The type of bare text.
pub(crate) fn type_of_plain(text: &str) -> Typed {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Typed::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Typed::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Typed::Bool(false)
        }
        _ => number::read(text).map_or(Typed::Text, Typed::Number),
    }
}

impl Scalar {
    /// The scalar as a JSON value. Whole numbers are integers however they were written.
    pub fn resolve(&self) -> Result<Value, Error> {
        Ok(match self.typed()? {
            Typed::Null => Value::Null,
            Typed::Bool(value) => value.into(),
            Typed::Number(Number::Signed(value)) => value.into(),
            Typed::Number(Number::Unsigned(value)) => value.into(),
            Typed::Number(Number::Float(value)) => number::to_json(value).ok_or_else(|| {
                Error::new("JSON has no infinity and no NaN; quote the value to make it a string")
            })?,
            Typed::Text => self.text.clone().into(),
            Typed::Decoded(text) => text.into(),
        })
    }

    /// The text, if that is what [`Scalar::resolve`] would copy into a string.
    pub fn as_string(&self) -> Option<&str> {
        matches!(self.typed(), Ok(Typed::Text)).then_some(&self.text)
    }

    /// The scalar as a JSON key. It is typed first, so a bare `yes` is the key `true`.
    pub fn key(&self) -> Result<String, Error> {
        match self.typed()? {
            Typed::Null => Err(Error::new(
                "a key cannot be null or left out; quote it to make it a string",
            )),
            Typed::Bool(value) => Ok(value.to_string()),
            Typed::Number(Number::Signed(value)) => Ok(value.to_string()),
            Typed::Number(Number::Unsigned(_)) => Err(Error::new(
                "this number is too large for a key; quote it to make it a string",
            )),
            Typed::Number(Number::Float(value)) => Ok(number::float_key(value)),
            Typed::Text => Ok(self.text.clone()),
            Typed::Decoded(text) => Ok(text),
        }
    }

    fn typed(&self) -> Result<Typed, Error> {
        let tag = match &self.tag {
            None if self.style == Style::Plain => return Ok(type_of_plain(&self.text)),
            None => return Ok(Typed::Text),
            Some(tag) => tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default(),
        };
        let typed = match (tag, type_of_plain(&self.text)) {
            ("null", typed @ Typed::Null)
            | ("bool", typed @ Typed::Bool(_))
            | ("int", typed @ Typed::Number(Number::Signed(_) | Number::Unsigned(_)))
            | ("float", typed @ Typed::Number(Number::Float(_))) => Some(typed),
            ("float", Typed::Number(Number::Signed(value))) => {
                Some(Typed::Number(Number::Float(value as f64)))
            }
            ("null" | "bool" | "int" | "float", _) => None,
            ("timestamp", _) => is_timestamp(&self.text).then_some(Typed::Text),
            ("binary", _) => decode_binary(&self.text).map(Typed::Decoded),
            _ => Some(Typed::Text),
        };
        typed.ok_or_else(|| Error::new(format!("this value does not fit its tag `!!{tag}`")))
    }
}

/// As in Go's JSON, each byte that is not UTF-8 becomes one replacement character.
fn decode_binary(base64: &str) -> Option<String> {
    let bytes = BASE64_MIME_PERMISSIVE.decode(base64.as_bytes()).ok()?;
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    Some(text)
}
