//! The names of patch types.

use inlay_patch::PatchType;

use crate::problem::Problem;

/// No longer text is quoted as a patch type.
const LONGEST_TYPE: usize = 100;

/// The type that a rule's `patchType` names. Empty is the default.
pub(crate) fn rule_patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "" => Ok(PatchType::default()),
        name => {
            let name = name.get(..name.floor_char_boundary(LONGEST_TYPE));
            Ok(name.unwrap_or_default().parse()?)
        }
    }
}

/// The type that an annotation names. A rule has fields of its own for the two further ones.
pub fn annotation_patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "replace" => Ok(PatchType::Replace),
        "defaults" => Ok(PatchType::Defaults),
        name => rule_patch_type(name).map_err(|problem| {
            problem.followed_by("an annotation also takes replace and defaults")
        }),
    }
}
