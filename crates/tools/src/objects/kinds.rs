//! What is known of each kind's plural and scope. A kind's parts may be wildcards.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, likely_plurals, names, split_api_version};
use inlay_patch::{Resource, built_in_kinds, built_in_resource};
use inlay_policy::settings::Settings;
use serde_json::Value;

use super::fields::{Fields, map_under};

/// The namespace of objects that name none, unless the user gives another.
pub const DEFAULT_NAMESPACE: &str = "default";

/// An API group and a kind. All versions have the same plural and scope.
type GroupKind = (String, String);

/// Knows the built-in kinds, and those that CRDs, the settings or a cluster describe.
#[derive(Default)]
pub struct Kinds {
    plurals: BTreeMap<GroupKind, String>,
    scopes: BTreeMap<GroupKind, bool>,
    /// The versions that each CRD serves.
    versions: BTreeMap<GroupKind, Vec<String>>,
    seen_in_a_namespace: BTreeSet<GroupKind>,
}

impl Kinds {
    /// Learns from `lookups.kinds`, from CRDs, and from objects that name a namespace.
    pub fn new<'a>(
        settings: impl IntoIterator<Item = &'a Settings>,
        objects: impl IntoIterator<Item = &'a Value>,
    ) -> Self {
        let mut kinds = Self::default();
        for entry in settings.into_iter().flat_map(|each| &each.lookups.kinds) {
            let kind = key(&GroupVersionKind::new(&entry.api_version, &entry.kind));
            let plural = entry.resource.clone().map(|plural| (kind.clone(), plural));
            kinds.plurals.extend(plural);
            kinds.scopes.extend(entry.namespaced.map(|is| (kind, is)));
        }
        for object in objects {
            if object.is_crd() {
                kinds.learn_from_crd(object);
            } else if !object.namespace().is_empty() {
                kinds.seen_in_a_namespace.insert(key(&object.kind()));
            }
        }
        kinds
    }

    fn learn_from_crd(&mut self, crd: &Value) {
        let (group, kind) = (crd.text("/spec/group"), crd.text("/spec/names/kind"));
        let plural = crd.text("/spec/names/plural");
        // Anything else could be a wildcard in the RBAC that is written for it.
        if !names::is_dns_label(plural) {
            return;
        }
        self.learn(group, kind, plural, crd.text("/spec/scope") != "Cluster");
        let versions = crd.items("/spec/versions").iter();
        let served = versions.filter(|each| each.get("served") != Some(&Value::Bool(false)));
        let served = served.map(|each| each.text("/name").to_owned());
        self.versions
            .insert((group.to_owned(), kind.to_owned()), served.collect());
    }

    /// Records what a cluster or a CRD says of a kind.
    pub fn learn(&mut self, group: &str, kind: &str, plural: &str, namespaced: bool) {
        let kind = (group.to_owned(), kind.to_owned());
        self.plurals.insert(kind.clone(), plural.to_owned());
        self.scopes.insert(kind, namespaced);
    }

    /// The plural, if it need not be guessed. For a wildcard it is `*`, since kinds of one name
    /// may have different plurals in different groups.
    pub fn stated_plural(&self, of: &GroupVersionKind) -> Option<&str> {
        if is_wildcard(of) {
            return Some(ANY);
        }
        let built_in = built_in(of).map(|found| found.plural);
        built_in.or_else(|| self.plurals.get(&key(of)).map(String::as_str))
    }

    /// The stated plural, or else the usual one.
    pub fn plural(&self, of: &GroupVersionKind) -> String {
        let stated = self.stated_plural(of).map(str::to_owned);
        let usual = || likely_plurals(&of.kind).into_iter().next();
        stated.or_else(usual).unwrap_or_default()
    }

    /// Whether the kind is stated to be namespaced.
    pub fn stated_scope(&self, of: &GroupVersionKind) -> Option<bool> {
        let built_in = built_in(of).map(|found| found.namespaced);
        built_in.or_else(|| self.scopes.get(&key(of)).copied())
    }

    /// Whether the kind is stated to be cluster-scoped.
    pub fn is_cluster_scoped(&self, of: &GroupVersionKind) -> bool {
        self.stated_scope(of) == Some(false)
    }

    /// The stated scope, or else the one that the kind's objects show.
    pub fn scope(&self, of: &GroupVersionKind) -> Option<bool> {
        let seen = || self.seen_in_a_namespace.contains(&key(of)).then_some(true);
        self.stated_scope(of).or_else(seen)
    }

    /// The versions that a built-in kind or a known CRD is served in.
    pub(crate) fn versions(&self, of: &GroupVersionKind) -> Option<Vec<&str>> {
        let built_in = Vec::from_iter(built_in_versions(of).map(|(version, _)| version));
        if !built_in.is_empty() {
            return Some(built_in);
        }
        Some(
            self.versions
                .get(&key(of))?
                .iter()
                .map(String::as_str)
                .collect(),
        )
    }

    /// Whether it is built in and has a single version. A CRD can gain one at any time.
    pub(crate) fn has_one_version(of: &GroupVersionKind) -> bool {
        built_in_versions(of).count() == 1
    }

    /// Fills in or clears the object's namespace, as the API server does before admission.
    pub fn put_in_scope(&self, object: &mut Value, namespace: &str, if_unknown: bool) {
        let namespaced = self.scope(&object.kind()).unwrap_or(if_unknown);
        let names_none = object.namespace().is_empty();
        let Some(metadata) = map_under(object, "metadata") else {
            return;
        };
        if !namespaced {
            metadata.remove("namespace");
        } else if names_none {
            metadata.insert("namespace".into(), namespace.into());
        }
    }
}

/// Whether it stands for several kinds, and not only for several versions of one.
pub(crate) fn is_wildcard(pattern: &GroupVersionKind) -> bool {
    pattern.group == ANY || pattern.kind == ANY
}

/// Whether some object is both of the pattern and of the kind named, in whatever version.
pub(crate) fn overlaps(pattern: &GroupVersionKind, group: &str, kind: &str) -> bool {
    let agree = |one: &str, other: &str| one == other || one == ANY || other == ANY;
    agree(&pattern.group, group) && agree(&pattern.kind, kind)
}

fn built_in(of: &GroupVersionKind) -> Option<Resource> {
    match of.version.as_str() {
        ANY => built_in_versions(of).next().map(|(_, resource)| resource),
        _ => built_in_resource(&of.api_version(), &of.kind),
    }
}

fn built_in_versions(of: &GroupVersionKind) -> impl Iterator<Item = (&'static str, Resource)> {
    built_in_kinds().filter_map(|(api_version, kind, resource)| {
        let (group, version) = split_api_version(api_version);
        of.is(group, kind).then_some((version, resource))
    })
}

fn key(of: &GroupVersionKind) -> GroupKind {
    (of.group.clone(), of.kind.clone())
}
