//! The AdmissionRequest that a write becomes.

use inlay_kubernetes::Operation;
use serde_json::{Value, json};

use super::request::{Action, Request};
use crate::objects::fields::Fields;

/// A request on its way through the policies. Its objects stay text, as they are in a cluster.
pub(super) struct Payload<'a> {
    pub request: &'a Request,
    pub operation: Operation,
    /// The plural of the kind whose resource is written.
    pub plural: String,
    /// What the policies so far have made of the sent object.
    pub object: String,
    stored: Option<String>,
    /// The members that no policy changes.
    identity: String,
}

impl<'a> Payload<'a> {
    pub fn new(request: &'a Request, plural: String) -> Self {
        let (operation, stored) = match &request.action {
            Action::Create => (Operation::Create, None),
            Action::Update(stored) => (Operation::Update, Some(text(stored))),
            Action::Delete => (Operation::Delete, None),
        };
        let identity = identity(request, &plural);
        Self {
            request,
            operation,
            plural,
            object: text(&request.object.value),
            stored,
            identity,
        }
    }

    /// The update that changes nothing, once the object has been stored.
    pub fn into_next_update(self) -> Self {
        let stored = Some(self.object.clone());
        Self {
            operation: Operation::Update,
            stored,
            ..self
        }
    }

    /// The stored object, if this is an update.
    pub fn updated(&self) -> Option<Value> {
        serde_json::from_str(self.stored.as_deref()?).ok()
    }

    /// What Kubewarden gives a policy with these settings.
    pub fn for_policy(&self, settings: &str) -> String {
        let (new, old) = match self.operation {
            Operation::Delete => ("null", self.object.as_str()),
            _ => (
                self.object.as_str(),
                self.stored.as_deref().unwrap_or("null"),
            ),
        };
        let (identity, operation) = (&self.identity, self.operation.as_str());
        format!(
            r#"{{"request":{{{identity},"operation":"{operation}","object":{new},"oldObject":{old}}},"settings":{settings}}}"#
        )
    }
}

fn identity(request: &Request, plural: &str) -> String {
    let object = &request.object.value;
    let (kind, parent) = (object.kind(), request.kind());
    let identity = text(&json!({
        "kind": {"group": kind.group, "version": kind.version, "kind": kind.kind},
        "resource": {"group": parent.group, "version": parent.version, "resource": plural},
        "subResource": request.subresource_name(),
        "name": object.name(),
        "namespace": if kind.is("", "Namespace") { object.name() } else { object.namespace() },
        "userInfo": request.user,
    }));
    identity
        .get(1..identity.len().saturating_sub(1))
        .unwrap_or_default()
        .to_owned()
}

/// Quicker than `Display`. A value cannot fail to be written.
fn text(value: &Value) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
