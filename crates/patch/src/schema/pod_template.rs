//! Applies the built-in pod template schema to the pod template of another kind.
//!
//! OpenShift serves a DeploymentConfig with no CRD, and most CRDs copy the template's fields
//! without the keys by which its lists merge.

use std::rc::Rc;

use inlay_json::pointer;

use super::Schema;
use super::built_in::find_kind;
use super::custom::Cursor;
use super::types::Type;

/// The group and the name of each kind that is known to hold a pod template at `spec.template`.
const KNOWN_HOLDERS: [(&str, &str); 2] = [
    ("apps.openshift.io", "DeploymentConfig"),
    ("argoproj.io", "Rollout"),
];

/// The JSON pointer to the pod template of a well-known kind that Kubernetes itself does not serve.
pub fn known_pod_template(group: &str, kind: &str) -> Option<&'static str> {
    let is_known = KNOWN_HOLDERS.contains(&(group, kind));
    is_known.then_some("/spec/template")
}

/// Where a place lies with respect to the pod template.
#[derive(Clone)]
pub(super) enum Overlay {
    Apart,
    /// Above the pod template. Holds the remaining path to it.
    Above(Rc<[String]>),
    /// Inside the pod template. Holds the kind's own schema for this position.
    Within(Cursor),
}

impl Schema {
    /// Returns this schema with the built-in pod template schema at the JSON pointer `template`.
    /// Fields there that only this schema knows keep their own schema.
    #[must_use]
    pub fn with_pod_template(self, template: &str) -> Self {
        let fields: Vec<String> = pointer::tokens(template).map(String::from).collect();
        Self::above(self.0, &fields)
    }

    fn above(own: Cursor, fields: &[String]) -> Self {
        match find_kind("v1", "PodTemplate").filter(|_| fields.is_empty()) {
            Some((.., holder)) => Self(
                Cursor::BuiltIn(holder.field("template")),
                Overlay::Within(own),
            ),
            None => Self(own, Overlay::Above(fields.into())),
        }
    }

    /// Takes `step` to the field `name`, or to a list's items.
    pub(super) fn step(&self, name: Option<&str>, step: impl Fn(&Cursor) -> Cursor) -> Self {
        let next = step(&self.0);
        match &self.1 {
            Overlay::Above(fields) => match fields.split_first() {
                Some((first, rest)) if Some(first.as_str()) == name => Self::above(next, rest),
                _ => Self::of(next),
            },
            Overlay::Within(own) => match (next, step(own)) {
                (Cursor::BuiltIn(Type::Unknown), own) if !is_undescribed(&own) => Self::of(own),
                (next, own) => Self(next, Overlay::Within(own)),
            },
            Overlay::Apart => Self::of(next),
        }
    }

    pub(crate) fn leads_to_pod_template(&self) -> bool {
        matches!(self.1, Overlay::Above(_))
    }
}

pub(super) fn is_undescribed(cursor: &Cursor) -> bool {
    matches!(cursor, Cursor::BuiltIn(Type::Any | Type::Unknown))
}
