//! Parses what stands inside an action: declarations, commands and operands.

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Callee, Command, Operand, Origin, Pipeline, Span, Term, Variable, literal};
use crate::error::{Error, Result};
use crate::functions;
use crate::value::Key;

/// The steps of finding a function or a variable by its name.
const LOOKUP_STEPS: usize = 8;
const EVALUATOR_FUNCTIONS: [&str; 4] = ["and", "or", "include", "tpl"];
const KEYWORDS: [&str; 10] = [
    "if", "else", "end", "range", "with", "define", "template", "block", "break", "continue",
];

impl Parser<'_> {
    /// A pipeline that runs to the end of the action. `opening` is what stands before it.
    pub(super) fn whole_pipeline(
        &mut self,
        opening: Span,
        most_variables: usize,
    ) -> Result<Pipeline> {
        let pipeline = self.pipeline(opening, most_variables)?;
        match self.token.kind {
            Kind::CloseAction => Ok(pipeline),
            _ => Err(self.error(self.token.span, "no parenthesis is open here")),
        }
    }

    pub(super) fn string(&self, span: Span) -> Result<Vec<u8>> {
        literal::string(self.text(span)).ok_or_else(|| {
            self.error(
                span,
                "the string holds an unknown escape; double the backslash, or use backquotes",
            )
        })
    }

    fn pipeline(&mut self, opening: Span, most_variables: usize) -> Result<Pipeline> {
        let mut pipeline = Pipeline {
            span: self.token.span,
            variables: Vec::new(),
            assigns: false,
            commands: Vec::with_capacity(1),
        };
        self.declarations(&mut pipeline, most_variables)?;
        while !self.is_at_closing() {
            self.command(&mut pipeline.commands)?;
        }
        if pipeline.commands.is_empty() {
            return Err(self.error(opening.to(self.token.span), "a value is needed here"));
        }
        pipeline.span = pipeline.span.to(self.previous);
        Ok(pipeline)
    }

    fn is_at_closing(&self) -> bool {
        matches!(self.token.kind, Kind::CloseAction | Kind::CloseParenthesis)
    }

    fn declarations(&mut self, pipeline: &mut Pipeline, most: usize) -> Result<()> {
        while self.token.kind == Kind::Variable {
            let operator = self.lexer.clone().token()?;
            if !matches!(operator.kind, Kind::Declare | Kind::Assign | Kind::Comma) {
                break;
            }
            let name = self.advance()?.span;
            self.advance()?;
            let variable = self.variable(name)?;
            pipeline.variables.push(variable);
            self.in_scope.push(variable);
            if operator.kind != Kind::Comma {
                pipeline.assigns = operator.kind == Kind::Assign;
                break;
            }
            if pipeline.variables.len() == most || self.token.kind != Kind::Variable {
                return Err(self.error(
                    name.to(operator.span),
                    "only range declares two variables, and nothing more",
                ));
            }
        }
        Ok(())
    }

    /// Adds a command to those before it, and takes the `|` after it.
    fn command(&mut self, commands: &mut Vec<Command>) -> Result<()> {
        let head = self.operand()?;
        if !commands.is_empty() && head.is_constant_or_dot() {
            return Err(self.error(head.span, "only a function can follow |"));
        }
        let mut arguments = Vec::new();
        while !self.is_at_closing() && self.token.kind != Kind::Pipe {
            if !self.token.follows_space {
                return Err(self.unexpected(self.token));
            }
            arguments.push(self.operand()?);
        }
        commands.push(Command {
            span: head.span.to(self.previous),
            head,
            arguments,
        });
        if self.token.kind == Kind::Pipe {
            self.advance()?;
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<Operand> {
        let first = self.advance()?;
        let term = match first.kind {
            Kind::OpenParenthesis => self.parenthesised(first.span)?,
            _ => self.term(first)?,
        };
        self.with_fields(first, term)
    }

    fn parenthesised(&mut self, opening: Span) -> Result<Term> {
        self.enter()?;
        let pipeline = self.pipeline(opening, 1)?;
        self.leave();
        match self.advance()?.kind {
            Kind::CloseParenthesis => Ok(Term::Pipeline(Box::new(pipeline))),
            _ => Err(self.error(opening.to(pipeline.span), "the parenthesis is not closed")),
        }
    }

    fn with_fields(&mut self, first: Token, term: Term) -> Result<Operand> {
        let mut operand = Operand {
            span: first.span,
            term,
            fields: Vec::new(),
        };
        if first.kind == Kind::Field {
            operand.fields.push(self.field_name(first.span));
        }
        while self.token.kind == Kind::Field && !self.token.follows_space {
            if operand.is_constant_or_dot() {
                return Err(self.error(
                    first.span.to(self.token.span),
                    "a field cannot be read like this",
                ));
            }
            let field = self.advance()?.span;
            operand.fields.push(self.field_name(field));
        }
        operand.span = first.span.to(self.previous);
        Ok(operand)
    }

    fn field_name(&self, span: Span) -> Key {
        self.text(span).trim_start_matches('.').as_bytes().into()
    }

    fn term(&mut self, token: Token) -> Result<Term> {
        let Token { kind, span, .. } = token;
        let text = self.text(span);
        let number = |number: Option<_>, cause| {
            number
                .map(Term::Number)
                .ok_or_else(|| self.error(span, cause))
        };
        match (kind, text) {
            (Kind::Dot | Kind::Field, _) => Ok(Term::Dot),
            (Kind::String, _) => Ok(Term::Constant(self.string(span)?.into())),
            (Kind::Character, _) => number(
                literal::character(text),
                "single quotes hold one character; a string takes double quotes",
            ),
            (Kind::Number, _) if text.ends_with('i') => {
                Err(self.error(span, "complex numbers are not supported"))
            }
            (Kind::Number, _) => number(
                literal::number(text),
                "not a number, or one that is too large",
            ),
            (Kind::Variable, _) => self.declared_variable(span).map(Term::Variable),
            (Kind::Word, "nil") => Ok(Term::Nil),
            (Kind::Word, "true" | "false") => Ok(Term::Constant((text == "true").into())),
            (Kind::Word, _) if !KEYWORDS.contains(&text) => self.callee(span).map(Term::Function),
            _ => Err(self.unexpected(token)),
        }
    }

    fn unexpected(&self, token: Token) -> Error {
        let advice = match token.kind {
            Kind::Assign => "; to compare, use eq",
            Kind::Comma => "; arguments are separated by spaces",
            Kind::Number if self.text(token.span).starts_with('.') => {
                "; to read an item, use index"
            }
            Kind::OpenParenthesis | Kind::String => "; put a space before it",
            _ => "",
        };
        self.error(token.span, &format!("not expected here{advice}"))
    }

    fn variable(&mut self, span: Span) -> Result<Variable> {
        self.lexer.budget.steps(LOOKUP_STEPS)?;
        let next = Variable(self.variable_names.len() + 1);
        Ok(match self.text(span) {
            "$" => Variable::ROOT,
            name => *self.variable_names.entry(name).or_insert(next),
        })
    }

    fn declared_variable(&mut self, span: Span) -> Result<Variable> {
        let variable = self.variable(span)?;
        if variable == Variable::ROOT {
            return Ok(variable);
        }
        let distance = self
            .in_scope
            .iter()
            .rev()
            .position(|&known| known == variable);
        let distance = distance
            .ok_or_else(|| self.error(span, "no variable of this name is declared here"))?;
        self.lexer.budget.steps(distance / 16)?;
        Ok(variable)
    }

    fn callee(&self, span: Span) -> Result<Callee> {
        self.lexer.budget.steps(LOOKUP_STEPS)?;
        let name = self.text(span);
        let hosted = self
            .host_functions
            .iter()
            .find(|function| function.name == name);
        match (name, hosted) {
            (_, Some(function)) => Ok(Callee::Host(*function)),
            ("and", _) => Ok(Callee::And),
            ("or", _) => Ok(Callee::Or),
            ("include", _) => Ok(Callee::Include),
            ("tpl", _) => Ok(Callee::Tpl),
            _ => functions::find(name)
                .map(Callee::Function)
                .or_else(|| {
                    let is_shared = self.lexer.origin == Origin::Library;
                    functions::why_left_out(name)
                        .filter(|_| is_shared)
                        .map(Callee::Refused)
                })
                .ok_or_else(|| self.unknown_function(span)),
        }
    }

    #[cold]
    fn unknown_function(&self, span: Span) -> Error {
        let name = self.text(span);
        if let Some(reason) = functions::why_left_out(name) {
            return self.error(span, &format!("this function is not available: {reason}"));
        }
        let hosted = self.host_functions.iter().map(|function| function.name);
        let known = hosted
            .chain(functions::names())
            .chain(EVALUATOR_FUNCTIONS)
            .chain(KEYWORDS)
            .chain(["true", "false"]);
        let advice =
            inlay_suggest::nearest(name, known).map(|near| format!("; did you mean {near}?"));
        self.error(
            span,
            &format!("unknown function{}", advice.unwrap_or_default()),
        )
    }
}

impl Operand {
    fn is_constant_or_dot(&self) -> bool {
        self.fields.is_empty()
            && matches!(
                self.term,
                Term::Dot | Term::Nil | Term::Constant(_) | Term::Number(_)
            )
    }
}
