//! What is known of the installed policies, and so which objects they are for.

use std::collections::BTreeMap;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{GroupVersionKind, Operation, Reference};
use inlay_policy::settings::creation::KUBEWARDEN_NAMESPACES;
use inlay_policy::settings::{
    Annotations, Candidate, Coverage, RULES_RECEIPT, Rule, Settings, Target, TargetKind,
};
use kube::ResourceExt;
use kube::core::DynamicObject;
use serde_json::{Value, json};

use crate::client::Client;
use crate::error::Error;
use crate::resource::{Object, Resource};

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
    served: GroupVersionKind,
    /// Whether the rule names this version. Otherwise it runs only on a converted object.
    is_for_version: bool,
}

/// Whether a rule is for an object, as far as the object's metadata tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleMatch {
    /// No rule is for the object.
    No,
    /// A rule is for the object, but its policy is unlikely to be sent the object.
    IfSent,
    /// That depends on more than the object's metadata, or the rules are not known.
    Maybe,
    /// A rule is for the object.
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
    resource.list_json(client).await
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

    pub(crate) fn are_rules_known(&self) -> bool {
        self.are_rules_known
    }

    /// The rules with `create`.
    pub fn creating_rules(&self) -> impl Iterator<Item = (&Rule, Target<'_>)> {
        self.policies.iter().flat_map(|settings| {
            let rules = settings.rules.iter().filter(|rule| rule.create);
            rules.map(|rule| (rule, settings.target(rule)))
        })
    }

    /// Whether one of the policies has a rule of this name.
    pub fn has_rule(&self, name: &str) -> bool {
        let mut rules = self.policies.iter().flat_map(|settings| &settings.rules);
        rules.any(|rule| rule.name == name)
    }

    /// The annotation keys of each patch on the object that a policy should run. A patch with a
    /// receipt counts even if annotations are now disabled, so that the object is still reported.
    pub fn patches_of<'a, O: Object>(
        &'a self,
        resource: &Resource,
        object: &'a O,
    ) -> impl Iterator<Item = &'a Annotations> + use<'a, O> {
        let is_revision = resource
            .group_version_kind()
            .is_revision(controller_kind(object));
        let runs = !is_revision && object.meta().deletion_timestamp.is_none();
        let has = |key: &str| object.annotations().contains_key(key);
        let all = self.policies.iter().map(|settings| &settings.annotations);
        all.filter(move |keys| runs && has(&keys.key) && (keys.enabled || has(&keys.receipt_key())))
    }

    /// The rules that a refresh of this kind's objects may run.
    pub fn rules_for(
        &self,
        resource: &Resource,
    ) -> impl Iterator<Item = RuleForKind<'_>> + use<'_> {
        let served = resource.group_version_kind();
        let rules = self.policies.iter().flat_map(|settings| {
            let rules = settings.rules.iter();
            rules.map(|rule| (rule, settings.target(rule)))
        });
        rules.filter_map(move |(rule, target)| {
            let (kind, is_for_version) = match target.coverage(&served) {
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
                served: served.clone(),
                is_for_version,
            })
        })
    }

    /// Whether any rule is for the object, or has left something in it.
    pub fn rule_match(&self, resource: &Resource, object: &impl Object) -> RuleMatch {
        if !self.are_rules_known {
            return RuleMatch::Maybe;
        }
        let matches = self.matching_rules(resource, object);
        matches.map(|each| each.1).max().unwrap_or(RuleMatch::No)
    }

    /// The rules that are for the object, may be, or have left something in it.
    pub fn matching_rules<'a>(
        &'a self,
        resource: &'a Resource,
        object: &'a impl Object,
    ) -> impl Iterator<Item = (&'a Rule, RuleMatch)> {
        let recorded = recorded_rules(object);
        let matches = self.rules_for(resource).map(move |each| {
            match each.has_to_take_back(object, &recorded) {
                true => (each.rule, RuleMatch::Yes),
                false => (each.rule, each.matches(resource, object)),
            }
        });
        matches.filter(|(_, rule_match)| *rule_match != RuleMatch::No)
    }
}

impl RuleForKind<'_> {
    /// Whether the rule is for this object of the kind, whoever writes it.
    fn matches(&self, resource: &Resource, object: &impl Object) -> RuleMatch {
        let (kind, name) = (resource.group_version_kind(), resource.reference_to(object));
        let candidate = Candidate {
            // In an admission request, a Namespace's `namespace` is its own name.
            namespace: if kind.is("", "Namespace") {
                &name.name
            } else {
                &name.namespace
            },
            name: &name.name,
            ..Candidate::default()
        };
        let is_out_of_reach = KUBEWARDEN_NAMESPACES.contains(&candidate.namespace)
            && self.rule.target_object_ref.namespace != candidate.namespace;
        if object.meta().deletion_timestamp.is_some()
            || self
                .kind
                .leaves_to_controller(&kind, controller_kind(object))
            || self.target.name_mismatch(&candidate).is_some()
        {
            return RuleMatch::No;
        }
        let is_on_template = self.kind.pod_template.is_some();
        let metadata = json!({"labels": object.labels(), "annotations": object.annotations()});
        if !is_on_template && !self.selects(&metadata) {
            RuleMatch::No
        } else if is_out_of_reach || !self.is_for_version {
            RuleMatch::IfSent
        } else if is_on_template || !self.rule.namespace_selector.is_empty() {
            RuleMatch::Maybe
        } else {
            RuleMatch::Yes
        }
    }

    /// Whether the rule must run on this object or its pod template. Ignores `namespaceSelector`.
    pub(crate) fn selects_whole(&self, resource: &Resource, object: &DynamicObject) -> bool {
        let selects_template = |pointer: &String| {
            let template = object.data.pointer(pointer).filter(|it| it.is_object());
            template.is_some_and(|it| self.selects(it.get("metadata").unwrap_or(&json!({}))))
        };
        self.matches(resource, object) >= RuleMatch::Maybe
            && self.kind.pod_template.as_ref().is_none_or(selects_template)
    }

    pub(crate) fn selects_namespace(&self, labels: &BTreeMap<String, String>) -> bool {
        let selector = &self.rule.namespace_selector;
        let matches = |namespace| selector.matches(&namespace, "labels", &Budget::new()).ok();
        let namespace = with_metadata(&json!({ "labels": labels }));
        namespace.and_then(matches).unwrap_or(true)
    }

    /// Whether the rule has a record in the object, which its next write takes back or renews.
    pub(crate) fn has_to_take_back(&self, object: &impl Object, recorded: &[String]) -> bool {
        recorded.contains(&self.rule.name)
            && self.kind.keeps_receipt(self.rule)
            && object.meta().deletion_timestamp.is_none()
            // A controller copies its parent's annotations, and the record with them.
            && !self.kind.leaves_to_controller(&self.served, controller_kind(object))
    }

    /// If the selectors cannot be evaluated they match, so that the object is not skipped.
    fn selects(&self, metadata: &Value) -> bool {
        let mismatch = |object| self.target.selector_mismatch(&object, &Budget::new()).ok();
        with_metadata(metadata)
            .and_then(mismatch)
            .flatten()
            .is_none()
    }
}

/// The names of the rules that have recorded additions to the object.
pub fn recorded_rules(object: &impl Object) -> Vec<String> {
    let text = object.annotations().get(RULES_RECEIPT);
    let receipt = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
    let rules = receipt.iter().filter_map(|it| it.get("rules")?.as_array());
    let names = rules.flatten().filter_map(|it| it.get("name")?.as_str());
    names.map(str::to_owned).collect()
}

fn with_metadata(metadata: &Value) -> Option<Json> {
    Json::parse(json!({ "metadata": metadata }).to_string()).ok()
}

pub(crate) fn controller_kind(object: &impl Object) -> Option<&str> {
    let mut owners = object.owner_references().iter();
    let controller = owners.find(|owner| owner.controller == Some(true));
    controller.map(|owner| owner.kind.as_str())
}
