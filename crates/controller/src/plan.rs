//! What the policies ask the controller to follow.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use inlay_cluster::{Install, Metadata, Object, Resource, RuleMatch};
use inlay_kubernetes::wildcard::ANY;
use inlay_policy::Reference;
use inlay_tools::fields::Fields;
use inlay_tools::policy::Policy;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::index::{Fingerprint, Observed};

/// The part of an install that names one controller.
pub struct FollowPlan {
    /// Only the rules with `follow` are among its rules.
    install: Install,
    followed_rules: BTreeSet<String>,
    /// The webhook rules of the policies that run annotations.
    annotated: Vec<Value>,
}

/// What a check needs to know of a followed object.
pub struct Followed {
    pub resource: Arc<Resource>,
    pub uid: Option<String>,
    /// Whether it carries a patch with a receipt.
    pub has_patch: bool,
    /// The followed rules that are for it, or may be.
    pub rules: Vec<(String, RuleMatch)>,
    /// Whether its namespace's labels decide whether one is.
    pub selects_namespace: bool,
}

impl FollowPlan {
    /// There is no plan if no policy names this user as its controller.
    pub fn new(policies: &[Policy], user: &str) -> Option<Self> {
        let (mut ours, mut annotated) = (Vec::new(), Vec::new());
        for policy in policies {
            let controller = policy.settings.controller.as_ref();
            if controller.is_none_or(|each| each.username() != user) {
                continue;
            }
            let mut settings = policy.settings.clone();
            settings.rules.retain(|rule| rule.follow);
            if settings.annotations.enabled {
                annotated.extend(match &policy.manifest {
                    Some(manifest) => manifest.value.items("/spec/rules").to_vec(),
                    None => vec![json!({"apiGroups": [ANY], "resources": [ANY]})],
                });
            }
            ours.push(settings);
        }
        let rules = ours.iter().flat_map(|settings| &settings.rules);
        let followed_rules = rules.map(|rule| rule.name.clone()).collect();
        (!ours.is_empty()).then(|| Self {
            install: Install::new(ours),
            followed_rules,
            annotated,
        })
    }

    pub fn follows_rule(&self, name: &str) -> bool {
        self.followed_rules.contains(name)
    }

    /// What to watch for the objects of this kind that may be followed.
    pub fn target_scopes(&self, resource: &Resource) -> Vec<Reference> {
        if !resource.can_be_refreshed() || !resource.supports("watch") {
            return Vec::new();
        }
        let of_rules = self.install.rules_for(resource).map(|each| {
            let target = &each.rule.target_object_ref;
            resource.reference(literal(&target.namespace), literal(&target.name))
        });
        let annotated = self
            .may_carry_patch(resource)
            .then(|| resource.reference("", ""));
        of_rules.chain(annotated).collect()
    }

    fn may_carry_patch(&self, resource: &Resource) -> bool {
        self.annotated.iter().any(|rule| {
            let lists = |field, name| {
                let mut items = rule.items(field).iter();
                items.any(|item| item == name || item == ANY || item == "*/*")
            };
            lists("/apiGroups", resource.group()) && lists("/resources", resource.plural())
        })
    }

    /// What the index keeps of the object, if it is followed. One with no receipt is never adopted.
    pub fn observe(
        &self,
        resource: &Arc<Resource>,
        object: &Metadata,
    ) -> Option<Observed<Arc<Followed>>> {
        let mut patches = self.install.patches_of(resource, object);
        let has_patch = self.may_carry_patch(resource)
            && patches.any(|keys| object.annotations().contains_key(&keys.receipt_key()));
        let (mut rules, mut selects_namespace) = (Vec::new(), false);
        for each in self.install.rules_for(resource) {
            let rule_match = each.matches(resource, object);
            if rule_match != RuleMatch::No {
                rules.push((each.rule.name.clone(), rule_match));
                selects_namespace |= !each.rule.namespace_selector.is_empty();
            }
        }
        (has_patch || !rules.is_empty()).then(|| Observed {
            fingerprint: fingerprint(object),
            facts: Arc::new(Followed {
                resource: resource.clone(),
                uid: object.uid(),
                has_patch,
                rules,
                selects_namespace,
            }),
        })
    }
}

/// A watch cannot select by a pattern, so for one it takes in every name.
fn literal(pattern: &str) -> &str {
    if pattern.contains(ANY) { "" } else { pattern }
}

/// A kind with a generation changes that with its spec, so its status may change unnoticed.
pub fn fingerprint(object: &impl Object) -> Fingerprint {
    let (metadata, mut hasher) = (object.meta(), DefaultHasher::new());
    metadata.uid.hash(&mut hasher);
    match metadata.generation {
        Some(generation) => (generation, object.labels(), object.annotations()).hash(&mut hasher),
        None => metadata.resource_version.hash(&mut hasher),
    }
    hasher.finish()
}
