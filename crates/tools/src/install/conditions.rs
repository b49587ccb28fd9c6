//! Writes the `matchConditions` that spare a policy the requests it would not act on.
//!
//! They repeat in CEL what `Target` decides. `cluster-tests/narrow.bats` checks that both agree.

use std::collections::{BTreeMap, BTreeSet};

use inlay_json::pointer;
use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{GroupVersionKind, Operation};
use inlay_patch::is_built_in_group;
use inlay_policy::settings::{Annotations, Implied, RULES_RECEIPT, TargetKind};
use serde_json::{Value, json};

use super::cel::{Path, USER, all, any, matches_any, negated_if, one_of, quoted};
use super::pod_updates;
use crate::objects::fields::NAMESPACE_NAME_LABEL;
use crate::objects::kinds::{Kinds, overlaps};
use crate::policy::LocatedRule;
use crate::policy::webhook::{WITH_RECEIPT, WITHOUT_RECEIPT};

/// The API server parses expressions of up to 100,000 characters.
const LONGEST_EXPRESSION: usize = 90_000;
const NAMESPACE: &str = "(has(request.namespace) ? request.namespace : '')";
const IS_A_NAMESPACE: &str = "(request.kind.group == '' && request.kind.kind == 'Namespace')";

/// Tests that must all hold.
pub(super) type Clause = Vec<String>;

/// Requests that carry a patch or a receipt, or that take one away.
pub(super) fn annotated(keys: &Annotations) -> Value {
    let [patch, receipt] = [&keys.key, &keys.receipt_key()].map(|key| quoted(key));
    let sides = ["object", "oldObject"].map(|object| {
        let annotations = Path::of(object).field("metadata").field("annotations");
        let has_either =
            annotations.passes(|map| format!("({patch} in {map} || {receipt} in {map})"));
        format!("({object} != null && {has_either})")
    });
    condition("annotated", &sides.join(" || "))
}

/// Leaves out access reviews. Under a wildcard, the policy's own reviews would deadlock it.
pub(super) fn not_a_review() -> Value {
    let expression =
        "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io'])";
    condition("not-a-review", expression)
}

/// Requests that a `namespaceSelector` applies to.
pub(super) fn in_a_namespace() -> Value {
    condition(
        "in-a-namespace",
        &format!("{NAMESPACE} != '' || {IS_A_NAMESPACE}"),
    )
}

/// Updates of an object that has the rules' receipt.
pub(super) fn with_receipt() -> Value {
    condition(WITH_RECEIPT, &updates_with_receipt())
}

/// All other requests.
pub(super) fn without_receipt() -> Value {
    condition(WITHOUT_RECEIPT, &negated_if(true, updates_with_receipt()))
}

/// It looks at the stored object, which no earlier webhook can change.
fn updates_with_receipt() -> String {
    let annotations = Path::of("oldObject").field("metadata").field("annotations");
    let has_receipt = annotations.passes(|map| format!("{} in {map}", quoted(RULES_RECEIPT)));
    format!("request.operation == 'UPDATE' && oldObject != null && {has_receipt}")
}

/// Requests that meet any of the clauses. `None` if that is too long to say.
pub(super) fn any_of<'a>(clauses: impl IntoIterator<Item = &'a Clause>) -> Option<Value> {
    let mut seen = BTreeSet::new();
    // The first test is often long and the same for many rules, so it is written once.
    let mut by_first = BTreeMap::<&[String], Vec<String>>::new();
    for clause in clauses.into_iter().filter(|clause| seen.insert(*clause)) {
        let (first, rest) = clause.split_at_checked(1).unwrap_or_default();
        by_first.entry(first).or_default().push(all(rest));
    }
    let groups = by_first
        .into_iter()
        .map(|(first, rests)| format!("({} && (\n{}))", all(first), rests.join("\n|| ")));
    let expression = Vec::from_iter(groups).join("\n|| ");
    (expression.len() <= LONGEST_EXPRESSION).then(|| condition("some-rule-matches", &expression))
}

/// The requests that a rule can match, leaving aside the labels of their namespace.
pub(super) fn clauses(rule: &LocatedRule<'_>, kinds: &Kinds) -> Vec<Clause> {
    let sides = [(false, "object"), (true, "oldObject")].into_iter();
    let clauses = sides.filter_map(|(is_delete, object)| {
        let targets = rule.kinds.iter().filter_map(|target| {
            let operations = target
                .operations
                .iter()
                .filter(|each| (**each == Operation::Delete) == is_delete);
            let operations: BTreeSet<&str> = operations.map(|each| each.as_str()).collect();
            let tests = [
                vec![one_of("request.operation", operations.iter().copied())],
                match operations.contains("UPDATE") && runs_if_stored_matches(rule, target) {
                    true => selector_tests_of_either(rule, target),
                    false => selector_tests(rule, target, object),
                },
                owner_tests(target),
            ];
            (!operations.is_empty()).then(|| (target, tests.concat()))
        });
        let tests = [
            of_targets(rule, targets, kinds)?,
            request_tests(rule),
            namespace_name_tests(rule),
            name_tests(rule, object),
        ];
        Some(tests.concat())
    });
    clauses.chain(implied_clauses(rule, kinds)).collect()
}

/// Whether the rule also runs if only the stored object matches, as when a label is dropped.
fn runs_if_stored_matches(rule: &LocatedRule<'_>, target: &TargetKind) -> bool {
    rule.rule.validate.is_some() || overlaps(&target.kind, "", "Pod")
}

/// The requests that reach a rule although it does not name them.
fn implied_clauses(rule: &LocatedRule<'_>, kinds: &Kinds) -> Vec<Clause> {
    let (of_parents, of_pods): (Vec<&Implied>, Vec<_>) =
        rule.implied.iter().partition(|each| each.reads_parent());
    let is_request = |implied: &Implied| {
        let operation = one_of("request.operation", [implied.operation.as_str()]);
        let resource = kind_tests(true, &[&implied.kind], kinds);
        all(&[
            resource,
            vec![operation, subresource_test(implied.subresource)],
        ]
        .concat())
    };
    // A Scale and an Eviction have the name of their object, but not its labels.
    let mut heads = Vec::from_iter(of_parents.into_iter().map(|each| vec![is_request(each)]));
    let mut targets = rule.kinds.iter();
    let pod = targets.find(|it| it.pod_template.is_none() && overlaps(&it.kind, "", "Pod"));
    if let Some(pod) = pod.filter(|_| !of_pods.is_empty()) {
        let matters = [
            any(of_pods.into_iter().map(is_request).collect()),
            pod_updates::is_by_a_user(),
            pod_updates::changes_any(rule.pod_fields.iter().copied()),
        ];
        heads.push([vec![all(&matters)], selector_tests_of_either(rule, pod)].concat());
    }
    let tail = [
        exclusion_tests(rule),
        namespace_name_tests(rule),
        name_tests(rule, "object"),
    ];
    let clauses = heads.into_iter().map(|head| [head, tail.concat()].concat());
    clauses.collect()
}

/// The updates in which a rule may have something to take back, whatever its selectors say.
pub(super) fn receipt_clauses(rule: &LocatedRule<'_>, kinds: &Kinds) -> Vec<Clause> {
    let selectors = [&rule.labels, &rule.annotations, &rule.namespace_labels];
    if selectors.iter().all(|selector| selector.0.is_empty()) {
        return Vec::new();
    }
    let keepers = rule.kinds.iter().filter(|it| it.keeps_receipt(rule.rule));
    let targets = keepers.map(|target| (target, owner_tests(target)));
    let clause = of_targets(rule, targets, kinds).map(|of_targets| {
        let tests = [
            vec![updates_with_receipt()],
            of_targets,
            request_tests(rule),
            name_tests(rule, "object"),
        ];
        tests.concat()
    });
    Vec::from_iter(clause)
}

/// Requests for any of the targets that pass its tests. `None` if there is no target.
fn of_targets<'a>(
    rule: &LocatedRule<'_>,
    targets: impl Iterator<Item = (&'a TargetKind, Clause)>,
    kinds: &Kinds,
) -> Option<Clause> {
    // Kinds that are tested alike share their tests, or a rule for pod templates would have eight copies.
    let mut alike = BTreeMap::<Clause, Vec<&GroupVersionKind>>::new();
    for (target, tests) in targets {
        alike.entry(tests).or_default().push(&target.kind);
    }
    // A request for a subresource may have a kind of its own, such as Scale.
    let is_by_plural = !rule.target.subresource().is_empty();
    let alternatives = alike
        .into_iter()
        .map(|(tests, of_kinds)| [kind_tests(is_by_plural, &of_kinds, kinds), tests].concat());
    match Vec::from_iter(alternatives).as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(vec![any(several.iter().map(|tests| all(tests)).collect())]),
    }
}

/// The version is left out: the API server converts a request to the one that the webhook lists.
fn kind_tests(is_by_plural: bool, of_kinds: &[&GroupVersionKind], kinds: &Kinds) -> Clause {
    let mut by_group = BTreeMap::<&str, BTreeSet<String>>::new();
    for kind in of_kinds {
        let name = if is_by_plural {
            kinds.plural(kind)
        } else {
            kind.kind.clone()
        };
        by_group.entry(&kind.group).or_default().insert(name);
    }
    let field = if is_by_plural { "resource" } else { "kind" };
    let groups = by_group.into_iter().map(|(group, names)| {
        let of_group = (group != ANY).then(|| one_of(&format!("request.{field}.group"), [group]));
        let of_name = (!names.contains(ANY)).then(|| {
            one_of(
                &format!("request.{field}.{field}"),
                names.iter().map(String::as_str),
            )
        });
        Clause::from_iter(of_group.into_iter().chain(of_name))
    });
    match Vec::from_iter(groups).as_slice() {
        [only] => only.clone(),
        several => vec![any(several.iter().map(|tests| all(tests)).collect())],
    }
}

fn request_tests(rule: &LocatedRule<'_>) -> Clause {
    let subresource = subresource_test(rule.target.subresource());
    [vec![subresource], exclusion_tests(rule)].concat()
}

fn subresource_test(subresource: &str) -> String {
    match subresource {
        "" => "!has(request.subResource)".to_owned(),
        name => Path::of("request")
            .field("subResource")
            .passes(|field| one_of(field, [name])),
    }
}

/// The rule's namespace, and the namespaces and requesters that it excludes.
fn exclusion_tests(rule: &LocatedRule<'_>) -> Clause {
    let (target, exclude) = (&rule.rule.target_object_ref, &rule.rule.exclude);
    let mut tests = Clause::new();
    if !target.namespace.is_empty() {
        tests.push(is_in_namespace(std::slice::from_ref(&target.namespace)));
    }
    if !exclude.namespaces.is_empty() {
        tests.push(negated_if(true, is_in_namespace(&exclude.namespaces)));
    }
    if !exclude.users.is_empty() {
        tests.push(negated_if(
            true,
            matches_any(USER, exclude.users.iter().map(String::as_str)),
        ));
    }
    if !exclude.groups.is_empty() {
        let is_excluded = matches_any("group", exclude.groups.iter().map(String::as_str));
        tests.push(format!("!(has(request.userInfo.groups) && request.userInfo.groups.exists(group, {is_excluded}))"));
    }
    tests
}

/// What the `namespaceSelector` says of a namespace's name.
fn namespace_name_tests(rule: &LocatedRule<'_>) -> Clause {
    let by_name = rule
        .namespace_labels
        .0
        .iter()
        .filter(|each| each.key == NAMESPACE_NAME_LABEL && !each.values.is_empty());
    let tests = by_name.map(|each| {
        let is_listed = one_of(NAMESPACE, each.values.iter().map(String::as_str));
        format!(
            "({NAMESPACE} == '' || {IS_A_NAMESPACE} || {})",
            negated_if(each.is_negated, is_listed)
        )
    });
    tests.collect()
}

/// No wildcard matches the empty namespace of a cluster-scoped object.
fn is_in_namespace(patterns: &[String]) -> String {
    let patterns = patterns.iter().map(String::as_str);
    let is_any = |pattern: &str| !pattern.is_empty() && pattern.trim_matches('*').is_empty();
    match (
        patterns.clone().any(is_any),
        patterns.clone().any(str::is_empty),
    ) {
        (false, _) => matches_any(NAMESPACE, patterns),
        (true, false) => format!("{NAMESPACE} != ''"),
        (true, true) => "true".to_owned(),
    }
}

fn name_tests(rule: &LocatedRule<'_>, object: &str) -> Clause {
    let (wanted, excluded) = (&rule.rule.target_object_ref.name, &rule.rule.exclude.names);
    let metadata = Path::of(object).field("metadata");
    // Only a wildcard can match the part of a name that is yet to be generated.
    let generated = match excluded
        .iter()
        .chain([wanted])
        .any(|pattern| pattern.contains(ANY))
    {
        true => format!(
            "{} + {}",
            metadata.field("generateName").or("''"),
            quoted("\0")
        ),
        false => quoted("\0"),
    };
    let name = metadata.field("name").or(&generated);
    let is_wanted = (!wanted.is_empty()).then(|| matches_any(&name, [wanted.as_str()]));
    let is_not_excluded = (!excluded.is_empty()).then(|| {
        negated_if(
            true,
            matches_any(&name, excluded.iter().map(String::as_str)),
        )
    });
    is_wanted.into_iter().chain(is_not_excluded).collect()
}

/// The selectors hold for the sent object, or for the stored one.
fn selector_tests_of_either(rule: &LocatedRule<'_>, target: &TargetKind) -> Clause {
    let [sent, stored] = ["object", "oldObject"].map(|it| selector_tests(rule, target, it));
    let either = format!(
        "({} || (oldObject != null && {}))",
        all(&sent),
        all(&stored)
    );
    Clause::from_iter((!sent.is_empty()).then_some(either))
}

/// The selectors, which for a pod template see its own labels.
fn selector_tests(rule: &LocatedRule<'_>, target: &TargetKind, object: &str) -> Clause {
    let mut selected = Path::of(object);
    if let Some(template) = &target.pod_template {
        if !is_built_in_group(&target.kind.group) {
            selected = selected.nullable();
        }
        selected = pointer::tokens(template).fold(selected, |path, field| path.field(&field));
    }
    let [labels, annotations] =
        ["labels", "annotations"].map(|map| selected.field("metadata").field(map));
    let mut tests = Clause::from_iter(rule.labels.0.iter().map(|each| labels.meets(each)));
    tests.extend(
        rule.annotations
            .0
            .iter()
            .map(|each| annotations.meets(each)),
    );
    if overlaps(&target.kind, "", "Namespace") {
        let own_labels = rule.namespace_labels.0.iter();
        tests.extend(
            own_labels.map(|each| format!("(!{IS_A_NAMESPACE} || {})", labels.meets(each))),
        );
    }
    tests
}

/// Leaves out objects that a controller owns, if the rule leaves those to their controller.
fn owner_tests(target: &TargetKind) -> Clause {
    let mut tests = Clause::new();
    if target.pod_template.is_some() && target.leaves_to_controller(&target.kind, Some(ANY)) {
        let [is_owned, was_owned] = ["object", "oldObject"].map(|object| {
            let owners = Path::of(object).field("metadata").field("ownerReferences");
            let has_controller = owners.passes(|list| {
                format!("{list}.exists(owner, has(owner.controller) && owner.controller)")
            });
            format!("({object} == null || {has_controller})")
        });
        tests.push(format!("!({is_owned} && {was_owned})"));
    }
    tests
}

fn condition(name: &str, expression: &str) -> Value {
    json!({"name": name, "expression": expression})
}
