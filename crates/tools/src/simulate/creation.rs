//! What the controller would create in a Namespace.

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use inlay_policy::settings::creation::empty_object_for_trace;
use serde_json::Value;

use super::api_server::label_with_name;
use super::request::{Action, Request};
use super::simulator::Simulator;
use super::user::User;
use crate::input::Document;
use crate::objects::fields::Fields;

/// A cluster in which a Namespace has just been stored.
pub struct WithNamespace<'a> {
    namespace: Value,
    cluster: &'a mut dyn Cluster,
}

impl<'a> WithNamespace<'a> {
    /// `namespace` takes the place of any that `cluster` has of that name.
    pub fn new(namespace: &Value, cluster: &'a mut dyn Cluster) -> Self {
        let mut namespace = namespace.clone();
        label_with_name(&mut namespace);
        Self { namespace, cluster }
    }
}

impl Cluster for WithNamespace<'_> {
    fn get(&mut self, wanted: &Reference) -> Result<String, ClusterError> {
        match *wanted == self.namespace.reference() {
            true => Ok(self.namespace.to_string()),
            false => self.cluster.get(wanted),
        }
    }

    fn list(&mut self, wanted: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.cluster.list(wanted, extent)
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        self.cluster.can_i(review)
    }
}

impl Simulator {
    /// If `admitted` is a Namespace, the controller's request for each object that a rule creates
    /// in it, with the rule's name.
    pub fn creations(&self, admitted: &Document) -> Vec<(String, Request)> {
        if !admitted.value.is("", "Namespace")
            || !admitted
                .value
                .text("/metadata/deletionTimestamp")
                .is_empty()
        {
            return Vec::new();
        }
        let mut namespace = admitted.value.clone();
        label_with_name(&mut namespace);
        let labels = namespace
            .pointer("/metadata/labels")
            .and_then(Value::as_object);
        let labels = labels.into_iter().flatten();
        let labels =
            labels.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())));
        let (name, labels) = (namespace.name(), labels.collect());
        let mut found = Vec::<(String, Request)>::new();
        for settings in self.policies.iter().map(|policy| &policy.settings) {
            let user = settings.controller.as_ref().map(|it| it.username());
            for rule in &settings.rules {
                let target = settings.target(rule);
                let object = target.created_object(name);
                // A selector that cannot be evaluated makes the request fail, which is then shown.
                if target.creates_in(name, &labels).unwrap_or(true)
                    && !self.kinds.is_cluster_scoped(&object.group_version_kind())
                    && !found
                        .iter()
                        .any(|it| it.1.object.value.reference() == object)
                {
                    let empty = admitted.with_value(empty_object_for_trace(&object, &rule.name));
                    let user = User::new(user.as_deref(), &[]);
                    found.push((rule.name.clone(), Request::new(empty, Action::Create, user)));
                }
            }
        }
        found
    }
}
