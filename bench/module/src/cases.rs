//! The case files in `test_data/cases`.

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::objects::path;

/// The cases of every file whose name begins with `prefix`.
pub fn cases(prefix: &str) -> Result<Vec<Value>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(path("test_data/cases"))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(prefix) && name.ends_with(".jsonl") {
            files.push(entry.path());
        }
    }
    files.sort();
    let mut cases = Vec::new();
    for file in files {
        for line in fs::read_to_string(file)?.lines() {
            cases.push(serde_json::from_str(line)?);
        }
    }
    Ok(cases)
}

/// The name and the text of each template that only a limit stops.
pub fn runaways() -> Result<Vec<(String, String)>> {
    let named = |case: &Value| Ok((text(case, "name")?.into(), text(case, "template")?.into()));
    cases("runaways")?.iter().map(named).collect()
}

fn text<'c>(case: &'c Value, field: &str) -> Result<&'c str> {
    let text = case[field].as_str();
    text.with_context(|| format!("the case {} has no {field}", case["name"]))
}
