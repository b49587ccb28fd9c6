//! What the policies ask the controller to follow.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::Arc;

use inlay_cluster::{Install, Metadata, Object, Resource};
use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{Reference, split_api_version};
use inlay_tools::install::FollowedAnnotations;
use inlay_tools::policy::Policy;
use kube::ResourceExt;

use crate::index::{Fingerprint, Observed};

/// The part of an install that names one controller.
pub struct FollowPlan {
    /// Only the rules with `follow` are among its rules.
    pub install: Install,
    /// The names of the other rules.
    pub unfollowed: BTreeSet<String>,
    /// The namespace of the controller's account.
    pub namespace: String,
    /// The lowest that any of the policies states.
    pub max_rollouts: NonZeroUsize,
    annotated: FollowedAnnotations,
    /// The API groups of those rules' targets, or `*`.
    groups: BTreeSet<String>,
}

/// What a check needs to know of a followed object.
pub struct Followed {
    pub resource: Arc<Resource>,
    pub uid: Option<String>,
    /// Whether its namespace's labels decide whether a rule is for it.
    pub selects_namespace: bool,
}

pub type Facts = Arc<Followed>;

impl FollowPlan {
    /// There is no plan if no policy names this user as its controller.
    pub fn new(policies: &[Policy], user: &str) -> Option<Self> {
        let ours = Vec::from_iter(policies.iter().filter(|policy| {
            let controller = policy.settings.controller.as_ref();
            controller.is_some_and(|each| each.username() == user)
        }));
        let followed = Vec::from_iter(ours.iter().map(|policy| {
            let mut settings = policy.settings.clone();
            settings.rules.retain(|rule| rule.follow);
            settings
        }));
        let kinds = followed.iter().flat_map(|settings| {
            let rules = settings.rules.iter();
            rules.flat_map(|rule| settings.target(rule).kinds())
        });
        let groups = kinds.map(|each| each.kind.group).collect();
        let rules = ours.iter().flat_map(|policy| &policy.settings.rules);
        let unfollowed = rules.filter(|rule| !rule.follow);
        let controllers = ours.iter().flat_map(|policy| &policy.settings.controller);
        let strictest = controllers.min_by_key(|each| each.max_rollouts)?;
        Some(Self {
            namespace: strictest.account().namespace,
            max_rollouts: strictest.max_rollouts,
            install: Install::new(followed),
            unfollowed: unfollowed.map(|rule| rule.name.clone()).collect(),
            groups,
            annotated: FollowedAnnotations::of(&ours),
        })
    }

    /// Whether objects of this `apiVersion` may be followed.
    pub fn concerns(&self, api_version: &str) -> bool {
        let group = split_api_version(api_version).0;
        self.groups.contains(group) || self.groups.contains(ANY) || self.annotated.has_group(group)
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
        let namespaces = self
            .annotated
            .namespaces(resource.group(), resource.plural());
        let annotated = namespaces.map(|namespace| resource.reference(namespace, ""));
        of_rules.chain(annotated).collect()
    }

    /// What the index keeps of the object, if it is followed.
    pub fn observe(&self, resource: &Arc<Resource>, object: &Metadata) -> Option<Observed<Facts>> {
        let (group, namespace) = (resource.group(), object.namespace().unwrap_or_default());
        let has_patch = self.install.patches_of(resource, object).next().is_some()
            && self.annotated.covers(group, resource.plural(), &namespace);
        let rules = Vec::from_iter(self.install.matching_rules(resource, object));
        (has_patch || !rules.is_empty()).then(|| Observed {
            fingerprint: fingerprint(object),
            facts: Arc::new(Followed {
                resource: resource.clone(),
                uid: object.uid(),
                selects_namespace: rules
                    .iter()
                    .any(|(rule, _)| !rule.namespace_selector.is_empty()),
            }),
        })
    }
}

/// The name to watch. A watch cannot select by a wildcard, so a pattern becomes "": every name.
pub fn literal(pattern: &str) -> &str {
    if pattern.contains(ANY) { "" } else { pattern }
}

/// Uses `generation` where the kind has one, so that a change of only the status is ignored.
pub fn fingerprint(object: &impl Object) -> Fingerprint {
    let (metadata, mut hasher) = (object.meta(), DefaultHasher::new());
    metadata.uid.hash(&mut hasher);
    match metadata.generation {
        Some(generation) => (generation, object.labels(), object.annotations()).hash(&mut hasher),
        None => metadata.resource_version.hash(&mut hasher),
    }
    hasher.finish()
}
