//! The `lookups` settings.

use std::ops::RangeInclusive;

use serde::Deserialize;

use crate::language::decoding::{maps, or_default};
use inlay_kubernetes::{FieldMask, Reference};

/// The host's default deadline can come after one second, and the budget's work takes 250 ms.
const DEFAULT_TIMEOUT_MILLISECONDS: u32 = 750;

/// Kubewarden gives a policy at most 30 seconds.
pub(super) const TIMEOUTS_MILLISECONDS: RangeInclusive<u32> = 1..=25_000;

/// The most paths in a mask, and the most steps in a path.
const MOST_FIELDS: usize = 100;

/// What templates may read.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "a map"
)]
#[non_exhaustive]
pub struct Lookups {
    /// What the host cannot tell a policy about a kind, and which kinds may be listed.
    #[serde(default, deserialize_with = "maps")]
    pub kinds: Vec<KindEntry>,
    /// What every template may read.
    #[serde(default, deserialize_with = "maps")]
    pub public: Vec<PublicEntry>,
    /// Whether an annotation may read outside its object's namespace.
    #[serde(default, deserialize_with = "or_default")]
    pub across_namespaces: AcrossNamespaces,
    /// How long a request's host calls may take, not counting the slowest one.
    pub timeout_milliseconds: u32,
}

impl Default for Lookups {
    fn default() -> Self {
        Self {
            kinds: Vec::new(),
            public: Vec::new(),
            across_namespaces: AcrossNamespaces::default(),
            timeout_milliseconds: DEFAULT_TIMEOUT_MILLISECONDS,
        }
    }
}

/// Facts about one kind.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct KindEntry {
    /// The kind's `apiVersion`.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// Its plural, as RBAC names it.
    pub resource: Option<String>,
    /// Its scope.
    pub namespaced: Option<bool>,
    /// Whether it may be listed.
    #[serde(default, deserialize_with = "or_default")]
    pub list: bool,
    /// The dotted paths that a list fetches of each object, besides `metadata`; all, if absent.
    pub fields: Option<Vec<String>>,
}

impl KindEntry {
    pub(crate) fn mask(&self) -> Option<FieldMask> {
        self.named_fields().map(FieldMask::new)
    }

    /// A UI form sends an empty list for an unset field. As in Kubewarden, that means all fields.
    pub(crate) fn named_fields(&self) -> Option<&[String]> {
        self.fields.as_deref().filter(|fields| !fields.is_empty())
    }

    /// What is not valid about `fields`.
    pub(super) fn fault_of_fields(&self) -> Option<&'static str> {
        let fields = self.named_fields()?;
        let is_field = |field: &str| {
            let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_$:/@".contains(it);
            !field.is_empty() && field.chars().all(is_allowed)
        };
        let is_path =
            |path: &String| path.split('.').all(is_field) && path.split('.').count() <= MOST_FIELDS;
        if !self.list {
            Some("fields is for lists, and a get is always whole; add list: true, or leave it out")
        } else if fields.len() > MOST_FIELDS {
            Some("fields has more than 100 paths; name the maps that hold them")
        } else if !fields.iter().all(is_path) {
            Some(
                "each of fields is a path such as status.addresses.address, with no index, wildcard or leading dot",
            )
        } else {
            None
        }
    }
}

/// Objects that every template may read.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct PublicEntry {
    /// Their `apiVersion`.
    pub api_version: String,
    /// Their kind.
    pub kind: String,
    /// Their namespace; any, if absent.
    pub namespace: Option<String>,
    /// Their name; any, and lists too, if absent.
    pub name: Option<String>,
}

/// Whether an annotation may read what is outside its object's namespace and not public.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, expecting = "Always, ExceptSecrets or Never")]
pub enum AcrossNamespaces {
    /// Whatever is shared with the object's namespace and the requester may read.
    Always,
    /// Like `Always`, but no Secret.
    #[default]
    ExceptSecrets,
    /// Nothing.
    Never,
}

impl Lookups {
    pub(crate) fn entry(&self, of: &Reference) -> Option<&KindEntry> {
        let mut entries = self.kinds.iter();
        entries.find(|entry| entry.kind == of.kind && entry.api_version == of.api_version)
    }

    /// Whether every template may make this read.
    pub fn is_public(&self, read: &Reference) -> bool {
        let covers =
            |named: &Option<String>, asked: &str| named.as_ref().is_none_or(|n| n == asked);
        self.public.iter().any(|entry| {
            entry.kind == read.kind
                && entry.api_version == read.api_version
                && covers(&entry.namespace, &read.namespace)
                && covers(&entry.name, &read.name)
        })
    }
}
