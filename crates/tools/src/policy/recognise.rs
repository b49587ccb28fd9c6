//! Tells Inlay's settings from the other documents of a file.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::input::{Document, Reader, files};
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Result};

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
        let mut given = select_settings(reader.read(settings)?)?;
        let found = Self::find(reader, files)?;
        given.extend(found.settings);
        Ok(Self {
            objects: found.objects,
            settings: given,
        })
    }

    /// Like [`Self::read`], for an install, whose settings must be the administrator's. A folder
    /// may be a tenant's, so the settings in it are left out.
    pub fn read_for_install(
        reader: &mut Reader,
        files: &[PathBuf],
        settings: &[PathBuf],
    ) -> Result<Self> {
        let mut given = select_settings(reader.read(settings)?)?;
        let Self { objects, settings } = Self::find(reader, files)?;
        let (in_folders, named): (Vec<_>, Vec<_>) =
            settings.into_iter().partition(|each| each.is_from_folder);
        let is_piped = |each: &&Document| each.place.file() == files::STANDARD_INPUT_NAME;
        if objects.iter().any(|each| is_piped(&each)) {
            for piped in named.iter().filter(is_piped) {
                reader.warn(piped.warning(
                    "these settings came through the pipe with the objects, and are installed; if \
                     a tenant wrote them, do not apply the result",
                ));
            }
        }
        given.extend(named);
        let is_given = |found: &Document| given.iter().any(|each| each.value == found.value);
        for found in in_folders.iter().filter(|found| !is_given(found)) {
            reader.warn(found.warning(format!(
                "these settings are in a folder, so they are left out; to install them, add --settings {}",
                found.place.file()
            )));
        }
        for file in files.iter().flat_map(|path| files::kustomizations(path)) {
            reader.warn(Diagnostic::warning(format!(
                "{} is not run, so the namespaces, patches and resources that it gives are missed; \
                 give inlay the output of `kustomize build`",
                file.display()
            )));
        }
        Ok(Self {
            objects,
            settings: given,
        })
    }

    fn find(reader: &mut Reader, files: &[PathBuf]) -> Result<Self> {
        let mut documents = reader.read(files)?;
        // Treat a chart's values as found in a folder, since a shell's wildcard names them too.
        for document in &mut documents {
            document.is_from_folder |= files::is_values_of_chart(Path::new(document.place.file()));
        }
        let (settings, others) = documents.into_iter().partition(is_settings);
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
        "controller/serviceAccount",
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
    // Helm values often have `templates` and `controller` too, so look at their content.
    let has_known_value = document.value.text("/templates").contains("define")
        || document
            .value
            .text("/controller/serviceAccount")
            .contains('/');
    let is_found = (has_known_key || has_known_value)
        && !files::is_named_as_helm_values(Path::new(document.place.file()));
    !document.is_object() && (is_found || !document.is_from_folder)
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
