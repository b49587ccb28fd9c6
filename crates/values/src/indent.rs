//! Undoes `indent` and `nindent`.

use std::borrow::Cow;

use inlay_budget::{Budget, Limit};

/// Takes back the spaces that `indent` has put after each line break.
pub(crate) fn unindented<'t>(
    text: &'t str,
    padding: usize,
    budget: &Budget,
) -> Result<Cow<'t, str>, Limit> {
    if padding == 0 || !text.contains('\n') {
        return Ok(text.into());
    }
    budget.scan(text.len())?;
    budget.allocate(text.len())?;
    let mut original = String::with_capacity(text.len());
    for (number, line) in text.split_inclusive('\n').enumerate() {
        budget.steps(1)?;
        let spaces = line.len() - line.trim_start_matches(' ').len();
        let cut = if number == 0 { 0 } else { spaces.min(padding) };
        original.push_str(line.get(cut..).unwrap_or_default());
    }
    Ok(original.into())
}
