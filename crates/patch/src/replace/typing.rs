//! Gives a token that is a field's whole value the type of that field.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};

use crate::check::{expected, mismatch};
use crate::node::Node;
use crate::schema::Shape;
use crate::{Error, Schema};

/// What a token's text becomes in a field.
pub(super) enum Typed {
    Text,
    Value(Json),
    /// The text does not fit the field's type. Holds the error message.
    Misfit(String),
}

/// Whether `text` could become something other than a string in a field of another type.
pub(super) fn may_be_typed(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['{', '[']) || matches!(text, "true" | "false") || text.parse::<f64>().is_ok()
}

pub(super) fn typed(text: &str, schema: &Schema, budget: &Budget) -> Result<Typed, Error> {
    let shape = schema.shape();
    // Keep a string where the field takes one or has no type: `012345` may be an account ID.
    if matches!(
        shape,
        Shape::String | Shape::StringOrNumber | Shape::Anything
    ) || schema.declares("apiVersion")
    {
        return Ok(Typed::Text);
    }
    budget.allocate(text.len())?;
    let value = Json::parse(text.to_owned()).ok();
    if let Some(value) = value.filter(|it| !matches!(it.kind(), Kind::Null | Kind::String)) {
        // Serialise the value again, to check its depth and drop its whitespace.
        let value = Json::from(&value.to_value(budget)?);
        if mismatch(&Node::Moved(&value), shape, budget)?.is_none() {
            return Ok(Typed::Value(value));
        }
    }
    let advice = match shape {
        Shape::StringOrInteger => return Ok(Typed::Text),
        Shape::List | Shape::Map => "; print it with toJson",
        _ => "",
    };
    Ok(Typed::Misfit(format!(
        "this field takes {}, and the text of its token is not one{advice}",
        expected(shape)
    )))
}
