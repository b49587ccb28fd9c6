//! A cluster with rights and a log of calls, and short ways to write requests.

use inlay_budget::Budget;
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use inlay_policy::settings::Settings;
use inlay_policy::{Receipt, Snapshot, admit};
use serde_json::{Value, json};

pub const PATCH: &str = "redhat-cop.redhat.io/patch";
pub const TYPE: &str = "redhat-cop.redhat.io/patch-type";
pub const REFRESH: &str = "redhat-cop.redhat.io/patch-refresh";
pub const REGENERATE: &str = "redhat-cop.redhat.io/patch-regenerate";
pub const RECEIPT: &str = "redhat-cop.redhat.io/patch-receipt";
pub const RULES_RECEIPT: &str = "inlay/receipt";
pub const JSON_PATCH: &str = "application/json-patch+json";
/// May do anything.
pub const ADMIN: &str = "admin";
/// May read anything in the namespace `shop`, by its plural.
pub const TENANT: &str = "tenant";
/// May read nothing.
pub const COLLEAGUE: &str = "colleague";

pub fn yaml(text: &str) -> Value {
    let budget = Budget::new();
    let node = inlay_yaml::parse(text, &budget).unwrap().unwrap();
    node.to_json(&budget).unwrap()
}

/// An object in `shop` named `app`, with `rest` as its other members.
pub fn object(api_version: &str, kind: &str, rest: Value) -> Value {
    let mut object = rest;
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object["metadata"]["namespace"] = "shop".into();
    object["metadata"]["name"] = "app".into();
    object
}

pub fn config_map(data: Value) -> Value {
    object("v1", "ConfigMap", json!({"data": data}))
}

pub fn widget(spec: Value) -> Value {
    object("example.com/v1", "Widget", json!({"spec": spec}))
}

pub fn deployment() -> Value {
    let containers = json!([{"name": "web", "image": "web:1", "args": ["serve"]}]);
    let spec = json!({"replicas": 1, "template": {"spec": {"containers": containers}}});
    object("apps/v1", "Deployment", json!({"spec": spec}))
}

pub fn source(kind: &str, namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"namespace": namespace, "name": name});
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data})
}

/// Edits of an object, for chaining.
pub trait Edit: Sized {
    /// Sets what a dotted path leads to.
    fn with(&self, path: &str, value: impl Into<Value>) -> Value;
    fn annotated(&self, key: &str, value: &str) -> Value;
    fn without_annotation(&self, key: &str) -> Value;
    fn receipt(&self) -> Receipt;

    fn patched_by(&self, template: &str) -> Value {
        self.annotated(PATCH, template)
    }
}

impl Edit for Value {
    fn with(&self, path: &str, value: impl Into<Value>) -> Value {
        let mut edited = self.clone();
        let place = path
            .split('.')
            .fold(&mut edited, |at, step| match step.parse::<usize>() {
                Ok(index) => &mut at[index],
                Err(_) => &mut at[step],
            });
        *place = value.into();
        edited
    }

    fn annotated(&self, key: &str, value: &str) -> Value {
        let mut edited = self.clone();
        edited["metadata"]["annotations"][key] = value.into();
        edited
    }

    fn without_annotation(&self, key: &str) -> Value {
        let mut edited = self.clone();
        if let Some(Value::Object(annotations)) = edited.pointer_mut("/metadata/annotations") {
            annotations.remove(key);
            if annotations.is_empty() {
                edited["metadata"]
                    .as_object_mut()
                    .unwrap()
                    .remove("annotations");
            }
        }
        edited
    }

    fn receipt(&self) -> Receipt {
        Receipt::parse(self["metadata"]["annotations"][RECEIPT].as_str().unwrap()).unwrap()
    }
}

#[derive(Default)]
pub struct World {
    pub objects: Vec<Value>,
    pub settings: Value,
    /// Reads of these kinds fail; `can_i` stands for access reviews, and `get` for every get.
    pub failing: Vec<(&'static str, ClusterError)>,
    /// These users may read nothing any more. Without that, all is shared with everyone.
    pub revoked: Vec<&'static str>,
    /// The calls of the last request.
    pub calls: Vec<String>,
}

impl World {
    pub fn holding(objects: impl IntoIterator<Item = Value>) -> Self {
        let objects = objects.into_iter().collect();
        Self {
            objects,
            ..Self::default()
        }
    }

    /// Takes YAML or JSON, which must be valid settings.
    pub fn with_settings(self, settings: &str) -> Self {
        let settings = yaml(settings);
        Settings::from_json(&settings.to_string()).unwrap();
        Self { settings, ..self }
    }

    pub fn create(&mut self, user: &str, object: &Value) -> Answer {
        self.send(request("CREATE", user, object, None))
    }

    pub fn update(&mut self, user: &str, stored: &Value, object: &Value) -> Answer {
        self.send(request("UPDATE", user, object, Some(stored)))
    }

    pub fn send(&mut self, request: Value) -> Answer {
        self.calls.clear();
        let payload = json!({"request": request, "settings": self.settings});
        let reply = admit(payload.to_string().as_bytes(), self).to_reply();
        Answer {
            sent: payload["request"]["object"].clone(),
            reply: serde_json::from_str(&reply).unwrap(),
        }
    }

    fn record(&mut self, call: String, kind: &str) -> Result<Snapshot, ClusterError> {
        let names = [kind, call.split(' ').next().unwrap()];
        let failure = self.failing.iter().find(|(it, _)| names.contains(it));
        self.calls.push(call);
        match failure {
            Some((_, error)) => Err(error.clone()),
            None => Ok(Snapshot::new(self.objects.clone())),
        }
    }
}

impl Cluster for World {
    fn get(&mut self, read: &Reference) -> Result<String, ClusterError> {
        self.record(format!("get {read}"), &read.kind)?.get(read)
    }

    fn list(&mut self, read: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.record(format!("list {read}"), &read.kind)?
            .list(read, extent)
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        let AccessReview {
            user,
            verb,
            resource,
            namespace,
            name,
            ..
        } = *review;
        self.record(
            match user.starts_with("inlay:") {
                true => format!("can_i {verb} {resource} {namespace}/{name} as {user}"),
                false => format!("can_i {verb} {resource} {namespace}/{name}"),
            },
            "can_i",
        )?;
        Ok(match user {
            _ if self.revoked.contains(&user) => false,
            COLLEAGUE => false,
            TENANT => namespace == "shop" && resource != "*",
            _ => true,
        })
    }
}

pub fn request(operation: &str, user: &str, object: &Value, stored: Option<&Value>) -> Value {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = object["kind"].as_str().unwrap();
    let home = if kind == "Namespace" {
        "name"
    } else {
        "namespace"
    };
    json!({
        "operation": operation,
        "kind": {"group": group, "version": version, "kind": kind},
        "resource": {"resource": format!("{}s", kind.to_lowercase())},
        "namespace": object["metadata"][home],
        "userInfo": {"username": user, "groups": ["staff", "system:authenticated"]},
        "object": if operation == "DELETE" { &Value::Null } else { object },
        "oldObject": stored,
    })
}

pub struct Answer {
    sent: Value,
    pub reply: Value,
}

impl Answer {
    /// The object as it is admitted.
    #[track_caller]
    pub fn object(&self) -> Value {
        assert_eq!(self.reply["accepted"], true, "{}", self.reply);
        self.reply
            .get("mutated_object")
            .unwrap_or(&self.sent)
            .clone()
    }

    #[track_caller]
    pub fn assert_unchanged(&self) {
        assert_eq!(self.reply["accepted"], true, "{}", self.reply);
        assert_eq!(self.reply.get("mutated_object"), None);
    }

    #[track_caller]
    pub fn message(&self) -> &str {
        assert_eq!(self.reply["accepted"], false, "{}", self.reply);
        self.reply["message"].as_str().unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, parts: &[&str]) {
        assert_holds(self.message(), parts);
    }

    pub fn warnings(&self) -> Vec<&str> {
        let warnings = self.reply["warnings"].as_array().into_iter().flatten();
        warnings.map(|warning| warning.as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_warned(&self, parts: &[&str]) {
        assert_holds(&self.warnings().join("\n"), parts);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in: {text}");
    }
}

/// Settings with one rule, named `only`, for objects like `target`.
pub fn one_rule(target: &Value, mut rule: Value) -> String {
    rule["name"] = "only".into();
    rule["targetObjectRef"]["apiVersion"] = target["apiVersion"].clone();
    rule["targetObjectRef"]["kind"] = target["kind"].clone();
    json!({"rules": [rule]}).to_string()
}
