//! Splits a file into documents, as kubectl does: as JSON if it is that, and else as YAML.

use std::ops::Range;
use std::sync::Arc;

use inlay_budget::Limit;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::files::File;
use super::place::{Place, budget_for};
use crate::output::diagnostic::Diagnostic;

/// Each document that is not empty.
pub fn documents(file: &Arc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
    let is_named_json = file.name.ends_with(".json");
    let mut documents = if is_named_json || file.text.trim_start().starts_with(['{', '[']) {
        json(file).or_else(|as_json| {
            yaml(file).map_err(|as_yaml| if is_named_json { as_json } else { as_yaml })
        })?
    } else {
        yaml(file)?
    };
    documents.retain(|(value, _)| !value.is_null());
    Ok(documents)
}

fn json(file: &Arc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
    let invalid = |error| Diagnostic::error(format!("{} is not valid JSON: {error}", file.name));
    let mut stream = Deserializer::from_str(&file.text).into_iter::<&RawValue>();
    let mut documents = Vec::new();
    while let Some(raw) = stream.next() {
        let text = raw.map_err(invalid)?.get();
        let end = stream.byte_offset();
        let place = Place::new(file, end - text.len()..end, None);
        documents.push((serde_json::from_str(text).map_err(invalid)?, place));
    }
    Ok(documents)
}

/// Reads one document at a time, so that a long file never has all its trees in memory.
fn yaml(file: &Arc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
    let (budget, mut documents) = (budget_for(&file.text), Vec::new());
    for span in sections(&file.text) {
        let invalid = |error: inlay_yaml::Error| {
            let message = match error.limit() {
                Some(Limit::Work | Limit::Memory) => "its aliases repeat too much",
                _ => error.message(),
            };
            let message = format!("{} is not valid YAML: {message}", file.name);
            Diagnostic::error(message).at(file.location(span.start + error.offset()))
        };
        let text = file.text.get(span.clone()).unwrap_or_default();
        let trees = inlay_yaml::parse_all(text, &budget).map_err(invalid)?;
        let is_only_document = trees.len() == 1;
        for tree in trees {
            let value = tree.to_json(&budget).map_err(invalid)?;
            let tree = Some(tree).filter(|_| !is_only_document);
            documents.push((value, Place::new(file, span.clone(), tree)));
        }
    }
    Ok(documents)
}

/// Cuts before each `---` line, unless a directive such as `%YAML` belongs to it.
fn sections(text: &str) -> Vec<Range<usize>> {
    let (mut sections, mut start, mut offset, mut follows_directive) = (Vec::new(), 0, 0, false);
    for line in text.split_inclusive('\n') {
        if line
            .strip_prefix("---")
            .is_some_and(|rest| rest.starts_with([' ', '\t', '\r', '\n']))
            && !std::mem::take(&mut follows_directive)
        {
            sections.push(start..offset);
            start = offset;
        }
        follows_directive |= line.starts_with('%');
        offset += line.len();
    }
    sections.push(start..offset);
    sections
}
