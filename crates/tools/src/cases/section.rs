//! Reads the keys of a case, and the files that they name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::input::{Document, Objects, Reader, files};
use crate::output::diagnostic::Result;
use crate::simulate::{Authorizer, Simulator};

/// A map in a case file.
pub(super) struct Section<'a>(pub &'a Document);

/// The files that cases name. Each is read once, so that all cases can share standard input, and a
/// large file is not parsed again for each case.
pub(super) struct Files<'a> {
    reader: &'a mut Reader,
    folder: PathBuf,
    read: BTreeMap<PathBuf, Vec<Document>>,
    indexed: BTreeMap<PathBuf, Rc<Objects>>,
    /// By the folder, the `rbac` and the `namespace` of a case.
    authorizers: BTreeMap<(PathBuf, [String; 2]), Rc<Authorizer>>,
}

impl<'a> Section<'a> {
    /// Refuses an unknown key: a misspelt one would leave something untested.
    pub fn new(document: &'a Document, keys: &[&str]) -> Result<Self> {
        let known = keys.join(", ");
        let Some(map) = document.value.as_object() else {
            return Err(document
                .error(format!("expected a map with some of {known}"))
                .into());
        };
        if let Some(key) = map.keys().find(|key| !keys.contains(&key.as_str())) {
            let error = document.error(format!("unknown key {key}; expected one of {known}"));
            return Err(error.at(document.place.child(key).location()).into());
        }
        Ok(Self(document))
    }

    pub fn value<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let decode = |child: Document| {
            T::deserialize(&child.value).map_err(|error| child.error(format!("{key}: {error}")))
        };
        Ok(self.0.child(key).map(decode).transpose()?)
    }

    /// What a key holds: a path, a document, or a list of either.
    pub fn documents(&self, key: &str, files: &mut Files<'_>) -> Result<Vec<Document>> {
        let mut documents = Vec::new();
        for entry in self.0.child(key).map_or(Vec::new(), Document::flatten) {
            match entry.value.as_str() {
                Some(path) => documents.extend(files.read(Path::new(path))?),
                None => documents.push(entry),
            }
        }
        Ok(documents)
    }

    /// Like [`Self::documents`], for a key that holds Kubernetes objects.
    pub fn objects(&self, key: &str, files: &mut Files<'_>) -> Result<Vec<Rc<Objects>>> {
        let entries = self.0.child(key).map_or(Vec::new(), Document::flatten);
        let sources = entries.into_iter().map(|entry| match entry.value.as_str() {
            Some(path) => files.objects(Path::new(path)),
            None => {
                let mut written = Objects::new(files.reader.objects(vec![entry])?);
                written.overrides = true;
                Ok(written.into())
            }
        });
        sources.collect()
    }

    /// What answers the case's access reviews, if it has `rbac`.
    pub fn authorizer(
        &self,
        simulator: &Simulator,
        files: &mut Files<'_>,
    ) -> Result<Option<Rc<Authorizer>>> {
        if self.0.value.get("rbac").is_none() {
            return Ok(None);
        }
        let written = |key| self.0.value.get(key).map(ToString::to_string);
        let written = ["rbac", "namespace"].map(|key| written(key).unwrap_or_default());
        let key = (files.folder.clone(), written);
        if !files.authorizers.contains_key(&key) {
            let documents = self.documents("rbac", files)?;
            let authorizer = Authorizer::new(files.reader.objects(documents)?, simulator)?;
            files.authorizers.insert(key.clone(), authorizer.into());
        }
        Ok(files.authorizers.get(&key).cloned())
    }
}

impl<'a> Files<'a> {
    pub fn new(reader: &'a mut Reader) -> Self {
        Self {
            reader,
            folder: PathBuf::new(),
            read: BTreeMap::new(),
            indexed: BTreeMap::new(),
            authorizers: BTreeMap::new(),
        }
    }

    /// Sets the folder that paths start from.
    pub fn start_from(&mut self, folder: &Path) {
        self.folder = folder.to_owned();
    }

    fn objects(&mut self, path: &Path) -> Result<Rc<Objects>> {
        if let Some(objects) = self.indexed.get(&self.resolve(path)) {
            return Ok(Rc::clone(objects));
        }
        let documents = self.read(path)?;
        let objects = Rc::new(Objects::new(self.reader.objects(documents)?));
        self.indexed.insert(self.resolve(path), Rc::clone(&objects));
        Ok(objects)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        match files::is_standard_input(path) {
            true => path.to_owned(),
            false => self.folder.join(path),
        }
    }

    fn read(&mut self, path: &Path) -> Result<Vec<Document>> {
        let path = self.resolve(path);
        if let Some(documents) = self.read.get(&path) {
            return Ok(documents.clone());
        }
        let documents = self.reader.read(std::slice::from_ref(&path))?;
        self.read.insert(path, documents.clone());
        Ok(documents)
    }
}
