//! The files of a recording. Only those that a recording would write are ever removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use inlay_kubernetes::Reference;
use inlay_tools::input::Reader;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::format::{self, counted, yaml};
use inlay_tools::preview::fleet::Index;
use serde_json::{Value, json};

use crate::live::save::{file_name, fit_to_keep};
use crate::terminal::say;

pub struct Folder<'a> {
    path: &'a Path,
    index: Option<Index>,
    /// The files that are named after the one object that they hold.
    own: BTreeMap<PathBuf, Reference>,
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        ensure!(
            !path.is_file(),
            "{} is a file; name the cluster's folder first",
            path.display()
        );
        let mut own = BTreeMap::new();
        let entries = path.exists().then(|| fs::read_dir(path)).transpose();
        let entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
        for entry in entries.into_iter().flatten() {
            let file = entry?.path();
            let is_yaml = file.is_file() && file.extension().is_some_and(|it| it == "yaml");
            let found =
                is_yaml.then(|| Reader::default().read_objects(std::slice::from_ref(&file)));
            if let Some(Ok([only])) = found.as_ref().map(|it| it.as_deref())
                && file.ends_with(file_name(&only.value.reference()))
            {
                own.insert(file, only.value.reference());
            }
        }
        let index = Index::read(path)?;
        Ok(Self { path, index, own })
    }

    /// What was recorded before. A folder of `preview --save-cluster` has only its files to tell.
    pub fn reads_for(&self, cluster: &str) -> Result<BTreeSet<Reference>> {
        let Some(index) = &self.index else {
            return Ok(self.own.values().cloned().collect());
        };
        ensure!(
            index.cluster == cluster,
            "{} is the recording of another cluster; check --context, or remove the folder if the \
             cluster was built anew",
            self.path.display()
        );
        Ok(index.reads.clone())
    }

    pub fn write(&self, index: &Index, objects: &[Value]) -> Result<()> {
        let cannot = |verb: &str, path: &Path| format!("cannot {verb} {}", path.display());
        fs::create_dir_all(self.path).with_context(|| cannot("make", self.path))?;
        let files = BTreeMap::from_iter(objects.iter().map(|object| {
            let file = self.path.join(file_name(&object.reference()));
            (file, yaml(&fit_to_keep(object)))
        }));
        let (mut added, mut changed, mut removed) = (0, 0, 0);
        for (file, text) in &files {
            match fs::read(file) {
                Ok(old) if old == text.as_bytes() => continue,
                Ok(_) => changed += 1,
                Err(_) => added += 1,
            }
            fs::write(file, text).with_context(|| cannot("write", file))?;
        }
        for file in self.own.keys().filter(|it| !files.contains_key(*it)) {
            fs::remove_file(file).with_context(|| cannot("remove", file))?;
            removed += 1;
        }
        let file = self.path.join(Index::FILE);
        fs::write(&file, format::json(&json!(index))).with_context(|| cannot("write", &file))?;
        say(&format!(
            "{} in {}: {added} added, {changed} changed, {removed} removed",
            counted(files.len(), "object"),
            self.path.display()
        ));
        Ok(())
    }
}
