//! The receipt that a run leaves on the object.
//!
//! This format is stored in clusters, so every later release must read it. `docs/receipt.md`
//! describes it, and `test_data/receipts/` keeps a fixture of each version.

use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use inlay_budget::MAX_READS;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use inlay_kubernetes::Reference;

use crate::request::Requester;

const FORMAT_VERSION: u32 = 2;
const DIGEST_BYTES: usize = 16;
/// The API server's limit on all of an object's annotations.
const LONGEST_RECEIPT: usize = 256 * 1024;
/// As many as a Deployment keeps revisions by default.
const MOST_EARLIER: usize = 10;

/// Who wrote a patch, what it read and which fields it sets. It holds no looked-up value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The version of the format that it was read from.
    pub version: u32,
    /// Identifies the patch and its type.
    pub digest: String,
    /// The user who last applied the patch. A copy has none.
    pub author: Option<String>,
    /// Those of the author's groups that `controller.rememberGroups` lists.
    pub groups: Vec<String>,
    /// Whether the author had no group besides `groups` and those that follow from their name.
    pub has_all_groups: bool,
    /// What the author's runs read, whether or not it existed.
    pub reads: Vec<Reference>,
    /// The fields that the patch sets: JSON pointers, in which a list's item may be named by its
    /// key, as in `/spec/containers/name=web/image`.
    pub paths: Vec<String>,
    /// Whether the template reads the object, so that any update can change its result.
    pub reads_object: bool,
    /// What the patch added to the object, in the same form as `paths`.
    pub added: Vec<String>,
    /// What an earlier patch added and this one does not set.
    pub left: Vec<String>,
    /// The fingerprints of this Deployment's earlier receipts, which a rollback brings back.
    pub earlier: Vec<String>,
    /// The tokens of a patch of type `replace`, each with whether the object held it.
    pub tokens: BTreeMap<String, bool>,
    /// A digest of the text that last took each token's place, unless it may be from a Secret.
    pub texts: BTreeMap<String, String>,
    /// Authenticates the digest, the author, the groups and the reads for one object.
    pub mac: Option<String>,
}

/// Version 1 has the first five fields. A field that is not known is passed over.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    v: u32,
    digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<String>,
    /// Each as `APIVERSION/KIND/NAMESPACE/NAME`.
    reads: Vec<String>,
    paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    all_groups: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reads_object: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    added: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    tokens: BTreeMap<String, bool>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    texts: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mac: Option<String>,
}

impl Receipt {
    /// Reads the annotation's value. A receipt that cannot be read counts as absent.
    pub fn parse(text: &str) -> Option<Self> {
        let text = Some(text).filter(|text| text.len() <= LONGEST_RECEIPT)?;
        let stored: Stored = serde_json::from_str(text).ok()?;
        let is_path = |path: &String| path.is_empty() || path.starts_with('/');
        let is_sound = (1..=FORMAT_VERSION).contains(&stored.v)
            && stored.reads.len() <= MAX_READS
            && [&stored.paths, &stored.added, &stored.left]
                .into_iter()
                .flatten()
                .all(is_path);
        let reads: Option<_> = stored.reads.iter().map(|read| parse_read(read)).collect();
        Some(Self {
            version: stored.v,
            digest: stored.digest,
            author: stored.author,
            groups: stored.groups,
            has_all_groups: stored.all_groups,
            reads: reads.filter(|_| is_sound)?,
            paths: stored.paths,
            reads_object: stored.reads_object,
            added: stored.added,
            left: stored.left,
            earlier: stored.earlier,
            tokens: stored.tokens,
            texts: stored.texts,
            mac: stored.mac,
        })
    }

    /// The receipt of a patch that is about to run for the first time.
    pub(super) fn new(digest: String) -> Self {
        Self {
            version: FORMAT_VERSION,
            digest,
            author: None,
            groups: Vec::new(),
            has_all_groups: false,
            mac: None,
            reads: Vec::new(),
            paths: Vec::new(),
            reads_object: false,
            added: Vec::new(),
            left: Vec::new(),
            tokens: BTreeMap::new(),
            texts: BTreeMap::new(),
            earlier: Vec::new(),
        }
    }

    /// The receipt of a patch that nothing is known about, so that any update may affect it.
    pub(super) fn unknown(digest: String) -> Self {
        Self {
            reads_object: true,
            ..Self::new(digest)
        }
    }

    /// Version 1 lists only the fields that a run happened to change, and not what it added.
    pub(super) fn is_complete(&self) -> bool {
        self.version == FORMAT_VERSION
    }

    pub(super) fn mark_complete(&mut self) {
        self.version = FORMAT_VERSION;
    }

    pub(super) fn to_text(&self) -> String {
        let stored = Stored {
            v: self.version,
            digest: self.digest.clone(),
            author: self.author.clone(),
            reads: self.reads.iter().map(write_read).collect(),
            paths: self.paths.clone(),
            groups: self.groups.clone(),
            all_groups: self.has_all_groups,
            reads_object: self.reads_object,
            added: self.added.clone(),
            left: self.left.clone(),
            earlier: self.earlier.clone(),
            tokens: self.tokens.clone(),
            texts: self.texts.clone(),
            mac: self.mac.clone(),
        };
        serde_json::to_string(&stored).unwrap_or_default()
    }

    /// What is left of a receipt that the policy cannot vouch for: it gives no rights.
    pub(super) fn without_rights(self) -> Self {
        Self {
            author: None,
            groups: Vec::new(),
            has_all_groups: false,
            mac: None,
            reads: Vec::new(),
            earlier: Vec::new(),
            ..self
        }
    }

    /// The patch together with the rights that the receipt gives it.
    pub(super) fn rights_text(&self) -> String {
        let reads: Vec<String> = self.reads.iter().map(write_read).collect();
        let rights = (
            &self.digest,
            &self.author,
            &self.groups,
            self.has_all_groups,
            reads,
        );
        serde_json::to_string(&rights).unwrap_or_default()
    }

    pub(super) fn fingerprint(&self) -> String {
        digest([&self.digest, &self.rights_text()])
    }

    /// The author as an access review is to see them, and whether a denial is then conclusive.
    pub(super) fn author_to_review(&self, remembered: &[String]) -> Option<(Requester, bool)> {
        let groups: Vec<String> = self
            .groups
            .iter()
            .filter(|group| remembered.contains(group))
            .cloned()
            .collect();
        let author = Requester::author(self.author.as_deref()?, &groups);
        let is_conclusive =
            author.is_service_account() || (self.has_all_groups && groups == self.groups);
        Some((author, is_conclusive))
    }

    /// What `earlier` becomes in the receipt that replaces this one.
    pub(super) fn history(&self) -> Vec<String> {
        let own = self.fingerprint();
        let others = self.earlier.iter().filter(|other| **other != own);
        let all = [&own].into_iter().chain(others).take(MOST_EARLIER);
        all.cloned().collect()
    }
}

fn write_read(read: &Reference) -> String {
    let Reference {
        api_version,
        kind,
        namespace,
        name,
    } = read;
    format!("{api_version}/{kind}/{namespace}/{name}")
}

fn parse_read(text: &str) -> Option<Reference> {
    let mut parts = text.rsplitn(4, '/');
    let (name, namespace, kind) = (parts.next()?, parts.next()?, parts.next()?);
    let read = Reference::new(parts.next()?, kind, namespace, name);
    read.fault().is_none().then_some(read)
}

/// The first 128 bits of the SHA-256 of two texts with a line break between them.
pub(super) fn digest([first, second]: [&str; 2]) -> String {
    let hash = Sha256::new().chain_update(first).chain_update("\n");
    let hash = hash.chain_update(second).finalize();
    HEXLOWER.encode(hash.get(..DIGEST_BYTES).unwrap_or_default())
}
