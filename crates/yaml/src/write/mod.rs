//! Writes JSON values as block YAML, laid out as `sigs.k8s.io/yaml` does.
//!
//! libyaml's emitter is not used: it leaves characters above U+FFFF unescaped, and so chooses
//! other styles and folds other lines than Go.

mod order;
mod output;
mod string;
mod style;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use serde_json::{Map, Value};

use crate::{Error, Style, number};
use output::Output;
use string::Role;

const INDENT: usize = 2;
const STEPS_PER_VALUE: usize = 4;
const STEPS_PER_FLOAT: usize = 60;
/// A longer key is written after `? `.
const LONGEST_SIMPLE_KEY: usize = 128;

/// The value as one YAML document, with its final line break.
///
/// As in Go, a string that holds DEL, a C1 control, U+FFFE or U+FFFF is an error; but in a value
/// U+0085 is folded as a line break.
pub fn to_string(value: &Value, budget: &Budget) -> Result<String, Error> {
    write(value, false, budget)
}

/// Like [`to_string`], but those characters are escaped, so every string reads back as it is.
pub fn to_exact_string(value: &Value, budget: &Budget) -> Result<String, Error> {
    write(value, true, budget)
}

fn write(value: &Value, is_exact: bool, budget: &Budget) -> Result<String, Error> {
    let mut writer = Writer {
        output: Output::new(budget),
        budget,
        depth: 0,
        is_exact,
    };
    let indent = if is_block(value) { 0 } else { INDENT };
    writer.value(value, indent)?;
    writer.output.start_line(0)?;
    Ok(writer.output.into_text())
}

fn is_block(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => false,
    }
}

struct Writer<'a> {
    output: Output<'a>,
    budget: &'a Budget,
    depth: usize,
    is_exact: bool,
}

impl Writer<'_> {
    /// Writes a value where the line has got to. Its further lines start at `indent`.
    fn value(&mut self, value: &Value, indent: usize) -> Result<(), Error> {
        self.budget.steps(STEPS_PER_VALUE)?;
        if self.depth == MAX_NESTING && (value.is_array() || value.is_object()) {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        self.depth += 1;
        match value {
            Value::Null => self.output.push("null")?,
            Value::Bool(true) => self.output.push("true")?,
            Value::Bool(false) => self.output.push("false")?,
            Value::Number(value) => {
                if value.is_f64() {
                    self.budget.steps(STEPS_PER_FLOAT)?;
                }
                self.output.push(&number::write(value))?;
            }
            Value::String(text) => self.string(text, Role::Foldable { indent })?,
            Value::Array(items) if items.is_empty() => self.output.push("[]")?,
            Value::Array(items) => self.items(items, indent)?,
            Value::Object(members) if members.is_empty() => self.output.push("{}")?,
            Value::Object(members) => self.members(members, indent)?,
        }
        self.depth -= 1;
        Ok(())
    }

    fn string(&mut self, text: &str, role: Role) -> Result<(), Error> {
        self.budget.steps(STEPS_PER_VALUE + text.len() * 3 / 4)?;
        let text = &*match self.is_exact {
            true => text.into(),
            false => style::as_go_reads_back(text),
        };
        let style = style::choose(text);
        if style == Style::DoubleQuoted && !self.is_exact && text.contains(style::is_refused) {
            return Err(style::unwritable());
        }
        if style == Style::DoubleQuoted {
            self.budget.steps(text.len())?;
        }
        Ok(string::write(&mut self.output, text, style, role)?)
    }

    fn items(&mut self, items: &[Value], indent: usize) -> Result<(), Error> {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.output.start_line(indent)?;
            }
            self.output.push("- ")?;
            self.value(item, indent + INDENT)?;
        }
        Ok(())
    }

    fn members(&mut self, members: &Map<String, Value>, indent: usize) -> Result<(), Error> {
        for (index, (key, value)) in order::sorted(members, self.budget)?.into_iter().enumerate() {
            if index > 0 {
                self.output.start_line(indent)?;
            }
            if !self.is_exact && key.contains(style::NEXT_LINE) {
                return Err(style::unwritable());
            } else if key.len() > LONGEST_SIMPLE_KEY || key.contains(style::is_break) {
                self.explicit_member(key, value, indent)?;
            } else {
                self.simple_member(key, value, indent)?;
            }
        }
        Ok(())
    }

    fn simple_member(&mut self, key: &str, value: &Value, indent: usize) -> Result<(), Error> {
        self.string(key, Role::SimpleKey)?;
        if !is_block(value) {
            self.output.push(": ")?;
            return self.value(value, indent + INDENT);
        }
        // A list's dashes stand directly under its key.
        let indent = indent + if value.is_array() { 0 } else { INDENT };
        self.output.push(":")?;
        self.output.start_line(indent)?;
        self.value(value, indent)
    }

    fn explicit_member(&mut self, key: &str, value: &Value, indent: usize) -> Result<(), Error> {
        let inner = indent + INDENT;
        self.output.push("? ")?;
        self.string(key, Role::Foldable { indent: inner })?;
        self.output.start_line(indent)?;
        self.output.push(": ")?;
        self.value(value, inner)
    }
}
