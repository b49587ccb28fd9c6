//! A stored object, and what admission is expected to do with it.

use std::sync::Arc;

use inlay_policy::Reference;

use crate::install::{Install, RuleMatch};
use crate::resource::{Metadata, Resource};

/// A selected object.
#[derive(Clone, Debug)]
pub struct SelectedObject {
    /// Its kind.
    pub resource: Arc<Resource>,
    /// Its name.
    pub reference: Reference,
    /// Whether it carries a patch that a policy should run.
    pub has_patch: bool,
    /// Whether a rule is for it.
    pub rule_match: RuleMatch,
}

impl SelectedObject {
    pub(crate) fn new(resource: &Arc<Resource>, object: &Metadata, install: &Install) -> Self {
        Self {
            resource: resource.clone(),
            reference: resource.reference_to(object),
            has_patch: install.patches_of(resource, object).next().is_some(),
            rule_match: install.rule_match(resource, object),
        }
    }
}
