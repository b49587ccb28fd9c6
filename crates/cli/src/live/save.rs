//! Keeps the objects that were read as files, for `--cluster`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use data_encoding::{BASE64, HEXLOWER};
use inlay_kubernetes::Reference;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::terminal::Show;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::{Diagnostic, Diagnostics};
use inlay_tools::output::format::{counted, yaml};

const PLACEHOLDER: &str = "REDACTED";
/// Where OpenShift keeps the token of a pull secret.
const TOKEN_ANNOTATION: &str = "openshift.io/token-secret.value";
/// A shorter value turns up in other text by chance.
const SHORTEST_RECOGNISED_VALUE: usize = 6;
/// File systems take names of 255 bytes.
const LONGEST_STEM: usize = 200;

/// Writes a file for each object. No file is ever overwritten.
pub fn save(objects: BTreeMap<Reference, &Value>, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut faults = Vec::new();
    for (reference, object) in &objects {
        let path = folder.join(file_name(reference));
        if let Err(error) = write_new(&path, &yaml(&fit_to_keep(object))) {
            faults.push(Diagnostic::error(format!(
                "cannot write {}: {error}",
                path.display()
            )));
        }
    }
    if !faults.is_empty() {
        bail!(Diagnostics(faults));
    }
    let count = counted(objects.len(), "object");
    Diagnostic::note(format!("saved {count} in {}", folder.display())).show();
    Ok(())
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            if fs::read(path)? != text.as_bytes() {
                bail!("it exists and differs; remove it, or save to another folder");
            }
            Ok(())
        }
        file => Ok(file?.write_all(text.as_bytes())?),
    }
}

/// Distinct objects get distinct names, even where the file system ignores case.
pub(super) fn file_name(object: &Reference) -> String {
    let encode = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let kind = format!(
        "{}.{}",
        object.kind.to_ascii_lowercase(),
        object.api_version.replace('/', ".")
    );
    let parts = [&kind, &object.namespace, &object.name]
        .into_iter()
        .filter(|part| !part.is_empty());
    let parts: Vec<String> = parts
        .map(|part| part.bytes().map(encode).collect())
        .collect();
    let mut stem = parts.join("_");
    if stem.len() > LONGEST_STEM {
        let digest = HEXLOWER.encode(&Sha256::digest(&stem));
        stem = format!("{stem:.LONGEST_STEM$}_{digest:.16}");
    }
    format!("{stem}.yaml")
}

/// Without a Secret's values, and without the bookkeeping that changes at every write.
pub(super) fn fit_to_keep(object: &Value) -> Value {
    let mut kept = object.clone();
    if let Some(metadata) = kept.map_mut("/metadata") {
        metadata.remove("managedFields");
        metadata.remove("resourceVersion");
    }
    if object.is("", "Secret") {
        redact(&mut kept, &values_of(object));
    }
    kept
}

/// A Secret's values, both encoded and decoded.
fn values_of(secret: &Value) -> Vec<String> {
    let data = secret
        .get("data")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let both = data
        .filter_map(|(_, value)| value.as_str())
        .flat_map(|encoded| {
            let decoded = BASE64.decode(encoded.as_bytes()).unwrap_or_default();
            [
                encoded.to_owned(),
                String::from_utf8_lossy(&decoded).trim().to_owned(),
            ]
        });
    both.filter(|value| value.len() >= SHORTEST_RECOGNISED_VALUE)
        .collect()
}

fn redact(secret: &mut Value, values: &[String]) {
    let encoded = BASE64.encode(PLACEHOLDER.as_bytes());
    for (field, placeholder) in [("/data", encoded.as_str()), ("/stringData", PLACEHOLDER)] {
        for (_, value) in secret.map_mut(field).into_iter().flatten() {
            *value = placeholder.into();
        }
    }
    for (key, annotation) in secret
        .map_mut("/metadata/annotations")
        .into_iter()
        .flatten()
    {
        let text = annotation.as_str().unwrap_or_default();
        // kubectl and other tools keep a copy of what they applied, which may hold earlier values.
        let copy = serde_json::from_str::<Value>(text).ok();
        if let Some(mut copy) = copy.filter(|copy| copy.is("", "Secret")) {
            redact(&mut copy, values);
            *annotation = copy.to_string().into();
        } else if key == TOKEN_ANNOTATION || values.iter().any(|value| text.contains(value)) {
            *annotation = PLACEHOLDER.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use inlay_cluster::LAST_APPLIED;
    use serde_json::json;

    use super::*;

    #[test]
    fn no_value_of_a_secret_is_kept() {
        let applied =
            json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "earlier"}});
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "data": {"key": "aHVudGVyMg=="},
            "metadata": {"annotations": {
                LAST_APPLIED: applied.to_string(), TOKEN_ANNOTATION: "token",
                "hint": "it is hunter2", "owner": "shop",
            }},
        });
        let applied = r#"{"apiVersion":"v1","kind":"Secret","stringData":{"key":"REDACTED"}}"#;
        let expected = json!({
            "apiVersion": "v1", "kind": "Secret", "data": {"key": "UkVEQUNURUQ="},
            "metadata": {"annotations": {
                LAST_APPLIED: applied, TOKEN_ANNOTATION: "REDACTED",
                "hint": "REDACTED", "owner": "shop",
            }},
        });
        assert_eq!(fit_to_keep(&secret), expected);
    }

    #[test]
    fn file_names_are_safe_short_and_distinct() {
        let named = |name: &str| file_name(&Reference::new("g.io/v1", "Role", "shop", name));
        assert_eq!(named("app"), "role.g.io.v1_shop_app.yaml");
        assert_eq!(
            named("system:A_b/c"),
            "role.g.io.v1_shop_system%3A%41%5Fb%2Fc.yaml"
        );
        let (one, other) = (named(&"a".repeat(253)), named(&"a".repeat(252)));
        assert!(one.len() < 255 && one != other);
    }
}
