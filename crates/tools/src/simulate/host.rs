//! The cluster as Kubewarden shows it to one policy.

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use serde_json::Value;

use crate::objects::fields::Fields;
use crate::policy::Policy;

/// Refuses the kinds that the policy is not granted, and adds what is applied along with the object.
pub(super) struct PolicyView<'a> {
    pub cluster: &'a mut dyn Cluster,
    pub policy: &'a Policy,
    /// Finds a Namespace or a CRD among the inputs.
    pub applied_first: &'a dyn Fn(&Reference) -> Option<Value>,
    /// The object being admitted, which is not stored yet.
    pub subject: &'a Value,
    pub seed: Option<u64>,
}

impl PolicyView<'_> {
    fn check_grant(&self, kind: &Reference) -> Result<(), ClusterError> {
        let is_granted = self.policy.may_read(kind);
        is_granted.then_some(()).ok_or(ClusterError::KindNotGranted)
    }
}

impl Cluster for PolicyView<'_> {
    fn get(&mut self, wanted: &Reference) -> Result<String, ClusterError> {
        self.check_grant(wanted)?;
        match self.cluster.get(wanted) {
            Err(ClusterError::ObjectAbsent) if *wanted != self.subject.reference() => {
                let found = (self.applied_first)(wanted);
                found
                    .map(|object| object.to_string())
                    .ok_or(ClusterError::ObjectAbsent)
            }
            answer => answer,
        }
    }

    fn list(&mut self, wanted: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.check_grant(wanted)?;
        self.cluster.list(wanted, extent)
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        self.cluster.can_i(review)
    }

    fn seed(&self) -> Option<u64> {
        self.seed
    }
}
