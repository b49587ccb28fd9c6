//! Compares and searches short strings with inline loops. In wasm, the standard library's function
//! calls for this take longer than the work itself.

use std::cmp::Ordering;

#[inline]
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    one.len() == other.len() && one.bytes().zip(other.bytes()).all(|(a, b)| a == b)
}

#[inline]
pub(crate) fn order(one: &str, other: &str) -> Ordering {
    one.bytes().cmp(other.bytes())
}

#[inline]
pub(crate) fn contains(text: &str, byte: u8) -> bool {
    match text.len() {
        ..=48 => text.bytes().any(|it| it == byte),
        _ => text.as_bytes().contains(&byte),
    }
}
