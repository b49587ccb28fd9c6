//! Turns typed Rust functions into ones that take and give template values.
//!
//! | Go | Parameter | Result |
//! | --- | --- | --- |
//! | `string` | `Str` | `Str`, `String`, `&str`, `Vec<u8>` |
//! | `int` | `i64` | `Value::int` |
//! | `int64`, `uint64` | | `i64`, `u64` |
//! | `float64`, `bool` | `f64`, `bool` | the same |
//! | `interface{}` | `Value` | `Value` |
//! | `map[string]interface{}` | `Map` | `Map` |
//! | a type with methods | `Rc<T>` | `Value::object` |
//! | `...T` | `Rest<T>` | |
//!
//! A function that passes provenance on by itself takes `Traced<T>` in place of `T`.

use std::any::Any;
use std::rc::Rc;
use std::slice::Iter;

use super::Context;
use crate::error::{Error, Result};
use crate::value::{Data, Map, MapType, Object, Str, Value};

/// The type of a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parameter {
    Any,
    String,
    Int,
    Float,
    Bool,
    Map,
    Object,
}

impl Parameter {
    /// Whether Go would pass `value` for this parameter. It converts nothing.
    pub(crate) fn accepts(self, value: &Value) -> bool {
        match (self, &value.0) {
            (Self::Map, Data::Map(map)) => map.map_type() == MapType::Any,
            (Self::Any, _)
            | (Self::String, Data::String(_))
            | (Self::Int, Data::Int(_))
            | (Self::Float, Data::Float(_))
            | (Self::Bool, Data::Bool(_))
            | (Self::Map, Data::Missing(_))
            | (Self::Object, Data::Object(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn described(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::String => "a string",
            Self::Int => "an int",
            Self::Float => "a float64",
            Self::Bool => "a bool",
            Self::Map => "a map",
            Self::Object => "a date or a version",
        }
    }
}

/// All the remaining arguments.
pub(crate) struct Rest<T>(pub(crate) Vec<T>);

/// An argument, and the value that it was taken from, which has its provenance.
pub(crate) struct Traced<T>(pub(crate) T, pub(crate) Value);

/// A Rust type that a parameter can have.
pub(crate) trait Argument: Sized {
    const PARAMETER: Parameter;
    const IS_REST: bool = false;

    fn take(arguments: &mut Iter<'_, Value>) -> Option<Self>;
}

macro_rules! argument {
    ($type:ty, $parameter:ident, $($pattern:pat => $converted:expr),+) => {
        impl Argument for $type {
            const PARAMETER: Parameter = Parameter::$parameter;

            fn take(arguments: &mut Iter<'_, Value>) -> Option<Self> {
                match &arguments.next()?.0 {
                    $($pattern => Some($converted),)+
                    _ => None,
                }
            }
        }
    };
}

argument!(Str, String, Data::String(string) => string.clone());
argument!(i64, Int, Data::Int(number) => *number);
argument!(f64, Float, Data::Float(number) => *number);
argument!(bool, Bool, Data::Bool(truth) => *truth);
argument!(Map, Map, Data::Map(map) => map.clone(), Data::Missing(_) => Map::nil());

impl Argument for Value {
    const PARAMETER: Parameter = Parameter::Any;

    fn take(arguments: &mut Iter<'_, Value>) -> Option<Self> {
        arguments.next().cloned()
    }
}

impl<T: Object> Argument for Rc<T> {
    const PARAMETER: Parameter = Parameter::Object;

    fn take(arguments: &mut Iter<'_, Value>) -> Option<Self> {
        let Data::Object(object) = &arguments.next()?.0 else {
            return None;
        };
        (Rc::clone(object) as Rc<dyn Any>).downcast().ok()
    }
}

impl<T: Argument> Argument for Traced<T> {
    const PARAMETER: Parameter = T::PARAMETER;

    fn take(arguments: &mut Iter<'_, Value>) -> Option<Self> {
        let value = arguments.as_slice().first()?.clone();
        Some(Self(T::take(arguments)?, value))
    }
}

impl<T: Argument> Argument for Rest<T> {
    const PARAMETER: Parameter = T::PARAMETER;
    const IS_REST: bool = true;

    fn take(arguments: &mut Iter<'_, Value>) -> Option<Self> {
        (0..arguments.len())
            .map(|_| T::take(arguments))
            .collect::<Option<_>>()
            .map(Rest)
    }
}

/// A Rust function that templates can call. `Arguments` is the tuple of its parameters' types.
pub(crate) trait Signature<Arguments>: 'static {
    const PARAMETERS: &'static [Parameter];
    const IS_VARIADIC: bool;

    fn apply(&self, context: &Context, arguments: &mut Iter<'_, Value>) -> Result<Value>;
}

macro_rules! signature {
    ($($argument:ident)*) => {
        impl<F, R, $($argument: Argument),*> Signature<($($argument,)*)> for F
        where
            F: Fn(&Context, $($argument),*) -> Result<R> + 'static,
            R: Into<Value>,
        {
            const PARAMETERS: &'static [Parameter] = &[$($argument::PARAMETER),*];
            const IS_VARIADIC: bool = false $(|| $argument::IS_REST)*;

            fn apply(&self, context: &Context, _arguments: &mut Iter<'_, Value>) -> Result<Value> {
                self(context, $($argument::take(_arguments).ok_or_else(wrong_type)?),*).map(R::into)
            }
        }
    };
}

signature!();
signature!(A);
signature!(A B);
signature!(A B C);
signature!(A B C D);

#[cold]
fn wrong_type() -> Error {
    Error::evaluation("an argument has the wrong type")
}
