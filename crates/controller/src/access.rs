//! Asks the API server what the controller may watch.

use inlay_cluster::{Client, Resource};
use inlay_kubernetes::Reference;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview};
use kube::Api;
use kube::api::PostParams;

/// `None` if the API server gives no answer.
pub async fn may_watch(client: &Client, resource: &Resource, scope: &Reference) -> Option<bool> {
    let mut review = SelfSubjectAccessReview::default();
    review.spec.resource_attributes = Some(ResourceAttributes {
        verb: Some("watch".to_owned()),
        group: Some(resource.group().to_owned()),
        resource: Some(resource.plural().to_owned()),
        namespace: Some(scope.namespace.clone()),
        name: Some(scope.name.clone()),
        ..ResourceAttributes::default()
    });
    let (api, params) = (Api::all(client.kube()), PostParams::default());
    let answer = client.call(api.create(&params, &review)).await;
    Some(answer.ok()?.status?.allowed)
}
