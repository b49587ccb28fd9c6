//! A write to the API server, and the AdmissionRequest that it becomes.

use inlay_policy::Operation;
use serde_json::{Value, json};

use super::user::User;
use crate::fields::{Fields, version_of};
use crate::input::Document;

/// A write to the API server.
#[derive(Clone)]
pub struct Request {
    /// The object, as the first webhook sees it.
    pub object: Document,
    /// What is done with it.
    pub action: Action,
    /// Who does it.
    pub user: User,
}

/// What a request does to its object.
#[derive(Clone)]
pub enum Action {
    /// Creates it.
    Create,
    /// Replaces this stored object with it.
    Update(Value),
    /// Deletes it.
    Delete,
}

impl Request {
    pub(super) fn operation(&self) -> Operation {
        match self.action {
            Action::Create => Operation::Create,
            Action::Update(_) => Operation::Update,
            Action::Delete => Operation::Delete,
        }
    }

    /// What Kubewarden gives the policy. `object` is what earlier policies made of the sent one.
    pub(super) fn payload(&self, object: &Value, plural: &str, settings: &str) -> String {
        let subject = object.reference();
        let (group, version) = (subject.group(), version_of(&subject));
        let (new, old) = match &self.action {
            Action::Create => (object, &Value::Null),
            Action::Update(stored) => (object, stored),
            Action::Delete => (&Value::Null, object),
        };
        let head = json!({
            "operation": self.operation().as_str(),
            "kind": {"group": group, "version": version, "kind": subject.kind},
            "resource": {"group": group, "version": version, "resource": plural},
            "name": subject.name,
            "namespace": if object.is("", "Namespace") { &subject.name } else { &subject.namespace },
            "userInfo": self.user,
        });
        // Joined as text, since `json!` would copy the objects and the settings.
        let head = head.to_string();
        let head = head.strip_suffix('}').unwrap_or_default();
        format!(r#"{{"request":{head},"object":{new},"oldObject":{old}}},"settings":{settings}}}"#)
    }
}
