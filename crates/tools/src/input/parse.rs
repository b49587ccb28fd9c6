//! Splits a file into documents, as kubectl does: as JSON if it is that, and else as YAML.

use std::rc::Rc;

use inlay_budget::Limit;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use super::files::File;
use super::place::{Place, budget_for};
use crate::diagnostic::Diagnostic;

/// Each document that is not empty.
pub fn documents(file: &Rc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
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

fn json(file: &Rc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
    let invalid = |error| Diagnostic::error(format!("{} is not valid JSON: {error}", file.name));
    let mut stream = Deserializer::from_str(&file.text).into_iter::<&RawValue>();
    let mut documents = Vec::new();
    while let Some(raw) = stream.next() {
        let text = raw.map_err(invalid)?.get();
        let end = stream.byte_offset();
        let place = Place::of_span(file, end - text.len()..end);
        documents.push((serde_json::from_str(text).map_err(invalid)?, place));
    }
    Ok(documents)
}

fn yaml(file: &Rc<File>) -> Result<Vec<(Value, Place)>, Diagnostic> {
    let invalid = |error: inlay_yaml::Error| {
        let message = match error.limit() {
            Some(Limit::Work | Limit::Memory) => "its aliases repeat too much",
            _ => error.message(),
        };
        let message = format!("{} is not valid YAML: {message}", file.name);
        Diagnostic::error(message).at(file.location(error.offset()))
    };
    let budget = budget_for(&file.text);
    let trees = inlay_yaml::parse_all(&file.text, &budget).map_err(invalid)?;
    let typed = trees.into_iter().map(|tree| {
        let value = tree.to_json(&budget).map_err(invalid)?;
        Ok((value, Place::of_yaml(file, tree)))
    });
    typed.collect()
}
