//! Finds the files that paths name, and reads their text.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io, iter};

use crate::output::diagnostic::{Diagnostic, Location};

const STANDARD_INPUT: &str = "-";
pub(crate) const STANDARD_INPUT_NAME: &str = "<stdin>";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A file's text, with an index that finds the line and column of any byte quickly.
pub(crate) struct File {
    /// As messages name it.
    pub name: String,
    pub text: String,
    index: OnceLock<Index>,
}

struct Index {
    line_starts: Vec<usize>,
    /// The offsets of the bytes that continue a character, which columns do not count.
    continuations: Vec<usize>,
}

impl File {
    pub fn new(name: String, text: &str) -> Self {
        Self {
            name,
            text: as_kubectl_reads(text),
            index: OnceLock::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let (name, text) = if is_standard_input(path) {
            static IS_READ: AtomicBool = AtomicBool::new(false);
            if IS_READ.swap(true, Ordering::Relaxed) {
                let message = "`-` is given twice, but standard input can be read only once";
                return Err(Diagnostic::error(message));
            }
            (
                STANDARD_INPUT_NAME.to_owned(),
                io::read_to_string(io::stdin()),
            )
        } else {
            (path.display().to_string(), fs::read_to_string(path))
        };
        match text {
            Ok(text) => Ok(Self::new(name, &text)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(cannot_read(
                name,
                "it is not UTF-8 (UTF-16, perhaps); save it as UTF-8",
            )),
            Err(error) => Err(cannot_read(name, error)),
        }
    }

    /// Where a line starts. Lines count from 1.
    pub fn line_start(&self, line: usize) -> Option<usize> {
        self.index().line_starts.get(line.checked_sub(1)?).copied()
    }

    pub fn location(&self, offset: usize) -> Location {
        let (index, offset) = (self.index(), self.text.floor_char_boundary(offset));
        let line = index.line_starts.partition_point(|start| *start <= offset);
        let characters = |end| end - index.continuations.partition_point(|at| *at < end);
        Location {
            file: self.name.clone(),
            line,
            column: 1 + characters(offset) - characters(self.line_start(line).unwrap_or(offset)),
            excerpt: None,
        }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let later_lines = self.text.match_indices('\n').map(|(at, _)| at + 1);
            let offsets = 0..self.text.len();
            Index {
                line_starts: iter::once(0).chain(later_lines).collect(),
                continuations: offsets
                    .filter(|at| !self.text.is_char_boundary(*at))
                    .collect(),
            }
        })
    }
}

/// kubectl cuts a file into documents line by line. So each document may start with a byte order
/// mark, and the last line always ends in a line break, which matters to a `|` block.
fn as_kubectl_reads(text: &str) -> String {
    let mut read = String::with_capacity(text.len() + 1);
    let mut starts_document = true;
    for line in text.split_inclusive('\n') {
        let bare = line.trim_start_matches(BYTE_ORDER_MARK);
        let is_separator = bare.starts_with("---");
        read.push_str(if starts_document || is_separator {
            bare
        } else {
            line
        });
        let is_empty = bare.trim().is_empty() || bare.starts_with('#');
        starts_document = is_separator || (starts_document && is_empty);
    }
    if !read.ends_with('\n') {
        read.push('\n');
    }
    read
}

fn cannot_read(name: impl Display, cause: impl Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read {name}: {cause}"))
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
}

/// Whether it is named as a file of `inlay test` cases: `NAME.test.yaml`.
pub(crate) fn holds_cases(path: &Path) -> bool {
    let stem = Path::new(path.file_stem().unwrap_or_default());
    stem.extension().is_some_and(|inner| inner == "test")
}

/// Whether a file in a folder may hold objects or settings. Kustomize's and Helm's own do not.
pub(crate) fn holds_manifests(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    stem != "kustomization" && stem != "Chart"
}

/// Kustomize's files under a folder.
pub(crate) fn kustomizations(path: &Path) -> impl Iterator<Item = PathBuf> {
    let is_kustomization = |path: &Path| path.file_stem().is_some_and(|it| it == "kustomization");
    let found = path.is_dir().then(|| find(path, is_kustomization));
    found.into_iter().flatten().flatten()
}

/// Whether it is named like `values.yaml`, `values-prod.yaml` or `ci-values.yaml`.
pub(crate) fn is_named_as_helm_values(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.split(['-', '_', '.']).any(|word| word == "values")
}

pub(crate) fn is_values_of_chart(path: &Path) -> bool {
    is_named_as_helm_values(path) && path.with_file_name("Chart.yaml").exists()
}

/// Whether a file that is not valid YAML is meant to go through Helm first.
pub(crate) fn is_helm_template(path: &Path, file: &File) -> bool {
    let is_in_chart = path.ancestors().any(|folder| {
        folder.ends_with("templates") && folder.with_file_name("Chart.yaml").exists()
    });
    let mut helm_objects = [".Values", ".Release.", ".Chart."].iter();
    file.text.contains("{{") && (is_in_chart || helm_objects.any(|name| file.text.contains(name)))
}

/// The `wanted` YAML and JSON files under a folder, in name order; or else the path itself.
/// A folder that cannot be read gives an error in its place.
pub(crate) fn find(path: &Path, wanted: fn(&Path) -> bool) -> Vec<Result<PathBuf, Diagnostic>> {
    if is_standard_input(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let mut entries = match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Ok(entries) => entries,
        Err(error) => return vec![Err(cannot_read(path.display(), error))],
    };
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        // A link to a folder is not followed: it could lead in a circle.
        if entry.file_type().is_ok_and(|found| found.is_dir()) {
            found.extend(find(&path, wanted));
        } else if has_known_extension(&path) && wanted(&path) && !is_special(&path) {
            found.push(Ok(path));
        }
    }
    found
}

/// Reading a FIFO or a device may never end. A broken link is not special: reading it fails.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

pub(crate) fn has_known_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let mut known = EXTENSIONS.iter();
    known.any(|known| extension.eq_ignore_ascii_case(known))
}
