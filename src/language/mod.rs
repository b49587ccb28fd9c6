//! What users write: templates, patch types and selectors. Nothing here runs a template.

pub(crate) mod decoding;
mod patch_type;
mod selector;
mod template;

pub use patch_type::{patch_form, patch_type};
pub use selector::Selector;
pub use template::check_repeats;
pub use template::parse_template;
pub(crate) use template::{ONLY_IN_DEFAULTS, is_random};
pub(crate) use template::{check_library, may_call_definitions};
