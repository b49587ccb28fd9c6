//! The cluster as Kubewarden's host calls reach it.

use std::time::{Duration, Instant};

use kubewarden_policy_sdk::host_capabilities::kubernetes::{
    CanIRequest, GetResourceRequest, ListAllResourcesRequest, ListResourcesByNamespaceRequest,
    ResourceAttributes, SubjectAccessReview,
};
use serde::{Deserialize, Serialize};

use super::host_call::{self, Reply};
use super::host_error::classify;
use crate::settings::Lookups;
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};

/// The host, for the length of one request.
///
/// The SDK's own calls are not used: they decode replies into trees before anything is charged,
/// and its lists need the kind at compile time.
pub(crate) struct Kubewarden {
    start: Instant,
    slowest_call: Duration,
    timeout: Duration,
    /// Whether the host's cache may answer.
    is_cached: bool,
}

#[derive(Deserialize)]
struct ReviewStatus {
    allowed: bool,
}

impl Kubewarden {
    pub fn new(lookups: &Lookups, is_cached: bool) -> Self {
        Self {
            is_cached,
            start: Instant::now(),
            slowest_call: Duration::ZERO,
            timeout: Duration::from_millis(lookups.timeout_milliseconds.into()),
        }
    }

    fn call(
        &mut self,
        operation: &str,
        payload: &impl Serialize,
        read: Option<&Reference>,
        most_bytes: usize,
    ) -> Result<String, ClusterError> {
        let payload = serde_json::to_vec(payload).map_err(|_| unreadable())?;
        let before = self.start.elapsed();
        // The host queues all reads behind one lock, so do not count the slowest call against the
        // timeout: it may only have been waiting.
        if before.saturating_sub(self.slowest_call) > self.timeout {
            return Err(ClusterError::OutOfTime);
        }
        let reply = host_call::call(operation, &payload, most_bytes);
        let took = self.start.elapsed().saturating_sub(before);
        self.slowest_call = self.slowest_call.max(took);
        match reply {
            Reply::Answer(answer) => String::from_utf8(answer).map_err(|_| unreadable()),
            Reply::TooLarge(bytes) => Err(ClusterError::TooLarge(bytes)),
            Reply::Error(error) => Err(classify(&String::from_utf8_lossy(&error), read)),
        }
    }
}

impl Cluster for Kubewarden {
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError> {
        let request = GetResourceRequest {
            api_version: object.api_version.clone(),
            kind: object.kind.clone(),
            name: object.name.clone(),
            namespace: unless_empty(&object.namespace),
            disable_cache: !self.is_cached,
            field_masks: None,
        };
        self.call("get_resource", &request, Some(object), usize::MAX)
    }

    // Send no selector, because the host keeps a watch open for each distinct list request.
    fn list(&mut self, objects: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        let Extent { mask, most_bytes } = extent;
        let field_masks = mask.map(|mask| mask.paths().clone());
        let (api_version, kind) = (objects.api_version.clone(), objects.kind.clone());
        let Some(namespace) = unless_empty(&objects.namespace) else {
            let request = ListAllResourcesRequest {
                api_version,
                kind,
                label_selector: None,
                field_selector: None,
                field_masks,
            };
            return self.call("list_resources_all", &request, Some(objects), most_bytes);
        };
        let request = ListResourcesByNamespaceRequest {
            api_version,
            kind,
            namespace,
            label_selector: None,
            field_selector: None,
            field_masks,
        };
        self.call(
            "list_resources_by_namespace",
            &request,
            Some(objects),
            most_bytes,
        )
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        let request = CanIRequest {
            subject_access_review: SubjectAccessReview {
                user: review.user.to_owned(),
                groups: Some(review.groups.to_vec()),
                resource_attributes: ResourceAttributes {
                    verb: review.verb.to_owned(),
                    group: Some(review.group.to_owned()),
                    version: Some(review.version.to_owned()),
                    resource: review.resource.to_owned(),
                    subresource: None,
                    namespace: unless_empty(review.namespace),
                    name: unless_empty(review.name),
                },
            },
            disable_cache: !self.is_cached,
        };
        let reply = self.call("can_i", &request, None, usize::MAX)?;
        let status: ReviewStatus = serde_json::from_str(&reply).map_err(|_| unreadable())?;
        Ok(status.allowed)
    }
}

fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn unreadable() -> ClusterError {
    ClusterError::Failed("the host's reply cannot be read".to_owned())
}
