//! The names of patch types.

use inlay_patch::PatchType;
use inlay_values::Form;

use crate::problem::Problem;

/// No longer text is quoted as a patch type.
const LONGEST_TYPE: usize = 100;

/// The patch type with this name, as an annotation or a rule gives it. Empty is the default.
pub fn patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "" => Ok(PatchType::default()),
        name => {
            let name = name.get(..name.floor_char_boundary(LONGEST_TYPE));
            Ok(name.unwrap_or_default().parse()?)
        }
    }
}

/// What an annotation's template gives, by the name of its type: a patch, `defaults` or `replace`.
pub fn patch_form(name: &str) -> Result<Form, Problem> {
    match name.trim() {
        "replace" => Ok(Form::Tokens),
        "defaults" => Ok(Form::Defaults),
        name => patch_type(name).map(Form::Patch).map_err(|problem| {
            problem.followed_by("an annotation also takes replace and defaults")
        }),
    }
}
