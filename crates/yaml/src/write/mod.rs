//! Writes JSON values as block YAML, laid out as `sigs.k8s.io/yaml` does.
//!
//! libyaml's emitter is not used: it leaves characters above U+FFFF unescaped, and so chooses
//! other styles and folds other lines than Go.

mod order;
mod output;
mod source;
mod string;
mod style;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use serde_json::{Number, Value};

use crate::{Error, Style, number};
use order::Member;
use output::Output;
pub(crate) use source::JsonSource;
pub use source::{Sink, Source, View};
use string::Role;

const INDENT: usize = 2;
const STEPS_PER_VALUE: usize = 2;
const STEPS_PER_INTEGER: usize = 4;
const STEPS_PER_FLOAT: usize = 60;
/// Finding out whether a string would be read back as a number or a date.
const STEPS_PER_NUMBER_LIKE: usize = 8;
/// A longer key is written after `? `.
const LONGEST_SIMPLE_KEY: usize = 128;

/// The value as one YAML document, with its final line break.
///
/// As in Go, a string that holds DEL, a C1 control, U+FFFE or U+FFFF is an error; but in a value
/// U+0085 is folded as a line break.
pub fn to_string(value: &Value, budget: &Budget) -> Result<String, Error> {
    write_from(&JsonSource, value, false, budget)
}

/// Like [`to_string`], for a value of any type. With `is_exact` those characters are escaped, so
/// every string reads back as it is.
pub fn write_from<S: Source>(
    source: &S,
    value: &S::Value,
    is_exact: bool,
    budget: &Budget,
) -> Result<String, Error> {
    let mut writer = Writer {
        source,
        output: Output::new(budget),
        budget,
        depth: 0,
        is_exact,
    };
    writer.value(value, After::Nothing)?;
    writer.output.start_line(0)?;
    Ok(writer.output.into_text())
}

/// What stands before a value on its line, and at which column.
#[derive(Clone, Copy)]
enum After {
    Nothing,
    /// `- `, or the `: ` of a key that was written after `? `.
    Indicator(usize),
    /// A key and its colon.
    Key(usize),
}

struct Writer<'a, S> {
    source: &'a S,
    output: Output<'a>,
    budget: &'a Budget,
    depth: usize,
    is_exact: bool,
}

impl<S: Source> Writer<'_, S> {
    fn value(&mut self, value: &S::Value, after: After) -> Result<(), Error> {
        self.budget.steps(STEPS_PER_VALUE)?;
        let source = self.source;
        source.show(value, &mut |view| self.view(view, after))
    }

    fn view(&mut self, view: View<'_, S::Value>, after: After) -> Result<(), Error> {
        if self.depth == MAX_NESTING && matches!(view, View::List(_) | View::Map(_)) {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        let indent = self.open(&view, after)?;
        self.depth += 1;
        match view {
            View::Null => self.output.push("null")?,
            View::Bool(true) => self.output.push("true")?,
            View::Bool(false) => self.output.push("false")?,
            View::Number(number) => self.number(&number)?,
            View::String(text) => self.string(text, Role::Foldable { indent })?,
            View::List([]) => self.output.push("[]")?,
            View::List(items) => self.items(items, indent)?,
            View::Map(members) if members.is_empty() => self.output.push("{}")?,
            View::Map(members) => self.members(members, indent)?,
            View::Unwritable => return Err(Error::new("JSON has no form for this value")),
        }
        self.depth -= 1;
        Ok(())
    }

    /// Moves to where the value starts, and gives the column of its further lines.
    fn open(&mut self, view: &View<'_, S::Value>, after: After) -> Result<usize, Limit> {
        // A list's dashes stand directly under its key.
        let block_indent = match view {
            View::List([_, ..]) => Some(0),
            View::Map(members) if !members.is_empty() => Some(INDENT),
            _ => None,
        };
        Ok(match (after, block_indent) {
            (After::Nothing, Some(_)) => 0,
            (After::Nothing, None) => INDENT,
            (After::Indicator(column), _) => column + INDENT,
            (After::Key(column), None) => {
                self.output.push_char(' ')?;
                column + INDENT
            }
            (After::Key(column), Some(indent)) => {
                self.output.start_line(column + indent)?;
                column + indent
            }
        })
    }

    fn number(&mut self, number: &Number) -> Result<(), Limit> {
        self.budget.steps(match number.is_f64() {
            true => STEPS_PER_FLOAT,
            false => STEPS_PER_INTEGER,
        })?;
        self.output.push(&number::write(number))
    }

    fn string(&mut self, text: &str, role: Role) -> Result<(), Error> {
        self.budget.scan(2 * text.len())?;
        if !text.starts_with(|first: char| first.is_ascii_alphabetic()) {
            self.budget.steps(STEPS_PER_NUMBER_LIKE)?;
        }
        let text = &*match self.is_exact {
            true => text.into(),
            false => style::as_go_reads_back(text),
        };
        let style = style::choose(text);
        if style == Style::DoubleQuoted && !self.is_exact && text.contains(style::is_refused) {
            return Err(style::unwritable());
        }
        Ok(string::write(&mut self.output, text, style, role)?)
    }

    fn items(&mut self, items: &[S::Value], indent: usize) -> Result<(), Error> {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.output.start_line(indent)?;
            }
            self.output.push("- ")?;
            self.value(item, After::Indicator(indent))?;
        }
        Ok(())
    }

    fn members(&mut self, members: Vec<Member<'_, S::Value>>, indent: usize) -> Result<(), Error> {
        for (index, (key, value)) in order::sorted(members, self.budget)?.iter().enumerate() {
            if index > 0 {
                self.output.start_line(indent)?;
            }
            if !self.is_exact && key.contains(style::NEXT_LINE) {
                return Err(style::unwritable());
            } else if key.len() > LONGEST_SIMPLE_KEY || key.contains(style::is_break) {
                self.explicit_member(key, value, indent)?;
            } else {
                self.string(key, Role::SimpleKey)?;
                self.output.push_char(':')?;
                self.value(value, After::Key(indent))?;
            }
        }
        Ok(())
    }

    fn explicit_member(&mut self, key: &str, value: &S::Value, indent: usize) -> Result<(), Error> {
        let inner = indent + INDENT;
        self.output.push("? ")?;
        self.string(key, Role::Foldable { indent: inner })?;
        self.output.start_line(indent)?;
        self.output.push(": ")?;
        self.value(value, After::Indicator(indent))
    }
}
