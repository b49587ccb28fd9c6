//! What the policies ask the controller to follow.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use inlay_cluster::{Discovery, Install, Metadata, Object, Resource, RuleMatch};
use inlay_policy::Reference;
use inlay_tools::fields::Fields;
use inlay_tools::policy::Policy;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::index::{Fingerprint, Observed};

/// The part of an install that names one controller.
pub struct FollowPlan {
    /// The controller's user name.
    pub user: String,
    /// Only the rules with `follow` are among its rules.
    install: Install,
    /// The webhook rules of the policies that run annotations.
    annotated: Vec<Value>,
    pub receipt_keys: BTreeSet<Reference>,
}

/// What a check needs to know of a followed object.
pub struct Followed {
    pub resource: Arc<Resource>,
    pub uid: Option<String>,
    /// Whether it carries a patch with a receipt.
    pub has_patch: bool,
    /// The followed rules that may be for it.
    pub rules: Vec<String>,
    /// Whether its namespace's labels decide that.
    pub selects_namespace: bool,
}

impl FollowPlan {
    /// There is no plan if no policy names this user as its controller.
    pub fn new(policies: &[Policy], user: &str) -> Option<Self> {
        let (mut ours, mut annotated, mut receipt_keys) = (Vec::new(), Vec::new(), BTreeSet::new());
        for policy in policies {
            let controller = policy.json.get("controller");
            let Some(controller) = controller.filter(|each| {
                format!(
                    "system:serviceaccount:{}",
                    each.text("/serviceAccount").replace('/', ":")
                ) == user
            }) else {
                continue;
            };
            ours.push(&policy.settings);
            if policy.settings.annotations.enabled {
                let (namespace, name) = controller.text("/receiptKey").split_once('/')?;
                receipt_keys.insert(Reference::new("v1", "Secret", namespace, name));
                annotated.extend(match &policy.manifest {
                    Some(manifest) => manifest.value.items("/spec/rules").to_vec(),
                    None => vec![json!({"apiGroups": ["*"], "resources": ["*"]})],
                });
            }
        }
        let mut install = Install::new(ours.iter().copied());
        if let Some(rules) = &mut install.rules {
            let written = policies.iter().flat_map(|each| each.json.items("/rules"));
            let followed = written.filter(|rule| rule.get("follow") == Some(&Value::Bool(true)));
            let followed: Vec<_> = followed.map(|rule| rule.text("/name")).collect();
            rules.retain(|rule| followed.contains(&rule.name.as_str()));
        }
        (!ours.is_empty()).then(|| Self {
            user: user.to_owned(),
            install,
            annotated,
            receipt_keys,
        })
    }

    pub fn follows_rule(&self, name: &str) -> bool {
        let mut rules = self.install.rules.iter().flatten();
        rules.any(|rule| rule.name == name)
    }

    /// What to watch for the rules' targets and the receipts' key.
    pub fn fixed_scopes(&self) -> Vec<Reference> {
        let targets = self.install.rules.iter().flatten().map(|rule| {
            let target = &rule.target_object_ref;
            Reference::new(
                &target.api_version,
                &target.kind,
                &target.namespace,
                &target.name,
            )
        });
        targets.chain(self.receipt_keys.iter().cloned()).collect()
    }

    /// The kinds that may carry a patch, and whether a CRD could add to them.
    pub fn annotated_kinds(&self, discovery: &Discovery) -> (Vec<Reference>, bool) {
        let (mut kinds, mut may_grow) = (Vec::new(), false);
        for rule in &self.annotated {
            let (groups, plurals) = (rule.items("/apiGroups"), rule.items("/resources"));
            let is_wildcard = |item: &Value| item == "*" || item == "*/*";
            let lists =
                |list: &[Value], name| list.iter().any(|each| each == name || is_wildcard(each));
            let found = discovery.preferred().filter(|each| {
                each.can_be_refreshed()
                    && each.supports("watch")
                    && lists(groups, each.group())
                    && lists(plurals, each.plural())
            });
            let found: Vec<_> = found.map(|each| each.reference("", "")).collect();
            may_grow |= found.len() < groups.len() * plurals.len()
                || groups.iter().chain(plurals).any(is_wildcard);
            kinds.extend(found);
        }
        (kinds, may_grow)
    }

    /// The object as a target, if it is followed. One with no receipt is never adopted.
    pub fn observe(
        &self,
        resource: &Arc<Resource>,
        object: &Metadata,
    ) -> Option<Observed<Arc<Followed>>> {
        let mut patches = self.install.patches_of(resource, object);
        let has_patch = patches.any(|keys| object.annotations().contains_key(&keys.receipt_key()));
        let rules = self.install.rules.iter().flatten();
        let rules = rules.filter(|rule| RuleMatch::of(rule, resource, object) != RuleMatch::No);
        let rules: Vec<_> = rules.collect();
        (has_patch || !rules.is_empty()).then(|| Observed {
            fingerprint: fingerprint(object),
            facts: Arc::new(Followed {
                resource: resource.clone(),
                uid: object.uid(),
                has_patch,
                selects_namespace: rules.iter().any(|rule| !rule.namespace_selector.is_empty()),
                rules: rules.iter().map(|rule| rule.name.clone()).collect(),
            }),
        })
    }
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
