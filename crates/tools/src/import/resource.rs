//! Turns the patches of one resource into rules with names of their own.

use std::collections::BTreeSet;

use inlay_policy::settings::Settings;
use inlay_policy::{Origin, Problem};
use serde_json::{Value, json};

use super::locker::without_the_target;
use super::{locked, rule};
use crate::checks::RuleChecker;
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::Diagnostic;
use crate::policy::LocatedRule;

pub(super) const GROUP: &str = "redhatcop.redhat.io";

/// The rules made so far, and what was found on the way.
pub(crate) struct Converter<'a> {
    pub rules: Vec<Value>,
    pub findings: Vec<Diagnostic>,
    names: BTreeSet<String>,
    kinds: &'a Kinds,
}

impl<'a> Converter<'a> {
    pub fn new(kinds: &'a Kinds) -> Self {
        Self {
            rules: Vec::new(),
            findings: Vec::new(),
            names: BTreeSet::new(),
            kinds,
        }
    }

    /// A patch that cannot work gives errors and no rule.
    pub fn add(&mut self, resource: &Document) {
        let title = resource.value.title();
        self.findings
            .extend(losses(resource).into_iter().map(|loss| loss.about(&title)));
        for (id, entry) in entries(resource) {
            let name = unique_name(&resource.value, &id, &self.names);
            let (mut rule, mut findings) = rule::convert(&name, &entry);
            findings.extend(self.check(&rule, &entry, is_locker(resource)));
            let mut subject = format!("{title}, patch {id}");
            if findings.iter().any(Diagnostic::is_error) {
                findings.retain(Diagnostic::is_error);
                subject.push_str(": left out");
            } else {
                if let Some(Value::String(source)) = rule
                    .get_mut("patchTemplate")
                    .filter(|_| is_locker(resource))
                {
                    *source = without_the_target(source);
                }
                self.rules.push(rule);
                self.names.insert(name);
            }
            self.findings
                .extend(findings.into_iter().map(|each| each.about(&subject)));
        }
        let resources = resource
            .child("spec")
            .and_then(|spec| spec.child("resources"));
        for (entry, number) in resources.iter().flat_map(Document::children).zip(1..) {
            self.add_locked(resource, &entry, &format!("{title}, resource {number}"));
        }
    }

    fn add_locked(&mut self, locker: &Document, entry: &Document, subject: &str) {
        let stem = locked::name(&locker.value, &entry.value);
        let numbered = (2..).map(|number: usize| format!("{stem}-{number}"));
        let mut names = [stem.clone()].into_iter().chain(numbered);
        let name = names
            .find(|it| !self.names.contains(it))
            .unwrap_or_default();
        let (rule, mut findings) = locked::convert(&name, entry, self.kinds);
        findings.extend(self.check(&rule, entry, false));
        let mut subject = subject.to_owned();
        if findings.iter().any(Diagnostic::is_error) {
            findings.retain(Diagnostic::is_error);
            subject.push_str(": left out");
        } else {
            self.rules.push(rule);
            self.names.insert(name);
        }
        self.findings
            .extend(findings.into_iter().map(|each| each.about(&subject)));
    }

    /// A rule's fields have the names of the patch's, so each finding has its place in `entry`.
    fn check(&self, json: &Value, entry: &Document, is_locker: bool) -> Vec<Diagnostic> {
        let checker = RuleChecker {
            is_target_first_source: !is_locker,
            ..RuleChecker::new(self.kinds, None)
        };
        match Settings::from_json(&json!({"rules": [json]}).to_string()) {
            Ok(settings) => {
                let rules = settings
                    .rules
                    .iter()
                    .map(|rule| LocatedRule::new(&settings, rule, json, &entry.place));
                rules.flat_map(|rule| checker.check(&rule)).collect()
            }
            Err(problems) => problems
                .iter()
                .map(|problem| refusal(problem, entry))
                .collect(),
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
    let is_idle =
        entries(resource).is_empty() && resource.value.items("/spec/resources").is_empty();
    let idle = is_idle.then(|| resource.warning("it has no patches, so it gives no rule"));
    [account, idle].into_iter().flatten().collect()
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
fn refusal(problem: &Problem, entry: &Document) -> Diagnostic {
    let field = match &problem.origin {
        Origin::Rule { field, .. } => field.as_str(),
        _ => "",
    };
    let error = Diagnostic::error(&problem.message)
        .at(entry.place.under(field).in_template(problem.position));
    if field.is_empty() {
        error
    } else {
        error.about(field)
    }
}
