//! Reads paths into documents, and keeps a record of what it left out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::Document;
use super::files::{self, File};
use super::parse;
use crate::output::diagnostic::{Diagnostic, Diagnostics, Result};

/// Reads files. By default, one that cannot be read fails the call.
#[derive(Default)]
pub struct Reader {
    is_lenient: bool,
    left_out: Vec<Diagnostic>,
    saw_empty_stream: bool,
}

impl Reader {
    /// A reader that goes on past what it cannot read, and records that in [`Self::left_out`].
    pub fn lenient() -> Self {
        Self {
            is_lenient: true,
            ..Self::default()
        }
    }

    /// What was left out since the last call: a warning if that is harmless, else an error.
    pub fn left_out(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.left_out)
    }

    pub(crate) fn warn(&mut self, warning: Diagnostic) {
        self.left_out.push(warning);
    }

    /// Whether some file had text but no document, as when Helm prints only comments. Unlike a file
    /// with no text at all, that does not suggest that the program before `inlay` has failed.
    pub fn saw_empty_stream(&self) -> bool {
        self.saw_empty_stream
    }

    /// The documents of files and folders, with lists opened and test cases left out.
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Vec<Document>> {
        let (mut documents, mut faults) = (Vec::new(), Vec::new());
        for path in paths {
            for file in files::find(path, files::holds_manifests) {
                match file.and_then(|file| self.read_file(&file, file != *path)) {
                    Ok(found) => documents.extend(found.into_iter().flat_map(Document::flatten)),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        self.report(faults)?;
        documents.retain(|each| each.is_object() || each.value.get("expect").is_none());
        Ok(documents)
    }

    /// The Kubernetes objects of files and folders.
    pub fn read_objects(&mut self, paths: &[PathBuf]) -> Result<Vec<Document>> {
        let documents = self.read(paths)?;
        self.objects(documents)
    }

    /// Checks that each document is an object. In a folder, other documents are left out.
    pub fn objects(&mut self, documents: Vec<Document>) -> Result<Vec<Document>> {
        let (mut objects, mut faults) = (Vec::new(), Vec::new());
        for document in documents {
            if document.is_from_folder && !document.is_object() {
                let message = "this is not a Kubernetes object, so it is left out";
                self.left_out.push(document.warning(message));
            } else if let Err(fault) = document.check_object() {
                faults.push(fault);
            } else {
                objects.push(document);
            }
        }
        self.report(faults)?;
        Ok(objects)
    }

    /// The documents of one file, as they are written.
    pub(crate) fn read_file(
        &mut self,
        path: &Path,
        is_from_folder: bool,
    ) -> Result<Vec<Document>, Diagnostic> {
        let file = Arc::new(File::read(path)?);
        let documents = match parse::documents(&file) {
            Err(fault) if files::is_helm_template(path, &file) => {
                let advice = "give inlay the output of `helm template`";
                if !(self.is_lenient && is_from_folder) {
                    let message = format!("{}; if it is a Helm template, {advice}", fault.message);
                    return Err(Diagnostic { message, ..fault });
                }
                let message = format!(
                    "{} is a Helm template, so it is left out; {advice}",
                    file.name
                );
                self.left_out.push(Diagnostic::warning(message));
                return Ok(Vec::new());
            }
            documents => documents?,
        };
        if !file.text.trim().is_empty() {
            self.saw_empty_stream |= documents.is_empty();
        } else if !is_from_folder {
            // A failed export leaves such a file, and its rules would be missed without a word.
            self.left_out
                .push(Diagnostic::warning(format!("{} is empty", file.name)));
        }
        let documents = documents.into_iter().map(|(value, place)| Document {
            value,
            place,
            is_from_folder,
        });
        Ok(documents.collect())
    }

    fn report(&mut self, faults: Vec<Diagnostic>) -> Result<()> {
        if !self.is_lenient {
            return Diagnostics::check(faults);
        }
        self.left_out.extend(faults);
        Ok(())
    }
}
