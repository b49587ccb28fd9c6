//! What one policy must be sent, and what it must be able to read.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_policy::may_use;
use inlay_policy::parse_template;
use serde_json::Value;

use super::masks::named_fields;
use crate::input::embedded::embedded_in;
use crate::input::{Document, Place};
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::{Diagnostic, Location};
use crate::policy::{LocatedRule, Policy};
use crate::templates::definitions::Definitions;
use crate::templates::outline::Outline;
use crate::templates::reads::{Read, lookups, shared_lookups};

const WRITES: [Operation; 2] = [Operation::Create, Operation::Update];

/// What the annotations, or some rules, need of the cluster.
#[derive(Default)]
pub(super) struct Needs {
    /// The kinds that are patched or checked.
    pub targets: BTreeMap<GroupVersionKind, Requests>,
    pub reads: BTreeSet<Read>,
    /// The fields that templates seem to use, of each kind that they list.
    pub listed_fields: BTreeMap<GroupVersionKind, BTreeSet<String>>,
    /// The namespaces in which a Pod's labels may be patched, or an empty one for all. The policy
    /// then reads the Pod's controller, to keep the Pod inside its selector.
    pub relabelled_pods: BTreeSet<String>,
    /// Whether some read's kind is known only at admission.
    pub has_unknown_reads: bool,
    pub warnings: Vec<Diagnostic>,
    /// The shared definitions' reads that have been added, each with its offset.
    shared_reads: BTreeSet<(usize, Option<Read>)>,
}

/// The requests for one kind.
#[derive(Default)]
pub(super) struct Requests {
    /// The operations on each subresource. The object itself has the empty name.
    pub operations: BTreeMap<String, BTreeSet<&'static str>>,
    /// Whether it is patched, and not only checked.
    pub is_patched: bool,
}

impl Needs {
    /// For the patches that objects carry, also in their templates for Pods and the like.
    pub fn of_annotations(objects: &[Document], policy: &Policy) -> Self {
        let (mut needs, keys) = (Self::default(), &policy.settings.annotations);
        let mut add = |object: &Document| {
            if let Some(source) = object.value.annotation(&keys.key).and_then(Value::as_str) {
                needs.add_target(object.value.kind(), "", &WRITES, true);
                let patch_type = object.value.annotation(&keys.type_key());
                let replaces = patch_type.is_some_and(|name| name == "replace");
                if object.value.is("", "Pod") && (replaces || may_set_labels(source, policy)) {
                    needs
                        .relabelled_pods
                        .insert(object.value.namespace().to_owned());
                }
                needs.add_template(
                    source,
                    Some(object.value.namespace()),
                    &object.place.annotation(&keys.key),
                    &policy.definitions,
                );
            }
        };
        for object in objects.iter().filter(|_| keys.enabled) {
            add(object);
            let embedded = embedded_in(object, [&policy.settings]);
            embedded.iter().for_each(|made| add(&made.object));
        }
        needs
    }

    pub fn of_rules<'a>(
        rules: impl IntoIterator<Item = &'a LocatedRule<'a>>,
        policy: &Policy,
        kinds: &Kinds,
    ) -> Self {
        let mut needs = Self::default();
        for rule in rules {
            needs.add_rule(rule, &policy.definitions, kinds);
            let mut templates = rule.rule.templates().into_iter();
            let relabels = templates.any(|(field, source)| {
                field == "replace" || (field != "validate" && may_set_labels(source, policy))
            });
            if relabels && rule.is_for("", "Pod") {
                let namespace = rule.only_namespace().unwrap_or_default();
                needs.relabelled_pods.insert(namespace.to_owned());
            }
        }
        needs
    }

    /// Provides for annotations to come, which may call any definition. Only objects that are named
    /// in full are added: a Helm library's helpers would otherwise open every Secret.
    pub fn add_named_reads(&mut self, definitions: &Definitions) {
        let reads = shared_lookups(definitions)
            .into_iter()
            .filter_map(|lookup| lookup.read);
        self.reads.extend(
            reads.filter(|read| read.namespace.is_some() && read.name.is_some() && !read.is_list()),
        );
    }

    fn add_rule(&mut self, rule: &LocatedRule<'_>, definitions: &Definitions, kinds: &Kinds) {
        let may_be_namespaced = rule
            .kinds
            .iter()
            .any(|each| !kinds.is_cluster_scoped(&each.kind));
        if may_be_namespaced && !rule.namespace_labels.0.is_empty() {
            self.reads.insert(Read {
                kind: GroupVersionKind::new("v1", "Namespace"),
                namespace: Some(String::new()),
                name: rule.only_namespace().map(str::to_owned),
                has_selector: false,
            });
        }
        for each in &rule.kinds {
            self.add_target(
                each.kind.clone(),
                rule.target.subresource(),
                &each.operations,
                rule.rule.patches(),
            );
        }
        for each in &rule.implied {
            // A CRD says where a Scale's replicas go.
            let (kind, needs_schema) = (each.kind.clone(), each.reads_parent());
            self.add_target(kind, each.subresource, &[each.operation], needs_schema);
            self.reads.extend(each.reads_parent().then(|| Read {
                namespace: rule.only_namespace().map(str::to_owned),
                name: rule.only_name().map(str::to_owned),
                ..Read::of_kind(each.kind.clone())
            }));
        }
        for (field, source) in rule.rule.templates() {
            self.add_template(
                source,
                rule.only_namespace(),
                &rule.place.under(&field),
                definitions,
            );
        }
        for (index, source) in rule.rule.source_object_refs.iter().enumerate() {
            let read = Read::of_source(source, rule.only_namespace(), rule.only_name());
            self.add_read(read, "source", || {
                rule.place.child("sourceObjectRefs").child(index).location()
            });
        }
    }

    fn add_target(
        &mut self,
        kind: GroupVersionKind,
        subresource: &str,
        operations: &[Operation],
        is_patched: bool,
    ) {
        let requests = self.targets.entry(kind).or_default();
        let known = requests
            .operations
            .entry(subresource.to_owned())
            .or_default();
        known.extend(operations.iter().map(|each| each.as_str()));
        requests.is_patched |= is_patched;
    }

    /// The template is known to parse.
    fn add_template(
        &mut self,
        source: &str,
        namespace: Option<&str>,
        place: &Place,
        definitions: &Definitions,
    ) {
        let Ok(template) = parse_template(source, &Budget::new()) else {
            return;
        };
        for lookup in lookups(template, definitions) {
            let lookup = lookup.in_namespace(namespace);
            let is_new = !lookup.is_shared
                || self
                    .shared_reads
                    .insert((lookup.position.offset, lookup.read.clone()));
            if let Some(list) = lookup.read.as_ref().filter(|read| read.is_list()) {
                let is_first = !self.listed_fields.contains_key(&list.kind);
                let fields = self.listed_fields.entry(list.kind.clone()).or_default();
                for text in [Some(source), is_first.then_some(&definitions.text)]
                    .into_iter()
                    .flatten()
                {
                    fields.extend(named_fields(&Outline::of(text), &list.kind));
                }
            }
            let location = || lookup.location(place, definitions);
            match &lookup.read {
                _ if !is_new => {}
                Some(read) => self.add_read(read.clone(), lookup.function, location),
                None => self.add_unknown_read(lookup.function, location()),
            }
        }
    }

    fn add_read(&mut self, read: Read, reader: &str, location: impl FnOnce() -> Location) {
        let widening = match (&read.namespace, &read.name) {
            (Some(_), Some(_)) => None,
            (None, Some(_)) => Some(("namespace", "in every namespace")),
            (Some(_), None) => Some(("name", "under any name")),
            (None, None) => Some(("namespace and name", "in every namespace, under any name")),
        };
        if let Some((part, extent)) = widening {
            let kind = &read.kind.kind;
            let message = format!(
                "cannot tell the {part} of this {reader} before admission, so {kind} is granted {extent}"
            );
            self.warnings
                .push(Diagnostic::warning(message).at(location()));
        }
        self.reads.insert(read);
    }

    fn add_unknown_read(&mut self, function: &str, location: Location) {
        let what = match function {
            "tpl" => "what the text given to tpl reads".to_owned(),
            _ => format!("the apiVersion or kind of this {function}"),
        };
        let message = format!(
            "cannot tell {what} before admission, so nothing is granted for it; \
             name each kind that it may read in lookups.kinds, and share what is not public"
        );
        self.warnings
            .push(Diagnostic::warning(message).at(location));
        self.has_unknown_reads = true;
    }
}

fn may_set_labels(source: &str, policy: &Policy) -> bool {
    may_use("labels", source, &policy.definitions.text)
}
