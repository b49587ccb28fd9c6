//! Finds what a template reads, without rendering it.

use inlay_policy::Reference;
use inlay_policy::settings::{Lookups, SourceRef};
use inlay_template::{Call, Position, Template};

/// The functions that read, each with the kind that it implies.
const READERS: [(&str, Option<&str>); 3] = [
    ("lookup", None),
    ("fromConfigMap", Some("ConfigMap")),
    ("fromSecret", Some("Secret")),
];

/// A get, or with an empty name a list. `None` is a part that is known only at admission.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Read {
    pub kind: Reference,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

/// A call of a function that reads.
pub(crate) struct Lookup {
    pub function: &'static str,
    pub position: Position,
    /// `None` if even the kind is known only at admission.
    pub read: Option<Read>,
}

/// The calls of `lookup`, `fromConfigMap`, `fromSecret` and `tpl`, whose text may call any of them.
pub(crate) fn lookups(template: &Template) -> Vec<Lookup> {
    let direct = READERS.into_iter().flat_map(|(function, implied_kind)| {
        template
            .calls(function)
            .into_iter()
            .map(move |call| Lookup {
                function,
                position: call.position,
                read: Read::of_call(call, implied_kind),
            })
    });
    let hidden = template.calls("tpl").into_iter().map(|call| Lookup {
        function: "tpl",
        position: call.position,
        read: None,
    });
    direct.chain(hidden).collect()
}

impl Read {
    /// Any object of the kind.
    pub fn of_kind(kind: Reference) -> Self {
        Self {
            kind,
            namespace: None,
            name: None,
        }
    }

    fn of_call(call: Call, implied_kind: Option<&str>) -> Option<Self> {
        let mut arguments = call.arguments.into_iter();
        let mut next = || arguments.next().flatten();
        let kind = match implied_kind {
            Some(kind) => Reference::new("v1", kind, "", ""),
            None => Reference::new(&next()?, &next()?, "", ""),
        };
        let (namespace, name) = (next(), next());
        Some(Self {
            kind,
            namespace,
            name,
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
            kind: Reference::new(&source.api_version, &source.kind, "", ""),
            namespace: literal(&source.namespace),
            name: literal(&source.name),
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
            (&entry.api_version, &entry.kind) == (&self.kind.api_version, &self.kind.kind)
                && covers(&entry.namespace, &self.namespace)
                && covers(&entry.name, &self.name)
        })
    }
}
