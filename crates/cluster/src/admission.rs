//! Sends an object through admission with an empty patch, as a dry run or for real.
//!
//! An empty patch takes no field from its owner, and the API server stores nothing if admission
//! changes nothing.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use inlay_kubernetes::Reference;
use inlay_policy::trace::{self, REFRESH_MANAGER, TRACE_MANAGER, Trace};
use kube::ResourceExt;
use kube::api::{Patch, PatchParams, PostParams};
use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::client::{Client, Reply};
use crate::error::Error;
use crate::resource::{Resource, path_segment};

/// How often to start again when another writer gets in between two of our requests.
const RETRIES: usize = 4;

/// The answer to a dry run.
#[derive(Debug)]
pub struct Traced {
    /// The object as it would be stored, without the trace.
    pub object: DynamicObject,
    /// It is absent if no policy saw the write.
    pub trace: Option<Trace>,
    /// The API server's warnings.
    pub warnings: Vec<String>,
}

/// The answer to a real write.
#[derive(Debug)]
pub struct Written {
    /// The object as it is stored.
    pub object: DynamicObject,
    /// Whether the write stored anything.
    pub is_changed: bool,
    /// The API server's warnings.
    pub warnings: Vec<String>,
}

/// A stored object beside what admission would make of it now.
#[derive(Debug)]
pub struct DryRun {
    /// The object's name.
    pub reference: Reference,
    /// As it is stored, without the metadata that every write changes.
    pub before: Value,
    /// As it would be stored, also without that metadata.
    pub after: Value,
    /// It is absent if no policy saw the write.
    pub trace: Option<Trace>,
    /// The API server's warnings.
    pub warnings: Vec<String>,
}

impl Traced {
    /// Fails if the trace cannot be parsed, since only the trace tells which values are secret.
    pub(crate) fn new(
        Reply {
            mut object,
            warnings,
        }: Reply,
    ) -> Result<Self, Error> {
        let text = object.annotations_mut().remove(trace::ANNOTATION);
        // Policies that stand aside leave the annotation as it was sent.
        let trace = text
            .filter(|text| text != trace::STAND_ASIDE)
            .map(|text| Trace::parse(&text).ok_or(Error::OtherRelease));
        Ok(Self {
            object,
            trace: trace.transpose()?,
            warnings,
        })
    }

    /// Whether Inlay changes the object and lets it through.
    pub fn is_changed(&self) -> bool {
        self.trace.as_ref().is_some_and(changes)
    }

    /// The object without the metadata that every write changes.
    pub fn content(&self) -> Value {
        content(self.object.clone())
    }
}

fn changes(trace: &Trace) -> bool {
    trace.policies.iter().any(|policy| policy.changed)
        && trace
            .policies
            .iter()
            .all(|policy| policy.refusals.is_empty())
}

impl Resource {
    /// Asks what admission would do to a stored object, with one request.
    pub async fn trace(&self, client: &Client, object: &Reference) -> Result<Traced, Error> {
        self.trace_at(client, object, None).await
    }

    /// Asks what admission would do to a stored object, and gets the stored object for comparison.
    pub async fn dry_run(&self, client: &Client, object: &Reference) -> Result<DryRun, Error> {
        retry_on_conflict(|| async {
            let stored: DynamicObject = self.get(client, &object.namespace, &object.name).await?;
            let resource_version = stored.resource_version();
            let traced = self
                .trace_at(client, object, resource_version.as_deref())
                .await?;
            Ok(DryRun {
                reference: object.clone(),
                before: content(stored),
                after: content(traced.object),
                trace: traced.trace,
                warnings: traced.warnings,
            })
        })
        .await
    }

    async fn trace_at(
        &self,
        client: &Client,
        object: &Reference,
        version: Option<&str>,
    ) -> Result<Traced, Error> {
        // Clear any trace that was stored on the object, so it is not mistaken for the policy's.
        let mut patch = json!({"annotations": {trace::ANNOTATION: null}});
        if let (Some(patch), Some(version)) = (patch.as_object_mut(), version) {
            patch.insert("resourceVersion".into(), version.into());
        }
        let params = managed_by(TRACE_MANAGER).dry_run();
        let patch = Patch::Merge(json!({ "metadata": patch }));
        Traced::new(self.patch(client, object, &params, &patch).await?)
    }

    /// Has admission run for real, unless the object is no longer at this `resourceVersion`.
    pub async fn refresh(
        &self,
        client: &Client,
        object: &Reference,
        version: Option<&str>,
    ) -> Result<Written, Error> {
        let metadata = version.map(|version| ("resourceVersion".to_owned(), version.into()));
        let patch = Patch::Merge(json!({"metadata": serde_json::Map::from_iter(metadata)}));
        let params = managed_by(REFRESH_MANAGER);
        let Reply { object, warnings } = self.patch(client, object, &params, &patch).await?;
        Ok(Written {
            is_changed: object.metadata.resource_version.as_deref() != version,
            object,
            warnings,
        })
    }

    /// Asks what admission would do to a manifest: as a create or, if it is stored, as an apply.
    pub async fn trace_manifest(
        &self,
        client: &Client,
        name: &Reference,
        manifest: &Value,
        is_stored: bool,
    ) -> Result<Traced, Error> {
        let reply = if is_stored {
            let params = PatchParams::apply(TRACE_MANAGER).force().dry_run();
            let patch = Patch::Apply(manifest.clone());
            self.patch(client, name, &params, &patch).await
        } else {
            let params = PostParams {
                dry_run: true,
                field_manager: Some(TRACE_MANAGER.to_owned()),
            };
            let request = self.request(&name.namespace);
            let request = request.create(&params, manifest.to_string().into_bytes());
            client.write(request).await
        };
        Traced::new(reply?)
    }

    pub(crate) async fn patch(
        &self,
        client: &Client,
        object: &Reference,
        params: &PatchParams,
        patch: &Patch<Value>,
    ) -> Result<Reply, Error> {
        let request = self.request(&object.namespace);
        let request = request.patch(&path_segment(&object.name), params, patch);
        client.write(request).await
    }
}

pub(crate) fn managed_by(manager: &str) -> PatchParams {
    PatchParams {
        field_manager: Some(manager.to_owned()),
        ..PatchParams::default()
    }
}

/// Retries `work` when it fails with a conflict.
pub(crate) async fn retry_on_conflict<T, F>(work: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let at_once = ConstantBuilder::new()
        .with_delay(Duration::ZERO)
        .with_max_times(RETRIES);
    work.retry(at_once).when(Error::is_conflict).await
}

/// The object without the trace and the metadata that writes change. That includes `generation`,
/// which the trace's annotation alone increases on a Deployment.
pub(crate) fn content(mut object: DynamicObject) -> Value {
    object.annotations_mut().remove(trace::ANNOTATION);
    let metadata = &mut object.metadata;
    metadata.annotations.take_if(|all| all.is_empty());
    metadata.managed_fields = None;
    metadata.resource_version = None;
    metadata.generation = None;
    json!(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_annotation(text: &str) -> Result<Traced, Error> {
        let object = json!({"metadata": {"annotations": {trace::ANNOTATION: text}}});
        Traced::new(Reply {
            object: serde_json::from_value(object).unwrap(),
            warnings: Vec::new(),
        })
    }

    #[test]
    fn a_trace_of_a_release_that_marks_no_secrets_is_an_error() {
        let traced = |policy: Value| with_annotation(&json!({"policies": [policy]}).to_string());
        assert!(matches!(
            traced(json!({"steps": [], "changed": true})),
            Err(Error::OtherRelease)
        ));
        assert!(
            traced(json!({"version": "1", "steps": [], "changed": true}))
                .unwrap()
                .is_changed()
        );
    }

    #[test]
    fn policies_that_stand_aside_give_no_trace() {
        let traced = with_annotation(trace::STAND_ASIDE).unwrap();
        assert_eq!(traced.trace, None);
        assert!(traced.object.annotations().is_empty());
    }
}
