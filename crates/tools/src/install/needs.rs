//! What one policy must be sent, and what it must be able to read.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_policy::{Operation, Reference, parse_template};
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Location};
use crate::embedded::embedded_in;
use crate::fields::{Fields, kind_of};
use crate::input::{Document, Place};
use crate::kinds::Kinds;
use crate::policy::Policy;
use crate::policy::target::Targeted;
use crate::reads::{Read, lookups};

const WRITES: [Operation; 2] = [Operation::Create, Operation::Update];
/// Workloads, each with the kind that keeps its revisions. A rollback copies a revision's
/// annotations back, so the policy must see who writes them.
const REVISIONS: [(&str, &str); 3] = [
    ("Deployment", "ReplicaSet"),
    ("DaemonSet", "ControllerRevision"),
    ("StatefulSet", "ControllerRevision"),
];

/// What the annotations, or some rules, need of the cluster.
#[derive(Default)]
pub(super) struct Needs {
    /// The kinds that the policy must be sent.
    pub targets: BTreeMap<Reference, Target>,
    pub reads: BTreeSet<Read>,
    /// Whether some read's kind is known only at admission.
    pub has_unknown_reads: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Target {
    pub operations: BTreeSet<&'static str>,
    /// Whether it is patched, and not only checked.
    pub is_patched: bool,
}

impl Needs {
    /// For the patches that objects carry, also in their templates for Pods and the like.
    pub fn of_annotations(objects: &[Document], policy: &Policy) -> Self {
        let (mut needs, keys) = (Self::default(), &policy.settings.annotations);
        let mut add = |object: &Document| {
            if let Some(source) = object.value.annotation(&keys.key).and_then(Value::as_str) {
                needs.add_annotated_kind(kind_of(&object.value.reference()));
                needs.add_template(source, &object.place.annotation(&keys.key));
            }
        };
        for object in objects.iter().filter(|_| keys.enabled) {
            add(object);
            embedded_in(object)
                .iter()
                .for_each(|made| add(&made.object));
        }
        needs
    }

    pub fn of_rules<'a>(rules: impl IntoIterator<Item = &'a Targeted<'a>>, kinds: &Kinds) -> Self {
        let mut needs = Self::default();
        rules
            .into_iter()
            .for_each(|rule| needs.add_rule(rule, kinds));
        needs
    }

    fn add_annotated_kind(&mut self, kind: Reference) {
        let revisions = REVISIONS
            .iter()
            .find(|(workload, _)| kind.group() == "apps" && kind.kind == *workload);
        if let Some((_, revision)) = revisions {
            self.add_target(Reference::new("apps/v1", revision, "", ""), &WRITES, false);
        }
        self.add_target(kind, &WRITES, true);
    }

    fn add_rule(&mut self, rule: &Targeted<'_>, kinds: &Kinds) {
        let may_be_namespaced = rule
            .kinds
            .iter()
            .any(|each| kinds.stated_scope(&each.kind) != Some(false));
        if may_be_namespaced && !rule.namespace_labels.0.is_empty() {
            self.reads.insert(Read {
                kind: Reference::new("v1", "Namespace", "", ""),
                namespace: Some(String::new()),
                name: rule.only_namespace().map(str::to_owned),
            });
        }
        for each in &rule.kinds {
            self.add_target(each.kind.clone(), &each.operations, rule.patches());
        }
        for (field, source) in rule.rule.templates() {
            self.add_template(source, &rule.place.under(&field));
        }
        for (index, source) in rule.rule.source_object_refs.iter().enumerate() {
            let read = Read::of_source(source, rule.only_namespace(), rule.only_name());
            self.add_read(read, "source", || {
                rule.place.child("sourceObjectRefs").child(index).location()
            });
        }
    }

    fn add_target(&mut self, kind: Reference, operations: &[Operation], is_patched: bool) {
        let target = self.targets.entry(kind).or_default();
        target
            .operations
            .extend(operations.iter().map(|each| each.as_str()));
        target.is_patched |= is_patched;
    }

    /// The template is known to parse.
    fn add_template(&mut self, source: &str, place: &Place) {
        let Ok(template) = parse_template(source, &Budget::new()) else {
            return;
        };
        for lookup in lookups(&template) {
            let location = || place.in_template(Some(lookup.position));
            match lookup.read {
                Some(read) => self.add_read(read, lookup.function, location),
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
             name each kind that it may read in lookups.kinds"
        );
        self.warnings
            .push(Diagnostic::warning(message).at(location));
        self.has_unknown_reads = true;
    }
}
