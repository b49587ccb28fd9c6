//! The names of patch types.

use inlay_patch::PatchType;

use crate::problem::Problem;

/// The most bytes of an unknown patch type that an error quotes.
const LONGEST_TYPE: usize = 100;

/// Parses a rule's `patchType`. An empty name means the default type.
pub(crate) fn rule_patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "" => Ok(PatchType::default()),
        name => {
            let name = name.get(..name.floor_char_boundary(LONGEST_TYPE));
            Ok(name.unwrap_or_default().parse()?)
        }
    }
}

/// Parses an annotation's patch type. Unlike a rule's, it may also be `replace` or `defaults`.
pub fn annotation_patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "replace" => Ok(PatchType::Replace),
        "defaults" => Ok(PatchType::Defaults),
        name => rule_patch_type(name).map_err(|problem| {
            problem.followed_by("an annotation also takes replace and defaults")
        }),
    }
}
