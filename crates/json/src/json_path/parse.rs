//! Reads the text of a JSONPath.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;

use serde_json::Value;

use super::step::{Comparison, Operand, Step};
use crate::{Json, Kind};

const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

/// Text that is not a JSONPath. It displays as one line, which quotes the part that was not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathError {
    rest: String,
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cannot read the path at {:?}; it is written as for kubectl's jsonpath, such as \
             .data.ca\\.crt or .status.conditions[?(@.type==\"Ready\")].status",
            self.rest
        )
    }
}

impl std::error::Error for PathError {}

pub(super) fn steps(text: &str) -> Result<Vec<Step>, PathError> {
    let whole = text.trim();
    let inside = whole.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    let inside = inside.unwrap_or(whole).trim();
    let mut parser = Parser {
        rest: inside.strip_prefix(['$', '@']).unwrap_or(inside),
        in_filter: false,
    };
    match parser.path() {
        Some(steps) if parser.rest.is_empty() => Ok(steps),
        _ => Err(PathError {
            rest: parser.rest.to_owned(),
        }),
    }
}

struct Parser<'t> {
    rest: &'t str,
    /// Filters do not nest, which bounds the recursion.
    in_filter: bool,
}

impl Parser<'_> {
    fn path(&mut self) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            if self.eat("[") {
                steps.push(self.brackets()?);
                continue;
            } else if self.eat("..") {
                steps.push(Step::Descendants);
            } else if !self.eat(".") {
                return Some(steps);
            }
            match self.name() {
                name if name == "*" => steps.push(Step::Children),
                name if name.is_empty() => {}
                name => steps.push(Step::Field(name)),
            }
        }
    }

    fn name(&mut self) -> String {
        let mut name = String::new();
        let mut characters = self.rest.chars();
        while let Some(character) = characters.next() {
            let ends_operand = self.in_filter && "=!<>)".contains(character);
            if character.is_whitespace() || ".,[]{}$@".contains(character) || ends_operand {
                break;
            }
            name.extend(match character {
                '\\' => characters.next(),
                plain => Some(plain),
            });
            self.rest = characters.as_str();
        }
        name
    }

    fn brackets(&mut self) -> Option<Step> {
        if !self.in_filter && self.eat("?(") {
            self.in_filter = true;
            let filter = self.filter();
            self.in_filter = false;
            return filter.filter(|_| self.eat_token(")]"));
        }
        let mut steps = vec![self.subscript()?];
        while self.eat_token(",") {
            steps.push(self.subscript()?);
        }
        self.eat_token("]").then_some(Step::Union(steps))
    }

    fn subscript(&mut self) -> Option<Step> {
        if self.eat_token("*") {
            return Some(Step::Children);
        }
        if let Some(name) = self.quoted() {
            return Some(Step::Field(name));
        }
        let start = self.integer();
        if !self.eat(":") {
            return start.map(Step::Index);
        }
        let end = self.integer();
        let stride = if self.eat(":") { self.integer() } else { None };
        let stride = usize::try_from(stride.unwrap_or(1)).ok();
        let stride = stride.filter(|&stride| stride > 0)?;
        Some(Step::Slice { start, end, stride })
    }

    fn filter(&mut self) -> Option<Step> {
        let path = self.eat_token("@").then(|| self.path())??;
        let Some((_, passing)) = OPERATORS.iter().find(|(sign, _)| self.eat_token(sign)) else {
            return Some(Step::Filter(path, None));
        };
        let right = if self.eat_token("@") {
            Operand::Path(self.path()?)
        } else if let Some(text) = self.quoted() {
            Operand::Literal(Json::from(&Value::from(text)))
        } else {
            let (word, rest) = self.rest.split_at_checked(self.rest.find(')')?)?;
            let literal = Json::parse(word.to_owned()).ok()?;
            self.rest = rest;
            matches!(literal.kind(), Kind::Number | Kind::Boolean)
                .then_some(Operand::Literal(literal))?
        };
        Some(Step::Filter(path, Some(Comparison { passing, right })))
    }

    fn quoted(&mut self) -> Option<String> {
        let mut characters = self.rest.chars();
        let quote = characters.next().filter(|&c| c == '\'' || c == '"')?;
        let mut text = String::new();
        loop {
            match characters.next()? {
                '\\' => text.push(characters.next()?),
                closing if closing == quote => break,
                plain => text.push(plain),
            }
        }
        self.rest = characters.as_str();
        Some(text)
    }

    fn integer(&mut self) -> Option<i64> {
        let end = self.rest.find(|c: char| c != '-' && !c.is_ascii_digit())?;
        let (digits, rest) = self.rest.split_at_checked(end)?;
        let number = digits.parse().ok()?;
        self.rest = rest;
        Some(number)
    }

    fn eat(&mut self, expected: &str) -> bool {
        let rest = self.rest.strip_prefix(expected);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Like [`Parser::eat`], where spaces may come first.
    fn eat_token(&mut self, expected: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat(expected)
    }
}
