//! The fields that are kept of each object in a list.

use std::collections::BTreeSet;

use serde_json::Value;

const METADATA: &str = "metadata";
/// What Kubewarden keeps whole under any mask.
const ALWAYS_KEPT: [&str; 3] = ["apiVersion", "kind", METADATA];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Dotted paths such as `status.addresses.address`, which pass through lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldMask(BTreeSet<String>);

impl FieldMask {
    /// Keeps each of `paths` with all that is below it.
    pub fn new(paths: &[String]) -> Self {
        // Given a field and a part of it, Kubewarden would keep only the part.
        let is_covered = |path: &str| {
            let mut others = paths.iter().map(String::as_str).chain(ALWAYS_KEPT);
            others.any(|other| below(other, path).is_some())
        };
        let kept = paths.iter().filter(|path| !is_covered(path));
        // An empty mask would keep everything.
        Self(kept.cloned().chain([METADATA.to_owned()]).collect())
    }

    /// The smallest mask, which keeps only `apiVersion`, `kind` and `metadata`.
    pub fn metadata() -> Self {
        Self::new(&[])
    }

    /// The paths, as Kubewarden takes them.
    pub fn paths(&self) -> &BTreeSet<String> {
        &self.0
    }

    /// The paths of all that is kept.
    pub fn kept(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).chain(ALWAYS_KEPT)
    }

    /// Removes from a listed object the fields that Kubewarden would remove.
    pub fn apply(&self, object: &mut Value) {
        if let Some(Value::Object(metadata)) = object.get_mut(METADATA) {
            if let Some(Value::Array(managers)) = metadata.get_mut("managedFields") {
                managers.clear();
            }
            if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
                annotations.remove(LAST_APPLIED);
            }
        }
        keep(object, &self.kept().collect::<Vec<_>>());
    }
}

/// The rest of `path`, if it leads into `field`.
fn below<'p>(field: &str, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(field)?.strip_prefix('.')
}

fn keep(value: &mut Value, paths: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| keep(item, paths)),
        Value::Object(members) => members.retain(|key, member| {
            if key.contains('.') {
                return false;
            }
            let parts: Vec<&str> = paths.iter().filter_map(|path| below(key, path)).collect();
            if parts.is_empty() {
                return paths.contains(&key.as_str());
            }
            keep(member, &parts);
            true
        }),
        _ => {}
    }
}
