//! An API server in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::rbac::{self, Grant, Subject};
use super::selector::Selector;
use super::{ApiError, ApiServer, Right};
use crate::fields::text;
use crate::{Attributes, Backend, CanI, Failure, Get, HostCall, Kind, KindName, List};

pub(super) const SERVER_ACCOUNT: &str = "system:serviceaccount:kubewarden:policy-server";

/// Objects, kinds and rights that answer host calls as Kubewarden and a cluster would.
///
/// A kind exists if it is a common built-in one, if a CustomResourceDefinition among the objects
/// serves it, or if an object has it. Role bindings among the objects grant their rights.
#[derive(Clone)]
pub struct MemoryCluster {
    /// By group, kind, namespace and name: every version of a kind serves the same objects.
    objects: Arc<BTreeMap<[String; 4], Value>>,
    kinds: BTreeMap<KindName, Kind>,
    grants: Vec<Grant>,
    withheld_from_server: Vec<Right>,
    outages: Vec<(Stage, ApiError)>,
}

/// A request to the API server that can be made to fail.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Discovery,
    Get,
    Review,
}

impl MemoryCluster {
    /// A cluster that holds these objects, all of which the host's own account may read.
    pub fn new(objects: impl IntoIterator<Item = Value>) -> Self {
        let objects: Vec<Value> = objects.into_iter().collect();
        let kinds = (objects.iter().map(Kind::inferred))
            .chain(objects.iter().flat_map(Kind::defined_by))
            .chain(Kind::built_in());
        let keyed = |object: Value| {
            let [namespace, name] =
                ["/metadata/namespace", "/metadata/name"].map(|pointer| text(&object, pointer));
            (key(&KindName::of(&object), namespace, name), object)
        };
        Self {
            kinds: kinds.map(|kind| (kind.name.clone(), kind)).collect(),
            grants: rbac::grants(&objects),
            objects: Arc::new(objects.into_iter().map(keyed).collect()),
            withheld_from_server: Vec::new(),
            outages: Vec::new(),
        }
    }

    /// Adds a kind that has no object, or corrects an inferred plural.
    pub fn with_kind(mut self, kind: Kind) -> Self {
        self.kinds.insert(kind.name.clone(), kind);
        self
    }

    /// Gives a user a right.
    pub fn allow(self, user: &str, right: Right) -> Self {
        self.grant(Subject::User(user.into()), right)
    }

    /// Gives a group a right.
    pub fn allow_group(self, group: &str, right: Right) -> Self {
        self.grant(Subject::Group(group.into()), right)
    }

    /// Shares every source with every namespace. It gives no requester a right.
    pub fn sharing_all(self) -> Self {
        self.allow_group("inlay:namespaces", Right::to("*", "*.*"))
    }

    /// Takes a right from the host's own service account.
    pub fn forbid_server(mut self, right: Right) -> Self {
        self.withheld_from_server.push(right);
        self
    }

    /// Makes finding any kind fail, before a get or a list.
    pub fn failing_discovery(self, error: ApiError) -> Self {
        self.failing(Stage::Discovery, error)
    }

    /// Makes every get fail.
    pub fn failing_gets(self, error: ApiError) -> Self {
        self.failing(Stage::Get, error)
    }

    /// Makes every `can_i` fail.
    pub fn failing_reviews(self, error: ApiError) -> Self {
        self.failing(Stage::Review, error)
    }

    fn grant(mut self, subject: Subject, right: Right) -> Self {
        let reason = None;
        self.grants.push(Grant {
            subject,
            right,
            reason,
        });
        self
    }

    fn failing(mut self, stage: Stage, error: ApiError) -> Self {
        self.outages.push((stage, error));
        self
    }

    fn reach(&self, stage: Stage) -> Result<(), ApiError> {
        let outage = self.outages.iter().find(|(failing, _)| *failing == stage);
        outage.map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    fn server_may(&self, asked: &Attributes) -> bool {
        !self
            .withheld_from_server
            .iter()
            .any(|right| right.covers(asked))
    }

    /// Checks the host's own right to a group, plural, namespace and name.
    fn authorize(&self, verb: &str, target: [&str; 4]) -> Result<(), ApiError> {
        let [group, plural, namespace, name] = target.map(String::from);
        let asked = Attributes {
            group: Some(group),
            name: Some(name),
            namespace: Some(namespace),
            resource: plural,
            subresource: None,
            verb: verb.into(),
            version: None,
        };
        let allowed = self.server_may(&asked).then_some(());
        allowed.ok_or_else(|| ApiError::forbidden(verb, target))
    }
}

fn key(kind: &KindName, namespace: &str, name: &str) -> [String; 4] {
    [kind.group(), &kind.kind, namespace, name].map(String::from)
}

fn is_built_in(name: &KindName) -> bool {
    Kind::built_in().any(|kind| kind.name.group() == name.group())
}

/// A copy of the object in the version that was asked for, or with no type at all.
fn served(object: &Value, version: Option<&KindName>) -> Value {
    let mut object = object.clone();
    match (object.as_object_mut(), version) {
        (Some(fields), Some(name)) => {
            fields.insert("apiVersion".into(), json!(name.api_version));
        }
        (Some(fields), None) => fields.retain(|key, _| key != "apiVersion" && key != "kind"),
        (None, _) => {}
    }
    object
}

impl ApiServer for MemoryCluster {
    fn discover(&self, name: &KindName) -> Result<Option<Kind>, ApiError> {
        self.reach(Stage::Discovery)?;
        if self
            .kinds
            .keys()
            .any(|known| known.api_version == name.api_version)
        {
            Ok(self.kinds.get(name).cloned())
        } else if is_built_in(name) {
            Err(ApiError::no_such_version())
        } else {
            Err(ApiError::no_such_path())
        }
    }

    fn get(&self, kind: &Kind, namespace: &str, get: &Get) -> Result<Value, ApiError> {
        self.reach(Stage::Get)?;
        self.authorize(
            "get",
            [kind.name.group(), &kind.plural, namespace, &get.name],
        )?;
        if kind.namespaced && namespace.is_empty() {
            return Err(ApiError::status(
                400,
                "BadRequest",
                "Namespace parameter required.",
            ));
        }
        let object = self.objects.get(&key(&kind.name, namespace, &get.name));
        let object = object.ok_or_else(|| ApiError::status(404, "NotFound", "not found"))?;
        Ok(served(object, Some(&kind.name)))
    }

    fn list(&self, kind: &Kind, namespace: &str, list: &List) -> Result<Vec<Value>, ApiError> {
        let name = &kind.name;
        self.authorize("list", [name.group(), &kind.plural, namespace, ""])?;
        let selector = Selector::of(list)?;
        // Only a list of custom resources repeats the type in each item.
        let version = (!is_built_in(name)).then_some(name);
        let found = self
            .objects
            .iter()
            .filter(|([group, kind, home, _], object)| {
                (group.as_str(), kind) == (name.group(), &name.kind)
                    && ["", home].contains(&namespace)
                    && selector.matches(object)
            });
        Ok(found.map(|(_, object)| served(object, version)).collect())
    }

    fn review(&self, can_i: &CanI) -> Result<Value, ApiError> {
        self.reach(Stage::Review)?;
        self.authorize(
            "create",
            ["authorization.k8s.io", "subjectaccessreviews", "", ""],
        )?;
        let review = &can_i.subject_access_review;
        match review.user.as_str() {
            "" if review.groups.as_ref().is_none_or(Vec::is_empty) => {
                let message = "SubjectAccessReview.authorization.k8s.io \"\" is invalid: \
                    spec.user: Invalid value: \"\": at least one of user or group must be specified";
                Err(ApiError::status(422, "Invalid", message))
            }
            SERVER_ACCOUNT => Ok(json!({"allowed": self.server_may(&review.resource_attributes)})),
            _ => Ok(rbac::review(&self.grants, review)),
        }
    }
}

impl Backend for MemoryCluster {
    fn answer(&self, call: &HostCall) -> Result<String, Failure> {
        super::answer(self, call)
    }
}
