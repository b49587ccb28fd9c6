//! Asks the API server how it treats an object that was patched under proposed settings.
//!
//! The installed policies skip these dry runs, since they would undo the proposed changes.

use inlay_kubernetes::Reference;
use inlay_policy::trace::{self, STAND_ASIDE, TRACE_MANAGER};
use kube::api::Patch;
use serde_json::{Value, json};

use crate::admission::{Traced, managed_by};
use crate::client::Client;
use crate::error::Error;
use crate::resource::Resource;

impl Resource {
    /// The stored object after this JSON merge patch.
    pub async fn propose_update(
        &self,
        client: &Client,
        object: &Reference,
        patch: Value,
    ) -> Result<Traced, Error> {
        let (params, patch) = (managed_by(TRACE_MANAGER).dry_run(), marked(patch));
        let reply = self
            .patch(client, object, &params, &Patch::Merge(patch))
            .await;
        Traced::new(reply?)
    }

    /// The object as it would be created in this namespace.
    pub async fn propose_create(
        &self,
        client: &Client,
        namespace: &str,
        object: Value,
    ) -> Result<Traced, Error> {
        let name = self.reference(namespace, "");
        self.trace_manifest(client, &name, &marked(object), false)
            .await
    }
}

fn marked(mut object: Value) -> Value {
    let metadata = object
        .as_object_mut()
        .map(|it| it.entry("metadata").or_insert(json!({})));
    if let Some(Value::Object(metadata)) = metadata {
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        let mut all = annotations.as_object().cloned().unwrap_or_default();
        all.insert(trace::ANNOTATION.into(), STAND_ASIDE.into());
        *annotations = all.into();
    }
    object
}

impl Error {
    /// Whether the API server refuses the object itself, whoever sends it and whenever.
    pub fn is_verdict(&self) -> bool {
        let Self::Api(status) = self else {
            return false;
        };
        let message = status.message.to_ascii_lowercase();
        matches!(status.code, 400 | 403 | 413 | 422)
            && !message.contains(" is forbidden: user \"")
            && !message.contains("does not support dry run")
    }
}
