//! The policy server's rights, as the fewest roles and bindings that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde_json::{Value, json};

use crate::fields::Fields;

const GROUP: &str = "rbac.authorization.k8s.io";

/// A service account. It is parsed from `NAMESPACE/NAME`.
#[derive(Clone)]
pub struct Account {
    namespace: String,
    name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Get,
    /// Kubewarden keeps a list fresh with a watch.
    List,
    Create,
}

#[derive(Default)]
pub struct Rbac(BTreeSet<Grant>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Grant {
    /// Empty for the whole cluster.
    namespace: String,
    group: String,
    resource: String,
    access: Access,
    /// `None` for every name.
    name: Option<String>,
}

impl FromStr for Account {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split('/').collect::<Vec<_>>().as_slice() {
            [namespace, name] if !namespace.is_empty() && !name.is_empty() => Ok(Self {
                namespace: (*namespace).to_owned(),
                name: (*name).to_owned(),
            }),
            _ => Err("write NAMESPACE/NAME"),
        }
    }
}

impl Rbac {
    /// An empty namespace is the whole cluster, and no name is every name.
    pub fn allow(
        &mut self,
        namespace: &str,
        group: &str,
        resource: &str,
        access: Access,
        name: Option<&str>,
    ) {
        self.0.insert(Grant {
            namespace: namespace.to_owned(),
            group: group.to_owned(),
            resource: resource.to_owned(),
            access,
            name: name.map(str::to_owned),
        });
    }

    /// A role and its binding for the cluster, and for each namespace that needs more.
    pub fn objects(&self, name: &str, account: &Account) -> Vec<Value> {
        let is_needed = |grant: &&Grant| {
            !self
                .0
                .iter()
                .any(|other| other != *grant && other.covers(grant))
        };
        let needed: Vec<&Grant> = self.0.iter().filter(is_needed).collect();
        let mut roles = BTreeMap::<&str, Vec<Value>>::new();
        for same_rule in
            needed.chunk_by(|one, other| one.namespace == other.namespace && one.is_like(other))
        {
            if let Some(first) = same_rule.first() {
                let names = same_rule.iter().filter_map(|grant| grant.name.as_deref());
                roles
                    .entry(&first.namespace)
                    .or_default()
                    .push(first.rule(names.collect()));
            }
        }
        let roles = roles.into_iter();
        roles
            .flat_map(|(namespace, rules)| role_and_binding(name, namespace, rules, account))
            .collect()
    }
}

impl Grant {
    fn is_like(&self, other: &Self) -> bool {
        (&self.group, &self.resource, self.access) == (&other.group, &other.resource, other.access)
    }

    fn covers(&self, other: &Self) -> bool {
        self.is_like(other)
            && (self.namespace.is_empty() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }

    fn rule(&self, names: Vec<&str>) -> Value {
        let verbs: &[&str] = match self.access {
            Access::Get => &["get"],
            Access::List => &["list", "watch"],
            Access::Create => &["create"],
        };
        let mut rule =
            json!({"apiGroups": [self.group], "resources": [self.resource], "verbs": verbs});
        if let Some(rule) = rule.map_mut("").filter(|_| !names.is_empty()) {
            rule.insert("resourceNames".into(), names.into());
        }
        rule
    }
}

fn role_and_binding(
    name: &str,
    namespace: &str,
    rules: Vec<Value>,
    account: &Account,
) -> [Value; 2] {
    let (kind, metadata) = match namespace {
        "" => ("ClusterRole", json!({ "name": name })),
        _ => ("Role", json!({"name": name, "namespace": namespace})),
    };
    let api_version = format!("{GROUP}/v1");
    [
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": GROUP, "kind": kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account.name, "namespace": account.namespace}],
        }),
    ]
}
