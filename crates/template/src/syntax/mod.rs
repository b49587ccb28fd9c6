//! From a template's source to its tree.

mod calls;
mod lexer;
mod literal;
mod outline;
mod parser;
mod pipeline;
mod tree;

pub use calls::Call;
pub(crate) use calls::{called_templates, calls};
pub(crate) use outline::{Outline, outline};
pub(crate) use parser::{check_library, parse, parse_definition};
pub(crate) use tree::{
    Branch, Callee, Command, Condition, Invocation, LIBRARY_OFFSET, Loop, Node, Number, Operand,
    Origin, Pipeline, Span, Term, Tree, Variable,
};
