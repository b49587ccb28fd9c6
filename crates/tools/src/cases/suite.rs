//! Finds case files, and runs the cases of each.

use std::path::{Path, PathBuf};

use super::case;
use super::section::Files;
use crate::input::{Document, Reader, files};
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostics, Result};

/// The cases of one file.
pub struct Suite {
    /// The file's name.
    pub file: String,
    /// How each case went.
    pub cases: Vec<Report>,
}

/// How one case went.
pub struct Report {
    /// The case's name.
    pub name: String,
    /// Whether it passed.
    pub outcome: Outcome,
    /// Why it did not pass.
    pub detail: String,
}

/// How a case ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The result is the expected one.
    Passed,
    /// The result is not the expected one.
    Failed,
    /// The case is faulty, or a file of it cannot be read.
    CouldNotRun,
}

/// Runs the files named, and every `NAME.test.yaml` in the folders named, lazily, file by file.
pub fn run<'a>(paths: &'a [PathBuf], reader: &'a mut Reader) -> impl Iterator<Item = Suite> + 'a {
    let mut inputs = Files::new(reader);
    let found = paths.iter().flat_map(|path| {
        let files = files::find(path, files::holds_cases).into_iter();
        files.map(move |file| (path, file))
    });
    found.map(move |(path, file)| match file {
        Ok(file) => Suite::run(&file, file != *path, &mut inputs),
        Err(fault) => Suite::unreadable(path, fault.into()),
    })
}

impl Suite {
    fn run(path: &Path, is_from_folder: bool, files: &mut Files<'_>) -> Self {
        let documents = match Reader::default().read_file(path, is_from_folder) {
            Ok(documents) => documents.into_iter().flat_map(Document::flatten),
            Err(fault) => return Self::unreadable(path, fault.into()),
        };
        // A folder may hold the manifests of a test environment, which are also named NAME.test.yaml.
        let cases = documents.filter(|case| !(is_from_folder && case.value.get("kind").is_some()));
        files.start_from(path.parent().unwrap_or(Path::new("")));
        let reports = cases.zip(1..).map(|(case, number): (_, usize)| {
            let name = match case.value.text("/name") {
                "" => format!("case {number}"),
                name => name.to_owned(),
            };
            Report::new(name, case::run(&case, files))
        });
        Self {
            file: path.display().to_string(),
            cases: reports.collect(),
        }
    }

    fn unreadable(path: &Path, faults: Diagnostics) -> Self {
        Self {
            file: path.display().to_string(),
            cases: vec![Report::new("the file".to_owned(), Err(faults))],
        }
    }
}

impl Report {
    fn new(name: String, mismatches: Result<Vec<String>>) -> Self {
        let (outcome, detail) = match mismatches {
            Ok(found) if found.is_empty() => (Outcome::Passed, String::new()),
            Ok(found) => (Outcome::Failed, found.join("\n")),
            Err(faults) => (Outcome::CouldNotRun, faults.to_string()),
        };
        Self {
            name,
            outcome,
            detail,
        }
    }
}
