//! `toToml`, laid out as by the Go library that Helm uses.

use super::Context;
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::value::{Data, Depth, Key, List, Map, Object, Str, Value};
use crate::writer::Writer;

const STEPS_PER_VALUE: usize = 8;
const STEPS_PER_FLOAT: usize = 30;
const NIL_IN_LIST: &str = "toml: cannot encode array with nil element";
const NOT_A_MAP: &str = "toml: top-level values must be Go maps or structs";

functions! {
    "toToml" => to_toml: plain,
}

/// As in Helm, a value that TOML cannot hold gives the library's complaint as the text.
fn to_toml(context: &Context, value: Value) -> Result<Str> {
    let mut document = Document {
        text: context.writer(),
        path: Vec::new(),
    };
    let written = match &value.0 {
        Data::Missing(_) | Data::Nil(_) => {
            Err(Error::evaluation("TOML cannot hold a missing value"))
        }
        Data::Map(map) => document.table(map, Depth::default()),
        Data::List(_) => document.inline(&value, Depth::default()),
        _ => Ok(()),
    };
    let complain = |complaint: &str| {
        context.flag(FlawKind::Unwritable);
        Ok(complaint.into())
    };
    match written {
        Err(error) if error.message() == NIL_IN_LIST => complain(NIL_IN_LIST),
        Err(error) => Err(error),
        Ok(()) if value.as_map().is_none() => complain(NOT_A_MAP),
        Ok(()) => Ok(document.text.finish()),
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_nil()
        || value.as_map().is_some_and(Map::is_nil)
        || value.as_list().is_some_and(List::is_nil)
}

fn is_table(value: &Value) -> bool {
    value.as_map().is_some_and(|map| !map.is_nil())
}

struct Document<'a> {
    text: Writer<'a>,
    /// The keys of the table that is being written.
    path: Vec<Key>,
}

type Entries = Vec<(Key, Value)>;

impl Document<'_> {
    /// A map's plain values, and its tables and lists of tables.
    fn partition(&self, map: &Map) -> Result<(Entries, Entries)> {
        let budget = self.text.budget();
        let (mut plain, mut tables) = (Vec::new(), Vec::new());
        for (key, value) in map.entries(budget)? {
            let items = value.as_list().map_or(&[][..], List::items);
            budget.steps(STEPS_PER_VALUE + items.len() / 4)?;
            match is_table(&value) || (!items.is_empty() && items.iter().all(is_table)) {
                true => tables.push((key, value)),
                false => plain.push((key, value)),
            }
        }
        Ok((plain, tables))
    }

    fn table(&mut self, map: &Map, depth: Depth) -> Result<()> {
        let depth = depth.deeper(self.text.budget())?;
        let (plain, tables) = self.partition(map)?;
        for (key, value) in plain.iter().filter(|(_, value)| !is_absent(value)) {
            self.text.fill(b' ', 2 * self.path.len())?;
            self.member(key, value, depth)?;
            self.text.push("\n")?;
        }
        for (key, value) in tables {
            self.path.push(key);
            if let Some(map) = value.as_map() {
                self.header("[", "]", self.path.len() == 1)?;
                self.table(map, depth)?;
            }
            let items = value.as_list().map_or(&[][..], List::items);
            for map in items.iter().filter_map(Value::as_map) {
                self.header("[[", "]]", true)?;
                self.table(map, depth.deeper(self.text.budget())?)?;
            }
            self.path.pop();
        }
        Ok(())
    }

    fn header(&mut self, open: &str, close: &str, stands_apart: bool) -> Result<()> {
        self.text.budget().steps(STEPS_PER_VALUE)?;
        if stands_apart && self.text.len() > 0 {
            self.text.push("\n")?;
        }
        self.text
            .fill(b' ', 2 * self.path.len().saturating_sub(1))?;
        for (index, key) in self.path.iter().enumerate() {
            self.text.push(if index == 0 { open } else { "." })?;
            write_key(&mut self.text, key)?;
        }
        self.text.push(close)?;
        Ok(self.text.push("\n")?)
    }

    fn member(&mut self, key: &[u8], value: &Value, depth: Depth) -> Result<()> {
        write_key(&mut self.text, key)?;
        self.text.push(" = ")?;
        self.inline(value, depth)
    }

    fn inline(&mut self, value: &Value, depth: Depth) -> Result<()> {
        let budget = self.text.budget();
        budget.steps(STEPS_PER_VALUE)?;
        let text = match &value.0 {
            _ if is_absent(value) => return Err(Error::evaluation(NIL_IN_LIST)),
            Data::String(string) => return write_string(&mut self.text, string),
            Data::List(list) => return self.inline_list(list, depth.deeper(budget)?),
            Data::Map(map) => return self.inline_table(map, depth.deeper(budget)?),
            Data::Object(object) => {
                budget.steps(object.held_bytes() / 4)?;
                object_text(&**object)
            }
            Data::Bool(truth) => truth.to_string(),
            Data::Float(float) => budget.steps(STEPS_PER_FLOAT).map(|()| float_text(*float))?,
            _ => value.as_integer().unwrap_or_default().to_string(),
        };
        Ok(self.text.push(text)?)
    }

    fn inline_list(&mut self, list: &List, depth: Depth) -> Result<()> {
        self.text.push("[")?;
        for (index, item) in list.items().iter().enumerate() {
            self.text.push(if index == 0 { "" } else { ", " })?;
            self.inline(item, depth)?;
        }
        Ok(self.text.push("]")?)
    }

    fn inline_table(&mut self, map: &Map, depth: Depth) -> Result<()> {
        let (plain, tables) = self.partition(map)?;
        let present = plain
            .iter()
            .chain(&tables)
            .filter(|(_, value)| !is_absent(value));
        self.text.push("{")?;
        for (index, (key, value)) in present.enumerate() {
            self.text.push(if index == 0 { "" } else { ", " })?;
            self.member(key, value, depth)?;
        }
        Ok(self.text.push("}")?)
    }
}

fn write_key(text: &mut Writer, key: &[u8]) -> Result<()> {
    text.budget().steps(1 + key.len() / 8)?;
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    match !key.is_empty() && key.iter().all(is_bare) {
        true => Ok(text.push(key)?),
        false => write_string(text, key),
    }
}

fn write_string(text: &mut Writer, string: &[u8]) -> Result<()> {
    text.budget().steps(string.len() / 2)?;
    text.push("\"")?;
    for &byte in string {
        match byte {
            b'"' | b'\\' => text.push([b'\\', byte])?,
            b'\x08' => text.push(r"\b")?,
            b'\t' => text.push(r"\t")?,
            b'\n' => text.push(r"\n")?,
            b'\x0c' => text.push(r"\f")?,
            b'\r' => text.push(r"\r")?,
            _ if byte.is_ascii_control() => {
                text.budget().steps(4)?;
                text.push(format!("\\u{byte:04x}"))?;
            }
            _ => text.push([byte])?,
        }
    }
    Ok(text.push("\"")?)
}

fn float_text(float: f64) -> String {
    match float {
        f64::INFINITY => "+inf".to_owned(),
        f64::NEG_INFINITY => "-inf".to_owned(),
        _ if float.is_nan() => "nan".to_owned(),
        _ if float.fract() == 0.0 => format!("{float}.0"),
        _ if float.abs() < 1e-5 => float.to_string(),
        // Of two last digits that are equally near, JSON's writer takes the even one, as Go does.
        _ => serde_json::Value::from(float).to_string(),
    }
}

/// No version or duration has a character that needs an escape.
fn object_text(object: &dyn Object) -> String {
    match (object.type_name(), object.as_integer()) {
        ("time.Time", _) => object.json_text().unwrap_or_default(),
        ("time.Duration", _) | (_, None) => format!("\"{}\"", object.text()),
        (_, Some(number)) => number.to_string(),
    }
}
