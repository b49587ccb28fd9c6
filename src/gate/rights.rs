//! What a template may read, and what it has read.

use std::collections::BTreeSet;

use data_encoding::HEXLOWER;
use inlay_kubernetes::Reference;
use sha2::{Digest, Sha256};

use super::redaction::Redaction;

const FINGERPRINT_BYTES: usize = 8;

/// Whose rights a template reads with. Public objects can be read with either.
#[derive(Clone, Copy)]
pub(crate) enum Rights<'r> {
    /// A rule's own text: whatever the policy is granted.
    Administrator,
    /// What is shared with the object's namespace, or is a non-Secret in it. The requester must be
    /// allowed to make each read too, unless the read is among the given [`Reads`].
    Namespace(&'r Reads),
}

/// The reads of a patch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reads {
    pub named: BTreeSet<Reference>,
    /// A fingerprint of each read whose name was made from a Secret's data.
    pub secret: BTreeSet<String>,
}

impl Reads {
    pub const NONE: &Self = &Self {
        named: BTreeSet::new(),
        secret: BTreeSet::new(),
    };
}

/// Makes a read whose name is secret recognisable, but not guessable.
#[derive(Default)]
pub(super) struct Fingerprints {
    /// The UIDs of the Secrets read so far. Only users who may read those Secrets know the UIDs.
    salt: BTreeSet<String>,
}

impl Fingerprints {
    pub fn note_secret(&mut self, uid: &str) {
        self.salt.insert(uid.to_owned());
    }

    /// `None` for a read that may be named.
    pub fn of(&self, read: &Reference, redaction: &Redaction) -> Option<String> {
        if redaction.is_empty() {
            return None;
        }
        // Without a salt the name could be guessed from its hash, so hash the redacted name.
        let read = match self.salt.is_empty() {
            true => &redaction.apply(read),
            false => read,
        };
        let text = serde_json::to_vec(&(&self.salt, read)).unwrap_or_default();
        let hash = Sha256::digest(text);
        Some(HEXLOWER.encode(hash.get(..FINGERPRINT_BYTES).unwrap_or_default()))
    }
}
