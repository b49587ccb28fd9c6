//! Admission requests: built as the API server builds them, or read as the host reads them.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::Kind;
use crate::fields::text;

const REQUIRED: [&str; 5] = ["kind", "operation", "resource", "uid", "userInfo"];
const OPTIONAL: [&str; 10] = [
    "dryRun",
    "name",
    "namespace",
    "object",
    "oldObject",
    "options",
    "requestKind",
    "requestResource",
    "requestSubResource",
    "subResource",
];

/// A requester.
#[derive(Clone, Debug, Serialize)]
pub struct User {
    username: String,
    groups: Vec<String>,
}

impl User {
    /// A user in these groups and, last, in `system:authenticated`.
    pub fn new(name: &str, groups: &[&str]) -> Self {
        let groups = groups.iter().chain(&["system:authenticated"]);
        Self {
            username: name.into(),
            groups: groups.map(|&group| group.into()).collect(),
        }
    }

    /// A cluster administrator called `admin`.
    pub fn admin() -> Self {
        Self::new("admin", &["system:masters"])
    }
}

/// An AdmissionRequest as the host hands it on: keys sorted, and no null fields.
#[derive(Clone, Debug, Serialize)]
pub struct Request(Map<String, Value>);

impl Request {
    /// Reads an AdmissionReview, or a bare request.
    pub fn from_json(mut document: Value) -> Result<Self> {
        let inner = document.get_mut("request").map(Value::take);
        let mut fields: Map<String, Value> = serde_json::from_value(inner.unwrap_or(document))
            .context("the admission request is not an object")?;
        let is_known = |key: &str| REQUIRED.contains(&key) || OPTIONAL.contains(&key);
        fields.retain(|key, value| is_known(key) && !value.is_null());
        for key in REQUIRED {
            ensure!(fields.contains_key(key), "missing field `{key}`");
        }
        Ok(Self(fields))
    }

    /// A CREATE by [`User::admin`].
    pub fn create(object: Value) -> Self {
        Self::about(&object, "CREATE").with("object", object)
    }

    /// An UPDATE by [`User::admin`].
    pub fn update(old_object: Value, object: Value) -> Self {
        let request = Self::about(&object, "UPDATE");
        request.with("object", object).with("oldObject", old_object)
    }

    /// A DELETE by [`User::admin`].
    pub fn delete(old_object: Value) -> Self {
        Self::about(&old_object, "DELETE").with("oldObject", old_object)
    }

    /// The same request by another user.
    pub fn by(self, user: &User) -> Self {
        self.with("userInfo", json!(user))
    }

    /// The same request with a field set, or removed if the value is null.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        match value {
            Value::Null => self.0.remove(field),
            value => self.0.insert(field.into(), value),
        };
        self
    }

    /// The object that is admitted; none on DELETE.
    pub fn object(&self) -> Option<&Value> {
        self.0.get("object")
    }

    /// The stored object, if the request has one.
    pub fn old_object(&self) -> Option<&Value> {
        self.0.get("oldObject")
    }

    pub(crate) fn uid(&self) -> &str {
        self.0.get("uid").map_or("", |uid| text(uid, ""))
    }

    fn about(object: &Value, operation: &str) -> Self {
        let Kind { name, plural, .. } = Kind::inferred(object);
        let (group, version) = name.group_and_version();
        let kind = json!({"group": group, "version": version, "kind": name.kind});
        let resource = json!({"group": group, "version": version, "resource": plural});
        let field = |pointer| object.pointer(pointer).cloned().unwrap_or_default();
        let namespace = match (group, name.kind.as_str()) {
            ("", "Namespace") => field("/metadata/name"),
            _ => field("/metadata/namespace"),
        };
        Self(Map::new())
            .with("uid", json!("00000000-0000-4000-8000-000000000000"))
            .with("operation", json!(operation))
            .with("kind", kind.clone())
            .with("requestKind", kind)
            .with("resource", resource.clone())
            .with("requestResource", resource)
            .with("name", field("/metadata/name"))
            .with("namespace", namespace)
            .with("dryRun", json!(false))
            .by(&User::admin())
    }
}
