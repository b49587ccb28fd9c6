//! Turns the patches of one resource into rules with names of their own.

use std::collections::BTreeSet;

use inlay_policy::Origin;
use inlay_policy::settings::Settings;
use serde_json::{Value, json};

use super::rule;
use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::input::Document;

pub(super) const GROUP: &str = "redhatcop.redhat.io";

/// The rules made so far, and what was found on the way.
#[derive(Default)]
pub(crate) struct Converter {
    pub rules: Vec<Value>,
    pub findings: Vec<Diagnostic>,
    names: BTreeSet<String>,
}

impl Converter {
    pub fn add(&mut self, resource: &Document) {
        let title = resource.value.title();
        self.findings
            .extend(losses(resource).into_iter().map(|loss| loss.about(&title)));
        for (id, entry) in entries(resource) {
            let name = unique_name(&resource.value, &id, &self.names);
            let (rule, mut findings) = rule::convert(&name, &entry, is_locker(resource));
            match faults(&rule, &entry) {
                Ok(()) => {
                    self.rules.push(rule);
                    self.names.insert(name);
                }
                Err(faults) => findings = faults,
            }
            let subject = format!("{title}, patch {id}");
            self.findings
                .extend(findings.into_iter().map(|each| each.about(&subject)));
        }
    }
}

pub(crate) fn is_importable(object: &Document) -> bool {
    object.value.is(GROUP, "Patch") || is_locker(object)
}

fn is_locker(resource: &Document) -> bool {
    resource.value.is(GROUP, "ResourceLocker")
}

/// The patches with their ids: a Patch has a map of them, and a ResourceLocker a list.
fn entries(resource: &Document) -> Vec<(String, Document)> {
    let Some(patches) = resource
        .child("spec")
        .and_then(|spec| spec.child("patches"))
    else {
        return Vec::new();
    };
    if let Some(map) = patches.value.as_object() {
        let entries = map
            .keys()
            .filter_map(|id| Some((id.clone(), patches.child(id)?)));
        return entries.collect();
    }
    let entries = patches.children().into_iter().zip(1..);
    let with_ids = entries.map(
        |(entry, number): (_, usize)| match entry.value.text("/id") {
            "" => (number.to_string(), entry),
            id => (id.to_owned(), entry),
        },
    );
    with_ids.collect()
}

fn losses(resource: &Document) -> Vec<Diagnostic> {
    let field = |name| resource.child("spec")?.child(name);
    let account = field("serviceAccountRef").map(|account| {
        account.warning(
            "serviceAccountRef does not carry over: rules read as the policy server, which \
             `inlay manifest` grants what they need, and patch without that account's limits",
        )
    });
    let locked = field("resources").filter(|locked| !locked.value.items("").is_empty());
    let locked = locked.map(|locked| {
        locked.warning(
            "resources do not carry over: a policy cannot create objects, so apply them with your \
             other manifests; deleting the ResourceLocker deletes them",
        )
    });
    let is_idle = entries(resource).is_empty();
    let idle = is_idle.then(|| resource.warning("it has no patches, so it gives no rule"));
    [account, locked, idle].into_iter().flatten().collect()
}

/// `RESOURCE-ID`; if that is taken, with the namespace; if that is too, with a number.
fn unique_name(resource: &Value, id: &str, taken: &BTreeSet<String>) -> String {
    let name =
        format!("{}-{id}", resource.name()).replace(|c: char| c == ',' || c.is_control(), "-");
    let long = format!("{}-{name}", resource.namespace());
    let long = long.trim_start_matches('-').to_owned();
    let numbered = (2..).map(|number: usize| format!("{long}-{number}"));
    let mut names = [name, long.clone()].into_iter().chain(numbered);
    let free = names.find(|name| !taken.contains(name));
    free.unwrap_or_default()
}

/// Why the policy would not accept a rule.
fn faults(rule: &Value, entry: &Document) -> Result<(), Vec<Diagnostic>> {
    let settings = Settings::from_json(&json!({"rules": [rule]}).to_string());
    settings.map(drop).map_err(|problems| {
        let drawn = problems.into_iter().map(|problem| {
            let field = match &problem.origin {
                Origin::Rule { field, .. } => field.as_str(),
                _ => "",
            };
            let message = match field {
                "" => format!("left out: {}", problem.message),
                field => format!("left out: {field}: {}", problem.message),
            };
            Diagnostic::error(message).at(entry.place.under(field).in_template(problem.position))
        });
        drawn.collect()
    })
}
