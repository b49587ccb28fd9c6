//! The one place where functions are called: it charges them, and passes on the provenance of
//! their arguments and what is known about the pieces of their strings.

use std::ops::Range;
use std::slice::{self, Iter};

use inlay_budget::{Budget, Limit};

use super::flow::{Flow, LONGEST_REDACTED, made_from};
use super::signature::Signature;
use super::{Context, Parameter};
use crate::error::Result;
use crate::pieces::{PIECE_SIZE, clip};
use crate::value::{
    Data, ENTRY_SIZE, LIST_SIZE, List, MAP_SIZE, Provenance, STRING_SIZE, Str, VALUE_SIZE, Value,
};
use crate::{Flaw, PieceKind};

/// The steps of a call, whatever it does.
const CALL_STEPS: usize = 3;
/// The memory charged for an object besides the text that it holds.
const OBJECT_SIZE: usize = 96;

type Body = dyn Fn(&Context, &mut Iter<'_, Value>) -> Result<Value>;

/// A function or a method that templates can call.
pub(crate) struct Function {
    pub(crate) parameters: &'static [Parameter],
    /// Whether the last parameter takes any number of arguments.
    pub(crate) is_variadic: bool,
    name: &'static str,
    mode: Mode,
    flow: Flow,
    body: Box<Body>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Deriving,
    /// Like `Deriving`, and it charges by itself for the long strings that it reads.
    Joining,
    Plain,
    SelfCharging,
}

impl Function {
    /// A function whose text, if an argument is serialised, counts as made from serialised text.
    pub(crate) fn new<Arguments, F: Signature<Arguments>>(function: F) -> Self {
        Self {
            parameters: F::PARAMETERS,
            is_variadic: F::IS_VARIADIC,
            name: "a method",
            mode: Mode::Deriving,
            flow: Flow::Computing,
            body: Box::new(move |context, arguments| function.apply(context, arguments)),
        }
    }

    /// Its result owes nothing to the notation of its arguments: a digest, a parser, a serialiser.
    pub(crate) fn plain(self) -> Self {
        Self {
            mode: Mode::Plain,
            ..self
        }
    }

    /// It picks from its arguments or stores them without reading them whole, so their sizes are
    /// not charged. It charges for whatever else it does.
    pub(crate) fn self_charging(self) -> Self {
        Self {
            mode: Mode::SelfCharging,
            ..self
        }
    }

    /// It writes with a [joining](crate::writer::Writer::joining) writer.
    pub(super) fn joining(self) -> Self {
        Self {
            mode: Mode::Joining,
            ..self
        }
    }

    pub(super) fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// See [`Flow::Printing`].
    pub(super) fn printing(self) -> Self {
        self.with_flow(Flow::Printing)
    }

    /// See [`Flow::Hashing`].
    pub(super) fn hashing(self) -> Self {
        self.with_flow(Flow::Hashing)
    }

    /// See [`Flow::Selecting`].
    pub(super) fn selecting(self) -> Self {
        self.with_flow(Flow::Selecting)
    }

    /// See [`Flow::SelfTracing`].
    pub(super) fn self_tracing(self) -> Self {
        self.with_flow(Flow::SelfTracing)
    }

    fn with_flow(self, flow: Flow) -> Self {
        Self { flow, ..self }
    }

    /// Calls it with arguments that its parameters accept.
    pub(crate) fn call(&self, context: &Context, arguments: &[Value]) -> Result<Value> {
        let budget = &context.budget;
        let result = self.run(context, arguments)?;
        let mut provenance = self
            .flow
            .provenance(self.name, arguments, &result, budget)?;
        if let Some(kind) = context.formatting.take_flaw() {
            let flaw = Flaw::of(kind, self.name).caused_by(provenance.flaws());
            provenance.inherit(&Provenance::flawed(flaw), budget);
        }
        let mut result = result.inheriting(&provenance, budget);
        if self.flow == Flow::Printing && provenance.is_secret() {
            let redacted = self.run_redacted(context, arguments)?;
            result.1.change(budget, |marks| {
                marks.redacted = redacted.as_ref().map(Str::to_key);
            });
        }
        Ok(result)
    }

    /// The text that it gives with each secret argument redacted, which depends on no secret.
    fn run_redacted(&self, context: &Context, arguments: &[Value]) -> Result<Option<Str>> {
        let mut public = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let provenance = made_from(slice::from_ref(argument), self.name, &context.budget)?;
            public.push(match provenance.is_secret() {
                true => argument.redacted().into(),
                false => argument.clone(),
            });
        }
        let strings = public.iter().filter_map(Value::as_string);
        if strings.map(|text| text.len()).sum::<usize>() > LONGEST_REDACTED {
            return Ok(None);
        }
        context.formatting.is_redacting.set(true);
        let text = self.run(context, &public).ok();
        context.formatting.is_redacting.set(false);
        // The call with the real arguments has reported any flaw.
        context.formatting.take_flaw();
        context.budget.check()?;
        Ok(text.and_then(|text| text.as_string().cloned()))
    }

    fn run(&self, context: &Context, arguments: &[Value]) -> Result<Value> {
        let budget = &context.budget;
        budget.steps(CALL_STEPS + arguments.len())?;
        if self.mode == Mode::SelfCharging {
            return (self.body)(context, &mut arguments.iter());
        }
        let is_joined =
            |it: &Value| self.mode == Mode::Joining && it.as_string().is_some_and(Str::is_long);
        for argument in arguments.iter().filter(|it| !is_joined(it)) {
            charge_reading(argument, budget)?;
        }
        let mut result = (self.body)(context, &mut arguments.iter())?;
        if self.mode != Mode::Plain {
            result = derive(result, arguments, budget)?;
        }
        budget.allocate(size(&result, budget)?)?;
        Ok(result)
    }
}

fn charge_reading(argument: &Value, budget: &Budget) -> Result<(), Limit> {
    match &argument.0 {
        Data::String(string) => budget.scan(string.len()),
        Data::List(list) => budget.steps(list.items().len()),
        Data::Map(map) => budget.steps(map.held()),
        Data::Object(object) => budget.scan(object.held_bytes()),
        _ => Ok(()),
    }
}

/// The memory of a result, and of the new strings directly in it.
fn size(result: &Value, budget: &Budget) -> Result<usize, Limit> {
    let string_size =
        |string: &Str| STRING_SIZE + string.len() + string.pieces().len() * PIECE_SIZE;
    Ok(match &result.0 {
        Data::String(string) if string.is_new() => string_size(string),
        Data::String(string) => string.pieces().len() * PIECE_SIZE,
        Data::List(list) => {
            let strings = list.items().iter().filter_map(Value::as_string);
            let new: usize = strings
                .filter(|string| string.is_new())
                .map(string_size)
                .sum();
            LIST_SIZE + list.items().len() * VALUE_SIZE + new
        }
        Data::Map(map) if map.is_new() => {
            map.entries(budget)?
                .iter()
                .fold(MAP_SIZE, |sum, (_, value)| {
                    let new = value.as_string().filter(|string| string.is_new_in_copy());
                    sum + ENTRY_SIZE + new.map_or(0, string_size)
                })
        }
        Data::Object(object) => OBJECT_SIZE + object.held_bytes(),
        _ => 0,
    })
}

/// Gives the new strings of a result the pieces that follow from the arguments'.
fn derive(result: Value, arguments: &[Value], budget: &Budget) -> Result<Value, Limit> {
    let made = |string: &Str| Value::from(string.clone().marked(PieceKind::MadeFromSerialised));
    let from_serialiser = || arguments.iter().any(holds_serialised);
    match &result.0 {
        Data::String(string) if string.pieces().is_empty() => {
            for source in arguments.iter().filter_map(Value::as_string) {
                if source.pieces().is_empty() || source.len() < string.len() {
                    continue;
                }
                budget.steps(source.len() / 32)?;
                if let Some(kept) = kept_after_trimming(source, string) {
                    budget.steps(source.pieces().len())?;
                    let pieces = clip(source.pieces(), &kept);
                    return Ok(string.clone().with_pieces(pieces).into());
                }
            }
            if from_serialiser() {
                return Ok(made(string));
            }
        }
        Data::List(list) if !list.is_nil() && from_serialiser() => {
            budget.allocate(
                list.items()
                    .len()
                    .saturating_mul(VALUE_SIZE + 2 * PIECE_SIZE),
            )?;
            let marked = |item: &Value| {
                item.as_string()
                    .filter(|string| string.is_new())
                    .map_or_else(|| item.clone(), made)
            };
            if list
                .items()
                .iter()
                .filter_map(Value::as_string)
                .any(Str::is_new)
            {
                return Ok(
                    List::new(list.list_type(), list.items().iter().map(marked).collect()).into(),
                );
            }
        }
        Data::Map(map) if map.is_new() && from_serialiser() => {
            budget.allocate(map.len().saturating_mul(2 * PIECE_SIZE))?;
            for (key, value) in map.entries(budget)? {
                if let Some(string) = value.as_string().filter(|string| string.is_new_in_copy()) {
                    map.insert(key, made(string));
                }
            }
        }
        _ => {}
    }
    Ok(result)
}

fn holds_serialised(argument: &Value) -> bool {
    let is_serialised = |value: &Value| value.as_string().is_some_and(Str::is_from_serialiser);
    is_serialised(argument)
        || argument
            .as_list()
            .is_some_and(|list| list.items().iter().any(is_serialised))
}

/// Where `result` lies in `source`, if it is `source` with at most whitespace cut off its ends.
fn kept_after_trimming(source: &[u8], result: &[u8]) -> Option<Range<usize>> {
    let cut = source.len().checked_sub(result.len())?;
    let leading = |text: &[u8]| text.len() - text.trim_ascii_start().len();
    let start = leading(source).checked_sub(leading(result))?.min(cut);
    let rest = source.get(start..)?.strip_prefix(result)?;
    rest.trim_ascii()
        .is_empty()
        .then(|| start..start + result.len())
}
