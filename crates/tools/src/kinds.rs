//! What is known of each kind's plural and scope.

use std::collections::{BTreeMap, BTreeSet};

use inlay_patch::{Resource, built_in_kinds, built_in_resource};
use inlay_policy::Reference;
use serde_json::Value;

use crate::fields::{Fields, is_crd, map_under};
use crate::policy::Policy;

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
    pub fn new<'a>(policies: &[Policy], objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut kinds = Self::default();
        for entry in policies
            .iter()
            .flat_map(|each| &each.settings.lookups.kinds)
        {
            let kind = key(&Reference::new(&entry.api_version, &entry.kind, "", ""));
            let plural = entry.resource.clone().map(|plural| (kind.clone(), plural));
            kinds.plurals.extend(plural);
            kinds.scopes.extend(entry.namespaced.map(|is| (kind, is)));
        }
        for object in objects {
            let (reference, plural) = (object.reference(), object.text("/spec/names/plural"));
            if is_crd(&reference) && !plural.is_empty() {
                let (group, kind) = (object.text("/spec/group"), object.text("/spec/names/kind"));
                kinds.learn(group, kind, plural, object.text("/spec/scope") != "Cluster");
                let versions = object.items("/spec/versions").iter();
                let served =
                    versions.filter(|each| each.get("served") != Some(&Value::Bool(false)));
                let served = served.map(|each| each.text("/name").to_owned());
                kinds
                    .versions
                    .insert((group.to_owned(), kind.to_owned()), served.collect());
            } else if !reference.namespace.is_empty() {
                kinds.seen_in_a_namespace.insert(key(&reference));
            }
        }
        kinds
    }

    /// Records what a cluster or a CRD says of a kind.
    pub fn learn(&mut self, group: &str, kind: &str, plural: &str, namespaced: bool) {
        let kind = (group.to_owned(), kind.to_owned());
        self.plurals.insert(kind.clone(), plural.to_owned());
        self.scopes.insert(kind, namespaced);
    }

    /// The plural, if it need not be guessed.
    pub fn stated_plural(&self, of: &Reference) -> Option<&str> {
        let built_in = built_in(of).map(|found| found.plural);
        built_in.or_else(|| self.plurals.get(&key(of)).map(String::as_str))
    }

    /// The stated plural, or else the usual one.
    pub fn plural(&self, of: &Reference) -> String {
        let stated = self.stated_plural(of);
        stated.map_or_else(|| usual_plural(&of.kind), str::to_owned)
    }

    /// Whether the kind is stated to be namespaced.
    pub fn stated_scope(&self, of: &Reference) -> Option<bool> {
        let built_in = built_in(of).map(|found| found.namespaced);
        built_in.or_else(|| self.scopes.get(&key(of)).copied())
    }

    /// The stated scope, or else the one that the kind's objects show.
    pub fn scope(&self, of: &Reference) -> Option<bool> {
        let seen = self.seen_in_a_namespace.contains(&key(of));
        self.stated_scope(of).or(seen.then_some(true))
    }

    /// The versions that a built-in kind or a known CRD is served in.
    pub(crate) fn versions(&self, of: &Reference) -> Option<Vec<&str>> {
        let built_in = Vec::from_iter(built_in_versions(of).map(|(version, _)| version));
        let custom = || {
            Some(
                self.versions
                    .get(&key(of))?
                    .iter()
                    .map(String::as_str)
                    .collect(),
            )
        };
        Some(built_in)
            .filter(|versions| !versions.is_empty())
            .or_else(custom)
    }

    /// Whether it is built in and has a single version. A CRD can gain one at any time.
    pub(crate) fn has_one_version(of: &Reference) -> bool {
        built_in_versions(of).count() == 1
    }

    /// Fills in or clears the object's namespace, as the API server does before admission.
    pub fn put_in_scope(&self, object: &mut Value, namespace: &str, if_unknown: bool) {
        let reference = object.reference();
        let namespaced = self.scope(&reference).unwrap_or(if_unknown);
        let Some(metadata) = map_under(object, "metadata") else {
            return;
        };
        if !namespaced {
            metadata.remove("namespace");
        } else if reference.namespace.is_empty() {
            metadata.insert("namespace".into(), namespace.into());
        }
    }
}

/// The version may be a wildcard, since all versions have the same plural and scope.
fn built_in(of: &Reference) -> Option<Resource> {
    match of.api_version.ends_with("/*") {
        true => built_in_versions(of).next().map(|(_, resource)| resource),
        false => built_in_resource(&of.api_version, &of.kind),
    }
}

fn built_in_versions(of: &Reference) -> impl Iterator<Item = (&'static str, Resource)> {
    built_in_kinds().filter_map(|(api_version, kind, resource)| {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        (kind == of.kind && group == of.group()).then_some((version, resource))
    })
}

fn key(of: &Reference) -> GroupKind {
    (of.group().to_owned(), of.kind.clone())
}

fn usual_plural(kind: &str) -> String {
    let singular = kind.to_ascii_lowercase();
    let after_consonant = |stem: &&str| !stem.ends_with(['a', 'e', 'i', 'o', 'u']);
    let mut hissing = ["s", "x", "z", "ch", "sh"].iter();
    match singular.strip_suffix('y').filter(after_consonant) {
        Some(stem) => format!("{stem}ies"),
        None if hissing.any(|end| singular.ends_with(end)) => format!("{singular}es"),
        None => format!("{singular}s"),
    }
}
