//! Rights, as the fewest roles and bindings that hold them.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde_json::{Value, json};

use crate::objects::fields::{Fields, RBAC_GROUP};

/// A service account. It is parsed from `NAMESPACE/NAME`.
#[derive(Clone)]
pub struct Account {
    pub(super) namespace: String,
    pub(super) name: String,
}

/// One rule of a role.
pub struct Right {
    /// Empty for the whole cluster.
    pub namespace: String,
    /// The API group.
    pub group: String,
    /// The plural.
    pub resource: String,
    /// The verbs.
    pub verbs: &'static [&'static str],
    /// Empty for every name.
    pub names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Get,
    /// Kubewarden keeps a list fresh with a watch.
    List,
    ListOnce,
    Create,
    Delete,
    Patch,
    Renew,
    Apply,
    ApplyRole,
}

#[derive(Default)]
pub(super) struct Rbac(BTreeSet<Grant>);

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

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Access {
    fn verbs(self) -> &'static [&'static str] {
        match self {
            Self::Get => &["get"],
            Self::List => &["list", "watch"],
            Self::ListOnce => &["list"],
            Self::Create => &["create"],
            Self::Delete => &["delete"],
            Self::Patch => &["patch"],
            Self::Renew => &["get", "patch"],
            Self::Apply => &["get", "create", "patch"],
            Self::ApplyRole => &["get", "create", "patch", "escalate", "bind"],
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

    /// Allows `list` and `watch` on whatever `reads` allows.
    pub fn allow_watching(&mut self, reads: &Self) {
        self.0.extend(reads.0.iter().map(|grant| Grant {
            access: Access::List,
            ..grant.clone()
        }));
    }

    /// The rights that no wider one includes, by namespace.
    pub fn rights(&self) -> Vec<Right> {
        let needed = self
            .0
            .iter()
            .filter(|grant| !grant.wider().any(|wider| self.0.contains(&wider)));
        let needed: Vec<&Grant> = needed.collect();
        let rules = needed.chunk_by(|one, other| one.without_name() == other.without_name());
        let rights = rules.filter_map(|grants| {
            let first = grants.first()?;
            Some(Right {
                namespace: first.namespace.clone(),
                group: first.group.clone(),
                resource: first.resource.clone(),
                verbs: first.access.verbs(),
                names: grants
                    .iter()
                    .filter_map(|grant| grant.name.clone())
                    .collect(),
            })
        });
        rights.collect()
    }

    /// A role and its binding for the cluster, and for each namespace that needs more.
    pub fn objects(&self, name: &str, account: &Account) -> Vec<Value> {
        let subject =
            json!({"kind": "ServiceAccount", "name": account.name, "namespace": account.namespace});
        self.objects_for(name, &subject)
    }

    /// Like [`Self::objects`], for any subject of a binding.
    pub fn objects_for(&self, name: &str, subject: &Value) -> Vec<Value> {
        let rights = self.rights();
        let roles = rights.chunk_by(|one, other| one.namespace == other.namespace);
        roles
            .flat_map(|rights| role_and_binding(name, rights, subject))
            .collect()
    }
}

impl Grant {
    fn without_name(&self) -> Self {
        Self {
            name: None,
            ..self.clone()
        }
    }

    /// The grants that would include this one.
    fn wider(&self) -> impl Iterator<Item = Self> {
        let everywhere = Self {
            namespace: String::new(),
            ..self.clone()
        };
        let wider = [self.without_name(), everywhere.without_name(), everywhere];
        wider.into_iter().filter(move |wider| wider != self)
    }
}

impl Right {
    fn to_rule(&self) -> Value {
        let mut rule =
            json!({"apiGroups": [self.group], "resources": [self.resource], "verbs": self.verbs});
        if let Some(rule) = rule.map_mut("").filter(|_| !self.names.is_empty()) {
            rule.insert("resourceNames".into(), json!(self.names));
        }
        rule
    }
}

/// `get secrets named login in namespace shop`.
impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verbs.join(", "), self.resource)?;
        for (words, part) in [
            (".", &self.group),
            (" named ", &self.names.join(", ")),
            (" in namespace ", &self.namespace),
        ] {
            if !part.is_empty() {
                write!(f, "{words}{part}")?;
            }
        }
        Ok(())
    }
}

/// The rights are those of one namespace, or of the whole cluster.
fn role_and_binding(name: &str, rights: &[Right], subject: &Value) -> [Value; 2] {
    let (kind, metadata) = match rights.first().map_or("", |right| &right.namespace) {
        "" => ("ClusterRole", json!({ "name": name })),
        namespace => ("Role", json!({"name": name, "namespace": namespace})),
    };
    let api_version = format!("{RBAC_GROUP}/v1");
    let rules: Value = rights.iter().map(Right::to_rule).collect();
    [
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC_GROUP, "kind": kind, "name": name},
            "subjects": [subject],
        }),
    ]
}
