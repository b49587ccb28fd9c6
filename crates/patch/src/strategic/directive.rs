//! The keys that instruct a strategic merge, and are never data.

use serde_json::Value;

use crate::Error;

pub(super) const PATCH: &str = "$patch";
pub(super) const RETAIN_KEYS: &str = "$retainKeys";
pub(super) const SET_ELEMENT_ORDER: &str = "$setElementOrder";
pub(super) const DELETE_FROM_LIST: &str = "$deleteFromPrimitiveList";

/// Whether a strategic merge patch reads `key` as an instruction. Other keys that start with `$`,
/// such as `$ref`, are data.
pub fn is_directive(key: &str) -> bool {
    key == PATCH
        || key == RETAIN_KEYS
        || key.starts_with(SET_ELEMENT_ORDER)
        || key.starts_with(DELETE_FROM_LIST)
}

/// The value of `$patch`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    Replace,
    Delete,
}

/// The `$patch` of `value`, if it is a map that has one.
pub(super) fn marker(value: &Value) -> Result<Option<Marker>, Error> {
    match value.get(PATCH).map(Value::as_str) {
        None => Ok(None),
        Some(Some("replace")) => Ok(Some(Marker::Replace)),
        Some(Some("delete")) => Ok(Some(Marker::Delete)),
        Some(_) => {
            Err(Error::new("must be \"replace\" or \"delete\"; leave it out to merge").under(PATCH))
        }
    }
}

/// Whether `item` asks to be deleted from its list.
pub(crate) fn is_deletion(item: &Value) -> bool {
    matches!(marker(item), Ok(Some(Marker::Delete)))
}

/// The list that `key` is about, if it is `directive/LIST`.
pub(super) fn list_name<'k>(key: &'k str, directive: &str) -> Result<Option<&'k str>, Error> {
    let Some(rest) = key.strip_prefix(directive) else {
        return Ok(None);
    };
    let name = rest.strip_prefix('/');
    name.map(Some).ok_or_else(|| {
        Error::new(format!("name the list, as in {directive}/finalizers")).under(key)
    })
}

/// The list that a directive takes as its value.
pub(super) fn operand<'a>(key: &str, value: &'a Value) -> Result<&'a [Value], Error> {
    let items = value.as_array().map(Vec::as_slice);
    items.ok_or_else(|| Error::new("this directive takes a list").under(key))
}
