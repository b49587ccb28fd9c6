//! Restarts workloads a few at a time, for `refresh`, `revert` and the controller alike.

mod pacer;
mod workload;

use std::time::{SystemTime, UNIX_EPOCH};

use inlay_kubernetes::Reference;
use kube::Api;
use kube::api::ListParams;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;
pub use pacer::{Causes, Pacer, Phase, Rollout, Time, Turn};
pub use workload::{Restart, Workload};

/// The time, as a [`Pacer`] takes it.
pub fn now() -> Time {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.unwrap_or_default().as_secs()
}

impl Rollout {
    /// The workload as it is stored, if it still is.
    pub async fn read(&self, client: &Client) -> Result<Option<Value>, Error> {
        list_one(client, &self.object, &self.plural).await
    }
}

/// Reads one object with a list, which is all that the controller may do.
pub(crate) async fn list_one(
    client: &Client,
    object: &Reference,
    plural: &str,
) -> Result<Option<Value>, Error> {
    let (group, version) = inlay_kubernetes::split_api_version(&object.api_version);
    let kind = GroupVersionKind::gvk(group, version, &object.kind);
    let resource = ApiResource::from_gvk_with_plural(&kind, plural);
    let api: Api<DynamicObject> = match object.namespace.as_str() {
        "" => Api::all_with(client.kube(), &resource),
        namespace => Api::namespaced_with(client.kube(), namespace, &resource),
    };
    let params = ListParams::default().fields(&format!("metadata.name={}", object.name));
    let items = match client.call(api.list(&params)).await {
        Err(error) if error.is_not_found() => Vec::new(),
        listed => listed?.items,
    };
    Ok(items.into_iter().next().map(|mut item| {
        // The items of a built-in kind's list do not name their kind.
        item.types = Some(kube::core::TypeMeta {
            api_version: object.api_version.clone(),
            kind: object.kind.clone(),
        });
        json!(item)
    }))
}
