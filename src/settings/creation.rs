//! What the controller sends for a rule with `create`, and how its objects are marked.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{GroupVersionKind, Reference};
use serde_json::{Value, json};

use super::target::{Candidate, Target};
use crate::problem::Problem;

/// Where Kubewarden's chart and Rancher install it. It sends no request from its own namespace.
pub const KUBEWARDEN_NAMESPACES: [&str; 2] = ["kubewarden", "cattle-kubewarden-system"];

/// The label of a created object. Its value is the rule's name.
pub const CREATED_BY: &str = "inlay/created-by";
/// The field manager of a creation. The label counts only while this manager owns it.
pub const MANAGER: &str = "inlay-create";
/// A label that no API server accepts. The rule removes it when it has filled the object in, so an
/// empty object cannot be stored, whatever is wrong with the webhooks.
pub const UNFILLED: &str = "inlay/not filled in";

impl Target<'_> {
    /// The object that the rule creates, in this namespace or, if that is empty, in none.
    pub fn created_object(&self, namespace: &str) -> Reference {
        let target = &self.rule.target_object_ref;
        let kind = target.kinds.first().map_or("", String::as_str);
        Reference::new(&target.api_version, kind, namespace, &target.name)
    }

    /// Whether the rule creates its object in a namespace with this name and these labels.
    pub fn creates_in(
        &self,
        namespace: &str,
        labels: &BTreeMap<String, String>,
    ) -> Result<bool, Problem> {
        let target = &self.rule.target_object_ref;
        let candidate = Candidate {
            namespace,
            name: &target.name,
            ..Candidate::default()
        };
        if !self.rule.create
            || self.name_mismatch(&candidate).is_some()
            || (KUBEWARDEN_NAMESPACES.contains(&namespace) && target.namespace != namespace)
        {
            return Ok(false);
        }
        let object = Json::from(&json!({"metadata": {"labels": labels}}));
        let selector = &self.rule.namespace_selector;
        selector.matches(&object, "labels", &Budget::new())
    }
}

/// The object that the controller applies.
pub fn empty_object(object: &Reference, rule: &str) -> Value {
    with_labels(object, json!({CREATED_BY: rule, UNFILLED: ""}))
}

/// The same for a dry run, whose trace must come back even if the rule fails.
pub fn empty_object_for_trace(object: &Reference, rule: &str) -> Value {
    with_labels(object, json!({CREATED_BY: rule}))
}

fn with_labels(object: &Reference, labels: Value) -> Value {
    let metadata = match object.namespace.as_str() {
        "" => json!({"name": object.name, "labels": labels}),
        namespace => json!({"name": object.name, "namespace": namespace, "labels": labels}),
    };
    json!({"apiVersion": object.api_version, "kind": object.kind, "metadata": metadata})
}

/// Whether Inlay ever deletes objects of this kind. It spares kinds whose data no rule can restore.
pub fn is_deletable(kind: &GroupVersionKind) -> bool {
    let kept = [
        ("", "Namespace"),
        ("", "PersistentVolume"),
        ("", "PersistentVolumeClaim"),
        ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ];
    !kept.iter().any(|(group, name)| kind.is(group, name)) && !kind.kind.ends_with("Claim")
}
