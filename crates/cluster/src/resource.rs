//! One kind that the cluster serves, and the reads of its objects.

use std::fmt::Debug;
use std::time::Duration;

use inlay_kubernetes::{GroupVersionKind, Reference, split_api_version};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResource;
use k8s_openapi::serde::de::DeserializeOwned;
use kube::Api;
use kube::api::ListParams;
use kube::core::response::reason;
use kube::core::{ApiResource, DynamicObject, DynamicResourceScope, Request, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;

/// The objects in one page of a list, as with kubectl.
pub const PAGE_SIZE: u32 = 500;
/// The API server waits a minute for an aggregated API that has stopped answering.
const GROUP_TIMEOUT: Duration = Duration::from_secs(10);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A kind at one version, as discovery describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    api: ApiResource,
    is_namespaced: bool,
    singular: String,
    short_names: Vec<String>,
    verbs: Vec<String>,
}

/// A whole object of any kind, or its metadata alone.
pub trait Object:
    kube::Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
{
}

impl Object for DynamicObject {}
impl Object for Metadata {}

/// The metadata of an object of any kind.
pub type Metadata = kube::core::PartialObjectMeta<DynamicObject>;

impl Resource {
    /// The kind of a reference, if the cluster serves it at that version.
    pub async fn discover(client: &Client, of: &Reference) -> Result<Option<Self>, Error> {
        let all = Self::all_of(client, &of.api_version).await?;
        Ok(all.into_iter().find(|each| each.is_kind_of(of)))
    }

    /// The kinds of one `apiVersion`; none if it is not served.
    pub(crate) async fn all_of(client: &Client, api_version: &str) -> Result<Vec<Self>, Error> {
        let kube = client.kube();
        let listed = match api_version.contains('/') {
            true => {
                let request = kube.list_api_group_resources(api_version);
                client.call_within(GROUP_TIMEOUT, request).await
            }
            false => client.call(kube.list_core_api_resources(api_version)).await,
        };
        let listed = match listed {
            Err(error) if error.is_not_found() => Vec::new(),
            listed => listed?.resources,
        };
        let kinds = listed.into_iter().filter(|each| !each.name.contains('/'));
        Ok(kinds.map(|each| Self::new(api_version, each)).collect())
    }

    fn new(api_version: &str, listed: APIResource) -> Self {
        let (group, version) = split_api_version(api_version);
        Self {
            api: ApiResource {
                group: group.to_owned(),
                version: version.to_owned(),
                api_version: api_version.to_owned(),
                kind: listed.kind,
                plural: listed.name,
            },
            is_namespaced: listed.namespaced,
            singular: listed.singular_name,
            short_names: listed.short_names.unwrap_or_default(),
            verbs: listed.verbs,
        }
    }

    /// The API group, which is empty for the core one.
    pub fn group(&self) -> &str {
        &self.api.group
    }

    /// The version within the group.
    pub fn version(&self) -> &str {
        &self.api.version
    }

    /// As in a manifest: `Deployment`.
    pub fn kind(&self) -> &str {
        &self.api.kind
    }

    /// The group, version and kind.
    pub fn group_version_kind(&self) -> GroupVersionKind {
        GroupVersionKind::new(&self.api.api_version, self.kind())
    }

    /// As in RBAC: `deployments`.
    pub fn plural(&self) -> &str {
        &self.api.plural
    }

    /// As kubectl takes it: `deployments.apps`.
    pub fn full_name(&self) -> String {
        let name = format!("{}.{}", self.plural(), self.group());
        name.trim_end_matches('.').to_owned()
    }

    /// Whether its objects are in namespaces.
    pub fn is_namespaced(&self) -> bool {
        self.is_namespaced
    }

    /// Whether the API has the verb.
    pub fn supports(&self, verb: &str) -> bool {
        self.verbs.iter().any(|each| each == verb)
    }

    /// Whether its objects can be found and written. Events are many, and carry no patch.
    pub fn can_be_refreshed(&self) -> bool {
        self.supports("list") && self.supports("patch") && self.plural() != "events"
    }

    /// Whether the reference is to this kind, at any version.
    pub fn is_kind_of(&self, reference: &Reference) -> bool {
        self.kind() == reference.kind && self.group() == reference.group()
    }

    /// Names one of its objects. A cluster-scoped kind drops the namespace.
    pub fn reference(&self, namespace: &str, name: &str) -> Reference {
        let namespace = if self.is_namespaced { namespace } else { "" };
        Reference::new(&self.api.api_version, self.kind(), namespace, name)
    }

    /// Names this object of the kind.
    pub fn reference_to(&self, object: &impl Object) -> Reference {
        let metadata = object.meta();
        let namespace = metadata.namespace.as_deref().unwrap_or_default();
        self.reference(namespace, metadata.name.as_deref().unwrap_or_default())
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        let names = [self.kind(), self.plural(), &self.singular];
        !name.is_empty() && names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub(crate) fn has_short_name(&self, name: &str) -> bool {
        let mut names = self.short_names.iter();
        names.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Its objects in one namespace or, if that is empty, in all.
    pub fn api<K: Object>(&self, client: &Client, namespace: &str) -> Api<K> {
        match self.namespace_in_url(namespace) {
            Some(namespace) => Api::namespaced_with(client.kube(), &namespace, &self.api),
            None => Api::all_with(client.kube(), &self.api),
        }
    }

    /// Builds the requests that [`Api`] would send.
    pub(crate) fn request(&self, namespace: &str) -> Request {
        let namespace = self.namespace_in_url(namespace);
        let path = <DynamicObject as kube::Resource>::url_path(&self.api, namespace.as_deref());
        Request::new(path)
    }

    fn namespace_in_url(&self, namespace: &str) -> Option<String> {
        (self.is_namespaced && !namespace.is_empty()).then(|| path_segment(namespace))
    }

    /// Reads one object.
    pub async fn get<K: Object>(
        &self,
        client: &Client,
        namespace: &str,
        name: &str,
    ) -> Result<K, Error> {
        let api = self.api(client, namespace);
        client.call(api.get(&path_segment(name))).await
    }

    /// Reads one object as JSON.
    pub async fn get_json(&self, client: &Client, object: &Reference) -> Result<Value, Error> {
        let stored: DynamicObject = self.get(client, &object.namespace, &object.name).await?;
        Ok(json!(stored))
    }

    /// Lists the objects of every namespace as JSON.
    pub async fn list_json(&self, client: &Client) -> Result<Vec<Value>, Error> {
        let params = ListParams::default().limit(PAGE_SIZE);
        let keep = |object: DynamicObject| Some(json!(object));
        self.list(client, "", params, keep).await
    }

    /// Reads one object, and fails with a conflict unless it is at this resourceVersion.
    pub(crate) async fn get_at(
        &self,
        client: &Client,
        object: &Reference,
        version: &Option<String>,
    ) -> Result<DynamicObject, Error> {
        let stored: DynamicObject = self.get(client, &object.namespace, &object.name).await?;
        if stored.metadata.resource_version != *version {
            let status = Status::failure("the object keeps changing", reason::CONFLICT);
            return Err(Error::Api(status.with_code(409).boxed()));
        }
        Ok(stored)
    }

    /// Keeps what `keep` makes of each object's metadata, in every namespace.
    pub async fn list_metadata<T>(
        &self,
        client: &Client,
        keep: impl Fn(Metadata) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let params = ListParams::default().limit(PAGE_SIZE);
        self.list(client, "", params, keep).await
    }

    /// Lists page by page, keeping only what `keep` makes of each object.
    pub(crate) async fn list<K: Object, T>(
        &self,
        client: &Client,
        namespace: &str,
        params: ListParams,
        keep: impl Fn(K) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        Ok(self.list_at(client, namespace, params, keep).await?.0)
    }

    /// Like [`Self::list`], but also gives the list's resourceVersion.
    pub(crate) async fn list_at<K: Object, T>(
        &self,
        client: &Client,
        namespace: &str,
        mut params: ListParams,
        keep: impl Fn(K) -> Option<T>,
    ) -> Result<(Vec<T>, Option<String>), Error> {
        let (api, mut kept) = (self.api(client, namespace), Vec::new());
        loop {
            let page = client.call(api.list(&params)).await?;
            kept.extend(page.items.into_iter().filter_map(&keep));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok((kept, page.metadata.resource_version));
            }
        }
    }
}

/// kube puts names into a URL as they are, and a role's name may hold a space or `?`.
pub(crate) fn path_segment(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}
