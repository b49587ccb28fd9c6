//! What is known of the installed policies, and so which objects they are for.

use inlay_policy::settings::{Annotations, Rule, Settings};
use inlay_policy::{Operation, Reference};
use kube::ResourceExt;
use kube::api::ListParams;
use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;
use crate::resource::{Metadata, PAGE_SIZE, Resource};

/// The settings of all of an install's policies.
#[derive(Clone, Debug)]
pub struct Install {
    /// The keys of each policy that runs annotations.
    pub annotations: Vec<Annotations>,
    /// The rules that run on an UPDATE, if they are known.
    pub rules: Option<Vec<Rule>>,
}

/// Whether a rule is for an object, as far as the object's metadata tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleMatch {
    /// None is.
    No,
    /// That depends on the namespace's labels or on the requester, or the rules are not known.
    Maybe,
    /// One is.
    Yes,
}

/// The kind of Kubewarden's policies.
pub fn policy_kind() -> Reference {
    Reference::new(
        "policies.kubewarden.io/v1",
        "ClusterAdmissionPolicy",
        "",
        "",
    )
}

/// Every ClusterAdmissionPolicy, Inlay's or not. There is none if Kubewarden's CRD is absent.
pub async fn installed_policies(client: &Client) -> Result<Vec<Value>, Error> {
    let Some(resource) = Resource::discover(client, &policy_kind()).await? else {
        return Ok(Vec::new());
    };
    let params = ListParams::default().limit(PAGE_SIZE);
    let keep = |policy: DynamicObject| Some(json!(policy));
    resource.list(client, "", params, keep).await
}

impl Install {
    /// With no settings to go by, annotations have the default key and any rule may exist.
    pub fn unknown() -> Self {
        Self {
            annotations: vec![Annotations::default()],
            rules: None,
        }
    }

    /// Joins the settings of several policies.
    pub fn new<'s>(policies: impl IntoIterator<Item = &'s Settings>) -> Self {
        let (mut annotations, mut rules) = (Vec::new(), Vec::new());
        for settings in policies {
            annotations.extend(Some(settings.annotations.clone()).filter(|keys| keys.enabled));
            let on_update = |rule: &&Rule| rule.operations().contains(&Operation::Update);
            rules.extend(settings.rules.iter().filter(on_update).cloned());
        }
        let rules = Some(rules);
        Self { annotations, rules }
    }

    /// The keys of each patch that the object carries and a policy would run.
    pub fn patches_of<'a>(
        &'a self,
        resource: &Resource,
        object: &'a Metadata,
    ) -> impl Iterator<Item = &'a Annotations> + use<'a> {
        let mut owners = object.owner_references().iter();
        let controller = owners.find(|owner| owner.controller == Some(true));
        let is_revision = match (resource.group(), resource.kind()) {
            ("apps", "ReplicaSet") => controller.is_some_and(|owner| owner.kind == "Deployment"),
            kind => kind == ("apps", "ControllerRevision"),
        };
        let runs = !is_revision && object.metadata.deletion_timestamp.is_none();
        let all = self.annotations.iter();
        all.filter(move |keys| runs && object.annotations().contains_key(&keys.key))
    }

    /// Whether any rule is for the object.
    pub fn rule_match(&self, resource: &Resource, object: &Metadata) -> RuleMatch {
        let Some(rules) = &self.rules else {
            return RuleMatch::Maybe;
        };
        let matches = rules
            .iter()
            .map(|rule| RuleMatch::of(rule, resource, object));
        matches.max().unwrap_or(RuleMatch::No)
    }
}

impl RuleMatch {
    /// Whether this rule is for the object.
    pub fn of(rule: &Rule, resource: &Resource, object: &Metadata) -> Self {
        let (target, exclude) = (&rule.target_object_ref, &rule.exclude);
        let name = resource.reference_to(object);
        // In an admission request, a Namespace is in itself.
        let namespace = match (resource.group(), resource.kind()) {
            ("", "Namespace") => &name.name,
            _ => &name.namespace,
        };
        let is_target =
            resource.is_kind_of(&Reference::new(&target.api_version, &target.kind, "", ""))
                && (target.namespace.is_empty() || target.namespace == *namespace)
                && (target.name.is_empty() || target.name == name.name)
                && !exclude.namespaces.contains(namespace)
                && object.metadata.deletion_timestamp.is_none();
        let is_certain = rule.namespace_selector.is_empty()
            && target.label_selector.is_empty()
            && target.annotation_selector.is_empty()
            && exclude.users.is_empty()
            && exclude.groups.is_empty();
        match (is_target, is_certain) {
            (false, _) => Self::No,
            (true, false) => Self::Maybe,
            (true, true) => Self::Yes,
        }
    }
}
