//! Runs a tree: its text, actions and blocks.

mod call;
mod expression;
mod include;
mod output;
mod variables;

use inlay_budget::{Budget, Limit, MAX_NESTING};

use crate::error::{Error, Result};
use crate::functions::Context;
use crate::syntax::{Condition, Loop, Node, Pipeline, Tree};
use crate::value::{Data, Str, Value};
use crate::{Host, HostFunction, Library, Rendering};
use output::Output;
use variables::Variables;

/// The most blocks, parentheses and template calls that may be open at once. Each has a limit of
/// its own, but their product would overflow the stack.
const MAX_TOTAL_DEPTH: usize = 2 * MAX_NESTING + 20;

struct Evaluator<'a> {
    budget: &'a Budget,
    context: &'a Context,
    host: &'a mut dyn Host,
    host_functions: &'a [HostFunction],
    library: Option<&'a Library>,
    output: Box<Output<'a>>,
    variables: Variables,
    total_depth: usize,
    template_depth: usize,
    within_tpl: bool,
    /// Whether the running text was given to `tpl` from a Secret, which makes all its values secret.
    within_secret_text: bool,
}

/// The trees whose definitions can be called: `tpl` text, then those around it.
struct Definitions<'a> {
    tree: &'a Tree,
    outer: Option<&'a Definitions<'a>>,
}

/// What a node is run with.
#[derive(Clone, Copy)]
struct Scope<'a> {
    tree: &'a Tree,
    definitions: &'a Definitions<'a>,
    dot: &'a Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
}

pub(crate) fn render(
    tree: &Tree,
    host_functions: &[HostFunction],
    library: Option<&Library>,
    dot: Value,
    host: &mut dyn Host,
    budget: &Budget,
) -> Result<Rendering> {
    let context = &Context::new(budget, host.keeps_values_exact());
    let mut evaluator = Evaluator {
        budget,
        context,
        host,
        host_functions,
        library,
        output: Output::new(context.writer()),
        variables: Variables::new(dot.clone()),
        total_depth: 0,
        template_depth: 0,
        within_tpl: false,
        within_secret_text: false,
    };
    let definitions = &Definitions { tree, outer: None };
    let outcome = evaluator.nodes(
        &tree.body,
        &Scope {
            tree,
            definitions,
            dot: &dot.unwrapped(),
        },
    );
    if context.has_changed_json.get() {
        evaluator.host.note_changed_values();
    }
    // Report a limit first: JSON read over budget looks empty, which may have caused the error.
    budget.check().map_err(|limit| {
        outcome
            .as_ref()
            .err()
            .map_or(limit.into(), |error| error.replaced_by(limit))
    })?;
    outcome?;
    evaluator.output.into_rendering(tree, library)
}

impl Evaluator<'_> {
    fn enter(&mut self, depth: usize) -> Result<(), Limit> {
        self.total_depth += depth;
        if self.total_depth > MAX_TOTAL_DEPTH {
            return Err(self.budget.exceed(Limit::Nesting));
        }
        self.budget.steps(1)
    }

    /// An error ends the whole rendering, so only success has to restore any state.
    fn leave(&mut self, depth: usize) {
        self.total_depth -= depth;
    }

    fn nodes(&mut self, nodes: &[Node], scope: &Scope<'_>) -> Result<Flow> {
        self.enter(1)?;
        let mut flow = Flow::Next;
        for node in nodes {
            flow = self.node(node, scope)?;
            if flow != Flow::Next {
                break;
            }
        }
        self.leave(1);
        Ok(flow)
    }

    fn node(&mut self, node: &Node, scope: &Scope<'_>) -> Result<Flow> {
        let next = |()| Flow::Next;
        let (flow, span) = match node {
            Node::Text(span) => (self.output.literal(*span, scope.tree).map(next), *span),
            Node::Action(offset, pipeline) => (
                self.action(*offset, pipeline, scope).map(next),
                pipeline.span,
            ),
            Node::Condition(condition) => return self.condition(condition, scope),
            Node::Range(range) => (self.range(range, scope), range.each.pipeline.span),
            Node::Template(invocation) => {
                (self.invoke(invocation, scope).map(next), invocation.span)
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        };
        flow.map_err(|error| scope.tree.place(error, span))
    }

    fn action(&mut self, offset: usize, pipeline: &Pipeline, scope: &Scope<'_>) -> Result<()> {
        let value = self.pipeline(pipeline, scope)?;
        if pipeline.variables.is_empty() {
            self.output.print(&value, scope.tree.piece_source(offset))?;
        }
        Ok(())
    }

    fn condition(&mut self, condition: &Condition, scope: &Scope<'_>) -> Result<Flow> {
        let mark = self.variables.mark();
        let mut chosen = None;
        for branch in &condition.branches {
            let value = self.pipeline(&branch.pipeline, scope)?;
            if value.is_true() {
                chosen = Some((&branch.body, value));
                break;
            }
        }
        let (body, dot) = match &chosen {
            Some((body, value)) if condition.sets_dot => (*body, value),
            Some((body, _)) => (*body, scope.dot),
            None => (&condition.otherwise, scope.dot),
        };
        let flow = self.nodes(body, &Scope { dot, ..*scope });
        self.variables.release(mark);
        flow
    }

    fn range(&mut self, range: &Loop, scope: &Scope<'_>) -> Result<Flow> {
        let outer_mark = self.variables.mark();
        let pipeline = &range.each.pipeline;
        let subject = self.pipeline(pipeline, scope)?;
        let mark = self.variables.mark();
        let mut has_run = false;
        let provenance = subject.provenance(self.budget);
        for (mut key, item) in iterate(&subject, pipeline.variables.len(), self.budget)? {
            let item = item.inheriting(&provenance, self.budget);
            if subject.as_map().is_some() {
                key = key.inheriting(&provenance, self.budget);
            }
            has_run = true;
            self.budget.steps(1)?;
            self.variables
                .set_for_iteration(pipeline, key, &item, self.budget)?;
            let flow = self.nodes(
                &range.each.body,
                &Scope {
                    dot: &item,
                    ..*scope
                },
            )?;
            self.variables.release(mark);
            if flow == Flow::Break {
                break;
            }
        }
        let flow = if has_run {
            Flow::Next
        } else {
            self.nodes(&range.otherwise, scope)?
        };
        self.variables.release(outer_mark);
        // As in Go, `break` in the `else` part ends this range, but `continue` goes to the outer one.
        Ok(if flow == Flow::Continue {
            flow
        } else {
            Flow::Next
        })
    }
}

type Iteration<'a> = Box<dyn Iterator<Item = (Value, Value)> + 'a>;

/// The keys and items that `range` visits.
fn iterate<'a>(subject: &'a Value, variables: usize, budget: &Budget) -> Result<Iteration<'a>> {
    let count_to = |end: i128, typed: fn(i64) -> Value| -> Result<Iteration<'a>> {
        if variables > 1 {
            return Err(Error::evaluation("range over a number takes one variable"));
        }
        let numbers = 0..i64::try_from(end).unwrap_or(i64::MAX);
        Ok(Box::new(
            numbers.map(move |number| (Value::missing(), typed(number))),
        ))
    };
    budget.steps(2)?;
    match &subject.0 {
        Data::Missing(_) | Data::Nil(_) => Ok(Box::new(std::iter::empty())),
        Data::List(list) => {
            let items = list.items().iter().enumerate();
            Ok(Box::new(items.map(|(index, item)| {
                (Value::size(index), item.clone().contained())
            })))
        }
        Data::Map(map) => {
            let entries = map.entries(budget)?.into_iter();
            Ok(Box::new(entries.map(|(key, item)| {
                (Str::from(key).into(), item.contained())
            })))
        }
        Data::Int(end) => count_to((*end).into(), Value::int),
        Data::Int64(end) => count_to((*end).into(), Value::from),
        Data::Uint8(end) => count_to((*end).into(), |number| Data::Uint8(number as u8).into()),
        Data::Uint64(end) => count_to((*end).into(), |number| number.unsigned_abs().into()),
        _ => Err(Error::evaluation(format!(
            "cannot range over {}",
            subject.described()
        ))),
    }
}
