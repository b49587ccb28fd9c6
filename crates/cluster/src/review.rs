//! Asks the API server what another user may do.

use inlay_kubernetes::Reference;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview};
use kube::Api;
use kube::api::PostParams;

use crate::client::Client;
use crate::error::Error;
use crate::resource::Resource;

impl Resource {
    /// Whether the user, in these groups, may use `verb` on an object or a list of this kind.
    pub async fn allows(
        &self,
        client: &Client,
        (user, groups): (&str, &[String]),
        verb: &str,
        object: &Reference,
    ) -> Result<bool, Error> {
        let object = self.reference(&object.namespace, &object.name);
        let mut review = SubjectAccessReview::default();
        (review.spec.user, review.spec.groups) = (Some(user.into()), Some(groups.into()));
        review.spec.resource_attributes = Some(ResourceAttributes {
            verb: Some(verb.to_owned()),
            group: Some(self.group().to_owned()),
            resource: Some(self.plural().to_owned()),
            namespace: Some(object.namespace),
            name: Some(object.name),
            ..ResourceAttributes::default()
        });
        let (api, params) = (Api::all(client.kube()), PostParams::default());
        let answer = client.call(api.create(&params, &review)).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}
