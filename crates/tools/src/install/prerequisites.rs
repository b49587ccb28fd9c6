//! The rights that an install does not grant: those of the accounts that apply things.

use std::collections::BTreeSet;

use serde_json::Value;

use super::needs::Needs;
use super::rbac::{Access, Rbac, Right};
use crate::objects::fields::{Fields, RBAC_GROUP};
use crate::objects::kinds::Kinds;
use crate::policy::Policy;

/// What the accounts that apply things must be allowed.
pub struct Prerequisites {
    /// For whoever applies the annotated manifests. A patch reads with that account's rights.
    pub for_manifests: Vec<Right>,
    /// For whoever applies the install.
    pub for_install: Vec<Right>,
}

impl Prerequisites {
    pub(super) fn new(
        annotations: &Needs,
        install: &[Value],
        policy: &Policy,
        kinds: &Kinds,
    ) -> Self {
        let mut reads = Rbac::default();
        let guarded = annotations
            .reads
            .iter()
            .filter(|read| !read.is_public(&policy.settings.lookups, false));
        for read in guarded {
            let namespace = read
                .namespace
                .as_deref()
                .filter(|_| !kinds.is_cluster_scoped(&read.kind));
            let (access, name) = match read.is_list() {
                true => (Access::ListOnce, None),
                false => (Access::Get, read.name.as_deref()),
            };
            reads.allow(
                namespace.unwrap_or_default(),
                &read.kind.group,
                &kinds.plural(&read.kind),
                access,
                name,
            );
        }
        let mut writes = Rbac::default();
        let places: BTreeSet<_> = install
            .iter()
            .map(|object| (object.kind(), object.namespace()))
            .collect();
        for (kind, namespace) in places {
            // Kubernetes lets nobody grant a right that they lack, unless they may escalate and bind.
            let is_role = kind.group == RBAC_GROUP && kind.kind.ends_with("Role");
            let access = if is_role {
                Access::ApplyRole
            } else {
                Access::Apply
            };
            writes.allow(namespace, &kind.group, &kinds.plural(&kind), access, None);
        }
        Self {
            for_manifests: reads.rights(),
            for_install: writes.rights(),
        }
    }
}
