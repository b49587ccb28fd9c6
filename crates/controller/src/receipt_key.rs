//! Makes the key with which the policy authenticates receipts.

use std::time::Duration;

use inlay_cluster::Client;
use inlay_policy::Reference;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{Patch, PatchParams};
use kube::core::{ObjectMeta, PartialObjectMeta};
use tokio::time::sleep;
use tracing::{info, warn};

const KEY_BYTES: usize = 32;
const RETRY: Duration = Duration::from_secs(5);

/// Returns once the Secret exists. One that does is never changed.
pub async fn ensure(client: Client, key: Reference) {
    while let Err(error) = create_if_absent(&client, &key).await {
        warn!(%key, error, "cannot make the receipts' key; trying again");
        sleep(RETRY).await;
    }
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

async fn create_if_absent(client: &Client, key: &Reference) -> Result<(), Failure> {
    let metadata = Api::<PartialObjectMeta<Secret>>::namespaced(client.kube(), &key.namespace);
    if client.call(metadata.get_opt(&key.name)).await?.is_some() {
        return Ok(());
    }
    let mut bytes = vec![0; KEY_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| error.to_string())?;
    let secret = Secret {
        metadata: ObjectMeta {
            name: Some(key.name.clone()),
            ..ObjectMeta::default()
        },
        data: Some([("key".to_owned(), ByteString(bytes))].into()),
        ..Secret::default()
    };
    // RBAC can limit an apply to one name, and a plain create cannot be. With a manager of its own
    // the apply conflicts with a key that has appeared meanwhile.
    let manager = format!(
        "inlay-controller-{:x}",
        getrandom::u32().map_err(|e| e.to_string())?
    );
    let api = Api::<Secret>::namespaced(client.kube(), &key.namespace);
    let (params, patch) = (PatchParams::apply(&manager), Patch::Apply(secret));
    client.call(api.patch(&key.name, &params, &patch)).await?;
    info!(%key, "made the receipts' key");
    Ok(())
}
