//! Tells Inlay's settings from the other documents of a file.

use std::path::PathBuf;

use serde_json::Value;

use crate::diagnostic::Result;
use crate::fields::Fields;
use crate::input::{Document, Reader};

const SETTINGS_KEYS: [&str; 5] = [
    "annotations",
    "lookups",
    "fieldValidation",
    "podTemplateKinds",
    "rules",
];

/// The documents of files that mix objects with settings.
pub struct Sources {
    /// The Kubernetes objects, apart from Inlay's own ClusterAdmissionPolicies.
    pub objects: Vec<Document>,
    /// Inlay's settings, bare or in ClusterAdmissionPolicies.
    pub settings: Vec<Document>,
}

impl Sources {
    /// `files` may hold anything. `settings` are known to hold settings.
    pub fn read(reader: &mut Reader, files: &[PathBuf], settings: &[PathBuf]) -> Result<Self> {
        let mut settings = select_settings(reader.read(settings)?)?;
        let (more, others): (Vec<_>, _) = reader.read(files)?.into_iter().partition(is_settings);
        settings.extend(more);
        let objects = reader.objects(others)?;
        Ok(Self { objects, settings })
    }
}

pub(super) fn is_manifest(document: &Document) -> bool {
    document.value.text("/kind") == "ClusterAdmissionPolicy"
}

/// The settings of a ClusterAdmissionPolicy, or else the document itself.
pub(crate) fn settings_in(document: &Document) -> Option<Document> {
    match is_manifest(document) {
        true => document.child("spec")?.child("settings"),
        false => Some(document.clone()),
    }
}

/// Whether a ClusterAdmissionPolicy runs Inlay, going by its module's name and its settings.
pub fn is_inlay(manifest: &Value) -> bool {
    let signs = [
        "lookups",
        "annotations/key",
        "annotations/enabled",
        "controller/receiptKey",
        "rules/0/targetObjectRef",
    ];
    let has = |sign: &&str| {
        manifest
            .pointer(&format!("/spec/settings/{sign}"))
            .is_some()
    };
    manifest.text("/spec/module").contains("inlay") || signs.iter().any(has)
}

/// Whether a document among others is Inlay's settings, and not another program's or policy's.
fn is_settings(document: &Document) -> bool {
    if is_manifest(document) {
        return is_inlay(&document.value);
    }
    let has_known_key = SETTINGS_KEYS
        .iter()
        .any(|key| document.value.get(key).is_some());
    // Many a chart's values have these two keys too.
    let has_known_value = document.value.text("/templates").contains("define")
        || !document.value.text("/controller/receiptKey").is_empty();
    !document.is_object() && (has_known_key || has_known_value || !document.is_from_folder)
}

/// The settings among documents that were given as settings, and may have RBAC beside them.
pub(super) fn select_settings(documents: Vec<Document>) -> Result<Vec<Document>> {
    let (settings, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_settings);
    let Some(first) = others.first().filter(|_| settings.is_empty()) else {
        return Ok(settings);
    };
    if !others.iter().any(is_manifest) {
        let message = "expected Inlay's settings, or a ClusterAdmissionPolicy that has them";
        return Err(first.error(message).into());
    }
    Ok(others.into_iter().filter(is_manifest).collect())
}
