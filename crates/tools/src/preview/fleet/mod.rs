//! Previews one set of manifests on each cluster of a fleet, and compares it with an earlier one.

mod comparison;
mod member;
mod recording;
mod rendering;
mod report;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::input::Document;
use crate::output::diagnostic::{Diagnostic, Result};
use crate::simulate::User;
pub use member::{ClusterPreview, ObjectPreview};
pub use recording::{Index, deciding_access};
pub use rendering::admit_all;
pub use report::{junit, shared_changes, shared_findings};

/// What is the same for every cluster.
pub struct Fleet {
    /// The objects to preview.
    pub manifests: Vec<Document>,
    /// An earlier rendering of them, to compare with.
    pub earlier: Option<Vec<Document>>,
    /// The settings, if they are given. Else they are the manifests' policies, or each cluster's.
    pub settings: Option<Vec<Document>>,
    /// Objects that every cluster has.
    pub sources: Vec<Document>,
    /// Roles and bindings that every cluster has.
    pub rbac: Vec<Document>,
    /// The namespace of objects that name none, if the user gave one.
    pub namespace: Option<String>,
    /// The requester.
    pub user: User,
}

impl Fleet {
    /// The preview on each cluster's folder or file, made on all cores.
    pub fn preview(&self, clusters: &[PathBuf]) -> Vec<ClusterPreview> {
        let named = clusters
            .par_iter()
            .map(|path| (name_of(path, clusters), path));
        named
            .map(|(name, path)| ClusterPreview::new(name, path, self))
            .collect()
    }
}

/// The folders, and the files of YAML or JSON, that a shell's pattern matches.
pub fn find_clusters(pattern: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let fault = |cause: String| Diagnostic::error(format!("--each-cluster {pattern}: {cause}"));
    let options = glob::MatchOptions {
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let matches = glob::glob_with(pattern, options).map_err(|error| fault(error.to_string()))?;
    let found = matches.collect::<Result<Vec<_>, _>>();
    let mut found = found.map_err(|error| fault(error.to_string()))?;
    found.retain(|path| path.is_dir() || crate::input::files::has_known_extension(path));
    match found.is_empty() {
        true => Err(fault("it matches no folder, and no file of objects".into())),
        false => Ok(found),
    }
}

/// The last part of the path, if that tells it from the others.
fn name_of(path: &Path, all: &[PathBuf]) -> String {
    let short = |path: &Path| match path.is_dir() {
        true => path.file_name().map(|name| name.display().to_string()),
        false => path.file_stem().map(|name| name.display().to_string()),
    };
    let name = short(path);
    let namesakes = all.iter().filter(|other| short(other) == name).count();
    name.filter(|_| namesakes == 1)
        .unwrap_or_else(|| path.display().to_string())
}
