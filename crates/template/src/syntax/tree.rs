//! A parsed template.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::HostFunction;
use crate::error::Error;
use crate::functions::Function;
use crate::value::{Key, Value};

/// Added to an offset in shared text, to tell it from any in a template.
pub(crate) const LIBRARY_OFFSET: usize = 1 << 30;

pub(crate) struct Tree {
    pub(crate) source: Rc<str>,
    pub(crate) origin: Origin,
    pub(crate) body: Vec<Node>,
    pub(crate) definitions: BTreeMap<Key, Definition>,
}

pub(crate) struct Definition {
    pub(crate) body: Vec<Node>,
    /// One that holds only space gives way to any other of its name.
    pub(crate) is_blank: bool,
}

/// Whose text a tree was parsed from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Template,
    /// The shared definitions.
    Library,
    /// A run-time value, which no message may quote.
    TplText,
}

/// Bytes of the source.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

pub(crate) enum Node {
    Text(Span),
    /// The offset of its `{{`, and what it prints or declares.
    Action(usize, Pipeline),
    Condition(Condition),
    Range(Box<Loop>),
    Template(Box<Invocation>),
    Break,
    Continue,
}

/// An `if` or a `with`. Its `else if` branches are side by side, so that they do not nest.
pub(crate) struct Condition {
    pub(crate) sets_dot: bool,
    pub(crate) branches: Vec<Branch>,
    pub(crate) otherwise: Vec<Node>,
}

pub(crate) struct Branch {
    pub(crate) pipeline: Pipeline,
    pub(crate) body: Vec<Node>,
}

pub(crate) struct Loop {
    pub(crate) each: Branch,
    pub(crate) otherwise: Vec<Node>,
}

/// A `template` or a `block`.
pub(crate) struct Invocation {
    pub(crate) span: Span,
    pub(crate) name: Key,
    pub(crate) data: Option<Pipeline>,
}

pub(crate) struct Pipeline {
    pub(crate) span: Span,
    pub(crate) variables: Vec<Variable>,
    /// Whether the variables are assigned with `=`, not declared with `:=`.
    pub(crate) assigns: bool,
    pub(crate) commands: Vec<Command>,
}

pub(crate) struct Command {
    pub(crate) span: Span,
    pub(crate) head: Operand,
    pub(crate) arguments: Vec<Operand>,
}

/// A term and the fields that are read from it.
pub(crate) struct Operand {
    pub(crate) span: Span,
    pub(crate) term: Term,
    pub(crate) fields: Vec<Key>,
}

pub(crate) enum Term {
    Dot,
    Nil,
    Variable(Variable),
    /// A string or a boolean.
    Constant(Value),
    Number(Number),
    Function(Callee),
    Pipeline(Box<Pipeline>),
}

/// A variable's name, numbered within its tree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variable(pub(super) usize);

/// A number as written, whose type depends on where it is used.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub(crate) integer: Option<i64>,
    pub(crate) float: f64,
    pub(crate) is_written_as_float: bool,
}

pub(crate) enum Callee {
    Function(Function),
    Host(HostFunction),
    And,
    Or,
    Include,
    Tpl,
    /// A refused function in a shared definition, and why it is refused.
    Refused(&'static str),
}

impl Variable {
    /// `$`.
    pub(crate) const ROOT: Self = Self(0);
}

impl Span {
    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn of(self, source: &str) -> &str {
        source.get(self.range()).unwrap_or_default()
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self {
            end: last.end,
            ..self
        }
    }
}

impl Origin {
    pub(crate) fn place(self, error: Error, span: Span, source: &str) -> Error {
        match self {
            Self::Template => error.in_template(span.range(), source),
            Self::Library => error.in_library(span.range(), source),
            Self::TplText => error.in_tpl_text(span.range(), source),
        }
    }
}

impl Tree {
    /// An offset in its source, as a [`Piece`](crate::Piece) gives it.
    pub(crate) fn piece_source(&self, offset: usize) -> usize {
        match self.origin {
            Origin::Library => LIBRARY_OFFSET + offset,
            Origin::Template | Origin::TplText => offset,
        }
    }

    /// Places an error at `span`, unless it has a place.
    #[cold]
    pub(crate) fn place(&self, error: Error, span: Span) -> Error {
        self.origin.place(error, span, &self.source)
    }
}
