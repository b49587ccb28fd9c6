//! The patch annotations of one object.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::PatchType;

use super::receipt::{self, Receipt};
use crate::object::metadata::annotation;
use crate::problem::Problem;
use crate::settings::Annotations;

/// Hashing a byte takes about as long as scanning this many.
const HASHING_COST: usize = 2;

/// An object's patch, and the annotations that go with it.
pub(super) struct Annotated<'j> {
    pub template: Cow<'j, str>,
    /// The patch type as it is written, unless it is left to the default.
    pub written_type: Option<Cow<'j, str>>,
    pub refresh: Option<Cow<'j, str>>,
    pub receipt_text: Option<Cow<'j, str>>,
}

impl<'j> Annotated<'j> {
    /// `None` if the object carries no patch.
    pub fn read(
        object: &'j Json,
        keys: &Annotations,
        budget: &Budget,
    ) -> Result<Option<Self>, Problem> {
        let Some(template) = annotation(object, &keys.key, budget)? else {
            return Ok(None);
        };
        let written_type = annotation(object, &keys.type_key(), budget)?;
        Ok(Some(Self {
            template,
            written_type: written_type.filter(|name| !name.trim().is_empty()),
            refresh: annotation(object, &keys.refresh_key(), budget)?,
            receipt_text: annotation(object, &keys.receipt_key(), budget)?,
        }))
    }

    pub fn patch_type(&self) -> &str {
        let written = self.written_type.as_deref().map(str::trim);
        written.unwrap_or(PatchType::default().media_type())
    }

    pub fn has_same_patch(&self, other: &Annotated<'_>) -> bool {
        self.template == other.template && self.patch_type() == other.patch_type()
    }

    pub fn digest(&self, budget: &Budget) -> Result<String, Problem> {
        budget.scan(HASHING_COST * (self.template.len() + self.patch_type().len()))?;
        Ok(receipt::digest([self.patch_type(), &self.template]))
    }

    pub fn receipt(&self) -> Option<Receipt> {
        Receipt::parse(self.receipt_text.as_deref()?)
    }
}
