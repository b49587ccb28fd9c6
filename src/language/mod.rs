//! What users write: templates, patch types and selectors. Nothing here runs a template.

pub(crate) mod decoding;
mod patch_type;
mod selector;
mod template;

pub use patch_type::annotation_patch_type;
pub(crate) use patch_type::rule_patch_type;
pub use selector::Selector;
pub(crate) use template::{
    ONLY_IN_DEFAULTS, check_library, is_random, may_call_definitions, texts_that_may_run,
};
pub use template::{check_repeats, may_use, parse_template};
