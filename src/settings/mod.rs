//! The policy's settings. `docs/settings.md` is their reference.

mod annotations;
mod check;
mod controller;
pub mod creation;
mod document;
mod implied;
mod lookups;
mod pod_templates;
mod rule;
mod target;

pub use crate::language::Selector;
pub use annotations::Annotations;
pub use controller::{Controller, default_max_rollouts};
pub(crate) use document::RawSettings;
pub use document::{FieldValidation, Settings};
pub use implied::Implied;
pub(crate) use implied::{SCALE, may_be_implied};
pub use lookups::{AcrossNamespaces, KindEntry, Lookups, PublicEntry};
pub use pod_templates::PodTemplateKind;
pub use rule::{
    EACH_CONTAINER, Exclude, FailurePolicy, RULES_RECEIPT, Rule, RuleMode, SourceRef, TargetRef,
};
pub use target::{Candidate, Coverage, Target, TargetKind};
