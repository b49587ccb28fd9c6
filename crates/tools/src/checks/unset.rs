//! Finds reads of what the API server fills in only after it has admitted a CREATE.

use std::ops::Range;

use crate::templates::outline::{Outline, keyword};

/// How a template reads each such field, with the field's name.
const UNSET_ON_CREATE: [(&str, &str); 3] = [
    (".metadata.uid", "metadata.uid"),
    (".GetUID", "metadata.uid"),
    (".metadata.creationTimestamp", "metadata.creationTimestamp"),
];
/// A condition with one of these words may tell a CREATE from an UPDATE.
const SIGNS_OF_A_GUARD: [&str; 5] = ["uid", "UID", "creationTimestamp", "operation", "oldObject"];

/// What a template is given as dot.
#[derive(Clone, Copy)]
pub(super) enum Dot {
    Object,
    /// A list that starts with the object.
    ObjectFirst,
    Other,
}

/// The span and the field of each read that no condition guards.
pub(super) fn on_create<'a>(
    outline: &'a Outline<'_>,
    dot: Dot,
) -> impl Iterator<Item = (Range<usize>, &'static str)> + 'a {
    let unguarded = outline.actions.iter().filter(|action| {
        let mut conditions = outline.blocks_at(action.code_start).iter();
        !conditions.any(|opener| SIGNS_OF_A_GUARD.iter().any(|sign| opener.contains(sign)))
            && keyword(action.code) != "else"
            && !action.code.contains("default ")
    });
    unguarded.flat_map(move |action| {
        UNSET_ON_CREATE.iter().filter_map(move |(path, field)| {
            let (before, _) = action.code.split_once(path)?;
            let start = action.code_start + before.len();
            is_the_object(before, dot, outline.has_root_dot_at(start))
                .then(|| (start..start + path.len(), *field))
        })
    })
}

/// Whether a field that follows `before` is read from the admitted object.
fn is_the_object(before: &str, dot: Dot, has_root_dot: bool) -> bool {
    let before = before.strip_suffix(".Object").unwrap_or(before);
    let ends_with_any = |ends: &[&str]| ends.iter().any(|end| before.ends_with(end));
    let operand = before.rsplit([' ', '(']).next().unwrap_or_default();
    match dot {
        _ if matches!(operand, "object" | "object)") => true,
        Dot::Object => operand == "$" || (has_root_dot && operand.is_empty()),
        Dot::ObjectFirst => {
            ends_with_any(&["(index $ 0)", "(first $)"])
                || (has_root_dot && ends_with_any(&["(index . 0)", "(first .)"]))
        }
        Dot::Other => false,
    }
}
