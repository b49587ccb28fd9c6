//! What a recording of a cluster holds beside the objects that templates read.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use inlay_kubernetes::{Reference, share};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;

/// The reads that were recorded. Without them, a source that was never recorded would look like a
/// source that does not exist.
#[derive(Default, Deserialize, Serialize)]
pub struct Index {
    /// The UID of the namespace `kube-system`, which tells one cluster from another.
    pub cluster: String,
    /// Each object and list, whether or not it was found.
    pub reads: BTreeSet<Reference>,
}

impl Index {
    /// Its file in the recording's folder. The extension keeps it from being read as objects.
    pub const FILE: &str = "inlay.recording";

    /// The index of a folder, unless it was not made by `inlay record`.
    pub fn read(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        let path = folder.join(Self::FILE);
        let fault = |cause| Diagnostic::error(format!("cannot read {}: {cause}", path.display()));
        match std::fs::read_to_string(&path) {
            Ok(text) => serde_json::from_str(&text).map_err(|error| fault(error.to_string())),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(fault(error.to_string())),
        }
    }

    /// Whether the read, or a list that takes it in, was made.
    pub fn holds(&self, read: &Reference) -> bool {
        let list = |namespace| Reference::new(&read.api_version, &read.kind, namespace, "");
        let enough = [read, &list(&read.namespace), &list("")];
        enough.iter().any(|each| self.reads.contains(each))
    }
}

/// The roles and bindings that share a source, or that let someone make one of `reads`.
pub fn deciding_access<'a>(
    rbac: &'a [Value],
    reads: &BTreeSet<Reference>,
    kinds: &Kinds,
) -> Vec<&'a Value> {
    let resources = reads.iter().map(|read| {
        let plural = kinds.plural(&read.group_version_kind());
        (read.group(), plural, read.namespace.as_str())
    });
    let resources = BTreeSet::from_iter(resources);
    let mut kept = Vec::new();
    for binding in rbac.iter().filter(|it| it.get("roleRef").is_some()) {
        let Some(role) = rbac.iter().find(|role| is_bound_by(role, binding)) else {
            continue;
        };
        let mut subjects = binding.items("/subjects").iter();
        let is_share = subjects.any(|subject| subject.text("/name").starts_with(share::PREFIX));
        let opens_a_read = resources.iter().any(|(group, plural, namespace)| {
            ["", namespace].contains(&binding.namespace()) && lets_read(role, group, plural)
        });
        if is_share || opens_a_read {
            kept.extend([binding, role]);
        }
    }
    kept
}

fn is_bound_by(role: &Value, binding: &Value) -> bool {
    role.name() == binding.text("/roleRef/name")
        && role.text("/kind") == binding.text("/roleRef/kind")
        && ["", binding.namespace()].contains(&role.namespace())
}

fn lets_read(role: &Value, group: &str, plural: &str) -> bool {
    role.items("/rules").iter().any(|rule| {
        let lists = |field, wanted| rule.items(field).iter().any(|it| it == wanted || it == "*");
        (lists("/verbs", "get") || lists("/verbs", "list"))
            && lists("/apiGroups", group)
            && lists("/resources", plural)
    })
}
