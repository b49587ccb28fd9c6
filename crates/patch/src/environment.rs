//! The order of a container's `env`.
//!
//! An env var can refer only to the variables before it. So existing variables keep their order,
//! although kubectl would give them the patch's order.

/// Returns a sort key for each of a patch's variables, given its position in the object, if any.
///
/// An existing variable gets `position + 1`. A new variable gets the highest key so far, so a
/// stable sort puts it after all that precede it in the patch.
pub(crate) fn places(
    positions: impl Iterator<Item = Option<usize>>,
) -> impl Iterator<Item = usize> {
    positions.scan(0, |last, position| {
        let place = position.map_or(*last, |position| position + 1);
        *last = place.max(*last);
        Some(place)
    })
}
