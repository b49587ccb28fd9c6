//! Where the controller looks for annotated objects. Its rights reach no further.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::wildcard::ANY;
use serde_json::{Value, json};

use crate::objects::fields::Fields;
use crate::policy::Policy;

/// The ClusterAdmissionPolicy annotation that lists the followed resources and namespaces.
pub(super) const ANNOTATION: &str = "inlay/followed-annotations";

/// Namespaces by `PLURAL.GROUP`. Either part may be `*`, and the empty namespace is every one.
#[derive(Default)]
pub struct FollowedAnnotations(BTreeMap<String, BTreeSet<String>>);

impl FollowedAnnotations {
    /// Reads the annotation from `inlay manifest`. Without it, follows whatever the webhooks match.
    pub fn of(policies: &[&Policy]) -> Self {
        let manifests = policies.iter().filter_map(|it| it.manifest.as_ref());
        let texts = manifests.filter_map(|it| it.value.annotation(ANNOTATION)?.as_str());
        let written = Vec::from_iter(texts.filter_map(|text| serde_json::from_str(text).ok()));
        let mut all = Self::default();
        let enabled = policies.iter().filter(|it| it.settings.annotations.enabled);
        for policy in enabled.filter(|_| written.is_empty()) {
            let everything = [json!({"apiGroups": [ANY], "resources": [ANY]})];
            let manifest = policy.manifest.as_ref();
            for rule in manifest.map_or(&everything[..], |it| it.value.items("/spec/rules")) {
                let texts = |field| rule.items(field).iter().filter_map(Value::as_str);
                for group in texts("/apiGroups") {
                    texts("/resources")
                        .for_each(|it| all.add(group, it.trim_end_matches("/*"), ""));
                }
            }
        }
        for (resource, namespaces) in written.into_iter().flat_map(|each| Self(each).0) {
            all.0.entry(resource).or_default().extend(namespaces);
        }
        all
    }

    pub(super) fn add(&mut self, group: &str, plural: &str, namespace: &str) {
        let namespaces = self.0.entry(key(group, plural)).or_default();
        namespaces.insert(namespace.to_owned());
    }

    /// The namespaces in which the annotated objects of a resource are followed.
    pub fn namespaces(&self, group: &str, plural: &str) -> impl Iterator<Item = &str> {
        let keys = [(group, plural), (group, ANY), (ANY, plural), (ANY, ANY)];
        let found = keys.map(|(group, plural)| self.0.get(&key(group, plural)));
        found.into_iter().flatten().flatten().map(String::as_str)
    }

    /// Whether any resource of the API group is followed.
    pub fn has_group(&self, group: &str) -> bool {
        let mut groups = self.0.keys().filter_map(|key| key.split_once('.'));
        groups.any(|(_, each)| each == group || each == ANY)
    }

    /// Whether an annotated object in this namespace is followed.
    pub fn covers(&self, group: &str, plural: &str, namespace: &str) -> bool {
        let mut namespaces = self.namespaces(group, plural);
        namespaces.any(|each| each.is_empty() || each == namespace)
    }

    pub(super) fn to_text(&self) -> String {
        json!(self.0).to_string()
    }
}

fn key(group: &str, plural: &str) -> String {
    let key = format!("{plural}.{group}");
    key.trim_end_matches('.').to_owned()
}
