//! Which requests a rule is for. The policy, the tools and the controller all ask here.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::wildcard::{self, ANY};
use inlay_kubernetes::{GroupVersionKind, Operation};

use super::pod_templates::{self, PodTemplateKind};
use super::rule::{Rule, RuleMode};
use crate::language::may_use;
use crate::problem::Problem;
use crate::trace::Reason;

/// No wildcard matches these groups: their kinds are questions to the API server, not objects,
/// and the policy asks some itself.
const REVIEW_GROUPS: [&str; 2] = ["authentication.k8s.io", "authorization.k8s.io"];

/// The requests that one rule is for. [`Settings::target`](crate::settings::Settings::target) gives it.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub(super) rule: &'a Rule,
    pub(super) pod_template_kinds: &'a [PodTemplateKind],
    /// The text of the settings' `templates`.
    pub(super) definitions: &'a str,
}

/// One kind, or one pattern of kinds, that a rule runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetKind {
    /// Its group, version and kind may each be `*`.
    pub kind: GroupVersionKind,
    /// The operations that the rule runs on.
    pub operations: Vec<Operation>,
    /// The JSON pointer to its pod template, if the rule runs on that and not on the object.
    pub pod_template: Option<String>,
}

/// Whether a rule is for a kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The rule is not for this kind.
    None,
    /// The rule is for another version of the kind.
    OtherVersion(TargetKind),
    /// The rule is for this kind and version.
    Covered(TargetKind),
}

/// The names in a request that a rule's target is compared with.
#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate<'a> {
    /// The request's namespace. For a Namespace that is its own name.
    pub namespace: &'a str,
    /// The object's name, which is empty if it is yet to be generated.
    pub name: &'a str,
    /// The object's `generateName`.
    pub generate_name: &'a str,
    /// The requester and their groups, if they are known.
    pub requester: Option<(&'a str, &'a [String])>,
}

impl Target<'_> {
    /// Every kind that the rule runs on.
    pub fn kinds(&self) -> Vec<TargetKind> {
        let target = &self.rule.target_object_ref;
        let (group, version) = match target.api_version.as_str() {
            ANY => (ANY, ANY),
            api_version => inlay_kubernetes::split_api_version(api_version),
        };
        let own = target.kinds.iter().map(|kind| {
            let (group, version, kind) = (group.to_owned(), version.to_owned(), kind.to_owned());
            (
                GroupVersionKind {
                    group,
                    version,
                    kind,
                },
                None,
            )
        });
        let workloads = self
            .rule
            .pod_templates
            .then(|| pod_templates::kinds(self.pod_template_kinds));
        let workloads = workloads
            .into_iter()
            .flatten()
            .map(|(kind, pointer)| (kind, Some(pointer)));
        let all = own.chain(workloads).map(|(kind, pod_template)| TargetKind {
            operations: self.rule.operations_on(kind.is("", "Pod")).to_vec(),
            kind,
            pod_template,
        });
        all.collect()
    }

    /// Whether the rule is for objects of `kind`, and if so on which operations.
    pub fn coverage(&self, kind: &GroupVersionKind) -> Coverage {
        let mut coverage = Coverage::None;
        for mut candidate in self.kinds() {
            let pattern = &candidate.kind;
            let is_wild = pattern.group == ANY || pattern.kind == ANY;
            if ![ANY, &kind.group].contains(&pattern.group.as_str())
                || ![ANY, &kind.kind].contains(&pattern.kind.as_str())
                || (is_wild && REVIEW_GROUPS.contains(&kind.group.as_str()))
            {
                continue;
            }
            candidate.operations = self.rule.operations_on(kind.is("", "Pod")).to_vec();
            if [ANY, &kind.version].contains(&pattern.version.as_str()) {
                return Coverage::Covered(candidate);
            }
            coverage = Coverage::OtherVersion(candidate);
        }
        coverage
    }

    /// Whether the rule's `defaults` may call a random function.
    pub fn may_generate(&self) -> bool {
        let defaults = self.rule.defaults.as_deref().unwrap_or_default();
        ["rand", "uuidv4"]
            .iter()
            .any(|word| may_use(word, defaults, self.definitions))
    }

    /// The subresource that the rule is for, which is empty for the object itself.
    pub fn subresource(&self) -> &str {
        &self.rule.target_object_ref.subresource
    }

    /// Why the rule is not for a request with these names, if it is not.
    pub fn name_mismatch(&self, candidate: &Candidate<'_>) -> Option<Reason> {
        let (target, exclude) = (&self.rule.target_object_ref, &self.rule.exclude);
        // Only a wildcard can match the part of a name that is yet to be generated.
        let generated = format!("{}\0", candidate.generate_name);
        let name = if candidate.name.is_empty() {
            &generated
        } else {
            candidate.name
        };
        let is_namespace = |pattern: &String| match candidate.namespace {
            "" => pattern.is_empty(),
            namespace => wildcard::matches(pattern, namespace),
        };
        if !target.namespace.is_empty() && !is_namespace(&target.namespace) {
            Some(Reason::OtherNamespace)
        } else if !target.name.is_empty() && !wildcard::matches(&target.name, name) {
            Some(Reason::OtherName)
        } else if exclude.namespaces.iter().any(is_namespace)
            || matches_any(&exclude.names, name)
            || candidate
                .requester
                .is_some_and(|it| self.excludes_requester(it))
        {
            Some(Reason::Excluded)
        } else {
            None
        }
    }

    /// Whether the rule leaves the requests of this user, with these groups, alone.
    fn excludes_requester(&self, (user, groups): (&str, &[String])) -> bool {
        let exclude = &self.rule.exclude;
        matches_any(&exclude.users, user)
            || groups.iter().any(|it| matches_any(&exclude.groups, it))
    }

    /// Why the rule's selectors do not match `object`, if they do not. Only its `metadata` counts.
    /// For a pod template, that is the template's.
    pub fn selector_mismatch(
        &self,
        object: &Json,
        budget: &Budget,
    ) -> Result<Option<Reason>, Problem> {
        let target = &self.rule.target_object_ref;
        Ok(
            if !target.label_selector.matches(object, "labels", budget)? {
                Some(Reason::LabelSelector)
            } else if !target
                .annotation_selector
                .matches(object, "annotations", budget)?
            {
                Some(Reason::AnnotationSelector)
            } else {
                None
            },
        )
    }
}

fn matches_any(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|it| wildcard::matches(it, text))
}

impl TargetKind {
    /// Whether `rule` records its changes to objects of this kind in [`RULES_RECEIPT`], and takes
    /// them back at the next update.
    ///
    /// [`RULES_RECEIPT`]: super::RULES_RECEIPT
    pub fn keeps_receipt(&self, rule: &Rule) -> bool {
        rule.patches()
            && rule.mode == RuleMode::Enforce
            && rule.target_object_ref.subresource.is_empty()
            && self.operations.contains(&Operation::Update)
            && !self.kind.is("", "Pod")
    }

    /// Whether the rule leaves an object of `kind` alone because its controller, of
    /// `controller_kind`, makes it from a template and would make it again if it differed.
    pub fn leaves_to_controller(
        &self,
        kind: &GroupVersionKind,
        controller_kind: Option<&str>,
    ) -> bool {
        let is_made_from_template = kind.is("apps", "ReplicaSet")
            || kind.is("batch", "Job")
            || kind.is("", "ReplicationController");
        kind.is_revision(controller_kind)
            || (self.pod_template.is_some() && is_made_from_template && controller_kind.is_some())
    }
}
