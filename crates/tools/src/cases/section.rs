//! Reads the keys of a case, and the files that they name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::diagnostic::Result;
use crate::input::{Document, Reader, files};

/// A map in a case file.
pub(super) struct Section<'a>(pub &'a Document);

/// The files that cases name. Each is read once, so that all cases can share standard input.
pub(super) struct Files<'a> {
    reader: &'a mut Reader,
    folder: PathBuf,
    read: BTreeMap<PathBuf, Vec<Document>>,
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

    /// The same, for a key that holds Kubernetes objects.
    pub fn objects(&self, key: &str, files: &mut Files<'_>) -> Result<Vec<Document>> {
        let documents = self.documents(key, files)?;
        files.reader.objects(documents)
    }
}

impl<'a> Files<'a> {
    pub fn new(reader: &'a mut Reader) -> Self {
        Self {
            reader,
            folder: PathBuf::new(),
            read: BTreeMap::new(),
        }
    }

    /// Sets the folder that paths start from.
    pub fn start_from(&mut self, folder: &Path) {
        self.folder = folder.to_owned();
    }

    fn read(&mut self, path: &Path) -> Result<Vec<Document>> {
        let path = match files::is_standard_input(path) {
            true => path.to_owned(),
            false => self.folder.join(path),
        };
        if let Some(documents) = self.read.get(&path) {
            return Ok(documents.clone());
        }
        let documents = self.reader.read(std::slice::from_ref(&path))?;
        self.read.insert(path, documents.clone());
        Ok(documents)
    }
}
