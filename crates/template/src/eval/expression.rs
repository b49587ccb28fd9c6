//! Evaluates pipelines, operands and fields.

use std::slice;

use super::call::Arguments;
use super::{Evaluator, Scope};
use crate::error::{Error, Result};
use crate::syntax::{Number, Operand, Origin, Pipeline, Term};
use crate::value::{Data, Key, Map, Provenance, Value};

/// A call in parentheses takes twice the stack of a block.
const PARENTHESIS_DEPTH: usize = 2;

impl Evaluator<'_> {
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, scope: &Scope<'_>) -> Result<Value> {
        self.budget.steps(1)?;
        let mut piped = None;
        let mut so_far = None;
        for command in &pipeline.commands {
            let span = so_far.get_or_insert(command.span).to(command.span);
            let arguments = Arguments {
                written: &command.arguments,
                piped: piped.as_ref(),
            };
            let value = match command.head.term {
                Term::Nil => Err(Error::evaluation("nil can only be an argument")),
                _ => self.operand(&command.head, arguments, scope),
            };
            piped = Some(
                value
                    .map_err(|error| scope.tree.place(error, span))?
                    .unwrapped(),
            );
        }
        let value = piped.unwrap_or_else(Value::missing);
        self.variables
            .bind(pipeline, &value, self.budget)
            .map_err(|error| scope.tree.place(error, pipeline.span))?;
        Ok(value)
    }

    /// The operand's value. `arguments` go to its last field, or to its term if it has none.
    pub(super) fn operand(
        &mut self,
        operand: &Operand,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        self.budget.steps(1)?;
        if operand.fields.is_empty() {
            return self.term(&operand.term, arguments, scope);
        }
        let receiver = self.term(&operand.term, Arguments::NONE, scope)?;
        self.fields(receiver, &operand.fields, arguments, scope)
    }

    fn fields(
        &mut self,
        mut receiver: Value,
        names: &[Key],
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        for (index, name) in names.iter().enumerate() {
            let is_last = index + 1 == names.len();
            let arguments = if is_last { arguments } else { Arguments::NONE };
            receiver = self.field(receiver, name, arguments, scope)?;
        }
        Ok(receiver)
    }

    fn term(&mut self, term: &Term, arguments: Arguments<'_>, scope: &Scope<'_>) -> Result<Value> {
        match term {
            Term::Function(callee) => self.call(callee, arguments, scope),
            _ if arguments.len() > 0 => Err(not_a_function()),
            Term::Pipeline(pipeline) => self.parenthesised(pipeline, scope),
            _ => self.simple_term(term, scope),
        }
    }

    /// Kept separate from `term`, so that this frame is not on the stack while calls nest.
    fn simple_term(&mut self, term: &Term, scope: &Scope<'_>) -> Result<Value> {
        match term {
            Term::Dot => Ok(scope.dot.clone()),
            Term::Variable(variable) => self.variables.find(*variable, self.budget).cloned(),
            Term::Constant(value) => Ok(self.as_secret_as_the_text(value.clone())),
            Term::Number(number) => Ok(self.as_secret_as_the_text(number.value()?)),
            _ => Ok(Value::missing()),
        }
    }

    /// Marks `value` as secret if the running `tpl` text came from a Secret.
    pub(super) fn as_secret_as_the_text(&self, value: Value) -> Value {
        if !self.within_secret_text {
            return value;
        }
        value.inheriting(&Provenance::secret(), self.budget)
    }

    fn parenthesised(&mut self, pipeline: &Pipeline, scope: &Scope<'_>) -> Result<Value> {
        self.enter(PARENTHESIS_DEPTH)?;
        let value = self.pipeline(pipeline, scope);
        self.leave(PARENTHESIS_DEPTH);
        value
    }

    fn field(
        &mut self,
        receiver: Value,
        name: &Key,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        self.budget.steps(1)?;
        let is_quotable = scope.tree.origin != Origin::TplText;
        match &receiver.0 {
            Data::Missing(_) => Ok(receiver.absent_field(name, is_quotable, self.budget)?),
            Data::Map(_) if arguments.len() > 0 => Err(not_a_function()),
            Data::Map(map) => {
                let entry = self.entry(&receiver, map, name, is_quotable)?;
                let entry = entry.inheriting(&receiver.provenance(self.budget), self.budget);
                Ok(match entry.is_absent() {
                    true => self.as_secret_as_the_text(entry),
                    false => entry,
                })
            }
            Data::Object(object) => {
                let method = str::from_utf8(name)
                    .ok()
                    .and_then(|name| object.method(name));
                let method = method.ok_or_else(|| no_field(&receiver))?;
                self.call_function(&method, Some(receiver), arguments, scope)
            }
            _ => Err(no_field(&receiver)),
        }
    }

    fn entry(
        &mut self,
        receiver: &Value,
        map: &Map,
        name: &Key,
        is_quotable: bool,
    ) -> Result<Value> {
        map.charge_search(name, self.budget)?;
        if let Some(value) = map.get_held(name) {
            return Ok(value.contained());
        }
        if map.has_host_members() {
            self.charge_host()?;
            if let Some(value) = self.host.member(receiver, &String::from_utf8_lossy(name)) {
                return Ok(value);
            }
        }
        map.note_absent(name, is_quotable);
        Ok(Value::absent(map, name.clone(), is_quotable, self.budget)?)
    }
}

impl Number {
    /// The literal's value where no parameter asks for a particular type.
    fn value(self) -> Result<Value> {
        if self.is_written_as_float {
            return Ok(self.float.into());
        }
        self.integer
            .map(Value::int)
            .ok_or_else(|| Error::evaluation("the number is too large for an int"))
    }
}

#[cold]
fn not_a_function() -> Error {
    Error::evaluation("only a function takes arguments; is a | or a parenthesis missing?")
}

#[cold]
fn no_field(receiver: &Value) -> Error {
    let cause = match receiver.0 {
        Data::Object(_) => format!("{} has no such method", receiver.described()),
        Data::Nil(_) => "cannot read a field of null; test it with `with` first".to_owned(),
        _ => format!("cannot read a field of {}", receiver.described()),
    };
    Error::evaluation(cause).explained_by(slice::from_ref(receiver))
}
