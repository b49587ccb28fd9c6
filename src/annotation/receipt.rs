//! The receipt that a run leaves on the object.
//!
//! This format is stored in clusters, so every later release must read it. `docs/receipt.md`
//! describes it, and `test_data/receipts/` keeps a fixture of each version.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use inlay_budget::MAX_READS;
use inlay_kubernetes::Reference;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::gate::Reads;
use crate::undo::{Generated, Record};

pub(super) const FORMAT_VERSION: u32 = 3;

/// What a patch has read, and how to undo its run.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Receipt {
    /// The version of the format.
    #[serde(rename = "v")]
    pub version: u32,
    /// Identifies the patch and its type.
    pub digest: String,
    /// The object that it was written for, as `KIND.GROUP/NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) object: Option<String>,
    /// What the patch has read, whether or not it existed.
    #[serde(serialize_with = "write_reads", deserialize_with = "parse_reads")]
    pub reads: Vec<Reference>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) secret_reads: BTreeSet<String>,
    pub(super) undo: Record,
    #[serde(skip_serializing_if = "Generated::is_empty")]
    pub(super) generated: Generated,
    /// Whether the patch has done more than `undo` says.
    #[serde(skip_serializing_if = "Not::not")]
    pub(super) partial: bool,
    /// Whether the template uses `request` or `oldObject`, so that nothing of it is undone.
    #[serde(skip_serializing_if = "Not::not")]
    pub(super) history: bool,
    /// The fields that the patch sets, besides those of `undo`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) paths: Vec<String>,
    /// What an earlier patch added and this one does not set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) left: Vec<String>,
    /// The tokens that were replaced where `undo` cannot bring them back, each with a digest of
    /// its text if there is one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) spent: BTreeMap<String, String>,
}

impl Receipt {
    /// Reads the annotation's value. A receipt that cannot be read counts as absent.
    pub fn parse(text: &str) -> Option<Self> {
        let receipt: Self = serde_json::from_str(text).ok()?;
        let is_path = |path: &String| path.is_empty() || path.starts_with('/');
        let is_sound = (1..=FORMAT_VERSION).contains(&receipt.version)
            && !receipt.digest.is_empty()
            && receipt.reads.len() <= MAX_READS
            && receipt.paths.iter().chain(&receipt.left).all(is_path);
        is_sound.then_some(receipt)
    }

    pub(super) fn known_reads(&self) -> Reads {
        Reads {
            named: self.reads.iter().cloned().collect(),
            secret: self.secret_reads.clone(),
        }
    }

    /// Records the reads `made`, and keeps the `known` reads, because a template may not read every
    /// source on every run.
    pub(super) fn set_reads(&mut self, made: Reads, known: &Reads) {
        fn joined<T: Ord + Clone>(mut made: BTreeSet<T>, known: &BTreeSet<T>) -> BTreeSet<T> {
            let room = MAX_READS.saturating_sub(made.len());
            made.extend(Vec::from_iter(known.difference(&made).take(room).cloned()));
            made
        }
        self.reads = Vec::from_iter(joined(made.named, &known.named));
        self.secret_reads = joined(made.secret, &known.secret);
    }

    /// Whether the receipt was written for the object `name`. `None` if the receipt names no
    /// object. A receipt written before `generateName` was resolved matches any name of that kind.
    pub(super) fn is_for(&self, name: &str) -> Option<bool> {
        let own = self.object.as_deref()?;
        Some(own == name || (own.ends_with('/') && name.starts_with(own)))
    }
}

/// Writes each read as `APIVERSION/KIND/NAMESPACE/NAME`.
fn write_reads<S: Serializer>(reads: &[Reference], serializer: S) -> Result<S::Ok, S::Error> {
    let text = |it: &Reference| [&*it.api_version, &it.kind, &it.namespace, &it.name].join("/");
    serializer.collect_seq(reads.iter().map(text))
}

fn parse_reads<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Reference>, D::Error> {
    let parse = |text: &String| {
        let mut parts = text.rsplitn(4, '/');
        let (name, namespace, kind) = (parts.next()?, parts.next()?, parts.next()?);
        Some(Reference::new(parts.next()?, kind, namespace, name)).filter(|it| it.fault().is_none())
    };
    let reads: Option<_> = Vec::<String>::deserialize(deserializer)?
        .iter()
        .map(parse)
        .collect();
    reads.ok_or_else(|| D::Error::custom("not a read"))
}
