//! Answers access reviews from Roles and their bindings, as
//! [Kubernetes' RBAC](https://kubernetes.io/docs/reference/access-authn-authz/rbac/) does.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::{AccessReview, share};
use serde_json::{Value, json};

use super::simulator::Simulator;
use super::user::SUPERUSERS;
use crate::input::Document;
use crate::objects::fields::{Fields, RBAC_GROUP};
use crate::objects::selector::Selector;
use crate::output::diagnostic::{Diagnostic, Diagnostics, Result};

/// The rights that some Roles, ClusterRoles and bindings give.
pub struct Authorizer {
    bindings: Vec<Binding>,
    /// Whether every share counts as granted, which is so if no binding is a share.
    assumes_shares: bool,
}

struct Binding {
    /// Empty for a ClusterRoleBinding.
    namespace: String,
    users: BTreeSet<String>,
    groups: BTreeSet<String>,
    rules: Vec<Value>,
}

/// Roles by namespace and name. A ClusterRole has an empty namespace.
type Roles<'a> = BTreeMap<(&'a str, &'a str), &'a Value>;

impl Authorizer {
    /// Objects of other kinds are ignored. A binding to a role that is not given is an error,
    /// because a case that expects a refusal would otherwise pass for the wrong reason.
    pub fn new(objects: Vec<Document>, simulator: &Simulator) -> Result<Self> {
        let (authorizer, faults) = Self::with_faults(objects, simulator);
        Diagnostics::check(faults).map(|()| authorizer)
    }

    /// As in a cluster: no share is assumed, and a binding to an absent role gives nothing.
    pub fn of_cluster(objects: Vec<Document>, simulator: &Simulator) -> Self {
        Self {
            assumes_shares: false,
            ..Self::with_faults(objects, simulator).0
        }
    }

    fn with_faults(mut objects: Vec<Document>, simulator: &Simulator) -> (Self, Vec<Diagnostic>) {
        objects
            .iter_mut()
            .for_each(|object| simulator.prepare(&mut object.value));
        let of_kinds = |kinds: [&'static str; 2]| {
            objects
                .iter()
                .filter(move |each| kinds.iter().any(|kind| each.value.is(RBAC_GROUP, kind)))
        };
        let cluster_admin =
            json!({"rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]});
        let mut roles = Roles::from([(("", "cluster-admin"), &cluster_admin)]);
        for Document { value: role, .. } in of_kinds(["Role", "ClusterRole"]) {
            roles.insert((role.namespace(), role.name()), role);
        }
        let (mut bindings, mut faults) = (Vec::new(), Vec::new());
        for document in of_kinds(["RoleBinding", "ClusterRoleBinding"]) {
            let binding = &document.value;
            let (kind, name) = (binding.text("/roleRef/kind"), binding.text("/roleRef/name"));
            let namespace = if kind == "Role" {
                binding.namespace()
            } else {
                ""
            };
            match roles.get(&(namespace, name)) {
                Some(role) => bindings.push(Binding::new(binding, rules_of(role, &roles))),
                None => faults.push(document.error(format!(
                    "{} refers to {kind} {name}, which is not among the RBAC objects; add it, \
                     for example from `kubectl get {} {name} -o yaml`",
                    binding.title(),
                    kind.to_ascii_lowercase(),
                ))),
            }
        }
        let subjects = bindings.iter();
        let mut subjects = subjects.flat_map(|each| each.users.iter().chain(&each.groups));
        let authorizer = Self {
            assumes_shares: !subjects.any(|name| name.starts_with(share::PREFIX)),
            bindings,
        };
        (authorizer, faults)
    }

    /// Whether the review passes.
    pub fn allows(&self, review: &AccessReview<'_>) -> bool {
        review.groups.iter().any(|group| group == SUPERUSERS)
            || (self.assumes_shares && review.user.starts_with(share::PREFIX))
            || self.bindings.iter().any(|binding| binding.allows(review))
    }
}

impl Binding {
    fn new(binding: &Value, rules: Vec<Value>) -> Self {
        let (mut users, mut groups) = (BTreeSet::new(), BTreeSet::new());
        for subject in binding.items("/subjects") {
            let name = subject.text("/name");
            match (subject.text("/kind"), subject.text("/namespace")) {
                ("User", _) => users.insert(name.to_owned()),
                ("Group", _) => groups.insert(name.to_owned()),
                ("ServiceAccount", "") => users.insert(account(binding.namespace(), name)),
                ("ServiceAccount", namespace) => users.insert(account(namespace, name)),
                _ => false,
            };
        }
        Self {
            namespace: binding.namespace().to_owned(),
            users,
            groups,
            rules,
        }
    }

    fn allows(&self, review: &AccessReview<'_>) -> bool {
        let is_subject = self.users.contains(review.user)
            || review
                .groups
                .iter()
                .any(|group| self.groups.contains(group));
        is_subject
            && (self.namespace.is_empty() || self.namespace == review.namespace)
            && self.rules.iter().any(|rule| rule_allows(rule, review))
    }
}

fn account(namespace: &str, name: &str) -> String {
    format!("system:serviceaccount:{namespace}:{name}")
}

fn rule_allows(rule: &Value, review: &AccessReview<'_>) -> bool {
    let lists = |field, wanted| {
        rule.items(field)
            .iter()
            .any(|each| each == wanted || each == "*")
    };
    let names = rule.items("/resourceNames");
    lists("/verbs", review.verb)
        && lists("/apiGroups", review.group)
        && lists("/resources", review.resource)
        && (names.is_empty() || names.iter().any(|name| name == review.name))
}

/// A role's own rules, and those of every ClusterRole that it aggregates, however indirectly.
fn rules_of(role: &Value, roles: &Roles<'_>) -> Vec<Value> {
    let (mut rules, mut pending, mut seen) = (Vec::new(), vec![role], BTreeSet::new());
    while let Some(role) = pending.pop() {
        rules.extend_from_slice(role.items("/rules"));
        for selector in role.items("/aggregationRule/clusterRoleSelectors") {
            let selector = Selector::at(selector, "");
            let selected = roles.iter().filter(|((namespace, name), other)| {
                namespace.is_empty()
                    && selector.matches(other.pointer("/metadata/labels").unwrap_or(&Value::Null))
                    && seen.insert(*name)
            });
            pending.extend(selected.map(|(_, other)| *other));
        }
    }
    rules
}
