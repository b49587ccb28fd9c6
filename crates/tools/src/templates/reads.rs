//! Finds what a template reads, without rendering it.

use inlay_budget::Budget;
use inlay_kubernetes::GroupVersionKind;
use inlay_kubernetes::names::is_object_name;
use inlay_policy::settings::{Lookups, SourceRef};
use inlay_template::{Call, Position, Template};
use serde_json::Value;

use super::definitions::Definitions;
use super::outline::{Outline, keyword};
use crate::input::Place;
use crate::objects::fields::Fields;
use crate::output::diagnostic::Location;

const CONFIG_DIGEST: &str = "configDigest";
/// The functions that read, each with the kind that it implies. Text given to `tpl` may call any.
const READERS: [(&str, Option<&str>); 6] = [
    ("lookup", None),
    ("fromConfigMap", Some("ConfigMap")),
    ("fromSecret", Some("Secret")),
    ("tpl", None),
    (CONFIG_DIGEST, Some("ConfigMap")),
    (CONFIG_DIGEST, Some("Secret")),
];

/// A get, or with an empty name a list. `None` is a part that is known only at admission.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Read {
    pub kind: GroupVersionKind,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub has_selector: bool,
}

/// A call of a function that reads.
pub(crate) struct Lookup {
    pub function: &'static str,
    pub position: Position,
    /// Whether the call stands in a shared definition, and not in the template itself.
    pub is_shared: bool,
    /// `None` if even the kind is known only at admission.
    pub read: Option<Read>,
}

/// The reads of a template, and of the shared definitions that it may call.
pub(crate) fn lookups(template: Template, definitions: &Definitions) -> Vec<Lookup> {
    let template = template.with_library(&definitions.library);
    let mut found = reachable_lookups(&template);
    let mut included = reachable_calls(&template, "include").into_iter();
    if included.any(|(call, _)| !matches!(call.arguments.first(), Some(Some(_)))) {
        // A computed name may be that of any definition.
        found.retain(|lookup| !lookup.is_shared);
        found.extend(shared_lookups(definitions));
    }
    found
}

/// The template with the object's namespace and name as literals, so that more reads are known.
pub(crate) fn with_own_names(source: &str, object: &Value) -> String {
    let (outline, mut text, mut copied) = (Outline::of(source), String::new(), 0);
    for action in &outline.actions {
        let before = action.range.start.checked_sub(1);
        let blocks = before.map_or(&[][..], |offset| outline.blocks_at(offset));
        let mut openers = blocks.iter().map(|opener| keyword(opener));
        let has_root_dot = openers.clone().all(|opener| opener == "if");
        let has_root_variable = !openers.any(|opener| matches!(opener, "define" | "block"));
        let mut offset = action.code_start;
        for operand in action.code.split([' ', '\t', '\n', '(', ')', '|']) {
            let path = match operand.strip_prefix('$') {
                Some(path) => Some(path).filter(|_| has_root_variable),
                None => Some(operand).filter(|_| has_root_dot),
            };
            let value = match path {
                Some(".metadata.namespace") => object.namespace(),
                Some(".metadata.name") => object.name(),
                _ => "",
            };
            let head = source.get(..offset).unwrap_or_default();
            // After a parenthesis it is a field of something else.
            if is_object_name(value) && !head.ends_with(')') && !action.is_in_string(offset) {
                text.push_str(head.get(copied..).unwrap_or_default());
                text.push_str(&format!("\"{value}\""));
                copied = offset + operand.len();
            }
            offset += operand.len() + 1;
        }
    }
    text + source.get(copied..).unwrap_or_default()
}

/// The reads of all the shared definitions.
pub(crate) fn shared_lookups(definitions: &Definitions) -> Vec<Lookup> {
    definitions
        .caller_of_all()
        .iter()
        .flat_map(reachable_lookups)
        .collect()
}

fn reachable_lookups(template: &Template) -> Vec<Lookup> {
    let found = READERS.into_iter().flat_map(|(function, implied_kind)| {
        let calls = reachable_calls(template, function).into_iter();
        calls.map(move |(call, is_shared)| Lookup {
            function,
            position: call.position,
            is_shared,
            read: Read::of_call(call, implied_kind).filter(|_| function != "tpl"),
        })
    });
    found.collect()
}

/// The definitions have been checked with the settings, and have no limit to meet here.
fn reachable_calls(template: &Template, function: &str) -> Vec<(Call, bool)> {
    template
        .reachable_calls(function, &Budget::times(usize::MAX))
        .unwrap_or_default()
}

impl Lookup {
    /// Sets the namespace of a `configDigest` read, which is always the object's own.
    pub fn in_namespace(mut self, namespace: Option<&str>) -> Self {
        if let Some(read) = self
            .read
            .as_mut()
            .filter(|_| self.function == CONFIG_DIGEST)
        {
            read.namespace = namespace.filter(|it| !it.is_empty()).map(str::to_owned);
        }
        self
    }

    /// `place` is that of the template.
    pub fn location(&self, place: &Place, definitions: &Definitions) -> Location {
        let shared = self
            .is_shared
            .then(|| definitions.locate(self.position))
            .flatten();
        shared.unwrap_or_else(|| place.in_template(Some(self.position)))
    }
}

impl Read {
    /// Any object of the kind.
    pub fn of_kind(kind: GroupVersionKind) -> Self {
        Self {
            kind,
            namespace: None,
            name: None,
            has_selector: false,
        }
    }

    fn of_call(call: Call, implied_kind: Option<&str>) -> Option<Self> {
        let mut arguments = call.arguments.into_iter();
        let mut next = || arguments.next().flatten();
        let kind = match implied_kind {
            Some(kind) => GroupVersionKind::new("v1", kind),
            None => GroupVersionKind::new(&next()?, &next()?),
        };
        let (namespace, name) = (next(), next());
        Some(Self {
            kind,
            namespace,
            name,
            has_selector: arguments.next().is_some(),
        })
    }

    /// A source is often named after its target, whose namespace and name the rule may fix.
    pub fn of_source(source: &SourceRef, namespace: Option<&str>, name: Option<&str>) -> Self {
        let literal = |text: &str| match text.split_whitespace().collect::<String>().as_str() {
            "{{.metadata.namespace}}" => namespace.map(str::to_owned),
            "{{.metadata.name}}" => name.map(str::to_owned),
            _ => (!text.contains("{{")).then(|| text.trim().to_owned()),
        };
        Self {
            kind: GroupVersionKind::new(&source.api_version, &source.kind),
            namespace: literal(&source.namespace),
            name: literal(&source.name),
            has_selector: false,
        }
    }

    pub fn is_list(&self) -> bool {
        self.name.as_deref() == Some("")
    }

    /// Whether `lookups.public` covers it. `if_unknown` is the answer for a part that is not known.
    pub fn is_public(&self, lookups: &Lookups, if_unknown: bool) -> bool {
        let covers = |listed: &Option<String>, read: &Option<String>| {
            listed.is_none() || listed == read || (read.is_none() && if_unknown)
        };
        lookups.public.iter().any(|entry| {
            entry.kind == self.kind.kind
                && entry.api_version == self.kind.api_version()
                && covers(&entry.namespace, &self.namespace)
                && covers(&entry.name, &self.name)
        })
    }
}
