//! Look-ups in the table of built-in kinds.

use inlay_kubernetes::split_api_version;

use super::table::{KINDS, OBJECT_META};
use super::types::{Kind, Type};

impl Type {
    pub(super) fn field(&self, name: &str) -> &'static Self {
        match self.bare() {
            Self::Object(fields) => fields
                .binary_search_by(|(known, _)| known.bytes().cmp(name.bytes()))
                .ok()
                .and_then(|index| fields.get(index))
                .map_or(&Self::Unknown, |(_, field)| field),
            Self::Map(values) => values,
            Self::Schemaless => field_of_every_object(name).unwrap_or(&Self::Any),
            Self::Preserved => &Self::Preserved,
            _ => &Self::Any,
        }
    }
}

pub(super) fn field_of_every_object(name: &str) -> Option<&'static Type> {
    match name {
        "apiVersion" | "kind" => Some(&Type::Text),
        "metadata" => Some(OBJECT_META),
        _ => None,
    }
}

pub(super) fn find_kind(api_version: &str, kind: &str) -> Option<&'static Kind> {
    let index = KINDS.binary_search_by_key(&(api_version, kind), |known| (known.0, known.1));
    KINDS.get(index.ok()?)
}

/// Finds the kind in this version. An unknown version that is newer than some known version falls
/// back to the latest known one.
pub(super) fn nearest_kind(api_version: &str, kind: &str) -> Option<&'static Kind> {
    find_kind(api_version, kind).or_else(|| {
        let (group, version) = split_api_version(api_version);
        let versions = KINDS.iter().filter(|known| known.1 == kind);
        let versions = versions.filter(|known| split_api_version(known.0).0 == group);
        let age = |known: &&Kind| release_order(split_api_version(known.0).1);
        let is_newer = versions.clone().any(|it| age(&it) < release_order(version));
        versions.max_by_key(age).filter(|_| is_newer)
    })
}

/// Sorts `v1alpha1`, `v1beta1`, `v1beta2`, `v1` and `v2alpha1` in this order.
fn release_order(version: &str) -> Option<(u32, u8, u32)> {
    let version = version.strip_prefix('v')?;
    for (stage, name) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = version.split_once(name) {
            return Some((major.parse().ok()?, stage, minor.parse().ok()?));
        }
    }
    Some((version.parse().ok()?, 2, 0))
}

/// How the API serves a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    /// The name in URLs and in RBAC rules, such as `configmaps`.
    pub plural: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

/// The plural and the scope of a built-in kind.
pub fn built_in_resource(api_version: &str, kind: &str) -> Option<Resource> {
    find_kind(api_version, kind)
        .map(|&(_, _, plural, namespaced, _)| Resource { plural, namespaced })
}

/// The API version, the name and the resource of each built-in kind, in order.
pub fn built_in_kinds() -> impl Iterator<Item = (&'static str, &'static str, Resource)> + Clone {
    KINDS
        .iter()
        .map(|&(api_version, kind, plural, namespaced, _)| {
            (api_version, kind, Resource { plural, namespaced })
        })
}

/// Whether Kubernetes itself serves this API group. The core group is `""`.
pub fn is_built_in_group(group: &str) -> bool {
    let prefix = || group.bytes().chain([b'/']);
    let first = KINDS.get(KINDS.partition_point(|kind| kind.0.bytes().lt(prefix())));
    let rest = first.and_then(|kind| kind.0.strip_prefix(group));
    group.is_empty() || rest.is_some_and(|rest| rest.starts_with('/'))
}
