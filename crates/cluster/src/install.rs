//! What is known of the installed policies, and so which objects they are for.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_policy::settings::{
    Annotations, Candidate, Coverage, Rule, Settings, Target, TargetKind,
};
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
    policies: Vec<Settings>,
    are_rules_known: bool,
}

/// A rule that runs on an UPDATE of some kind.
pub struct RuleForKind<'a> {
    /// The rule.
    pub rule: &'a Rule,
    target: Target<'a>,
    kind: TargetKind,
    /// If not, the rule runs only where the API server converts the object for it.
    is_for_version: bool,
}

/// Whether a rule is for an object, as far as the object's metadata tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleMatch {
    /// None is.
    No,
    /// That depends on more than the object's metadata, or the rules are not known.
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
            policies: vec![Settings::default()],
            are_rules_known: false,
        }
    }

    /// Joins the settings of several policies.
    pub fn new(policies: impl IntoIterator<Item = Settings>) -> Self {
        Self {
            policies: policies.into_iter().collect(),
            are_rules_known: true,
        }
    }

    /// The keys of each patch that the object carries and a policy would run.
    pub fn patches_of<'a>(
        &'a self,
        resource: &Resource,
        object: &'a Metadata,
    ) -> impl Iterator<Item = &'a Annotations> + use<'a> {
        let is_revision = resource
            .group_version_kind()
            .is_revision(controller_kind(object));
        let runs = !is_revision && object.metadata.deletion_timestamp.is_none();
        let all = self.policies.iter().map(|settings| &settings.annotations);
        all.filter(move |keys| runs && keys.enabled && object.annotations().contains_key(&keys.key))
    }

    /// The rules that a refresh of this kind's objects may run.
    pub fn rules_for(
        &self,
        resource: &Resource,
    ) -> impl Iterator<Item = RuleForKind<'_>> + use<'_> {
        let kind = resource.group_version_kind();
        let rules = self.policies.iter().flat_map(|settings| {
            let rules = settings.rules.iter();
            rules.map(|rule| (rule, settings.target(rule)))
        });
        rules.filter_map(move |(rule, target)| {
            let (kind, is_for_version) = match target.coverage(&kind) {
                Coverage::None => return None,
                Coverage::OtherVersion(kind) => (kind, false),
                Coverage::Covered(kind) => (kind, true),
            };
            let runs =
                target.subresource().is_empty() && kind.operations.contains(&Operation::Update);
            runs.then_some(RuleForKind {
                rule,
                target,
                kind,
                is_for_version,
            })
        })
    }

    /// Whether any rule is for the object.
    pub fn rule_match(&self, resource: &Resource, object: &Metadata) -> RuleMatch {
        if !self.are_rules_known {
            return RuleMatch::Maybe;
        }
        let matches = self
            .rules_for(resource)
            .map(|rule| rule.matches(resource, object));
        matches.max().unwrap_or(RuleMatch::No)
    }
}

impl RuleForKind<'_> {
    /// Whether the rule is for this object of the kind.
    pub fn matches(&self, resource: &Resource, object: &Metadata) -> RuleMatch {
        let (kind, name) = (resource.group_version_kind(), resource.reference_to(object));
        let candidate = Candidate {
            // In an admission request, a Namespace is in itself.
            namespace: if kind.is("", "Namespace") {
                &name.name
            } else {
                &name.namespace
            },
            name: &name.name,
            ..Candidate::default()
        };
        if object.metadata.deletion_timestamp.is_some()
            || self
                .kind
                .leaves_to_controller(&kind, controller_kind(object))
            || self.target.name_mismatch(&candidate).is_some()
        {
            return RuleMatch::No;
        }
        let exclude = &self.rule.exclude;
        let is_certain = self.is_for_version
            && self.rule.namespace_selector.is_empty()
            && exclude.users.is_empty()
            && exclude.groups.is_empty();
        match self.selects(object) {
            Some(false) => RuleMatch::No,
            Some(true) if is_certain => RuleMatch::Yes,
            _ => RuleMatch::Maybe,
        }
    }

    /// Whether the rule's selectors match. Those for a pod template look beyond the metadata.
    fn selects(&self, object: &Metadata) -> Option<bool> {
        if self.kind.pod_template.is_some() {
            return None;
        }
        let metadata = json!({"labels": object.labels(), "annotations": object.annotations()});
        let object = Json::parse(json!({ "metadata": metadata }).to_string()).ok()?;
        let mismatch = self.target.selector_mismatch(&object, &Budget::new());
        Some(mismatch.ok()?.is_none())
    }
}

fn controller_kind(object: &Metadata) -> Option<&str> {
    let mut owners = object.owner_references().iter();
    let controller = owners.find(|owner| owner.controller == Some(true));
    controller.map(|owner| owner.kind.as_str())
}
