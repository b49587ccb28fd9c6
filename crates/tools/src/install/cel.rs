//! Writes the `matchConditions` that keep from a policy what it would leave alone.
//!
//! A condition that fails to evaluate refuses the request, so every field is tested with `has`
//! before it is read.

use std::collections::BTreeSet;

use inlay_policy::Operation;
use inlay_policy::settings::Annotations;
use serde_json::{Value, json};

use crate::fields::NAMESPACE_NAME_LABEL;
use crate::policy::target::{TargetKind, Targeted, WILDCARD};
use crate::selector::{Requirement, Selector};

/// The API server parses expressions of up to 100,000 characters.
const LONGEST_EXPRESSION: usize = 90_000;
const NAMESPACE: &str = "(has(request.namespace) ? request.namespace : '')";
const USER: &str = "(has(request.userInfo.username) ? request.userInfo.username : '')";
const IS_A_NAMESPACE: &str = "(request.kind.group == '' && request.kind.kind == 'Namespace')";

/// Tests that must all hold.
pub(super) type Clause = Vec<String>;

/// Requests that carry a patch or a receipt, or that take one away.
pub(super) fn annotated(keys: &Annotations) -> Value {
    let [patch, receipt] = [&keys.key, &keys.receipt_key()].map(|key| quoted(key));
    let sides = ["object", "oldObject"].map(|object| {
        let map = format!("{object}.metadata.annotations");
        format!("({object} != null && has({object}.metadata) && has({map}) && ({patch} in {map} || {receipt} in {map}))")
    });
    condition("annotated", &sides.join(" || "))
}

/// Under a wildcard, the policy's own access reviews would come back to it and wait for each other.
pub(super) fn not_a_review() -> Value {
    let expression =
        "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])";
    condition("not-a-review", expression)
}

/// Requests that a `namespaceSelector` has a say in.
pub(super) fn in_a_namespace() -> Value {
    condition(
        "in-a-namespace",
        &format!("{NAMESPACE} != '' || {IS_A_NAMESPACE}"),
    )
}

/// Requests that meet any of the clauses. `None` if that is too long to say.
pub(super) fn any_of<'a>(clauses: impl IntoIterator<Item = &'a Clause>) -> Option<Value> {
    let mut seen = BTreeSet::new();
    let distinct = clauses.into_iter().filter(|clause| seen.insert(*clause));
    let alternatives: Vec<String> = distinct
        .map(|clause| match clause.as_slice() {
            [] => "true".to_owned(),
            tests => format!("({})", tests.join(" && ")),
        })
        .collect();
    let expression = alternatives.join("\n|| ");
    (expression.len() <= LONGEST_EXPRESSION).then(|| condition("some-rule-matches", &expression))
}

/// The requests that a rule can match, leaving aside the labels of their namespace.
pub(super) fn clauses(rule: &Targeted<'_>) -> Vec<Clause> {
    let mut clauses = Vec::new();
    for kind in &rule.kinds {
        let (deletes, writes): (Vec<Operation>, Vec<Operation>) = kind
            .operations
            .iter()
            .partition(|each| **each == Operation::Delete);
        for (operations, object) in [(writes, "object"), (deletes, "oldObject")] {
            if !operations.is_empty() {
                let tests = [
                    request_tests(rule, kind, &operations),
                    object_tests(rule, kind, object),
                ];
                clauses.push(tests.concat());
            }
        }
    }
    clauses
}

fn request_tests(rule: &Targeted<'_>, kind: &TargetKind, operations: &[Operation]) -> Vec<String> {
    // The version is left out: the API server converts a request to the one that the webhook lists.
    let identity = [("group", kind.group()), ("kind", &kind.kind.kind)].into_iter();
    let identity = identity.filter(|(_, wanted)| *wanted != WILDCARD);
    let mut tests: Vec<String> = identity
        .map(|(part, wanted)| format!("request.kind.{part} == {}", quoted(wanted)))
        .collect();
    let operations: BTreeSet<&str> = operations.iter().map(|each| each.as_str()).collect();
    tests.push(one_of("request.operation", operations));
    if !rule.namespace.is_empty() {
        tests.push(matches_any(NAMESPACE, [rule.namespace]));
    }
    let exclude = &rule.rule.exclude;
    for (subject, patterns) in [(NAMESPACE, &exclude.namespaces), (USER, &exclude.users)] {
        if !patterns.is_empty() {
            tests.push(format!(
                "!({})",
                matches_any(subject, patterns.iter().map(String::as_str))
            ));
        }
    }
    if !exclude.groups.is_empty() {
        let is_excluded = matches_any("group", exclude.groups.iter().map(String::as_str));
        tests.push(format!("!(has(request.userInfo.groups) && request.userInfo.groups.exists(group, {is_excluded}))"));
    }
    if !kind.overlaps("", "Namespace") {
        let by_name = rule
            .namespace_labels
            .0
            .iter()
            .filter(|each| each.key == NAMESPACE_NAME_LABEL);
        tests.extend(by_name.filter(|each| !each.values.is_empty()).map(|each| {
            let is_listed = one_of(NAMESPACE, each.values.iter().map(String::as_str));
            format!(
                "({NAMESPACE} == '' || {})",
                negated_if(each.is_negated, is_listed)
            )
        }));
    }
    tests
}

fn object_tests(rule: &Targeted<'_>, kind: &TargetKind, object: &str) -> Vec<String> {
    let mut tests = Vec::new();
    if !rule.name.is_empty() {
        tests.push(matches_any(&name_of(object), [rule.name]));
    }
    let selects = |selector: &Selector, map| -> Vec<String> {
        selector
            .0
            .iter()
            .map(|each| holds(each, &[object, "metadata", map]))
            .collect()
    };
    tests.extend(selects(&rule.labels, "labels"));
    tests.extend(selects(&rule.annotations, "annotations"));
    if kind.overlaps("", "Namespace") {
        let own_labels = selects(&rule.namespace_labels, "labels").into_iter();
        tests.extend(own_labels.map(|test| format!("(!{IS_A_NAMESPACE} || {test})")));
    }
    tests
}

fn name_of(object: &str) -> String {
    format!(
        "({} ? {object}.metadata.name : '')",
        present(&[object, "metadata", "name"])
    )
}

fn holds(requirement: &Requirement, map: &[&str]) -> String {
    let (key, path) = (quoted(&requirement.key), map.join("."));
    let mut test = format!("{} && {key} in {path}", present(map));
    if !requirement.values.is_empty() {
        let values = requirement.values.iter().map(String::as_str);
        test = format!("{test} && {}", one_of(&format!("{path}[{key}]"), values));
    }
    negated_if(requirement.is_negated, test)
}

/// Whether each field on the way exists. The first step is a variable.
fn present(path: &[&str]) -> String {
    let prefixes = (2..=path.len()).filter_map(|length| path.get(..length));
    let tests: Vec<String> = prefixes
        .map(|prefix| format!("has({})", prefix.join(".")))
        .collect();
    tests.join(" && ")
}

fn matches_any<'a>(subject: &str, patterns: impl IntoIterator<Item = &'a str>) -> String {
    one_of(subject, patterns)
}

fn one_of<'a>(subject: &str, values: impl IntoIterator<Item = &'a str>) -> String {
    match Vec::from_iter(values.into_iter().map(quoted)).as_slice() {
        [only] => format!("{subject} == {only}"),
        several => format!("{subject} in [{}]", several.join(", ")),
    }
}

fn negated_if(is_negated: bool, test: String) -> String {
    if is_negated {
        format!("!({test})")
    } else {
        test
    }
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}

fn condition(name: &str, expression: &str) -> Value {
    json!({"name": name, "expression": expression})
}
