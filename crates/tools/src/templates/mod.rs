//! What a template's own text tells, without rendering it.

pub(crate) mod definitions;
pub(crate) mod outline;
pub(crate) mod reads;
