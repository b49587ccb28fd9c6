//! Keeps a name that was made from a Secret's data out of messages and records.

use inlay_kubernetes::Reference;

/// Redacted forms of a read's apiVersion, kind, namespace and name; `None` if a part is public.
#[derive(Clone, Default)]
pub(crate) struct Redaction(pub [Option<String>; 4]);

impl Redaction {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    pub fn hides_kind(&self) -> bool {
        !matches!(self.0, [None, None, ..])
    }

    /// `read` as a message may name it.
    pub fn apply(&self, read: &Reference) -> Reference {
        let [api_version, kind, namespace, name] = &self.0;
        let shown = |part: &String, redacted: &Option<String>| {
            let redacted = redacted.as_ref().filter(|_| !part.is_empty());
            redacted.unwrap_or(part).clone()
        };
        Reference {
            api_version: shown(&read.api_version, api_version),
            kind: shown(&read.kind, kind),
            namespace: shown(&read.namespace, namespace),
            name: shown(&read.name, name),
        }
    }
}
