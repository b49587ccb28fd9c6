//! Tells whether an UPDATE brings the patch with it, or merely leaves the stored one in place.
//!
//! Only a requester who brings the patch has written it. A tenant can prepare `managedFields` and
//! the last-applied annotation, so their content is no evidence: only what this request does is.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};

use super::annotated::Annotated;
use crate::object::managed_fields::{Manager, managers};
use crate::object::metadata::{self, LAST_APPLIED, annotation};
use crate::object::path;
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::Annotations;

/// The Deployment controller sets this on a Deployment and on its ReplicaSets. No manifest has it.
const REVISION: &str = "deployment.kubernetes.io/revision";
const KUBECTL_APPLY: &str = "kubectl-client-side-apply";
const ARGO_CD: &str = "argocd-controller";
const HELM: &str = "helm";
/// `rollout undo` names no field manager, so the API server takes the program's name.
const ROLLBACK_PROGRAMS: [&str; 4] = ["kubectl", "kubectl.exe", "oc", "oc.exe"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    /// The request applies a manifest that holds the patch.
    Manifest,
    /// The request comes from a tool that applies manifests, but its manifest cannot be seen.
    ManifestTool,
    /// The request looks like a server-side apply that changes nothing, which leaves no evidence.
    LikelyManifest,
    /// The request takes a Deployment's annotations from one of its ReplicaSets.
    Rollback,
    Edit,
}

impl Delivery {
    /// Whether the request's values come from Git, as far as anything tells.
    pub fn may_be_manifest(self) -> bool {
        matches!(
            self,
            Self::Manifest | Self::ManifestTool | Self::LikelyManifest
        )
    }
}

/// An UPDATE of an object that will carry a patch.
pub(super) struct Update<'u> {
    pub request: &'u Request<'u>,
    pub keys: &'u Annotations,
    pub stored: &'u Json,
    pub sent: &'u Json,
    pub patch: &'u Annotated<'u>,
    /// The fields that the stored patch sets.
    pub patched_paths: &'u [String],
    pub budget: &'u Budget,
}

impl Update<'_> {
    pub fn delivery(&self) -> Result<Delivery, Problem> {
        let (old, new) = (
            managers(self.stored, self.budget)?,
            managers(self.sent, self.budget)?,
        );
        Ok(
            if self.server_side_applier(&old, &new)?.is_some()
                || self.client_side_manifest(&new)?.is_some()
                || self.replaces(&old)?
            {
                Delivery::Manifest
            } else if self.rolls_back(&new)? {
                Delivery::Rollback
            } else if matches!(self.request.field_manager, Some(HELM | ARGO_CD)) {
                Delivery::ManifestTool
            } else if self.names_applier(&new)? {
                Delivery::LikelyManifest
            } else {
                Delivery::Edit
            },
        )
    }

    /// Whether the request applies a manifest that has no patch type, and so leaves one in place
    /// that somebody else has put there.
    pub fn leaves_stray_type(&self) -> Result<bool, Problem> {
        let type_key = self.keys.type_key();
        let place = path::join("/metadata/annotations", &type_key);
        if self.patch.written_type.is_none()
            || !path::same_at(&place, self.stored, self.sent, self.budget)?
        {
            return Ok(false);
        }
        let (old, new) = (
            managers(self.stored, self.budget)?,
            managers(self.sent, self.budget)?,
        );
        if let Some(applier) = self.server_side_applier(&old, &new)? {
            return Ok(!applier.owns_annotation(&type_key, self.budget)?);
        }
        match self.client_side_manifest(&new)? {
            Some(manifest) => Ok(path::find(&manifest, &place, self.budget)?.is_none()),
            None => Ok(false),
        }
    }

    /// The API server rewrites the applier's entry, and no other, to list what the manifest holds.
    fn server_side_applier<'m>(
        &self,
        old: &[Manager<'_>],
        new: &'m [Manager<'m>],
    ) -> Result<Option<&'m Manager<'m>>, Problem> {
        let named = self.request.field_manager;
        let owns_patch = |entry: &Manager<'_>| entry.owns_annotation(&self.keys.key, self.budget);
        self.budget.steps(old.len() * new.len())?;
        for entry in new {
            if !entry.applies
                || named.is_some_and(|name| name != entry.name)
                || !owns_patch(entry)?
                || entry.owns_annotation(&self.keys.receipt_key(), self.budget)?
            {
                continue;
            }
            let is_rewritten = match old.iter().find(|earlier| earlier.is(entry)) {
                Some(earlier) => earlier.time != entry.time || !owns_patch(earlier)?,
                None => true,
            };
            // Flux and kubectl take other managers' entries over with a patch of their own.
            let drops_entries = old
                .iter()
                .any(|earlier| !new.iter().any(|it| it.is(earlier)));
            if is_rewritten && (!drops_entries || self.changes_besides(&[])?) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn names_applier(&self, new: &[Manager<'_>]) -> Result<bool, Problem> {
        let mut entries = new.iter();
        match entries.find(|entry| entry.applies && self.request.field_manager == Some(&entry.name))
        {
            Some(entry) => entry.owns_annotation(&self.keys.key, self.budget),
            None => Ok(false),
        }
    }

    /// Client-side apply always sets the last-applied annotation to its own manifest.
    fn client_side_manifest(&self, new: &[Manager<'_>]) -> Result<Option<Json>, Problem> {
        let is_applier = match self.request.field_manager {
            Some(KUBECTL_APPLY) => true,
            Some(ARGO_CD) => !new
                .iter()
                .any(|entry| entry.applies && entry.name == ARGO_CD),
            _ => false,
        };
        let place = path::join("/metadata/annotations", LAST_APPLIED);
        if !is_applier && path::same_at(&place, self.stored, self.sent, self.budget)? {
            return Ok(None);
        }
        let Some(manifest) = metadata::last_applied(self.sent, self.budget)? else {
            return Ok(None);
        };
        let holds_patch = matches!(
            Annotated::read(&manifest, self.keys, self.budget),
            Ok(Some(applied)) if applied.template == self.patch.template && applied.receipt_text.is_none()
        );
        Ok((holds_patch && (is_applier || self.sends_values_of(&manifest)?)).then_some(manifest))
    }

    /// A restore brings an older last-applied annotation too, but not that manifest's placeholders.
    fn sends_values_of(&self, manifest: &Json) -> Result<bool, Problem> {
        for field in self.patched_paths {
            let value = path::find(manifest, field, self.budget)?;
            if value.is_some_and(|value| value.kind() == Kind::String)
                && !path::same_at(field, manifest, self.sent, self.budget)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A manifest that takes the whole object's place has no receipt. But an apply also removes
    /// the receipt if a tenant has recorded it as the applier's.
    fn replaces(&self, old: &[Manager<'_>]) -> Result<bool, Problem> {
        let receipt_key = self.keys.receipt_key();
        if !self.drops_receipt()? || annotation(self.sent, REVISION, self.budget)?.is_some() {
            return Ok(false);
        }
        for entry in old.iter().filter(|entry| entry.applies) {
            if entry.owns_annotation(&receipt_key, self.budget)? {
                return Ok(false);
            }
        }
        let place = ["metadata", "annotations", &receipt_key];
        let manifest = metadata::last_applied(self.stored, self.budget)?;
        if manifest.is_some_and(|manifest| !matches!(manifest.at(place, self.budget), Ok(None))) {
            return Ok(false);
        }
        let is_replace = self.request.field_manager == Some("kubectl-replace");
        Ok(is_replace || self.changes_besides(&["annotations"])?)
    }

    fn rolls_back(&self, new: &[Manager<'_>]) -> Result<bool, Problem> {
        let named = self.request.field_manager;
        if !self.request.kind.is("apps", "Deployment")
            || named.is_some_and(|name| !name.is_empty())
            || path::same_at("/spec/template", self.stored, self.sent, self.budget)?
        {
            return Ok(false);
        }
        if self.drops_receipt()? && annotation(self.sent, REVISION, self.budget)?.is_some() {
            return Ok(true);
        }
        // Whoever changes the patch comes to own it, unless a tenant has cleared `managedFields`.
        let was_stored = annotation(self.stored, &self.keys.key, self.budget)?;
        let changed_key = match was_stored.as_ref() == Some(&self.patch.template) {
            true => self.keys.type_key(),
            false => self.keys.key.clone(),
        };
        for entry in new {
            if entry.owns_annotation(&changed_key, self.budget)? {
                return Ok(ROLLBACK_PROGRAMS.contains(&&*entry.name));
            }
        }
        Ok(named.is_some())
    }

    fn drops_receipt(&self) -> Result<bool, Problem> {
        let stored = annotation(self.stored, &self.keys.receipt_key(), self.budget)?;
        Ok(stored.is_some() && self.patch.receipt_text.is_none())
    }

    fn changes_besides(&self, ignored: &[&str]) -> Result<bool, Problem> {
        metadata::is_changed_besides(ignored, self.stored, self.sent, self.budget)
    }
}
