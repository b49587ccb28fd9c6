//! Parses text, actions and blocks.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};

use super::lexer::{Item, Kind, Lexer, Token};
use super::tree::Definition;
use super::{Branch, Condition, Invocation, Loop, Node, Origin, Span, Tree, Variable};
use crate::HostFunction;
use crate::error::{Error, Result};
use crate::value::Key;

pub(super) struct Parser<'a> {
    pub(super) lexer: Lexer<'a>,
    pub(super) host_functions: &'a [HostFunction],
    /// The next token of the action that is being read.
    pub(super) token: Token,
    /// The token before it.
    pub(super) previous: Span,
    pub(super) variable_names: BTreeMap<&'a str, Variable>,
    pub(super) in_scope: Vec<Variable>,
    definitions: BTreeMap<Key, Definition>,
    depth: usize,
    in_range: bool,
}

/// What ended a list of nodes. After an `else`, the rest of its action has not been read.
enum Ending {
    Source,
    End(Span),
    Else(Span),
}

pub(crate) fn parse(
    source: &str,
    origin: Origin,
    host_functions: &[HostFunction],
    budget: &Budget,
) -> Result<Tree> {
    budget.scan(source.len().saturating_mul(3))?;
    // The tree keeps the source, and a copy of its names and strings.
    budget.allocate(source.len().saturating_mul(2))?;
    let mut parser = Parser::new(Lexer::new(source, 0, origin, budget), host_functions);
    let body = parser.whole_source()?;
    Ok(parser.into_tree(source.into(), body))
}

/// Parses the one `define` that starts at `offset` in shared text.
pub(crate) fn parse_definition(
    source: &Rc<str>,
    offset: usize,
    host_functions: &[HostFunction],
    budget: &Budget,
) -> Result<Tree> {
    let mut parser = Parser::new(
        Lexer::new(source, offset, Origin::Library, budget),
        host_functions,
    );
    let mut body = Vec::new();
    let parsed = parser.lexer.item().and_then(|item| match item {
        Item::OpenAction(opening) => parser.action(opening, &mut body).map(drop),
        Item::Text(_) | Item::End => Ok(()),
    });
    parsed.map_err(|error| Origin::Library.place(error, parser.token.span, source))?;
    let length = parser.token.span.end.saturating_sub(offset);
    budget.scan(3 * length)?;
    budget.allocate(length)?;
    Ok(parser.into_tree(Rc::clone(source), body))
}

/// Parses all of shared text. As in Helm, plain text between its definitions is ignored.
pub(crate) fn check_library(
    source: &str,
    host_functions: &[HostFunction],
    budget: &Budget,
) -> Result<()> {
    budget.scan(source.len().saturating_mul(3))?;
    budget.allocate(source.len())?;
    let mut parser = Parser::new(
        Lexer::new(source, 0, Origin::Library, budget),
        host_functions,
    );
    let stray = parser.whole_source()?.iter().find_map(|node| match node {
        Node::Action(_, pipeline) => Some(pipeline.span),
        Node::Condition(condition) => Some(condition.branches.first()?.pipeline.span),
        Node::Range(range) => Some(range.each.pipeline.span),
        Node::Template(invocation) => Some(invocation.span),
        Node::Text(_) | Node::Break | Node::Continue => None,
    });
    stray.map_or(Ok(()), |span| {
        Err(parser.error(span, "this would never run; put it inside a define"))
    })
}

impl<'a> Parser<'a> {
    fn new(lexer: Lexer<'a>, host_functions: &'a [HostFunction]) -> Self {
        let start = Span { start: 0, end: 0 };
        Self {
            lexer,
            host_functions,
            token: Token {
                kind: Kind::CloseAction,
                span: start,
                follows_space: false,
            },
            previous: start,
            variable_names: BTreeMap::new(),
            in_scope: Vec::new(),
            definitions: BTreeMap::new(),
            depth: 0,
            in_range: false,
        }
    }

    fn whole_source(&mut self) -> Result<Vec<Node>> {
        match self.nodes() {
            Ok((body, Ending::Source)) => Ok(body),
            Ok((_, Ending::End(span) | Ending::Else(span))) => {
                Err(self.error(span, "no if, range or with is open here"))
            }
            Err(error) => Err(self
                .lexer
                .origin
                .place(error, self.token.span, self.lexer.source)),
        }
    }

    fn into_tree(self, source: Rc<str>, body: Vec<Node>) -> Tree {
        Tree {
            source,
            origin: self.lexer.origin,
            body,
            definitions: self.definitions,
        }
    }

    pub(super) fn error(&self, span: Span, cause: &str) -> Error {
        self.lexer.error(span, cause)
    }

    pub(super) fn text(&self, span: Span) -> &'a str {
        span.of(self.lexer.source)
    }

    /// Takes the next token. The one that closes the action is never passed.
    pub(super) fn advance(&mut self) -> Result<Token> {
        let taken = self.token;
        if taken.kind != Kind::CloseAction {
            self.previous = taken.span;
            self.token = self.lexer.token()?;
        }
        Ok(taken)
    }

    pub(super) fn enter(&mut self) -> Result<(), Limit> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.lexer.budget.exceed(Limit::Nesting));
        }
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
    }

    fn expect_close(&self) -> Result<()> {
        match self.token.kind {
            Kind::CloseAction => Ok(()),
            _ => Err(self.error(self.token.span, "expected }} instead")),
        }
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Ending)> {
        let mut nodes = Vec::new();
        loop {
            match self.lexer.item()? {
                Item::End => return Ok((nodes, Ending::Source)),
                Item::Text(span) => nodes.push(Node::Text(span)),
                Item::OpenAction(opening) => {
                    if let Some(ending) = self.action(opening, &mut nodes)? {
                        return Ok((nodes, ending));
                    }
                }
            }
        }
    }

    /// Adds an action to `nodes`, unless it ends them.
    fn action(&mut self, opening: Span, nodes: &mut Vec<Node>) -> Result<Option<Ending>> {
        self.token = self.lexer.token()?;
        let first = self.token.span;
        let node = match self.text(first) {
            "end" => return self.lone_keyword().map(|()| Some(Ending::End(first))),
            "else" => return self.advance().map(|_| Some(Ending::Else(first))),
            "define" => return self.define().map(|()| None),
            "if" | "with" => self.condition(),
            "range" => self.range(),
            "template" | "block" => self.invocation(),
            "break" => self.jump(Node::Break),
            "continue" => self.jump(Node::Continue),
            _ => self
                .whole_pipeline(opening, 1)
                .map(|pipeline| Node::Action(opening.start, pipeline)),
        };
        nodes.push(node?);
        Ok(None)
    }

    fn lone_keyword(&mut self) -> Result<()> {
        self.advance()?;
        self.expect_close()
    }

    fn jump(&mut self, node: Node) -> Result<Node> {
        if !self.in_range {
            return Err(self.error(self.token.span, "allowed only inside range"));
        }
        self.lone_keyword().map(|()| node)
    }

    fn body(&mut self) -> Result<(Vec<Node>, Ending)> {
        self.enter()?;
        let body = self.nodes();
        self.leave();
        body
    }

    fn condition(&mut self) -> Result<Node> {
        let keyword = self.token.span;
        let scope = self.in_scope.len();
        let mut branches = Vec::with_capacity(1);
        let ending = loop {
            let start = self.advance()?.span;
            let pipeline = self.whole_pipeline(start, 1)?;
            let (body, ending) = self.body()?;
            branches.push(Branch { pipeline, body });
            if !matches!(ending, Ending::Else(_))
                || self.text(self.token.span) != self.text(keyword)
            {
                break ending;
            }
        };
        let otherwise = self.otherwise(keyword, ending)?;
        self.in_scope.truncate(scope);
        Ok(Node::Condition(Condition {
            sets_dot: self.text(keyword) == "with",
            branches,
            otherwise,
        }))
    }

    fn range(&mut self) -> Result<Node> {
        let keyword = self.advance()?.span;
        let scope = self.in_scope.len();
        let pipeline = self.whole_pipeline(keyword, 2)?;
        let was_in_range = mem::replace(&mut self.in_range, true);
        let (body, ending) = self.body()?;
        self.in_range = was_in_range;
        let otherwise = self.otherwise(keyword, ending)?;
        self.in_scope.truncate(scope);
        Ok(Node::Range(Box::new(Loop {
            each: Branch { pipeline, body },
            otherwise,
        })))
    }

    /// Reads the `else` part of the block that `keyword` opened, if `ending` starts one.
    fn otherwise(&mut self, keyword: Span, ending: Ending) -> Result<Vec<Node>> {
        if let Ending::Else(_) = ending {
            self.expect_close()?;
            return self.body_to_end(keyword);
        }
        self.expect_end(keyword, ending).map(|()| Vec::new())
    }

    fn body_to_end(&mut self, keyword: Span) -> Result<Vec<Node>> {
        let (body, ending) = self.body()?;
        self.expect_end(keyword, ending).map(|()| body)
    }

    fn expect_end(&self, keyword: Span, ending: Ending) -> Result<()> {
        match ending {
            Ending::End(_) => Ok(()),
            Ending::Else(span) => Err(self.error(span, "expected {{ end }} instead")),
            Ending::Source => Err(self.error(keyword, "the block has no {{ end }}")),
        }
    }

    fn template_name(&mut self) -> Result<Key> {
        if self.token.kind != Kind::String {
            let cause = "expected a template's name in quotes; include takes a computed one";
            return Err(self.error(self.token.span, cause));
        }
        let literal = self.advance()?.span;
        Ok(self.string(literal)?.into())
    }

    fn invocation(&mut self) -> Result<Node> {
        let keyword = self.advance()?.span;
        let is_block = self.text(keyword) == "block";
        let name = self.template_name()?;
        let span = keyword.to(self.previous);
        let has_data = is_block || self.token.kind != Kind::CloseAction;
        let data = has_data.then(|| self.whole_pipeline(span, 1)).transpose()?;
        if is_block {
            self.definition(name.clone(), span)?;
        }
        Ok(Node::Template(Box::new(Invocation { span, name, data })))
    }

    fn define(&mut self) -> Result<()> {
        let keyword = self.advance()?.span;
        if self.depth > 0 {
            return Err(self.error(keyword, "not allowed inside a block"));
        }
        let name = self.template_name()?;
        self.expect_close()?;
        self.definition(name, keyword.to(self.previous))
    }

    fn definition(&mut self, name: Key, heading: Span) -> Result<()> {
        let outer = (mem::take(&mut self.in_scope), mem::take(&mut self.in_range));
        let body = self.body_to_end(heading)?;
        (self.in_scope, self.in_range) = outer;
        let is_blank = body
            .iter()
            .all(|node| matches!(node, Node::Text(span) if self.text(*span).trim().is_empty()));
        if self
            .definitions
            .get(&name)
            .is_none_or(|earlier| earlier.is_blank)
        {
            self.definitions.insert(name, Definition { body, is_blank });
        } else if !is_blank {
            return Err(self.error(heading, "a template of this name is already defined"));
        }
        Ok(())
    }
}
