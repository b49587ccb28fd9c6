//! A cluster made of files.

use std::collections::BTreeSet;

use inlay_policy::{AccessReview, Cluster, ClusterError, Reference, Snapshot};
use serde_json::{Value, json};

use super::authorizer::Authorizer;
use super::simulator::Simulator;
use crate::fields::Fields;
use crate::input::Document;

/// Holds objects as the API server would store them, and by default allows every access review.
pub struct Offline {
    snapshot: Snapshot,
    /// The groups and kinds that CRDs define. They can be listed even if they have no object.
    defined: BTreeSet<(String, String)>,
    authorizer: Option<Authorizer>,
    was_read: bool,
}

impl Offline {
    /// A cluster that holds `objects`.
    pub fn new(objects: Vec<Document>, simulator: &Simulator) -> Self {
        let objects = objects
            .into_iter()
            .map(|object| simulator.as_stored(object.value));
        let objects: Vec<Value> = objects.collect();
        let crds = objects.iter().filter(|object| object.is_crd());
        let defined = |crd: &Value| {
            (
                crd.text("/spec/group").into(),
                crd.text("/spec/names/kind").into(),
            )
        };
        Self {
            defined: crds.map(defined).collect(),
            snapshot: Snapshot::new(objects),
            authorizer: None,
            was_read: false,
        }
    }

    /// Has access reviews answered by RBAC objects.
    pub fn authorize_by(&mut self, authorizer: Authorizer) {
        self.authorizer = Some(authorizer);
    }

    /// Whether it was asked for anything but a schema.
    pub fn was_read(&self) -> bool {
        self.was_read
    }
}

impl Cluster for Offline {
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError> {
        self.was_read |= object.kind != "CustomResourceDefinition";
        self.snapshot.get(object)
    }

    fn list(&mut self, objects: &Reference) -> Result<String, ClusterError> {
        self.was_read = true;
        let kind = (objects.group().to_owned(), objects.kind.clone());
        match self.snapshot.list(objects) {
            Err(ClusterError::KindAbsent) if self.defined.contains(&kind) => {
                Ok(json!({"items": []}).to_string())
            }
            listed => listed,
        }
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        Ok(self
            .authorizer
            .as_ref()
            .is_none_or(|rbac| rbac.allows(review)))
    }
}
