//! Which fields an object's manifest sets, judged by `managedFields` and last-applied.
//!
//! Whoever may write the object can also write this evidence, so it never decides rights, nor
//! whether a patch runs. It only keeps an undo from contradicting the manifest.

use std::cell::OnceCell;

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::managed_fields::{Manager, Ownership, managers};
use crate::object::{metadata, path};
use crate::problem::Problem;

pub(crate) struct Claims {
    object: Json,
    receipt_key: String,
    budget: Budget,
    evidence: OnceCell<Evidence>,
}

struct Evidence {
    /// The managers of server-side apply.
    appliers: Vec<Manager>,
    /// The manifest of client-side apply.
    manifest: Option<Json>,
}

impl Claims {
    /// A manifest with the annotation `receipt_key` was exported from a cluster. It includes what
    /// the patch added, so it is ignored.
    pub fn new(object: &Json, receipt_key: &str, budget: &Budget) -> Self {
        Self {
            object: object.clone(),
            receipt_key: receipt_key.to_owned(),
            budget: budget.clone(),
            evidence: OnceCell::new(),
        }
    }

    /// The claims of another state of the object.
    pub fn of(&self, object: &Json) -> Self {
        Claims::new(object, &self.receipt_key, &self.budget)
    }

    fn evidence(&self) -> Result<&Evidence, Problem> {
        if let Some(evidence) = self.evidence.get() {
            return Ok(evidence);
        }
        let mut appliers = Vec::new();
        for manager in managers(&self.object, &self.budget)? {
            if manager.applies && !manager.owns_annotation(&self.receipt_key, &self.budget)? {
                appliers.push(manager);
            }
        }
        let receipt = ["metadata", "annotations", &self.receipt_key];
        let manifest = metadata::last_applied(&self.object, &self.budget)?
            .filter(|manifest| matches!(manifest.at(receipt, &self.budget), Ok(None)));
        Ok(self
            .evidence
            .get_or_init(|| Evidence { appliers, manifest }))
    }

    /// Whether the manifest has this very field of `object`.
    pub fn names(&self, object: &Json, field: &str) -> Result<bool, Problem> {
        let (evidence, budget) = (self.evidence()?, &self.budget);
        for applier in &evidence.appliers {
            if applier.ownership(object, field, budget)? >= Ownership::Part {
                return Ok(true);
            }
        }
        let Some(manifest) = &evidence.manifest else {
            return Ok(false);
        };
        let as_text = field
            .strip_prefix("/data/")
            .map(|key| format!("/stringData/{key}"));
        for field in [field].into_iter().chain(as_text.as_deref()) {
            if path::find(manifest, field, budget)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a manifest applied server-side has this value among those of a set.
    pub fn names_in_set(&self, object: &Json, item: &str) -> Result<bool, Problem> {
        self.any_applier(object, item, |it| it == Ownership::InSet)
    }

    /// Whether a manifest applied server-side has set all of this field.
    pub fn has_applied(&self, object: &Json, field: &str) -> Result<bool, Problem> {
        self.any_applier(object, field, |it| {
            matches!(it, Ownership::InWhole | Ownership::Whole)
        })
    }

    /// Whether a manifest applied client-side has this field, with the value that it has in `object`.
    pub fn has_last_applied(&self, object: &Json, field: &str) -> Result<bool, Problem> {
        let Some(manifest) = &self.evidence()?.manifest else {
            return Ok(false);
        };
        Ok(path::find(manifest, field, &self.budget)?.is_some()
            && path::same_at(field, manifest, object, &self.budget)?)
    }

    /// Whether the `earlier` manifest had this field of `object`, and this one no longer has.
    pub fn has_dropped(
        &self,
        earlier: &Claims,
        object: &Json,
        field: &str,
    ) -> Result<bool, Problem> {
        let (now, then) = (self.evidence()?, earlier.evidence()?);
        let is_comparable = (then.appliers.is_empty() || !now.appliers.is_empty())
            && (then.manifest.is_none() || now.manifest.is_some());
        Ok(is_comparable && earlier.names(object, field)? && !self.names(object, field)?)
    }

    fn any_applier(
        &self,
        object: &Json,
        field: &str,
        counts: impl Fn(Ownership) -> bool,
    ) -> Result<bool, Problem> {
        for applier in &self.evidence()?.appliers {
            if counts(applier.ownership(object, field, &self.budget)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
