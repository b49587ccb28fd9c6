//! Who sent the request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::language::decoding::or_default;
use crate::problem::Problem;

const SYSTEM_PREFIXES: [&str; 4] = [
    "system:kube-",
    "system:node:",
    "system:serviceaccount:kube-system:",
    "system:serviceaccount:openshift-infra:",
];
/// The accounts in `kube-system` of the controllers that update what users make. Other accounts
/// there, such as a GitOps tool's, may well apply manifests.
const CONTROLLERS: [&str; 28] = [
    "attachdetach-controller",
    "bootstrap-signer",
    "clusterrole-aggregation-controller",
    "cronjob-controller",
    "daemon-set-controller",
    "deployment-controller",
    "endpoint-controller",
    "endpointslice-controller",
    "endpointslicemirroring-controller",
    "ephemeral-volume-controller",
    "expand-controller",
    "generic-garbage-collector",
    "horizontal-pod-autoscaler",
    "job-controller",
    "legacy-service-account-token-cleaner",
    "namespace-controller",
    "node-controller",
    "persistent-volume-binder",
    "pv-protection-controller",
    "pvc-protection-controller",
    "replicaset-controller",
    "replication-controller",
    "resource-claim-controller",
    "root-ca-cert-publisher",
    "service-account-controller",
    "service-controller",
    "statefulset-controller",
    "ttl-controller",
];
const OPENSHIFT_SCOPES: &str = "scopes.authorization.openshift.io";

/// A request's `userInfo`.
#[derive(Default, Deserialize)]
pub(crate) struct Requester {
    #[serde(default, deserialize_with = "or_default")]
    pub username: String,
    /// In the request's order, which is part of the key of the host's cache.
    #[serde(default, deserialize_with = "or_default")]
    pub groups: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    extra: BTreeMap<String, Option<Vec<String>>>,
}

impl Requester {
    pub fn from_user_info(user_info: Option<&RawValue>) -> Result<Self, Problem> {
        let Some(raw) = user_info else {
            return Ok(Self::default());
        };
        serde_json::from_str(raw.get()).map_err(|_| {
            Problem::new("the admission request is malformed: request.userInfo has the wrong type")
        })
    }

    /// Whether it is one of Kubernetes' own controllers or nodes.
    pub fn is_kubernetes_controller(&self) -> bool {
        match self
            .username
            .strip_prefix("system:serviceaccount:kube-system:")
        {
            Some(account) => CONTROLLERS.contains(&account),
            None => self.is_system(),
        }
    }

    fn is_system(&self) -> bool {
        let mut prefixes = SYSTEM_PREFIXES.iter();
        prefixes.any(|prefix| self.username.starts_with(prefix))
    }

    /// Why an access review would not tell what a person may read.
    pub fn why_unreviewable(&self) -> Option<&'static str> {
        let scopes = self.extra.get(OPENSHIFT_SCOPES);
        if self.username.is_empty() {
            Some("the request names no user")
        } else if self.is_system() {
            Some("the request comes from one of Kubernetes' own controllers or nodes")
        } else if scopes.is_some_and(|scopes| !scopes.iter().flatten().any(|s| s == "user:full")) {
            Some("the request's token is narrowed by OpenShift scopes")
        } else {
            None
        }
    }
}
