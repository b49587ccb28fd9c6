//! Finds a function's calls without rendering, with the arguments that are known.

use std::collections::BTreeMap;

use super::{Command, Node, Operand, Pipeline, Span, Term, Tree, Variable};
use crate::Position;
use crate::value::Key;

/// A place where a template calls a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Where the call stands.
    pub position: Position,
    /// Each argument that is a string known without rendering.
    pub arguments: Vec<Option<String>>,
}

/// The string that each variable holds, if it is set once and from a literal.
type Known<'a> = BTreeMap<Variable, Option<&'a str>>;

pub(crate) fn calls(tree: &Tree, name: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    let definitions = tree.definitions.values().map(|definition| &definition.body);
    for body in definitions.chain([&tree.body]) {
        let mut pipelines = Vec::new();
        gather(body, &mut pipelines);
        let search = Search {
            source: &tree.source,
            name,
            known: known_variables(&pipelines),
        };
        for (pipeline, _) in pipelines {
            search.pipeline(pipeline, &mut calls);
        }
    }
    calls.sort_by_key(|call| call.position.offset);
    calls
}

/// The names that `template` and `include` call, where they are known without rendering.
pub(crate) fn called_templates(tree: &Tree) -> Vec<Key> {
    let included = calls(tree, "include").into_iter();
    let included = included.filter_map(|call| call.arguments.into_iter().next()?);
    let mut names = included.map(|name| name.as_bytes().into()).collect();
    let definitions = tree.definitions.values().map(|definition| &definition.body);
    for body in definitions.chain([&tree.body]) {
        gather_invoked(body, &mut names);
    }
    names
}

fn gather_invoked(nodes: &[Node], names: &mut Vec<Key>) {
    for node in nodes {
        match node {
            Node::Template(invocation) => names.push(invocation.name.clone()),
            Node::Condition(condition) => {
                for branch in &condition.branches {
                    gather_invoked(&branch.body, names);
                }
                gather_invoked(&condition.otherwise, names);
            }
            Node::Range(range) => {
                gather_invoked(&range.each.body, names);
                gather_invoked(&range.otherwise, names);
            }
            Node::Text(_) | Node::Action(..) | Node::Break | Node::Continue => {}
        }
    }
}

/// Lists every pipeline, with whether it is a `range`'s.
fn gather<'a>(nodes: &'a [Node], found: &mut Vec<(&'a Pipeline, bool)>) {
    for node in nodes {
        match node {
            Node::Action(_, pipeline) => gather_pipeline(pipeline, false, found),
            Node::Condition(condition) => {
                for branch in &condition.branches {
                    gather_pipeline(&branch.pipeline, false, found);
                    gather(&branch.body, found);
                }
                gather(&condition.otherwise, found);
            }
            Node::Range(range) => {
                gather_pipeline(&range.each.pipeline, true, found);
                gather(&range.each.body, found);
                gather(&range.otherwise, found);
            }
            Node::Template(invocation) => {
                if let Some(data) = &invocation.data {
                    gather_pipeline(data, false, found);
                }
            }
            Node::Text(_) | Node::Break | Node::Continue => {}
        }
    }
}

fn gather_pipeline<'a>(
    pipeline: &'a Pipeline,
    is_range: bool,
    found: &mut Vec<(&'a Pipeline, bool)>,
) {
    found.push((pipeline, is_range));
    for command in &pipeline.commands {
        for operand in [&command.head].into_iter().chain(&command.arguments) {
            if let Term::Pipeline(inner) = &operand.term {
                gather_pipeline(inner, false, found);
            }
        }
    }
}

fn known_variables<'a>(pipelines: &[(&'a Pipeline, bool)]) -> Known<'a> {
    let mut known = Known::from([(Variable::ROOT, None)]);
    for &(pipeline, is_range) in pipelines {
        let literal = pipeline_string(pipeline, &Known::new()).filter(|_| !is_range);
        for &variable in &pipeline.variables {
            known
                .entry(variable)
                .and_modify(|held| *held = None)
                .or_insert(literal);
        }
    }
    known
}

fn pipeline_string<'a>(pipeline: &'a Pipeline, known: &Known<'a>) -> Option<&'a str> {
    command_string(pipeline.commands.last()?, known)
}

fn command_string<'a>(command: &'a Command, known: &Known<'a>) -> Option<&'a str> {
    operand_string(&command.head, known).filter(|_| command.arguments.is_empty())
}

fn operand_string<'a>(operand: &'a Operand, known: &Known<'a>) -> Option<&'a str> {
    match &operand.term {
        _ if !operand.fields.is_empty() => None,
        Term::Constant(value) => value.as_str(),
        Term::Variable(variable) => *known.get(variable)?,
        Term::Pipeline(pipeline) => pipeline_string(pipeline, known),
        _ => None,
    }
}

struct Search<'a> {
    source: &'a str,
    name: &'a str,
    known: Known<'a>,
}

impl<'a> Search<'a> {
    fn pipeline(&self, pipeline: &'a Pipeline, calls: &mut Vec<Call>) {
        let mut piped = None;
        for command in &pipeline.commands {
            if self.is_match(&command.head) && command.head.fields.is_empty() {
                let written = command
                    .arguments
                    .iter()
                    .map(|argument| operand_string(argument, &self.known));
                let arguments = written.chain(piped).map(|known| known.map(str::to_owned));
                calls.push(self.call(command.span, arguments.collect()));
            } else if self.is_match(&command.head) {
                calls.push(self.call(command.head.span, Vec::new()));
            }
            let bare = command
                .arguments
                .iter()
                .filter(|argument| self.is_match(argument));
            calls.extend(bare.map(|argument| self.call(argument.span, Vec::new())));
            piped = Some(command_string(command, &self.known));
        }
    }

    fn is_match(&self, operand: &Operand) -> bool {
        matches!(operand.term, Term::Function(_))
            && operand.span.of(self.source).split('.').next() == Some(self.name)
    }

    fn call(&self, span: Span, arguments: Vec<Option<String>>) -> Call {
        Call {
            position: Position::of(span.range(), self.source),
            arguments,
        }
    }
}
