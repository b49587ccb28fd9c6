//! Counts, evaluates and checks the arguments of a call, as Go's reflection does.

use std::slice;

use super::{Evaluator, Scope};
use crate::HostFunction;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Function, Parameter};
use crate::syntax::{Callee, Operand, Term};
use crate::value::{Data, VALUE_SIZE, Value};

/// The steps and memory charged for a host call. The host charges for any larger work itself.
const HOST_STEPS: usize = 30;
const HOST_MEMORY: usize = 256;
/// Up to this many arguments are not charged, because the next call reuses their memory.
const FREE_ARGUMENTS: usize = 16;

/// The arguments of a call, not yet evaluated.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub(super) written: &'a [Operand],
    /// The value from the left of a `|`, which comes last.
    pub(super) piped: Option<&'a Value>,
}

impl Arguments<'_> {
    pub(super) const NONE: Self = Self {
        written: &[],
        piped: None,
    };

    pub(super) fn len(self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }

    fn check_count(self, least: usize, most: Option<usize>) -> Result<()> {
        if self.len() >= least && most.is_none_or(|most| self.len() <= most) {
            return Ok(());
        }
        Err(wrong_count(self.len(), least, most))
    }
}

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Callee,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        match callee {
            Callee::Function(function) => self.call_function(function, None, arguments, scope),
            Callee::Host(function) => self.call_host(function, arguments, scope),
            Callee::Refused(reason) => Err(refused(reason)),
            Callee::And => self.first_that_is(false, arguments, scope),
            Callee::Or => self.first_that_is(true, arguments, scope),
            Callee::Include | Callee::Tpl => {
                self.call_template(matches!(callee, Callee::Tpl), arguments, scope)
            }
        }
    }

    /// Calls a function, or a method on its `receiver`.
    pub(super) fn call_function(
        &mut self,
        function: &Function,
        receiver: Option<Value>,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        let parameters = function
            .parameters
            .get(usize::from(receiver.is_some())..)
            .unwrap_or_default();
        let least = parameters.len().saturating_sub(function.is_variadic.into());
        arguments.check_count(least, (!function.is_variadic).then_some(least))?;
        let mut values = self.arguments(parameters, arguments, scope)?;
        if let Some(receiver) = receiver {
            values.insert(0, receiver);
        }
        function
            .call(self.context, &values)
            .map_err(|error| error.explained_by(&values))
    }

    pub(super) fn charge_host(&self) -> Result<()> {
        self.budget.steps(HOST_STEPS)?;
        Ok(self.budget.allocate(HOST_MEMORY)?)
    }

    fn call_host(
        &mut self,
        function: &HostFunction,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        arguments.check_count(function.min_arguments, function.max_arguments)?;
        if !function.takes_integers {
            let values = self.arguments(&[Parameter::String], arguments, scope)?;
            return self.ask_host(function.name, &values);
        }
        let mut values = self.arguments(&[Parameter::Int], arguments, scope)?;
        for value in &mut values {
            if let Data::Int(number) = value.0 {
                value.0 = Value::from(number.to_string()).0;
            }
        }
        self.ask_host(function.name, &values)
    }

    fn ask_host(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        self.charge_host()?;
        let mut texts = Vec::with_capacity(values.len());
        for string in values.iter().filter_map(Value::as_string) {
            self.budget.scan(string.len())?;
            texts.push(
                string
                    .as_str()
                    .ok_or_else(|| Error::evaluation("an argument is not valid UTF-8"))?,
            );
        }
        let redact = |value: &Value| {
            let is_secret = value.1.is_secret();
            is_secret.then(|| value.redacted().to_str_lossy().into_owned())
        };
        let redacted: Vec<_> = values.iter().map(redact).collect();
        let answer = self.host.call(name, &texts, &redacted, self.within_tpl);
        self.budget.check()?;
        let mut answer = answer
            .map_err(|message| Error::new(ErrorKind::Host, &message).explained_by_flaws(values))?;
        if !answer.is_nothing() {
            for value in values {
                answer.1.inherit_from_key(&value.1, self.budget);
            }
        }
        Ok(answer)
    }

    fn call_template(
        &mut self,
        is_tpl: bool,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        arguments.check_count(2, Some(2))?;
        let values = self.arguments(&[Parameter::String, Parameter::Any], arguments, scope)?;
        let [Value(Data::String(text), provenance), data] = values.as_slice() else {
            return Err(wrong_count(values.len(), 2, Some(2)));
        };
        let outer = self.within_secret_text;
        self.within_secret_text |= is_tpl && provenance.is_secret();
        let result = match is_tpl {
            true => self.tpl(text, data, scope),
            false => self.include(text, data, scope),
        };
        self.within_secret_text = outer;
        result.map(|text| {
            self.as_secret_as_the_text(text)
                .inheriting(provenance, self.budget)
        })
    }

    /// `and` and `or`, which evaluate no further than they need.
    fn first_that_is(
        &mut self,
        truth: bool,
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        arguments.check_count(1, None)?;
        let mut last = Value::missing();
        for operand in arguments.written {
            last = self.argument(Parameter::Any, operand, scope)?;
            if last.is_true() == truth {
                return Ok(last);
            }
        }
        Ok(arguments.piped.cloned().unwrap_or(last))
    }

    /// Evaluates the arguments. Any extra arguments take the type of the last parameter.
    fn arguments(
        &mut self,
        parameters: &[Parameter],
        arguments: Arguments<'_>,
        scope: &Scope<'_>,
    ) -> Result<Vec<Value>> {
        let parameter_at = |index| {
            parameters
                .get(index)
                .or(parameters.last())
                .copied()
                .unwrap_or(Parameter::Any)
        };
        if arguments.len() > FREE_ARGUMENTS {
            self.budget.allocate(arguments.len() * VALUE_SIZE)?;
        }
        let mut values = Vec::with_capacity(arguments.len());
        for (index, operand) in arguments.written.iter().enumerate() {
            let value = self.argument(parameter_at(index), operand, scope)?;
            accept(value, parameter_at(index), &mut values)?;
        }
        if let Some(piped) = arguments.piped {
            accept(piped.clone(), parameter_at(values.len()), &mut values)?;
        }
        Ok(values)
    }

    /// Evaluates one argument. A number literal takes the parameter's type if it fits.
    fn argument(
        &mut self,
        parameter: Parameter,
        operand: &Operand,
        scope: &Scope<'_>,
    ) -> Result<Value> {
        match (&operand.term, parameter) {
            (Term::Number(number), Parameter::Float) => Ok(number.float.into()),
            (Term::Number(number), Parameter::Int) => {
                Ok(number.integer.map_or(number.float.into(), Value::int))
            }
            _ => self
                .operand(operand, Arguments::NONE, scope)
                .map_err(|error| scope.tree.place(error, operand.span)),
        }
    }
}

fn accept(value: Value, parameter: Parameter, accepted: &mut Vec<Value>) -> Result<()> {
    if !parameter.accepts(&value) {
        return Err(wrong_type(&value, parameter, accepted.len() + 1));
    }
    accepted.push(value);
    Ok(())
}

#[cold]
fn refused(reason: &str) -> Error {
    Error::evaluation(format!("this function is not available: {reason}"))
}

#[cold]
fn wrong_type(value: &Value, parameter: Parameter, ordinal: usize) -> Error {
    let advice = match parameter {
        _ if value.is_nil() || value.holds_values() => "",
        Parameter::String => "; convert it with toString",
        Parameter::Int => "; convert it with int",
        Parameter::Float => "; convert it with float64",
        _ => "",
    };
    let cause = format!(
        "argument {ordinal} must be {}, not {}{advice}",
        parameter.described(),
        value.described()
    );
    Error::evaluation(cause).explained_by(slice::from_ref(value))
}

#[cold]
fn wrong_count(given: usize, least: usize, most: Option<usize>) -> Error {
    let wanted = match most {
        None => format!("at least {least}"),
        Some(most) if most == least => least.to_string(),
        Some(most) => format!("{least} to {most}"),
    };
    let plural = if most.unwrap_or(least) == 1 { "" } else { "s" };
    Error::evaluation(format!(
        "the function takes {wanted} argument{plural}, not {given}"
    ))
}
