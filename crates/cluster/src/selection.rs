//! Finds the stored objects to send through admission again.

use std::sync::Arc;

use futures::{StreamExt, stream};
use http::StatusCode;
use inlay_policy::settings::Annotations;
use inlay_policy::{Receipt, Reference};
use kube::ResourceExt;
use kube::api::ListParams;
use kube::core::{DynamicObject, PartialObjectMeta};

use crate::client::Client;
use crate::discovery::Discovery;
use crate::error::Error;
use crate::resource::Resource;

const LISTS_AT_ONCE: usize = 8;

type Metadata = PartialObjectMeta<DynamicObject>;

/// Which objects are wanted.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Kinds, as kubectl names them. With none, every kind is searched.
    pub kinds: Vec<String>,
    /// Only the objects that read one of these, each `KIND/[NAMESPACE/]NAME`.
    pub sources: Vec<String>,
    /// Only the objects that carry a patch.
    pub annotated: bool,
    /// Only the objects with these labels.
    pub label_selector: Option<String>,
    /// The namespace to search. If it is empty, all are, and cluster-scoped kinds too.
    pub namespace: String,
    /// The objects to list in one request.
    pub page_size: u32,
}

/// A selected object.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its kind.
    pub resource: Arc<Resource>,
    /// Its name.
    pub reference: Reference,
    /// Whether it carries a patch that the policy runs.
    pub has_patch: bool,
}

/// What a search found.
#[derive(Debug, Default)]
pub struct Found {
    /// By kind, namespace and name.
    pub targets: Vec<Target>,
    /// The kinds that could not be listed.
    pub unlisted: Vec<(Arc<Resource>, Error)>,
}

impl Selection {
    /// One kind that cannot be listed does not stop the search.
    pub async fn find(
        &self,
        client: &Client,
        discovery: &Discovery,
        keys: &Annotations,
    ) -> Result<Found, Error> {
        let sources = self.sources.iter().map(|name| source(name, discovery));
        let sources = &sources.collect::<Result<Vec<_>, _>>()?;
        let params = &ListParams {
            label_selector: self.label_selector.clone(),
            ..ListParams::default().limit(self.page_size)
        };
        let mut lists = stream::iter(self.resources(discovery)?)
            .map(|resource| async move {
                let keep = |object| self.select(resource, &object, keys, sources);
                let listed = resource.list(client, &self.namespace, params.clone(), keep);
                (resource, listed.await)
            })
            .buffered(LISTS_AT_ONCE);
        let mut found = Found::default();
        while let Some((resource, listed)) = lists.next().await {
            match listed {
                Ok(targets) => found.targets.extend(targets),
                // The selector is at fault, so every other list would fail too.
                Err(error) if error.code() == Some(StatusCode::BAD_REQUEST) => return Err(error),
                Err(error) => found.unlisted.push((resource.clone(), error)),
            }
        }
        Ok(found)
    }

    fn resources<'d>(&self, discovery: &'d Discovery) -> Result<Vec<&'d Arc<Resource>>, Error> {
        if self.kinds.is_empty() {
            let searched = discovery.preferred().filter(|each| {
                (each.is_namespaced() || self.namespace.is_empty())
                    && each.supports("list")
                    && each.supports("patch")
                    && each.plural() != "events"
            });
            return Ok(searched.collect());
        }
        let named = self.kinds.iter();
        let named = named.map(|name| discovery.find_unambiguous(name));
        let mut named = named.collect::<Result<Vec<_>, _>>()?;
        named.sort_by_key(|each| each.full_name());
        named.dedup_by_key(|each| each.full_name());
        Ok(named)
    }

    fn select(
        &self,
        resource: &Arc<Resource>,
        object: &Metadata,
        keys: &Annotations,
        sources: &[Reference],
    ) -> Option<Target> {
        let mut owners = object.owner_references().iter();
        let is_revision = match (resource.group(), resource.kind()) {
            ("apps", "ReplicaSet") => owners.any(|owner| owner.kind == "Deployment"),
            kind => kind == ("apps", "ControllerRevision"),
        };
        let has_patch = object.annotations().contains_key(&keys.key)
            && !is_revision
            && object.metadata.deletion_timestamp.is_none();
        let is_wanted = if sources.is_empty() {
            has_patch || !self.annotated
        } else {
            let receipt = object.annotations().get(&keys.receipt_key());
            let receipt = receipt.and_then(|text| Receipt::parse(text));
            let mut reads = receipt.iter().flat_map(|receipt| &receipt.reads);
            has_patch && reads.any(|read| sources.iter().any(|source| covers(read, source)))
        };
        let namespace = object.metadata.namespace.as_deref().unwrap_or_default();
        is_wanted.then(|| Target {
            resource: resource.clone(),
            reference: resource.reference(namespace, &object.name_any()),
            has_patch,
        })
    }
}

fn source(text: &str, discovery: &Discovery) -> Result<Reference, Error> {
    let parts: Vec<&str> = text.split('/').collect();
    let resource = discovery.find_unambiguous(parts.first().unwrap_or(&text))?;
    let expected = match (resource.is_namespaced(), parts.as_slice()) {
        (true, [_, namespace, name]) if !parts.contains(&"") => {
            return Ok(resource.reference(namespace, name));
        }
        (false, [_, name]) if !name.is_empty() => return Ok(resource.reference("", name)),
        (true, _) => "KIND/NAMESPACE/NAME, since the kind is namespaced",
        (false, _) => "KIND/NAME, since the kind is cluster-scoped",
    };
    let given = text.to_owned();
    Err(Error::ObjectName { given, expected })
}

/// Whether a read, which may be a list, takes in the source at any version.
fn covers(read: &Reference, source: &Reference) -> bool {
    (read.group(), &read.kind) == (source.group(), &source.kind)
        && (read.namespace == source.namespace
            || read.namespace.is_empty()
            || source.namespace.is_empty())
        && (read.name == source.name || read.is_list())
}
