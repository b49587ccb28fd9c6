//! Turns what a policy reads into its `contextAwareResources`, its `lookups.kinds` and RBAC.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, POD_CONTROLLERS};
use inlay_patch::{built_in_resource, is_built_in_group};
use inlay_policy::settings::KindEntry;
use serde_json::{Value, json};

use super::needs::Needs;
use super::rbac::{Access, Rbac};
use crate::objects::fields::Fields;
use crate::objects::kinds::{Kinds, is_wildcard};
use crate::output::diagnostic::Diagnostic;
use crate::policy::Policy;
use crate::templates::reads::Read;

/// Which templates a policy runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Templates {
    /// Only those that were seen.
    Known,
    /// Also ones yet to be written, for which the settings name kinds and public objects.
    Future,
    /// Like `Future`, on objects of every kind.
    FutureOnAnyKind,
}

/// What one policy is granted.
pub(super) struct Granted {
    pub context_aware_resources: Vec<Value>,
    pub lookups_kinds: Vec<Value>,
}

/// Gathers the rights of all the policies, which share the policy server's account.
pub(super) struct Grants<'a> {
    policy: &'a Policy,
    kinds: &'a Kinds,
    /// The kinds that anything in the input reads.
    read_kinds: BTreeSet<&'a GroupVersionKind>,
    /// The kinds that anything in the input patches or checks.
    target_kinds: BTreeSet<&'a GroupVersionKind>,
    pub rbac: Rbac,
    /// What had to be guessed of each kind.
    guesses: BTreeMap<GroupVersionKind, BTreeSet<String>>,
}

impl<'a> Grants<'a> {
    pub fn new(policy: &'a Policy, kinds: &'a Kinds, all_needs: [&'a Needs; 2]) -> Self {
        let reads = all_needs.iter().flat_map(|needs| &needs.reads);
        Self {
            policy,
            kinds,
            read_kinds: reads.map(|read| &read.kind).collect(),
            target_kinds: all_needs
                .iter()
                .flat_map(|needs| needs.targets.keys())
                .collect(),
            rbac: Rbac::default(),
            guesses: BTreeMap::new(),
        }
    }

    /// Grants one policy what it needs, and every object of `whole_kinds`.
    pub fn grant(
        &mut self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        templates: Templates,
    ) -> Granted {
        let (mut granted, lookups_kinds) = self.grant_reads(needs, whole_kinds, templates);
        granted.extend(self.grant_crds(needs, templates));
        for namespace in &needs.relabelled_pods {
            for (api_version, kind) in POD_CONTROLLERS {
                let kind = GroupVersionKind::new(api_version, kind);
                let plural = self.kinds.plural(&kind);
                self.rbac
                    .allow(namespace, &kind.group, &plural, Access::Get, None);
                granted.insert(kind);
            }
        }
        if templates != Templates::Known {
            self.rbac.allow(
                "",
                "authorization.k8s.io",
                "subjectaccessreviews",
                Access::Create,
                None,
            );
        }
        let granted = in_manifest_order(granted.iter().map(|kind| (kind, ()))).into_iter();
        let granted =
            granted.map(|(kind, ())| json!({"apiVersion": kind.api_version(), "kind": kind.kind}));
        Granted {
            context_aware_resources: granted.collect(),
            lookups_kinds,
        }
    }

    /// Grants the templates' own reads. Gives their kinds, and the entries of `lookups.kinds`.
    pub fn grant_reads(
        &mut self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        templates: Templates,
    ) -> (BTreeSet<GroupVersionKind>, Vec<Value>) {
        let reads = self.reads(needs, whole_kinds, templates);
        let entries = in_manifest_order(&reads)
            .into_iter()
            .filter_map(|(kind, reads)| self.grant_kind(kind, reads, templates));
        let entries = entries.collect();
        (reads.into_keys().collect(), entries)
    }

    /// The kind's plural. If it is a guess, [`Self::warnings`] says so.
    pub fn plural(&mut self, kind: &GroupVersionKind) -> String {
        let plural = self.kinds.plural(kind);
        if self.kinds.stated_plural(kind).is_none() {
            self.guess(kind, format!("has the plural {plural}"));
        }
        plural
    }

    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        self.guesses.iter().map(|(kind, guesses)| {
            Diagnostic::warning(format!(
                "guessed that {} of {} {}. Webhook rules, RBAC and the policy's access reviews rely \
                 on that: check it, or give the CRD with --cluster, or state it in lookups.kinds",
                kind.kind,
                kind.api_version(),
                Vec::from_iter(guesses.iter().cloned()).join(" and "),
            ))
        })
    }

    /// The reads of each kind: those that were seen, and those that the settings provide for.
    fn reads(
        &self,
        needs: &Needs,
        whole_kinds: &[GroupVersionKind],
        templates: Templates,
    ) -> BTreeMap<GroupVersionKind, Vec<Read>> {
        let lookups = &self.policy.settings.lookups;
        let mut reads = Vec::from_iter(needs.reads.iter().cloned());
        reads.extend(whole_kinds.iter().cloned().map(Read::of_kind));
        if templates != Templates::Known {
            reads.extend(lookups.public.iter().map(|entry| Read {
                kind: GroupVersionKind::new(&entry.api_version, &entry.kind),
                namespace: entry.namespace.clone(),
                name: entry.name.clone(),
                has_selector: false,
            }));
            let own_kinds: BTreeSet<GroupVersionKind> =
                reads.iter().map(|read| read.kind.clone()).collect();
            // An entry that nothing in the input uses can only be there for future templates.
            let is_for_the_future = |entry: &&KindEntry| {
                let kind = kind_of_entry(entry);
                let only_names_a_target =
                    self.target_kinds.contains(&kind) && entry.resource.is_some() && !entry.list;
                let is_used_elsewhere = self.read_kinds.contains(&kind) || only_names_a_target;
                let is_used = own_kinds.contains(&kind)
                    || (templates == Templates::Future && is_used_elsewhere);
                needs.has_unknown_reads || !is_used
            };
            reads.extend(
                lookups
                    .kinds
                    .iter()
                    .filter(is_for_the_future)
                    .map(kind_of_entry)
                    .map(Read::of_kind),
            );
        }
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        for read in reads {
            by_kind.entry(read.kind.clone()).or_default().push(read);
        }
        by_kind
    }

    /// Grants the reads of one kind, and gives its entry in `lookups.kinds` if it needs one.
    fn grant_kind(
        &mut self,
        kind: &GroupVersionKind,
        reads: &[Read],
        templates: Templates,
    ) -> Option<Value> {
        let (plural, namespaced) = (self.plural(kind), self.scope(kind, reads));
        let mut written = self.policy.json.items("/lookups/kinds").iter();
        let written = written.find(|entry| entry.kind() == *kind);
        let is_listable = reads.iter().any(Read::is_list)
            || written.is_some_and(|entry| entry.get("list") == Some(&Value::Bool(true)));
        for read in reads {
            let namespace = read
                .namespace
                .as_deref()
                .filter(|_| namespaced != Some(false));
            let (namespace, name) = (namespace.unwrap_or_default(), read.name.as_deref());
            let mut allow = |access, name| {
                self.rbac
                    .allow(namespace, &kind.group, &plural, access, name)
            };
            if !read.is_list() {
                allow(Access::Get, name);
            } else if read.has_selector {
                // The policy gets the few matches of a large list by name.
                allow(Access::Get, None);
            }
            if read.is_list() || (is_listable && name.is_none()) {
                allow(Access::List, None);
            }
        }
        // Kubewarden hangs on a list that it is refused, and a future template may list anywhere.
        if is_listable && templates != Templates::Known {
            self.rbac
                .allow("", &kind.group, &plural, Access::List, None);
        }
        let is_custom = built_in_resource(&kind.api_version(), &kind.kind).is_none();
        let mut entry = written
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        entry.extend(
            [
                ("apiVersion", json!(kind.api_version())),
                ("kind", json!(kind.kind)),
                ("resource", json!(is_custom.then_some(plural))),
                ("namespaced", json!(namespaced.filter(|_| is_custom))),
                ("list", json!(is_listable.then_some(true))),
            ]
            .map(|(key, value)| (key.to_owned(), value)),
        );
        entry.retain(|_, value| !value.is_null());
        let says_more_than_its_kind = entry.len() > 2;
        says_more_than_its_kind.then(|| entry.into())
    }

    /// A custom resource is patched by the schema in its CRD. Gives the kind to grant, if any.
    fn grant_crds(&mut self, needs: &Needs, templates: Templates) -> Option<GroupVersionKind> {
        let patched = needs.targets.iter().filter(|(_, target)| target.is_patched);
        let mut names: Vec<Option<String>> = patched
            .filter(|(kind, _)| kind.group == ANY || !is_built_in_group(&kind.group))
            .map(|(kind, _)| {
                (!is_wildcard(kind)).then(|| format!("{}.{}", self.plural(kind), kind.group))
            })
            .collect();
        if templates == Templates::FutureOnAnyKind {
            names.push(None);
        }
        let crds = GroupVersionKind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        for name in &names {
            self.rbac.allow(
                "",
                &crds.group,
                &self.kinds.plural(&crds),
                Access::Get,
                name.as_deref(),
            );
        }
        (!names.is_empty()).then_some(crds)
    }

    /// The stated scope, or a guess: a GET with no namespace implies a cluster-scoped kind.
    fn scope(&mut self, kind: &GroupVersionKind, reads: &[Read]) -> Option<bool> {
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

    fn guess(&mut self, kind: &GroupVersionKind, guess: String) {
        self.guesses.entry(kind.clone()).or_default().insert(guess);
    }
}

/// Sorts by `apiVersion`, which is how a reader finds a kind.
pub(super) fn in_manifest_order<'k, T>(
    entries: impl IntoIterator<Item = (&'k GroupVersionKind, T)>,
) -> Vec<(&'k GroupVersionKind, T)> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_cached_key(|(kind, _)| kind.api_version());
    entries
}

fn kind_of_entry(entry: &KindEntry) -> GroupVersionKind {
    GroupVersionKind::new(&entry.api_version, &entry.kind)
}
