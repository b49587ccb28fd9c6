//! Kubernetes' quantities, such as `500m` and `1Gi`.

use inlay_kubernetes::Quantity;

use super::Context;
use crate::error::{Error, Result};
use crate::value::Value;

functions! {
    "quantity" => quantity,
    "compareQuantities" => compare_quantities,
}

const PARSE_STEPS: usize = 40;

fn quantity(context: &Context, value: Value) -> Result<f64> {
    Ok(parse(context, &value)?.to_f64())
}

fn compare_quantities(context: &Context, one: Value, other: Value) -> Result<Value> {
    let order = parse(context, &one)?.cmp(&parse(context, &other)?);
    Ok(Value::int(order as i64))
}

fn parse(context: &Context, value: &Value) -> Result<Quantity> {
    context.budget.steps(PARSE_STEPS)?;
    let text = context.text_of(value)?;
    context.budget.allocate(text.len())?;
    let quantity = text.as_str().map(str::trim).and_then(Quantity::parse);
    quantity.ok_or_else(|| Error::evaluation("the value is not a quantity such as 500m or 1Gi"))
}
