//! Quantities in an object.

use inlay_json::Json;
use inlay_kubernetes::Quantity;

/// The amount in a quantity or a number.
pub(crate) fn amount(value: Option<&Json>) -> Option<Quantity> {
    value.and_then(|it| Quantity::parse(&it.as_str().unwrap_or_else(|| it.text())))
}
