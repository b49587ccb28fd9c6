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
    /// It is not of the field's type, as this message says.
    Misfit(String),
}

/// Whether some field would take `text` as another value than a string.
pub(super) fn may_be_typed(text: &str) -> bool {
    let text = text.trim();
    text.starts_with(['{', '[']) || matches!(text, "true" | "false") || text.parse::<f64>().is_ok()
}

pub(super) fn typed(text: &str, schema: &Schema, budget: &Budget) -> Result<Typed, Error> {
    let shape = schema.shape();
    // With no type, as in a label or an account's number, only a string is safe.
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
        // Written anew, with its depth checked and its spacing dropped.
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
