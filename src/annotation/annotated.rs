//! The patch annotations of one object.

use std::borrow::Cow;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::GroupVersionKind;
use inlay_patch::PatchType;

use super::earlier_formats;
use super::receipt::{FORMAT_VERSION, Receipt};
use crate::language::{annotation_patch_type, texts_that_may_run};
use crate::object::digest;
use crate::object::metadata::{annotation, text_at};
use crate::problem::Problem;
use crate::settings::RawSettings;
use crate::undo::Mode;

/// An object's patch, and the annotations that go with it.
pub(super) struct Annotated<'j> {
    pub template: Cow<'j, str>,
    pub type_name: String,
    /// A digest of `type_name` and `template`.
    pub digest: String,
    pub receipt_text: Option<Cow<'j, str>>,
}

impl<'j> Annotated<'j> {
    /// `None` if the object carries no patch.
    pub fn read(
        object: &'j Json,
        settings: &RawSettings<'_>,
        budget: &Budget,
    ) -> Result<Option<Self>, Problem> {
        let keys = &settings.annotations;
        let Some(template) = annotation(object, &keys.key, budget)? else {
            return Ok(None);
        };
        let written = annotation(object, &keys.type_key(), budget)?;
        let written = written
            .as_deref()
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let patch_type = written.unwrap_or(PatchType::default().media_type());
        budget.scan(digest::COST * (template.len() + patch_type.len()))?;
        Ok(Some(Self {
            digest: digest::of([patch_type, &template]),
            type_name: patch_type.to_owned(),
            template,
            receipt_text: annotation(object, &keys.receipt_key(), budget)?,
        }))
    }

    pub fn mode(&self) -> Mode {
        annotation_patch_type(&self.type_name).map_or(Mode::Merge, Mode::of)
    }

    /// Returns the receipt of `object` in the current format. It may belong to another patch.
    pub fn receipt(
        &self,
        object: &Json,
        settings: &RawSettings<'_>,
        budget: &Budget,
    ) -> Result<Option<Receipt>, Problem> {
        let text = self.receipt_text.as_deref().unwrap_or_default();
        budget.allocate(8 * text.len())?;
        match Receipt::parse(text) {
            Some(receipt) if receipt.version < FORMAT_VERSION => {
                let templates = texts_that_may_run(&self.template, settings.definitions());
                earlier_formats::upgrade(receipt, (text, object), self.mode(), templates, budget)
                    .map(Some)
            }
            receipt => Ok(receipt),
        }
    }
}

/// Returns the name that a receipt records for its object: `KIND.GROUP/NAME`.
pub(super) fn object_name(
    kind: &GroupVersionKind,
    object: &Json,
    budget: &Budget,
) -> Result<String, Problem> {
    let dot = if kind.group.is_empty() { "" } else { "." };
    let name = text_at(object, ["metadata", "name"], budget)?;
    Ok([&kind.kind, dot, &kind.group, "/", &name].concat())
}

/// What is known of the runs before this one.
#[derive(Default)]
pub(super) struct Past {
    /// The stored object's receipt.
    pub stored: Option<Receipt>,
    /// Whether the stored patch equals the sent patch. `None` if the stored object has no patch.
    pub stored_patch_is_same: Option<bool>,
    /// A receipt for the sent patch other than the stored one, as a restore or rollback brings.
    pub brought: Option<Receipt>,
}

impl Past {
    /// The stored receipt, if it is that of the patch with this digest.
    pub fn stored_for(&self, digest: &str) -> Option<&Receipt> {
        let is_same = self.stored_patch_is_same == Some(true);
        self.stored
            .as_ref()
            .filter(|it| is_same && it.digest == digest)
    }
}
