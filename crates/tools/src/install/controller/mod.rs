//! The controller's account, its rights, and the objects that come with it.

mod creating;
mod followed;
mod guard;
mod workload;

use std::collections::BTreeSet;
use std::slice;

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Operation, Reference};
use serde_json::{Value, json};

use super::grants::{Grants, Templates};
use super::needs::Needs;
use super::options::Options;
use super::rbac::{Access, Account, Rbac};
use crate::input::Document;
use crate::objects::fields::{Fields, RBAC_GROUP};
use crate::objects::kinds::{Kinds, is_wildcard};
use crate::output::diagnostic::Diagnostic;
use crate::policy::{LocatedRule, Policy};
use crate::templates::reads::Read;
use creating::Creating;
pub use followed::FollowedAnnotations;
pub use guard::PROBE_NAME;

/// The controller takes the Lease of this name, in its account's namespace.
pub const LEASE_NAME: &str = "inlay-controller";
/// The controller records its rollouts in the Lease of this name, in the same namespace.
pub const ROLLOUTS_LEASE_NAME: &str = "inlay-rollouts";
const ROUTE_GROUP: &str = "route.openshift.io";

/// Plans the controller that the settings name.
pub(super) struct Controller<'a> {
    policy: &'a Policy,
    kinds: &'a Kinds,
    account: Account,
    user: String,
    /// Those of `controller.namespaces`. The empty one is every namespace.
    further_namespaces: Vec<&'a str>,
    rbac: Rbac,
    followed: FollowedAnnotations,
    creating: Creating,
    /// The groups and plurals that it may patch.
    patched: BTreeSet<(String, String)>,
    /// The namespaced kinds that it may patch, or read under any name, in every namespace.
    patched_everywhere: BTreeSet<String>,
    read_everywhere: BTreeSet<String>,
}

impl<'a> Controller<'a> {
    /// With the rights that every controller needs, if the settings have one.
    pub fn new(policy: &'a Policy, kinds: &'a Kinds) -> Option<Self> {
        let settings = policy.settings.controller.as_ref()?;
        let Reference {
            namespace, name, ..
        } = settings.account();
        let (account, mut rbac) = (Account { namespace, name }, Rbac::default());
        rbac.allow(
            "",
            "policies.kubewarden.io",
            "clusteradmissionpolicies",
            Access::List,
            None,
        );
        // The controller watches CRDs to notice the kinds that come and go.
        rbac.allow(
            "",
            "apiextensions.k8s.io",
            "customresourcedefinitions",
            Access::List,
            None,
        );
        // RBAC cannot limit a plain create to one name.
        for (access, name) in [
            (Access::Create, None),
            (Access::Renew, Some(LEASE_NAME)),
            (Access::Renew, Some(ROLLOUTS_LEASE_NAME)),
        ] {
            rbac.allow(
                &account.namespace,
                "coordination.k8s.io",
                "leases",
                access,
                name,
            );
        }
        Some(Self {
            policy,
            kinds,
            account,
            rbac,
            user: settings.username(),
            further_namespaces: Vec::from_iter(
                settings.namespaces.iter().map(|it| it.trim_matches('*')),
            ),
            followed: FollowedAnnotations::default(),
            creating: Creating::default(),
            patched: BTreeSet::new(),
            patched_everywhere: BTreeSet::new(),
            read_everywhere: BTreeSet::new(),
        })
    }

    /// Follows each kind in the namespaces where `objects` have it annotated.
    pub fn follow_annotations(
        &mut self,
        objects: &[Document],
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        options: &Options,
    ) {
        if options.any_kind {
            self.follow_kind(&GroupVersionKind::new("*/*", ANY), "");
            return self.allow_sources(needs, needs, whole_kinds, Templates::FutureOnAnyKind);
        }
        let mut known = Needs::default();
        for object in objects {
            let own = Needs::of_annotations(slice::from_ref(object), self.policy);
            let mut namespaces = self.further_namespaces.clone();
            match (object.value.namespace(), &options.namespace) {
                ("", Some(given)) => namespaces.push(given),
                ("", None) if !namespaces.is_empty() => {}
                // An object that names no namespace may be applied to any.
                (namespace, _) => namespaces.push(namespace),
            }
            for namespace in namespaces {
                own.targets
                    .keys()
                    .for_each(|kind| self.follow_kind(kind, namespace));
                // A namespace that is known only at admission is usually the object's own. If not,
                // the controller reports that it may not watch the source.
                known.reads.extend(own.reads.iter().map(|read| Read {
                    namespace: read.namespace.clone().or(Some(namespace.to_owned())),
                    ..read.clone()
                }));
            }
        }
        self.allow_sources(&known, needs, whole_kinds, Templates::Known);
        let mut future = Needs::default();
        future.has_unknown_reads = needs.has_unknown_reads;
        self.allow_sources(&future, needs, &[], Templates::Future);
    }

    fn follow_kind(&mut self, kind: &GroupVersionKind, namespace: &str) {
        let namespace = if self.kinds.is_cluster_scoped(kind) {
            ""
        } else {
            namespace
        };
        self.followed
            .add(&kind.group, &self.kinds.plural(kind), namespace);
        self.allow_target(kind, Some(namespace), None);
    }

    pub fn follow_rules(&mut self, rules: &[LocatedRule<'_>]) {
        let followed = || rules.iter().filter(|rule| rule.rule.follow);
        for rule in followed() {
            if rule.rule.create {
                self.creating.allow(rule, self.kinds, &mut self.rbac);
            }
            if !rule.namespace_labels.0.is_empty() {
                for access in [Access::Get, Access::List] {
                    self.rbac.allow("", "", "namespaces", access, None);
                }
            }
            let kinds = rule.kinds.iter();
            for each in kinds.filter(|each| each.operations.contains(&Operation::Update)) {
                self.allow_target(&each.kind, rule.only_namespace(), rule.only_name());
            }
        }
        let needs = Needs::of_rules(followed(), self.policy, self.kinds);
        let templates = if needs.has_unknown_reads {
            Templates::Future
        } else {
            Templates::Known
        };
        self.allow_sources(&needs, &needs, &[], templates);
    }

    fn allow_target(
        &mut self,
        kind: &GroupVersionKind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) {
        let (group, plural) = (&kind.group, self.kinds.plural(kind));
        let is_cluster_scoped = self.kinds.is_cluster_scoped(kind);
        let namespace = namespace.filter(|_| !is_cluster_scoped).unwrap_or_default();
        for access in [Access::List, Access::Patch] {
            self.rbac.allow(namespace, group, &plural, access, name);
        }
        // Changing a Route's certificate needs this right, which every Route editor has.
        if kind.is(ROUTE_GROUP, "Route") {
            self.rbac
                .allow(namespace, group, "routes/custom-host", Access::Create, None);
        }
        if namespace.is_empty() && !is_cluster_scoped {
            let name = if is_wildcard(kind) {
                "every kind"
            } else {
                &plural
            };
            self.patched_everywhere.insert(name.to_owned());
        }
        self.patched.insert((group.clone(), plural));
        // The Events of a cluster-scoped object are in the namespace `default`.
        let namespace = if is_cluster_scoped {
            "default"
        } else {
            namespace
        };
        self.rbac
            .allow(namespace, "events.k8s.io", "events", Access::Create, None);
    }

    /// The controller may watch what the policy server may read for `needs`, a part of `all`.
    fn allow_sources(
        &mut self,
        needs: &Needs,
        all: &Needs,
        whole_kinds: &[GroupVersionKind],
        templates: Templates,
    ) {
        let mut grants = Grants::new(self.policy, self.kinds, [all, all]);
        let (kinds, _) = grants.grant_reads(needs, whole_kinds, templates);
        self.rbac.allow_watching(&grants.rbac);
        let namespaced = kinds.iter().filter(|it| !self.kinds.is_cluster_scoped(it));
        let namespaced = BTreeSet::from_iter(namespaced.map(|it| self.kinds.plural(it)));
        let rights = grants.rbac.rights().into_iter();
        let wide = rights.filter(|it| it.namespace.is_empty() && it.names.is_empty());
        let wide = wide
            .map(|it| it.resource)
            .filter(|it| namespaced.contains(it));
        self.read_everywhere.extend(wide);
    }

    /// Where its rights are wide, and what they are not enough for.
    pub fn findings(&self) -> Vec<Diagnostic> {
        let listed = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", ");
        let may_patch = |group: &str, plurals: &[&str]| {
            let mut patched = self.patched.iter();
            patched.any(|it| [group, ANY].contains(&&*it.0) && plurals.contains(&&*it.1))
        };
        let messages = [
            (!self.patched_everywhere.is_empty()).then(|| format!(
                "the controller may read and patch {} in every namespace, kube-system included. The \
                 policy refuses its writes that are more than a refresh, apart from those in \
                 Kubewarden's own namespace. To narrow its rights, name the namespaces in the \
                 objects, the rules' targets, --namespace or controller.namespaces",
                listed(&self.patched_everywhere)
            )),
            (!self.read_everywhere.is_empty()).then(|| format!(
                "the controller may read all {} in every namespace, since it watches what the \
                 templates may read",
                listed(&self.read_everywhere)
            )),
            may_patch(RBAC_GROUP, &["roles", "rolebindings", "clusterroles", "clusterrolebindings"]).then(|| format!(
                "the controller cannot refresh a RoleBinding or a Role unless it may bind or \
                 escalate that role. That is not granted, since a source could then hand out the \
                 role. Use inlay refresh, or grant {} bind or escalate on the role by name",
                self.user
            )),
            may_patch(ROUTE_GROUP, &["routes"]).then(|| format!(
                "the controller can follow a Route's certificate, but not its host. That is not \
                 granted, since a tenant could then change a host. Use inlay refresh, or grant {} \
                 update on routes/custom-host",
                self.user
            )),
        ];
        messages
            .into_iter()
            .flatten()
            .map(Diagnostic::warning)
            .chain(self.creating.findings.clone())
            .collect()
    }

    /// Its guard and its rights come first, so that they exist when it starts.
    pub fn objects(&self, options: &Options) -> Vec<Value> {
        let (name, account) = (format!("{}-controller", options.name), &self.account);
        let mut objects = vec![
            guard::policy_object(
                self.policy,
                (&self.user, &account.namespace),
                &self.patched,
                &self.followed,
                options,
            ),
            json!({
                "apiVersion": "v1",
                "kind": "ServiceAccount",
                "metadata": {"name": account.name, "namespace": account.namespace},
            }),
        ];
        let guard = format!("{}-account", options.name);
        objects.extend(self.creating.guard(&guard, &self.user));
        objects.extend(self.rbac.objects(&name, account));
        objects.push(workload::deployment(&name, account, options));
        if options.alerts {
            objects.extend(workload::alerts(&name, account, options));
        }
        objects
    }
}
