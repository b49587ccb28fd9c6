//! The policy's view of a live cluster. It only reads, as the kubeconfig's user.

use std::collections::BTreeMap;

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference, share};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SubjectAccessReview,
};
use kube::api::{ListParams, PostParams};
use kube::core::{DynamicObject, TypeMeta};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::admission::Traced;
use crate::client::Client;
use crate::error::Error;
use crate::install::installed_policies;
use crate::resource::{PAGE_SIZE, Resource};

/// The annotation in which `kubectl apply` keeps a copy of the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Whom the access reviews are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requester {
    /// The kubeconfig's user, who may always ask about themselves.
    Caller,
    /// The user that each review names.
    Another,
}

/// What failed for the kubeconfig's user, and might not fail for the policy server.
#[derive(Clone, Debug)]
pub enum FailedRequest {
    /// A lookup.
    Read(Reference, Error),
    /// The read of a CRD was forbidden. The policy does without one.
    CrdForbidden(Reference),
    /// An access review of this kind.
    Review(&'static str, Error),
}

/// A blocking [`Cluster`] that reads each object once, so that a whole run sees one state.
pub struct Live {
    client: Client,
    runtime: Runtime,
    requester: Requester,
    /// The kinds of each `apiVersion`. A failure is kept too, so a dead API is waited for once.
    discovered: BTreeMap<String, Result<Vec<Resource>, Error>>,
    answers: BTreeMap<Reference, Result<Value, ClusterError>>,
    failed_requests: Vec<FailedRequest>,
}

impl Live {
    /// `runtime` is the one in which `client` was made.
    pub fn new(runtime: Runtime, client: Client, requester: Requester) -> Self {
        Self {
            client,
            runtime,
            requester,
            discovered: BTreeMap::new(),
            answers: BTreeMap::new(),
            failed_requests: Vec::new(),
        }
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The `userInfo` of the kubeconfig's user, if the server is recent enough to tell.
    pub fn who_am_i(&self) -> Result<Option<Value>, Error> {
        match self.create(&SelfSubjectReview::default()) {
            Ok(review) => {
                let user = review.status.and_then(|status| status.user_info);
                Ok(user.map(|user| json!(user)))
            }
            Err(error) if error.is_not_found() || error.is_forbidden() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The kind of a reference, if the cluster serves it at that version.
    pub fn resource(&mut self, of: &Reference) -> Result<Option<Resource>, Error> {
        let discover = || {
            self.runtime
                .block_on(Resource::all_of(&self.client, &of.api_version))
        };
        let entry = self.discovered.entry(of.api_version.clone());
        let resources = entry.or_insert_with(discover).as_ref();
        let mut resources = resources.map_err(Clone::clone)?.iter();
        Ok(resources.find(|each| each.is_kind_of(of)).cloned())
    }

    /// Every ClusterAdmissionPolicy, Inlay's or not.
    pub fn installed_policies(&self) -> Result<Vec<Value>, Error> {
        self.runtime.block_on(installed_policies(&self.client))
    }

    /// The stored object that a manifest would replace. This does not count as a lookup.
    pub fn stored(&mut self, object: &Reference) -> Result<Option<Value>, Error> {
        if object.is_list() {
            return Ok(None);
        }
        match self.fetch(object) {
            Err(error) if error.is_not_found() => Ok(None),
            answer => Ok(answer?.ok()),
        }
    }

    /// Sends a manifest through the cluster's own admission, as a dry run.
    pub fn dry_run(
        &mut self,
        name: &Reference,
        manifest: &Value,
        is_stored: bool,
    ) -> Result<Traced, Error> {
        let resource = self.resource(name)?;
        let resource = resource.ok_or_else(|| Error::UnknownKind(name.kind.clone()))?;
        let traced = resource.trace_manifest(&self.client, name, manifest, is_stored);
        self.runtime.block_on(traced)
    }

    /// What has failed since the last call.
    pub fn take_failed_requests(&mut self) -> Vec<FailedRequest> {
        std::mem::take(&mut self.failed_requests)
    }

    /// Every object that a lookup has found.
    pub fn objects_read(&self) -> BTreeMap<Reference, &Value> {
        let mut objects = BTreeMap::new();
        for (read, answer) in &self.answers {
            let found = match answer {
                Ok(Value::Array(items)) => items.as_slice(),
                Ok(object) => std::slice::from_ref(object),
                Err(_) => &[],
            };
            for object in found {
                let text = |path| object.pointer(path).and_then(Value::as_str).unwrap_or("");
                let (namespace, name) = (text("/metadata/namespace"), text("/metadata/name"));
                let reference = Reference::new(&read.api_version, &read.kind, namespace, name);
                objects.insert(reference, object);
            }
        }
        objects
    }

    /// An object, or the array of a list's items.
    fn read(&mut self, wanted: &Reference) -> Result<Value, ClusterError> {
        if let Some(answer) = self.answers.get(wanted) {
            return answer.clone();
        }
        let answer = match self.fetch(wanted) {
            Ok(answer) => answer,
            Err(error) if error.is_not_found() => Err(ClusterError::ObjectAbsent),
            Err(error) if error.is_forbidden() && is_crd(wanted) => {
                self.failed_requests
                    .push(FailedRequest::CrdForbidden(wanted.clone()));
                Err(ClusterError::Forbidden)
            }
            // The error is not cached, so that each object that needs the read reports it. It is
            // never `Forbidden`, which the policy would blame on the policy server's account.
            Err(error) => {
                let failure = ClusterError::Failed(error.to_string());
                self.failed_requests
                    .push(FailedRequest::Read(wanted.clone(), error));
                return Err(failure);
            }
        };
        self.answers.insert(wanted.clone(), answer.clone());
        answer
    }

    /// The inner error is a fact about the cluster, which the policy server would meet too.
    fn fetch(&mut self, wanted: &Reference) -> Result<Result<Value, ClusterError>, Error> {
        let Some(resource) = self.resource(wanted)? else {
            return Ok(Err(ClusterError::KindAbsent));
        };
        let (client, namespace) = (&self.client, wanted.namespace.as_str());
        if wanted.is_list() {
            let params = ListParams::default().limit(PAGE_SIZE);
            let keep = |item| Some(as_listed(item, wanted));
            let items = resource.list(client, namespace, params, keep);
            return Ok(Ok(Value::Array(self.runtime.block_on(items)?)));
        }
        if resource.is_namespaced() && namespace.is_empty() {
            return Ok(Err(ClusterError::NeedsNamespace));
        }
        let object = resource.get::<DynamicObject>(client, namespace, &wanted.name);
        Ok(Ok(json!(self.runtime.block_on(object)?)))
    }

    /// Sends a review. It is a `create` request, but stores nothing.
    fn create<K>(&self, review: &K) -> Result<K, Error>
    where
        K: kube::Resource<DynamicType = ()> + Clone + std::fmt::Debug,
        K: k8s_openapi::serde::Serialize + k8s_openapi::serde::de::DeserializeOwned,
    {
        let (api, params) = (Api::all(self.client.kube()), PostParams::default());
        self.runtime
            .block_on(self.client.call(api.create(&params, review)))
    }
}

impl Cluster for Live {
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError> {
        Ok(self.read(object)?.to_string())
    }

    fn list(&mut self, objects: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        extent.cut(json!({"items": self.read(objects)?}).to_string())
    }

    fn can_i(&mut self, asked: &AccessReview<'_>) -> Result<bool, ClusterError> {
        let attributes = Some(ResourceAttributes {
            verb: Some(asked.verb.to_owned()),
            group: Some(asked.group.to_owned()),
            version: Some(asked.version.to_owned()),
            resource: Some(asked.resource.to_owned()),
            namespace: Some(asked.namespace.to_owned()),
            name: Some(asked.name.to_owned()),
            ..ResourceAttributes::default()
        });
        let of_caller = || {
            let mut review = SelfSubjectAccessReview::default();
            review.spec.resource_attributes = attributes.clone();
            self.create(&review).map(|review| review.status)
        };
        let is_by_caller = self.requester == Requester::Caller;
        let (kind, status) = if is_by_caller && !asked.user.starts_with(share::PREFIX) {
            ("SelfSubjectAccessReview", of_caller())
        } else {
            let mut review = SubjectAccessReview::default();
            review.spec.resource_attributes = attributes.clone();
            review.spec.user = Some(asked.user.to_owned());
            review.spec.groups = Some(asked.groups.to_vec());
            let status = self.create(&review).map(|review| review.status);
            // A caller who may not read the source is refused later, whether it is shared or not.
            let is_denied = || matches!(of_caller(), Ok(Some(status)) if !status.allowed);
            if is_by_caller && status.as_ref().is_err_and(Error::is_forbidden) && is_denied() {
                return Ok(true);
            }
            ("SubjectAccessReview", status)
        };
        match status {
            Ok(status) => Ok(status.is_some_and(|status| status.allowed)),
            Err(error) => {
                let failure = ClusterError::Failed(error.to_string());
                self.failed_requests
                    .push(FailedRequest::Review(kind, error));
                Err(failure)
            }
        }
    }
}

fn is_crd(reference: &Reference) -> bool {
    reference.kind == "CustomResourceDefinition" && reference.group() == "apiextensions.k8s.io"
}

/// An item of a list as Kubewarden gives it to a policy.
fn as_listed(mut item: DynamicObject, list: &Reference) -> Value {
    item.types = Some(TypeMeta {
        api_version: list.api_version.clone(),
        kind: list.kind.clone(),
    });
    item.managed_fields_mut().clear();
    item.annotations_mut().remove(LAST_APPLIED);
    json!(item)
}
