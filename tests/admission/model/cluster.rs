//! The model's sources and rights, which change as a history goes on.

use std::collections::{BTreeMap, BTreeSet};

use inlay_policy::{AccessReview, Cluster, ClusterError, Reference};
use serde_json::json;

use crate::harness::*;

pub const GITOPS: &str = "system:serviceaccount:flux:gitops";

#[derive(Default)]
pub struct Sources {
    /// How often each source has been rotated.
    pub rotations: BTreeMap<&'static str, u32>,
    /// Who may read which source, besides the administrator.
    pub rights: BTreeSet<(&'static str, &'static str)>,
    pub reviews_fail: bool,
    pub reads_fail: bool,
    /// The sources that the last request has read.
    pub read: BTreeSet<String>,
}

impl Sources {
    pub fn value(&self, name: &str) -> String {
        format!("{name}-{}", self.rotations.get(name).unwrap_or(&0))
    }

    pub fn allows(&self, user: &str, name: &str) -> bool {
        user == ADMIN || self.rights.iter().any(|right| *right == (user, name))
    }

    pub fn is_healthy(&self) -> bool {
        !self.reviews_fail && !self.reads_fail
    }
}

fn fault() -> ClusterError {
    ClusterError::Failed("connection reset".to_owned())
}

impl Cluster for Sources {
    fn get(&mut self, read: &Reference) -> Result<String, ClusterError> {
        let data = match read.kind.as_str() {
            _ if self.reads_fail => return Err(fault()),
            "Secret" => json!({"key": "a2V5".repeat(11)}),
            _ => {
                self.read.insert(read.name.clone());
                json!({"value": self.value(&read.name)})
            }
        };
        Ok(source(&read.kind, &read.namespace, &read.name, data).to_string())
    }

    fn list(&mut self, read: &Reference) -> Result<String, ClusterError> {
        panic!("no template of the model lists {read}")
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        match self.reviews_fail {
            true => Err(fault()),
            false => Ok(self.allows(review.user, review.name)),
        }
    }
}
