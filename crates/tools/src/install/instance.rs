//! Works out each ClusterAdmissionPolicy's `spec`, and gathers the rights that it needs.

use std::collections::{BTreeMap, BTreeSet};

use inlay_patch::{built_in_resource, is_built_in_group};
use inlay_policy::Reference;
use serde_json::{Map, Value, json};

use super::namespaces;
use super::needs::{Needs, Read};
use super::rbac::{Access, Rbac};
use crate::diagnostic::Diagnostic;
use crate::fields::{Fields, map_under, version_of};
use crate::kinds::Kinds;
use crate::policy::Policy;

pub struct Instance {
    /// The end of its name. A cluster runs instances in the order of their names.
    pub suffix: &'static str,
    pub spec: Map<String, Value>,
}

pub struct Planner<'a> {
    policy: &'a Policy,
    kinds: &'a Kinds,
    /// Those of the annotations and of the rules.
    all_needs: [&'a Needs; 2],
    rbac: Rbac,
    /// What had to be guessed of each kind.
    guesses: BTreeMap<Reference, BTreeSet<String>>,
}

/// Who decides what an instance reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Only the templates that were seen.
    Closed,
    /// Also templates yet to be seen, for which the settings name kinds and public objects.
    Open,
    /// The same, on every kind.
    Everywhere,
}

impl<'a> Planner<'a> {
    pub fn new(policy: &'a Policy, kinds: &'a Kinds, all_needs: [&'a Needs; 2]) -> Self {
        Self {
            policy,
            kinds,
            all_needs,
            rbac: Rbac::default(),
            guesses: BTreeMap::new(),
        }
    }

    pub fn for_annotations(&mut self, needs: &Needs, any_kind: bool) -> Instance {
        let key = &self.policy.settings.annotations.key;
        let reach = if any_kind {
            Reach::Everywhere
        } else {
            Reach::Open
        };
        let mut spec = self.spec(
            needs,
            reach,
            ("annotations", json!({"enabled": true, "key": key})),
        );
        // Without it, the access reviews that the policy makes could come back through it.
        let expression = format!(
            "object != null && has(object.metadata) && has(object.metadata.annotations) \
             && '{key}' in object.metadata.annotations"
        );
        spec.insert(
            "matchConditions".into(),
            json!([{"name": "annotated", "expression": expression}]),
        );
        Instance {
            suffix: "annotations",
            spec,
        }
    }

    pub fn for_rules(&mut self, needs: &Needs) -> Instance {
        let reach = if needs.is_open {
            Reach::Open
        } else {
            Reach::Closed
        };
        let rules = self.policy.json.items("/rules");
        let mut spec = self.spec(needs, reach, ("rules", rules.into()));
        let selector = namespaces::common_selector(rules);
        spec.extend(selector.map(|selector| ("namespaceSelector".to_owned(), selector)));
        Instance {
            suffix: "rules",
            spec,
        }
    }

    pub fn finish(self) -> (Rbac, Vec<Diagnostic>) {
        let warnings = self.guesses.into_iter().map(|(kind, guesses)| {
            Diagnostic::warning(format!(
                "guessed that {} of {} {}. Webhook rules, RBAC and the policy's access reviews rely \
                 on that: check it, or give the CRD with --cluster, or state it in lookups.kinds",
                kind.kind,
                kind.api_version,
                Vec::from_iter(guesses).join(" and "),
            ))
        });
        (self.rbac, warnings.collect())
    }

    /// `job` is the setting that gives the instance its work.
    fn spec(&mut self, needs: &Needs, reach: Reach, job: (&str, Value)) -> Map<String, Value> {
        let reads = self.reads(needs, reach);
        let mut granted: BTreeSet<Reference> = reads.keys().cloned().collect();
        let entries = reads
            .iter()
            .filter_map(|(kind, reads)| self.grant_kind(kind, reads, reach));
        let entries = entries.collect();
        granted.extend(self.grant_crds(needs, reach));
        if reach != Reach::Closed {
            self.rbac.allow(
                "",
                "authorization.k8s.io",
                "subjectaccessreviews",
                Access::Create,
                None,
            );
        }
        let granted = granted
            .iter()
            .map(|kind| json!({"apiVersion": kind.api_version, "kind": kind.kind}));
        let fields = [
            ("mutating", true.into()),
            ("backgroundAudit", false.into()),
            ("rules", self.webhook_rules(needs, reach)),
            ("contextAwareResources", granted.collect()),
            ("settings", self.settings(job, entries, reach)),
        ];
        fields
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    /// The reads of each kind: those that were seen, and those that the settings provide for.
    fn reads(&self, needs: &Needs, reach: Reach) -> BTreeMap<Reference, Vec<Read>> {
        let lookups = &self.policy.settings.lookups;
        let mut reads = Vec::from_iter(needs.reads.iter().cloned());
        if reach != Reach::Closed {
            reads.extend(lookups.public.iter().map(|entry| Read {
                kind: Reference::new(&entry.api_version, &entry.kind, "", ""),
                namespace: entry.namespace.clone(),
                name: entry.name.clone(),
            }));
            for entry in &lookups.kinds {
                let kind = Reference::new(&entry.api_version, &entry.kind, "", "");
                // An entry that nothing in the input accounts for is there for unseen templates.
                let names_a_target = |needs: &Needs| {
                    needs.targets.contains_key(&kind) && entry.resource.is_some() && !entry.list
                };
                let explains = |needs: &&Needs| {
                    needs.reads.iter().any(|read| read.kind == kind) || names_a_target(needs)
                };
                let is_explained = reads.iter().any(|read| read.kind == kind)
                    || (reach == Reach::Open && self.all_needs.iter().any(explains));
                if needs.is_open || !is_explained {
                    reads.push(Read {
                        kind,
                        namespace: None,
                        name: None,
                    });
                }
            }
        }
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for read in reads {
            by_kind.entry(read.kind.clone()).or_default().push(read);
        }
        by_kind
    }

    /// Grants the reads of one kind, and gives its entry in `lookups.kinds` if it needs one.
    fn grant_kind(&mut self, kind: &Reference, reads: &[Read], reach: Reach) -> Option<Value> {
        let (plural, namespaced) = (self.plural(kind), self.scope(kind, reads));
        let mut stated = self.policy.settings.lookups.kinds.iter();
        let is_listable = reads.iter().any(Read::is_list)
            || stated.any(|entry| {
                entry.list && (&entry.api_version, &entry.kind) == (&kind.api_version, &kind.kind)
            });
        for read in reads {
            let namespace = read
                .namespace
                .as_deref()
                .filter(|_| namespaced != Some(false));
            let (namespace, name) = (namespace.unwrap_or_default(), read.name.as_deref());
            let mut allow = |access, name| {
                self.rbac
                    .allow(namespace, kind.group(), &plural, access, name)
            };
            if !read.is_list() {
                allow(Access::Get, name);
            }
            if read.is_list() || (is_listable && name.is_none()) {
                allow(Access::List, None);
            }
        }
        // Kubewarden hangs on a list that it is refused, and an unseen template may list anywhere.
        if is_listable && reach != Reach::Closed {
            self.rbac
                .allow("", kind.group(), &plural, Access::List, None);
        }
        let is_custom = built_in_resource(&kind.api_version, &kind.kind).is_none();
        let mut entry = json!({
            "apiVersion": kind.api_version,
            "kind": kind.kind,
            "resource": is_custom.then_some(plural),
            "namespaced": namespaced.filter(|_| is_custom),
            "list": is_listable.then_some(true),
        });
        entry.map_mut("")?.retain(|_, value| !value.is_null());
        (is_custom || is_listable).then_some(entry)
    }

    /// A custom resource is patched by the schema in its CRD. Gives the kind to grant, if any.
    fn grant_crds(&mut self, needs: &Needs, reach: Reach) -> Option<Reference> {
        let patched = needs
            .targets
            .iter()
            .filter(|(kind, target)| target.is_patched && !is_built_in_group(kind.group()));
        let names: Vec<Option<String>> = match reach {
            Reach::Everywhere => vec![None],
            _ => patched
                .map(|(kind, _)| Some(format!("{}.{}", self.plural(kind), kind.group())))
                .collect(),
        };
        let crds = Reference::new(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "",
            "",
        );
        for name in &names {
            self.rbac.allow(
                "",
                crds.group(),
                &self.kinds.plural(&crds),
                Access::Get,
                name.as_deref(),
            );
        }
        (!names.is_empty()).then_some(crds)
    }

    fn webhook_rules(&mut self, needs: &Needs, reach: Reach) -> Value {
        let rule = |group: &str, version: &str, resource: &str, operations: Value| json!({"apiGroups": [group], "apiVersions": [version], "resources": [resource], "operations": operations});
        if reach == Reach::Everywhere {
            return json!([rule("*", "*", "*", json!(["CREATE", "UPDATE"]))]);
        }
        let rules = needs.targets.iter().map(|(kind, target)| {
            rule(
                kind.group(),
                version_of(kind),
                &self.plural(kind),
                json!(target.operations),
            )
        });
        rules.collect()
    }

    /// The user's settings, with this instance's job and kinds in place of all of them.
    fn settings(&self, job: (&str, Value), kinds: Vec<Value>, reach: Reach) -> Value {
        let mut settings = self.policy.json.clone();
        if let Some(lookups) = map_under(&mut settings, "lookups") {
            if reach == Reach::Closed {
                lookups.clear();
            }
            lookups.insert("kinds".into(), kinds.into());
            lookups.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        if let Some(settings) = settings.map_mut("") {
            settings.remove("rules");
            settings.insert("annotations".into(), json!({"enabled": false}));
            settings.insert(job.0.into(), job.1);
            settings.retain(|_, value| !value.is_null() && *value != json!({}));
        }
        settings
    }

    fn plural(&mut self, kind: &Reference) -> String {
        let plural = self.kinds.plural(kind);
        if self.kinds.stated_plural(kind).is_none() {
            self.guess(kind, format!("has the plural {plural}"));
        }
        plural
    }

    /// Only a cluster-scoped kind can be got with no namespace. Otherwise the policy finds out.
    fn scope(&mut self, kind: &Reference, reads: &[Read]) -> Option<bool> {
        if let Some(stated) = self.kinds.stated_scope(kind) {
            return Some(stated);
        }
        let is_bare = |read: &Read| read.namespace.as_deref() == Some("");
        if self.kinds.scope(kind).is_none()
            && reads.iter().any(|read| is_bare(read) && !read.is_list())
        {
            self.guess(kind, "is cluster-scoped".into());
            return Some(false);
        }
        if reads
            .iter()
            .any(|read| read.namespace.is_some() && !is_bare(read))
        {
            self.guess(kind, "is namespaced".into());
        }
        None
    }

    fn guess(&mut self, kind: &Reference, guess: String) {
        self.guesses.entry(kind.clone()).or_default().insert(guess);
    }
}
