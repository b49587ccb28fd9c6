//! Checks that a value has the type that its field takes.

use inlay_budget::Budget;
use inlay_json::Kind;
use serde_json::Number;

use crate::Error;
use crate::node::{Node, Scalar, describe};
use crate::schema::Shape;

/// Says why `node` does not fit `shape`, or returns `None` if it fits.
/// Null fits everywhere, because the API server reads it as no value.
pub(crate) fn mismatch(
    node: &Node,
    shape: Shape,
    budget: &Budget,
) -> Result<Option<String>, Error> {
    let found = match (shape, node.kind()) {
        (Shape::Anything, _)
        | (_, Kind::Null)
        | (Shape::String | Shape::StringOrInteger | Shape::StringOrNumber, Kind::String)
        | (Shape::Number | Shape::StringOrNumber, Kind::Number)
        | (Shape::Boolean, Kind::Boolean)
        | (Shape::List, Kind::List)
        | (Shape::Map, Kind::Object) => return Ok(None),
        (Shape::Int32 | Shape::Int64 | Shape::StringOrInteger, Kind::Number) => {
            match node.scalar(budget)? {
                Some(Scalar::Number(number)) if fits(&number, shape) => return Ok(None),
                Some(Scalar::Number(number))
                    if number.as_f64().is_some_and(|float| float.fract() != 0.0) =>
                {
                    "a fraction"
                }
                _ => "a number out of its range",
            }
        }
        (_, kind) => describe(kind),
    };
    let (expected, advice) = (expected(shape), advice(shape, node.kind()));
    Ok(Some(format!(
        "this field takes {expected}, but the patch gives it {found}{advice}"
    )))
}

fn fits(number: &Number, shape: Shape) -> bool {
    number
        .as_i64()
        .is_some_and(|integer| shape != Shape::Int32 || i32::try_from(integer).is_ok())
}

pub(crate) fn expected(shape: Shape) -> &'static str {
    match shape {
        Shape::String => "a string",
        Shape::Int32 => "a 32-bit integer",
        Shape::Int64 => "an integer",
        Shape::Number => "a number",
        Shape::Boolean => "a boolean",
        Shape::StringOrInteger => "a string or an integer",
        Shape::StringOrNumber => "a string or a number",
        Shape::List => "a list",
        Shape::Map | Shape::Anything => "a map",
    }
}

fn advice(shape: Shape, found: Kind) -> &'static str {
    match (shape, found) {
        (Shape::String, Kind::Number | Kind::Boolean) => "; put it in quotes",
        (Shape::String, Kind::Object | Kind::List) => {
            "; to store it as text, print it with `toJson | quote`"
        }
        (Shape::Int32 | Shape::Int64 | Shape::Number, Kind::String) => {
            "; give a number, without quotes"
        }
        (Shape::Boolean, _) => "; give true or false, without quotes",
        (Shape::List, _) => "; start each item with \"- \"",
        (Shape::Map, _) => "; check the indentation, and print maps with `toYaml` or `toJson`",
        _ => "",
    }
}
