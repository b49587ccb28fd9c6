//! The model's sources, shares and rights, which change as a history goes on.

use std::collections::{BTreeMap, BTreeSet};

use data_encoding::BASE64;
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use serde_json::{Value, json};

use crate::harness::*;

pub const GITOPS: &str = "system:serviceaccount:flux:gitops";
/// An operator that may read everything.
pub const DEPUTY: &str = "system:serviceaccount:operators:deputy";
/// The sources that need a share. The last is a Secret.
pub const SHARED: [&str; 3] = ["a", "b", "login"];
/// A ConfigMap of the Deployment's own namespace, whose keys come and go.
pub const KEYS: &str = "keys";
/// It is never shared with the Deployment's namespace.
pub const PRIVATE: &str = "private";
/// Only rules read it.
pub const PROXY: &str = "proxy";

#[derive(Clone, Default)]
pub struct Sources {
    /// How often each source has been rotated.
    pub rotations: BTreeMap<&'static str, u32>,
    pub shares: BTreeSet<&'static str>,
    pub reviews_fail: bool,
    pub reads_fail: bool,
    /// The sources that have been read.
    pub read: BTreeSet<String>,
}

impl Sources {
    /// Its length changes too.
    pub fn value(&self, name: &str) -> String {
        let rotation = self.rotation(name);
        format!("{name}-value-{}", rotation * rotation)
    }

    pub fn rotation(&self, name: &str) -> u32 {
        self.rotations.get(name).copied().unwrap_or_default()
    }

    pub fn allows(&self, user: &str, name: &str) -> bool {
        match user {
            ADMIN | DEPUTY => true,
            GITOPS => name != PRIVATE,
            "alice" => ["a", KEYS].contains(&name),
            _ => false,
        }
    }

    /// Whether the Deployment's namespace has the source, or was given it.
    pub fn is_given(&self, name: &str) -> bool {
        name == KEYS || self.shares.contains(name)
    }

    pub fn is_healthy(&self) -> bool {
        !self.reviews_fail && !self.reads_fail
    }

    fn data(&self, name: &str) -> Value {
        let (value, rotation) = (self.value(name), self.rotation(name));
        match name {
            "login" => json!({"value": BASE64.encode(value.as_bytes())}),
            KEYS => (0..3)
                .filter(|key| (rotation + key) % 3 != 0)
                .map(|key| (format!("key-{key}"), value.clone()))
                .collect(),
            PROXY if rotation % 3 == 2 => json!({}),
            _ => json!({"value": value}),
        }
    }
}

fn fault() -> ClusterError {
    ClusterError::Failed("connection reset".to_owned())
}

impl Cluster for Sources {
    fn get(&mut self, read: &Reference) -> Result<String, ClusterError> {
        if self.reads_fail && read.name != PROXY {
            return Err(fault());
        }
        self.read.insert(read.name.clone());
        Ok(source(
            &read.kind,
            &read.namespace,
            &read.name,
            self.data(&read.name),
        )
        .to_string())
    }

    fn list(&mut self, read: &Reference, _: Extent<'_>) -> Result<String, ClusterError> {
        panic!("no template of the model lists {read}")
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        match review.user {
            _ if self.reviews_fail => Err(fault()),
            "inlay:namespace:shop" => Ok(self.shares.contains(review.name)),
            user => Ok(self.allows(user, review.name)),
        }
    }
}
