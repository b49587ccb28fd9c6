//! A real API server, read as a service account and through the host's caches.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Response;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};

use super::kubeconfig::Credentials;
use super::{ApiError, ApiServer};
use crate::fields::{items, text};
use crate::{Backend, CanI, Failure, Get, HostCall, Kind, KindName, List, Review, tls_provider};

const CACHE_LIFE: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Answers host calls from an API server.
///
/// Unlike Kubewarden it keeps no watchers. A list is stale only where Kubewarden's stays so: when
/// the account may list, and may not watch.
pub struct LiveCluster {
    agent: Agent,
    server: String,
    authorization: String,
    /// By `apiVersion/kind`, and never forgotten.
    kinds: Cache<String, Kind>,
    /// By URL path.
    objects: Cache<String, Value>,
    reviews: Cache<Review, Value>,
    /// By the URL path of a collection.
    may_watch: Cache<String, bool>,
    /// By URL path and selectors.
    unwatched_lists: Cache<String, Value>,
}

impl LiveCluster {
    /// Takes the server, `certificate-authority` and `token` from a kubeconfig's first entries.
    pub fn new(kubeconfig: impl AsRef<Path>) -> Result<Self> {
        let credentials = Credentials::read(kubeconfig.as_ref())?;
        let mut roots = Vec::new();
        for item in parse_pem(&credentials.authority_pem) {
            if let PemItem::Certificate(certificate) = item? {
                roots.push(certificate);
            }
        }
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(tls_provider())
            .root_certs(RootCerts::new_with_certs(&roots));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(REQUEST_TIMEOUT));
        Ok(Self {
            agent: config.build().into(),
            server: credentials.server,
            authorization: format!("Bearer {}", credentials.token),
            kinds: Cache::new(Duration::MAX),
            objects: Cache::new(CACHE_LIFE),
            reviews: Cache::new(CACHE_LIFE),
            may_watch: Cache::new(CACHE_LIFE),
            unwatched_lists: Cache::new(Duration::MAX),
        })
    }

    fn read(&self, path: &str, query: &[(&str, &str)]) -> Result<Value, ApiError> {
        let request = self.agent.get(format!("{}{path}", self.server));
        let request = request.header("Authorization", &self.authorization);
        decode(request.query_pairs(query.iter().copied()).call())
    }

    fn ask_to_watch(&self, kind: &Kind, namespace: Option<&str>) -> Result<bool, ApiError> {
        let attributes = json!({"verb": "watch", "group": kind.name.group(), "resource": kind.plural, "namespace": namespace});
        let review = json!({"spec": {"resourceAttributes": attributes}});
        let reply = self.create(
            "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
            &review,
        )?;
        Ok(reply.pointer("/status/allowed") == Some(&json!(true)))
    }

    fn create(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        let request = self.agent.post(format!("{}{path}", self.server));
        let request = request.header("Authorization", &self.authorization);
        decode(
            request
                .content_type("application/json")
                .send(object.to_string()),
        )
    }
}

fn decode(response: Result<Response<Body>, ureq::Error>) -> Result<Value, ApiError> {
    let unreachable = |error: ureq::Error| ApiError::Connect(error.to_string());
    let mut response = response.map_err(unreachable)?;
    let body = response
        .body_mut()
        .with_config()
        .read_to_string()
        .map_err(unreachable)?;
    match serde_json::from_str(&body) {
        Ok(object) if response.status().is_success() => Ok(object),
        Ok(status) => Err(ApiError::Status(status)),
        Err(_) => Err(ApiError::Plain(response.status().as_u16(), body)),
    }
}

fn version_path(name: &KindName) -> String {
    let root = if name.group().is_empty() {
        "api"
    } else {
        "apis"
    };
    format!("/{root}/{}", name.api_version)
}

fn collection_path(kind: &Kind, namespace: Option<&str>) -> String {
    let version = version_path(&kind.name);
    match namespace {
        None => format!("{version}/{}", kind.plural),
        Some(namespace) => format!("{version}/namespaces/{namespace}/{}", kind.plural),
    }
}

impl ApiServer for LiveCluster {
    fn discover(&self, name: &KindName) -> Result<Option<Kind>, ApiError> {
        // An absent kind travels as `Err(None)`, so that it is not cached.
        let found = self.kinds.fetch(name.to_string(), false, || {
            let served = self.read(&version_path(name), &[]).map_err(Some)?;
            let resource = items(&served, "/resources")
                .find(|each| text(each, "/kind") == name.kind && !text(each, "/name").contains('/'))
                .ok_or(None)?;
            Ok(Kind {
                name: name.clone(),
                plural: text(resource, "/name").into(),
                namespaced: resource.get("namespaced") == Some(&json!(true)),
            })
        });
        found
            .map(Some)
            .or_else(|error: Option<ApiError>| error.map_or(Ok(None), Err))
    }

    fn get(&self, kind: &Kind, namespace: &str, get: &Get) -> Result<Value, ApiError> {
        let collection = collection_path(kind, kind.namespaced.then_some(namespace));
        let path = format!("{collection}/{}", get.name);
        self.objects
            .fetch(path.clone(), get.disable_cache, || self.read(&path, &[]))
    }

    fn list(&self, kind: &Kind, namespace: &str, list: &List) -> Result<Vec<Value>, ApiError> {
        let query = [
            ("labelSelector", &list.label_selector),
            ("fieldSelector", &list.field_selector),
        ];
        let query = query.map(|(key, selector)| (key, selector.as_deref().unwrap_or_default()));
        let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
        let path = collection_path(kind, namespace);
        let ask = || self.ask_to_watch(kind, namespace);
        let is_watched = self.may_watch.fetch(path.clone(), false, ask)?;
        let (key, read) = (format!("{path}{query:?}"), || self.read(&path, &query));
        let found = self.unwatched_lists.fetch(key, is_watched, read)?;
        Ok(items(&found, "/items").cloned().collect())
    }

    fn review(&self, can_i: &CanI) -> Result<Value, ApiError> {
        let review = &can_i.subject_access_review;
        self.reviews.fetch(review.clone(), can_i.disable_cache, || {
            let object = json!({
                "apiVersion": "authorization.k8s.io/v1",
                "kind": "SubjectAccessReview",
                "spec": {
                    "user": review.user,
                    "groups": review.groups,
                    "resourceAttributes": review.resource_attributes,
                },
            });
            let reply = self.create(
                "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                &object,
            )?;
            Ok(reply.get("status").cloned().unwrap_or_default())
        })
    }
}

impl Backend for LiveCluster {
    fn answer(&self, call: &HostCall) -> Result<String, Failure> {
        super::answer(self, call)
    }
}

/// Keeps answers for a time. Errors are not kept.
struct Cache<K, V> {
    life: Duration,
    entries: Mutex<HashMap<K, (Instant, V)>>,
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    fn new(life: Duration) -> Self {
        let entries = Mutex::default();
        Self { life, entries }
    }

    fn fetch<E>(&self, key: K, bypass: bool, ask: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if bypass {
            return ask();
        }
        // As in Kubewarden, the lock is held over a miss.
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|_, (stored, _)| stored.elapsed() < self.life);
        if let Some((_, value)) = entries.get(&key) {
            return Ok(value.clone());
        }
        let value = ask()?;
        entries.insert(key, (Instant::now(), value.clone()));
        Ok(value)
    }
}
