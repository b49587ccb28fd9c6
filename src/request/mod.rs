//! The request that is being admitted.

mod payload;
mod requester;

use inlay_json::Json;
use inlay_kubernetes::share::Recipient;
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_patch::known_pod_template;
use serde_json::value::RawValue;

use crate::problem::Problem;
use crate::settings::RawSettings;
pub(crate) use payload::{AdmissionRequest, Payload, may_hold};
pub(crate) use requester::Requester;

/// A request that the policy has work to do on. Nothing in it changes while that is done.
pub(crate) struct Request<'a> {
    /// The settings that it is admitted under.
    pub settings: &'a RawSettings<'a>,
    pub operation: Operation,
    pub kind: &'a GroupVersionKind,
    /// The kind's plural.
    pub resource: &'a str,
    pub subresource: &'a str,
    /// The request's namespace. For a Namespace, this is its own name.
    pub namespace: &'a str,
    pub requester: Requester,
    /// Whether it comes from Inlay's own controller.
    pub is_unattended: bool,
    pub user_info: Option<&'a RawValue>,
    /// The object as it was sent; for a DELETE, the one to remove.
    pub sent: Json,
    /// The object as it is stored, unless this is a CREATE.
    pub stored: Option<Json>,
}

impl<'a> Request<'a> {
    pub fn new(
        request: &'a AdmissionRequest<'a>,
        sent: Json,
        settings: &'a RawSettings<'a>,
    ) -> Result<Self, Problem> {
        let requester = Requester::from_user_info(request.user_info)?;
        let controller = settings.controller.as_ref();
        Ok(Self {
            settings,
            operation: request.operation,
            kind: &request.kind,
            resource: &request.resource.resource,
            subresource: &request.sub_resource,
            namespace: &request.namespace,
            is_unattended: controller.is_some_and(|it| it.username() == requester.username),
            requester,
            user_info: request.user_info,
            sent,
            stored: request.old_object()?,
        })
    }

    /// The namespace that holds the object, which is empty for a cluster-scoped one.
    pub fn home_namespace(&self) -> &str {
        match self.kind.is("", "Namespace") {
            true => "",
            false => self.namespace,
        }
    }

    /// Who a source must be shared with for the object's patch to read it.
    pub fn recipient(&self) -> Recipient {
        Recipient::of(self.home_namespace(), self.resource, &self.kind.group)
    }

    /// Why the requester's rights never count, if they do not.
    pub fn why_no_rights(&self) -> Option<&'static str> {
        match self.is_unattended {
            true => Some("the request comes from Inlay's controller"),
            false => self.requester.why_unreviewable(),
        }
    }

    /// The JSON pointer to the kind's pod template, if it is known to have one.
    pub fn pod_template(&self) -> Option<String> {
        let known = || known_pod_template(&self.kind.group, &self.kind.kind).map(str::to_owned);
        let is_listed = self.settings.may_hold_pod_template(&self.kind.kind);
        is_listed
            .then(|| self.settings.pod_template_of(self.kind))
            .flatten()
            .or_else(known)
    }

    /// The stored object, if the request updates the object itself and no subresource.
    pub fn updated(&self) -> Option<&Json> {
        let is_update = self.operation == Operation::Update && self.subresource.is_empty();
        self.stored.as_ref().filter(|_| is_update)
    }
}
