//! Finds what templates patch and read, without rendering them.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_policy::settings::{Rule, SourceRef, TargetRef};
use inlay_policy::{Operation, Reference, parse_template};
use inlay_template::Call;
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Location};
use crate::fields::{Fields, kind_of};
use crate::input::{Document, Place};
use crate::kinds::Kinds;
use crate::policy::Policy;

/// The functions that read, each with the kind that it implies.
const READERS: [(&str, Option<&str>); 3] = [
    ("lookup", None),
    ("fromConfigMap", Some("ConfigMap")),
    ("fromSecret", Some("Secret")),
];
const ADVICE: &str = "name each kind that it may read in lookups.kinds";

/// What the annotations, or the rules, need of the cluster.
#[derive(Default)]
pub struct Needs {
    /// The kinds that the policy must be sent.
    pub targets: BTreeMap<Reference, Target>,
    pub reads: BTreeSet<Read>,
    /// Whether some read's kind is known only at admission.
    pub is_open: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct Target {
    pub operations: BTreeSet<&'static str>,
    /// Whether it is patched, and not only checked.
    pub is_patched: bool,
}

/// A get, or with an empty name a list. `None` is a part that is known only at admission.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    pub kind: Reference,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

impl Read {
    pub fn is_list(&self) -> bool {
        self.name.as_deref() == Some("")
    }
}

impl Needs {
    pub fn of_annotations(objects: &[Document], policy: &Policy) -> Self {
        let (mut needs, keys) = (Self::default(), &policy.settings.annotations);
        for object in objects.iter().filter(|_| keys.enabled) {
            if let Some(source) = object.value.annotation(&keys.key).and_then(Value::as_str) {
                let kind = kind_of(&object.value.reference());
                needs.add_target(kind, &[Operation::Create, Operation::Update], true);
                needs.add_template(source, &object.place.annotation(&keys.key));
            }
        }
        needs
    }

    pub fn of_rules(policy: &Policy, kinds: &Kinds) -> Self {
        let mut needs = Self::default();
        for rule in &policy.settings.rules {
            if let Some(place) = policy.place_of_rule(&rule.name) {
                needs.add_rule(rule, place, kinds);
            }
        }
        needs
    }

    fn add_rule(&mut self, rule: &Rule, place: &Place, kinds: &Kinds) {
        let target = &rule.target_object_ref;
        let kind = Reference::new(&target.api_version, &target.kind, "", "");
        if !rule.namespace_selector.is_empty() && kinds.stated_scope(&kind) != Some(false) {
            self.reads.insert(Read {
                kind: Reference::new("v1", "Namespace", "", ""),
                namespace: Some(String::new()),
                name: Some(target.namespace.clone()).filter(|name| !name.is_empty()),
            });
        }
        let is_patched = rule.patch.is_some() || rule.patch_template.is_some();
        self.add_target(kind, rule.operations(), is_patched);
        for (field, source) in rule.templates() {
            self.add_template(source, &place.under(&field));
        }
        for (index, source) in rule.source_object_refs.iter().enumerate() {
            let location = place.child("sourceObjectRefs").child(index).location();
            self.add_read(read_of_source(source, target), "this source", location);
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
        let locate = |call: &Call| place.in_template(Some(call.position));
        for (function, implied_kind) in READERS {
            for call in template.calls(function) {
                let subject = format!("this {function}");
                match read_of_call(&call, implied_kind) {
                    Some(read) => self.add_read(read, &subject, locate(&call)),
                    None => self.add_unknown(
                        &format!("the apiVersion or kind of {subject}"),
                        locate(&call),
                    ),
                }
            }
        }
        for call in template.calls("tpl") {
            self.add_unknown("what the text given to tpl reads", locate(&call));
        }
    }

    fn add_read(&mut self, read: Read, subject: &str, location: Location) {
        let widening = match (&read.namespace, &read.name) {
            (Some(_), Some(_)) => None,
            (None, Some(_)) => Some(("namespace", "in every namespace")),
            (Some(_), None) => Some(("name", "under any name")),
            (None, None) => Some(("namespace and name", "in every namespace, under any name")),
        };
        if let Some((part, extent)) = widening {
            let kind = &read.kind.kind;
            let message = format!(
                "cannot tell the {part} of {subject} before admission, so {kind} is granted {extent}"
            );
            self.warnings
                .push(Diagnostic::warning(message).at(location));
        }
        self.reads.insert(read);
    }

    fn add_unknown(&mut self, what: &str, location: Location) {
        let message =
            format!("cannot tell {what} before admission, so nothing is granted for it; {ADVICE}");
        self.warnings
            .push(Diagnostic::warning(message).at(location));
        self.is_open = true;
    }
}

fn read_of_call(call: &Call, implied_kind: Option<&str>) -> Option<Read> {
    let mut arguments = call.arguments.iter().cloned();
    let mut next = || arguments.next().flatten();
    let kind = match implied_kind {
        Some(kind) => Reference::new("v1", kind, "", ""),
        None => Reference::new(&next()?, &next()?, "", ""),
    };
    let (namespace, name) = (next(), next());
    Some(Read {
        kind,
        namespace,
        name,
    })
}

/// A source is often named after its target, which the rule may fix.
fn read_of_source(source: &SourceRef, target: &TargetRef) -> Read {
    let literal = |text: &str| match text.split_whitespace().collect::<String>().as_str() {
        "{{.metadata.namespace}}" if !target.namespace.is_empty() => Some(target.namespace.clone()),
        "{{.metadata.name}}" if !target.name.is_empty() => Some(target.name.clone()),
        _ => (!text.contains("{{")).then(|| text.trim().to_owned()),
    };
    Read {
        kind: Reference::new(&source.api_version, &source.kind, "", ""),
        namespace: literal(&source.namespace),
        name: literal(&source.name),
    }
}
