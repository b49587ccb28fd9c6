//! The controller's RBAC for the rules with `create`, and the guard that limits its use.
//!
//! The guard is a ValidatingAdmissionPolicy, since Kubewarden sees no request in its own namespace.
//! There the controller could otherwise create a token Secret for any service account.

use std::collections::BTreeSet;

use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::creation::{CREATED_BY, MANAGER, UNFILLED, is_deletable};
use serde_json::{Value, json};

use crate::install::cel::quoted;
use crate::install::rbac::{Access, Rbac};
use crate::objects::fields::RBAC_GROUP;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;
use crate::policy::LocatedRule;

#[derive(Default)]
pub(super) struct Creating {
    /// The group, plural and name of each object.
    objects: BTreeSet<(String, String, String)>,
    pub findings: Vec<Diagnostic>,
}

impl Creating {
    /// The controller creates by an apply, which RBAC can limit to one name.
    pub fn allow(&mut self, rule: &LocatedRule<'_>, kinds: &Kinds, rbac: &mut Rbac) {
        let object = rule.target.created_object("");
        let kind = object.group_version_kind();
        let (plural, is_namespaced) = (kinds.plural(&kind), !kinds.is_cluster_scoped(&kind));
        let namespace = rule.only_namespace().filter(|_| is_namespaced);
        let deletes = is_namespaced && is_deletable(&kind);
        for access in [Access::Create]
            .into_iter()
            .chain(deletes.then_some(Access::Delete))
        {
            let namespace = namespace.unwrap_or_default();
            rbac.allow(namespace, &kind.group, &plural, access, Some(&object.name));
        }
        if is_namespaced {
            rbac.allow("", "", "namespaces", Access::Get, None);
            rbac.allow("", "", "namespaces", Access::List, None);
        }
        let place = match namespace {
            Some(namespace) => format!(" in namespace {namespace}"),
            None if is_namespaced => " in every namespace".to_owned(),
            None => String::new(),
        };
        let (verbs, deletion) = match deletes {
            true => ("create and delete", ", and delete only what it has created"),
            false => ("create", ""),
        };
        let mut said = vec![Diagnostic::note(format!(
            "the controller may {verbs} {plural} named {}{place}. A ValidatingAdmissionPolicy lets it \
             create only what the rule fills in{deletion}",
            object.name
        ))];
        if namespace.is_none() && kind.is("", "Secret") {
            said.push(Diagnostic::warning(
                "whoever can make a namespace that the rule selects, or label one, gets this Secret",
            ));
        }
        if kind.group == RBAC_GROUP {
            said.push(Diagnostic::warning(
                "the controller cannot create this until you grant it bind or escalate on the role",
            ));
        }
        let subject = format!("rule \"{}\"", rule.rule.name);
        let located = |it: Diagnostic| it.at(rule.place.location()).about(&subject);
        self.findings.extend(said.into_iter().map(located));
        self.objects.insert((kind.group, plural, object.name));
    }

    /// The policy and its binding, if any rule creates.
    pub fn guard(&self, name: &str, user: &str) -> Vec<Value> {
        if self.objects.is_empty() {
            return Vec::new();
        }
        let rules = Vec::from_iter(self.objects.iter().map(|(group, plural, name)| {
            json!({
                "apiGroups": [group],
                "apiVersions": [ANY],
                "resources": [plural],
                "resourceNames": [name],
                "operations": ["CREATE", "DELETE"],
            })
        }));
        // `managedFields` has what the request itself set, and nothing of the webhooks' work.
        let is_sent_empty = format!(
            "request.operation != 'CREATE' || request.dryRun || (has(object.metadata.managedFields)\n\
             && object.metadata.managedFields.all(m, m.operation == 'Apply'\n\
             && dyn(m).fieldsV1 == {{'f:metadata': {{'f:labels': {{'f:{CREATED_BY}': {{}}, 'f:{UNFILLED}': {{}}}}}}}}))"
        );
        let is_own = format!(
            "request.operation != 'DELETE' || (has(oldObject.metadata.managedFields)\n\
             && oldObject.metadata.managedFields.exists(m, m.manager == '{MANAGER}' && m.operation == 'Apply'\n\
             && 'f:{CREATED_BY}' in dyn(m).fieldsV1['f:metadata']['f:labels']))"
        );
        let account = "the account of Inlay's controller may";
        let policy = json!({
            "matchConstraints": {"resourceRules": rules},
            "matchConditions": [{
                "name": "by-the-controller",
                "expression": format!("request.userInfo.username == {}", quoted(user)),
            }],
            "validations": [
                {"expression": is_sent_empty, "message": format!("{account} create only what a rule fills in")},
                {"expression": is_own, "message": format!("{account} delete only what it has created")},
            ],
        });
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        let object = |(kind, spec): (&str, Value)| {
            json!({
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": kind,
                "metadata": {"name": name},
                "spec": spec,
            })
        };
        Vec::from(
            [
                ("ValidatingAdmissionPolicy", policy),
                ("ValidatingAdmissionPolicyBinding", binding),
            ]
            .map(object),
        )
    }
}
