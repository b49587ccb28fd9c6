//! Tells an object's owner of a lasting trouble, in an Event that is renewed before it expires.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use inlay_cluster::{Client, Error};
use inlay_kubernetes::Reference;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use kube::api::PostParams;
use kube::core::ObjectMeta;

use crate::index::Fingerprint;

/// The API server's limit.
const LONGEST_NOTE: usize = 1024;

/// The API server keeps an Event for an hour by default.
pub const RENEWAL: Duration = Duration::from_secs(30 * 60);

/// What an Event says.
#[derive(Clone, Debug, Hash)]
pub struct Warning {
    pub reason: &'static str,
    pub note: String,
}

impl Warning {
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

/// Names the Event by its text, the object's state and the half hour, so a restart does not repeat
/// it. kube's `Recorder` names Events by the time, and merges Events that differ only in text.
pub async fn publish(
    client: &Client,
    instance: &str,
    (object, uid, fingerprint): (&Reference, Option<&str>, Fingerprint),
    warning: &Warning,
) -> Result<(), Error> {
    let note = warning
        .note
        .get(..warning.note.floor_char_boundary(LONGEST_NOTE));
    let namespace = Some(object.namespace.clone()).filter(|name| !name.is_empty());
    let api = Api::namespaced(client.kube(), namespace.as_deref().unwrap_or("default"));
    let period = Timestamp::now().as_second().unsigned_abs() / RENEWAL.as_secs();
    let event = Event {
        metadata: ObjectMeta {
            name: Some(format!(
                "inlay.{:016x}",
                warning.digest() ^ fingerprint ^ period
            )),
            ..ObjectMeta::default()
        },
        type_: Some("Warning".to_owned()),
        action: Some("Refresh".to_owned()),
        reason: Some(warning.reason.to_owned()),
        note: note.map(str::to_owned),
        event_time: Some(MicroTime(Timestamp::now())),
        reporting_controller: Some("inlay/controller".to_owned()),
        reporting_instance: Some(instance.to_owned()),
        regarding: Some(ObjectReference {
            api_version: Some(object.api_version.clone()),
            kind: Some(object.kind.clone()),
            namespace,
            name: Some(object.name.clone()),
            uid: uid.map(str::to_owned),
            ..ObjectReference::default()
        }),
        ..Event::default()
    };
    match client
        .call(api.create(&PostParams::default(), &event))
        .await
    {
        Err(Error::Api(status)) if status.is_already_exists() => Ok(()),
        created => created.map(drop),
    }
}
