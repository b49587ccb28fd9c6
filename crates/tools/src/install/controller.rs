//! The controller's account, rights and Deployment.

use inlay_kubernetes::{GroupVersionKind, Operation, Reference};
use serde_json::{Value, json};

use super::grants::{Grants, Templates};
use super::needs::Needs;
use super::options::Options;
use super::rbac::{Access, Account, Rbac};
use crate::diagnostic::Diagnostic;
use crate::kinds::{Kinds, is_wildcard};
use crate::policy::{LocatedRule, Policy};

/// The controller takes the Lease of this name, in its account's namespace.
const LEASE: &str = "inlay-controller";
const PORT: u16 = 8080;

/// Plans the controller that the settings name.
pub(super) struct Controller<'a> {
    policy: &'a Policy,
    kinds: &'a Kinds,
    account: Account,
    rbac: Rbac,
    pub warnings: Vec<Diagnostic>,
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
        // It notices the kinds that come and go.
        rbac.allow(
            "",
            "apiextensions.k8s.io",
            "customresourcedefinitions",
            Access::List,
            None,
        );
        // RBAC cannot limit a plain create to one name.
        for (access, name) in [(Access::Create, None), (Access::Renew, Some(LEASE))] {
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
            warnings: Vec::new(),
        })
    }

    pub fn follow_annotations(
        &mut self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        any_kind: bool,
    ) {
        let patched = needs.targets.iter().filter(|(_, target)| target.is_patched);
        let everything = any_kind.then(|| GroupVersionKind::new("*/*", "*"));
        match &everything {
            Some(everything) => self.allow_target(everything, None, None),
            None => patched.for_each(|(kind, _)| self.allow_target(kind, None, None)),
        }
        let templates = if any_kind {
            Templates::FutureOnAnyKind
        } else {
            Templates::Future
        };
        self.allow_sources(needs, whole_kinds, templates);
    }

    pub fn follow_rules(&mut self, rules: &[LocatedRule<'_>]) {
        let followed = || rules.iter().filter(|rule| rule.rule.follow);
        for rule in followed() {
            if !rule.namespace_labels.0.is_empty() {
                self.rbac.allow("", "", "namespaces", Access::List, None);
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
        self.allow_sources(&needs, &[], templates);
    }

    fn allow_target(
        &mut self,
        kind: &GroupVersionKind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) {
        let (group, plural) = (&kind.group, self.kinds.plural(kind));
        if is_wildcard(kind) && self.warnings.is_empty() {
            self.warnings.push(Diagnostic::warning(
                "the controller follows objects of any kind, so it may read and patch them all, as a \
                 cluster's administrator may; name the kinds to narrow its rights",
            ));
        }
        let is_cluster_scoped = self.kinds.is_cluster_scoped(kind);
        let namespace = namespace.filter(|_| !is_cluster_scoped).unwrap_or_default();
        for access in [Access::List, Access::Patch] {
            self.rbac.allow(namespace, group, &plural, access, name);
        }
        // The Events of a cluster-scoped object are in the namespace `default`.
        let namespace = if is_cluster_scoped {
            "default"
        } else {
            namespace
        };
        self.rbac
            .allow(namespace, "events.k8s.io", "events", Access::Create, None);
    }

    /// The controller may watch whatever the policy server may read for these templates.
    fn allow_sources(
        &mut self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        templates: Templates,
    ) {
        let mut grants = Grants::new(self.policy, self.kinds, [needs, needs]);
        grants.grant_reads(needs, whole_kinds, templates);
        self.rbac.allow_watching(&grants.rbac);
    }

    /// Its rights come first, so that they exist when it starts.
    pub fn objects(&self, options: &Options) -> Vec<Value> {
        let (name, account) = (format!("{}-controller", options.name), &self.account);
        let mut objects = vec![json!({
            "apiVersion": "v1",
            "kind": "ServiceAccount",
            "metadata": {"name": account.name, "namespace": account.namespace},
        })];
        objects.extend(self.rbac.objects(&name, account));
        objects.push(deployment(&name, account, options));
        objects
    }
}

/// It names no user ID, since OpenShift assigns one. The image's own is not root.
fn deployment(name: &str, account: &Account, options: &Options) -> Value {
    let labels = json!({
        "app.kubernetes.io/name": "inlay-controller",
        "app.kubernetes.io/instance": options.name,
    });
    let probe = |path: &str| json!({"httpGet": {"path": path, "port": "metrics"}});
    let container = json!({
        "name": "controller",
        "image": options.controller_image,
        "args": ["controller", "--address=$(POD_IP)", format!("--port={PORT}")],
        "env": [{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
        "ports": [{"name": "metrics", "containerPort": PORT}],
        "livenessProbe": probe("/healthz"),
        "readinessProbe": probe("/readyz"),
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": true,
        },
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": account.namespace, "labels": labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "serviceAccountName": account.name,
                    "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
                    "containers": [container],
                },
            },
        },
    })
}
