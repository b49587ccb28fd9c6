//! The order of a container's `env`.
//!
//! A variable expands only those before it. So where kubectl would give the existing ones the
//! patch's order, they keep their own.

/// What to sort by, for each of a patch's variables, given where each stands in the object.
///
/// An existing variable has the place `position + 1`. A new one shares the last place among those
/// that the patch gives before it, so a stable sort puts it after all of them.
pub(crate) fn places(
    positions: impl Iterator<Item = Option<usize>>,
) -> impl Iterator<Item = usize> {
    positions.scan(0, |last, position| {
        let place = position.map_or(*last, |position| position + 1);
        *last = place.max(*last);
        Some(place)
    })
}
