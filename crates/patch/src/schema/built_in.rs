//! The types that the table of built-in kinds is made of, and look-ups in it.

use super::table::{KINDS, OBJECT_META};

/// API version, kind, plural, whether it is namespaced, and its type. Sorted.
pub(super) type Kind = (
    &'static str,
    &'static str,
    &'static str,
    bool,
    &'static Type,
);

pub(super) enum Type {
    /// No schema: anything goes, maps merge and lists are replaced.
    Any,
    /// A field that its object's schema lacks. It merges like [`Type::Any`].
    Unknown,
    /// What a CRD stores as it comes, nulls included. It merges like [`Type::Any`].
    Preserved,
    /// An object with no schema, of which only the fields of every object are known.
    Schemaless,
    Text,
    Int32,
    Int64,
    Number,
    Boolean,
    StringOrInteger,
    StringOrNumber,
    /// The items, and how they merge under a strategic merge patch and under apply.
    List(&'static Type, &'static (Merges, Merges)),
    Map(&'static Type),
    /// Fields, sorted by name.
    Object(&'static [(&'static str, &'static Type)]),
    /// A map that apply replaces whole.
    Atomic(&'static Type),
    /// A map that a strategic merge patch replaces whole.
    Replaced(&'static Type),
}

pub(super) enum Merges {
    Whole,
    Set,
    /// The keys' names, each with its default as JSON.
    Keyed(&'static [(&'static str, Option<&'static str>)]),
}

pub(super) const WHOLE: (Merges, Merges) = (Merges::Whole, Merges::Whole);

impl Type {
    /// The type without the markers that say how it merges.
    pub(super) fn bare(&self) -> &Self {
        match self {
            Self::Atomic(inner) | Self::Replaced(inner) => inner.bare(),
            bare => bare,
        }
    }

    pub(super) fn is_atomic(&self) -> bool {
        matches!(self, Self::Atomic(_) | Self::Replaced(Self::Atomic(_)))
    }

    pub(super) fn fields(&self) -> &[(&'static str, &'static Type)] {
        match self.bare() {
            Self::Object(fields) => fields,
            _ => &[],
        }
    }

    pub(super) fn field(&self, name: &str) -> &'static Self {
        match self.bare() {
            Self::Object(fields) => fields
                .binary_search_by_key(&name, |(known, _)| known)
                .ok()
                .and_then(|index| fields.get(index))
                .map_or(&Self::Unknown, |(_, field)| field),
            Self::Map(values) => values,
            Self::Schemaless => field_of_every_object(name).unwrap_or(&Self::Any),
            Self::Preserved => &Self::Preserved,
            _ => &Self::Any,
        }
    }

    pub(super) fn item(&self) -> &'static Self {
        match self {
            Self::List(item, _) => item,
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
    let mut rests = KINDS.iter().filter_map(|kind| kind.0.strip_prefix(group));
    group.is_empty() || rests.any(|rest| rest.starts_with('/'))
}
