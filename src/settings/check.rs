//! Decodes settings and finds everything that is wrong with them, each with its place.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_patch::built_in_resource;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use inlay_json::JsonPath;
use inlay_kubernetes::wildcard::ANY;
use inlay_kubernetes::{Operation, Reference, names};

use super::annotations::Annotations;
use super::controller::Controller;
use super::document::Settings;
use super::lookups::{Lookups, TIMEOUTS_MILLISECONDS};
use super::pod_templates::PodTemplateKind;
use super::rule::{EACH_CONTAINER, FailurePolicy, Rule, RuleMode, SourceRef, TargetRef};
use crate::language::decoding::Map;
use crate::language::{Selector, check_library, check_repeats, parse_template};
use crate::problem::{Origin, Problem};

impl Settings {
    /// Reads settings from JSON, as `validate_settings` does.
    pub fn from_json(text: &str) -> Result<Self, Vec<Problem>> {
        let Map(raw) = decode::<Option<Map<Settings<&RawValue>>>>(text)
            .map_err(|(path, error)| vec![undecodable(&path, &error)])?
            .unwrap_or_default();
        let mut problems = Vec::new();
        check_annotations(&raw.annotations, &mut problems);
        check_lookups(&raw.lookups, &mut problems);
        check_pod_template_kinds(&raw.pod_template_kinds, &mut problems);
        if let Some(controller) = &raw.controller {
            check_controller(controller, &mut problems);
        }
        if let Some(Err(problem)) = raw.templates.as_deref().map(check_library) {
            problems.push(problem.about(&Origin::Settings("templates".to_owned())));
        }
        let (mut rules, mut names) = (Vec::new(), BTreeSet::new());
        for (index, rule) in raw.rules.iter().enumerate() {
            match Rule::decode(rule, index) {
                Ok(rule) => {
                    let is_name_taken = !names.insert(rule.name.clone());
                    check_rule(&rule, is_name_taken, &mut problems);
                    rules.push(rule);
                }
                Err(problem) => problems.push(problem),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            annotations: raw.annotations,
            lookups: raw.lookups,
            field_validation: raw.field_validation,
            templates: raw.templates,
            pod_template_kinds: raw.pod_template_kinds,
            controller: raw.controller,
            rules,
        })
    }
}

impl Rule {
    pub(crate) fn decode(raw: &RawValue, index: usize) -> Result<Self, Problem> {
        decode(raw.get())
            .map(|Map::<Self>(mut rule)| {
 rule.follow |= rule.create;
 rule
 })
            .map_err(|(field, error)| {
                let rule: Value = serde_json::from_str(raw.get()).unwrap_or_default();
                let Some(name) = rule.get("name").and_then(Value::as_str) else {
                    let place = format!("rules[{index}].{field}");
                    return undecodable(place.trim_end_matches('.'), &error);
                };
                let problem = match (field.as_str(), rule.get(&field)) {
                    ("replace" | "defaults" | "patch" | "patchTemplate" | "validate", Some(Value::Object(_) | Value::Array(_))) => {
                        undecodable("", &error).followed_by(&format!("a template is text, so write `{field}: |` above it"))
                    }
                    ("patchType", Some(Value::String(form))) if form == "replace" || form == "defaults" => {
                        Problem::new(format!("in a rule, {form} is a field of its own; write `{form}: |` in place of `patch: |`"))
                    }
                    _ => undecodable("", &error),
                };
                let name = name.to_owned();
                problem.about(&Origin::Rule { name, field })
            })
    }
}

/// Decodes `text`. An error comes with the path of the field that failed.
fn decode<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, (String, serde_json::Error)> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let decoded = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        let path = error.path().to_string();
        (path.trim_matches(['.', '?']).to_owned(), error.into_inner())
    })?;
    deserializer.end().map_err(|error| (String::new(), error))?;
    Ok(decoded)
}

fn undecodable(path: &str, error: &serde_json::Error) -> Problem {
    // The line and column are those of JSON that the administrator never saw.
    let message = error.to_string();
    let message = message
        .rsplit_once(" at line ")
        .map_or(&*message, |cut| cut.0);
    at(path, message)
}

fn at(path: &str, message: &str) -> Problem {
    Problem::new(message).about(&Origin::Settings(path.to_owned()))
}

fn check_annotations(annotations: &Annotations, problems: &mut Vec<Problem>) {
    let keys = [&annotations.key, &annotations.receipt_key()];
    if !keys.iter().all(|key| names::is_qualified_name(key)) {
        let message = "must be an annotation key, and still be one with -receipt added";
        problems.push(at("annotations.key", message));
    }
}

fn check_lookups(lookups: &Lookups, problems: &mut Vec<Problem>) {
    if !TIMEOUTS_MILLISECONDS.contains(&lookups.timeout_milliseconds) {
        let (least, most) = TIMEOUTS_MILLISECONDS.into_inner();
        let message = format!("must be from {least} to {most}");
        problems.push(at("lookups.timeoutMilliseconds", &message));
    }
    for (index, entry) in lookups.kinds.iter().enumerate() {
        let kind = Reference::new(&entry.api_version, &entry.kind, "", "");
        let first = lookups.entry(&kind);
        let fault = if first.is_some_and(|first| !std::ptr::eq(first, entry)) {
            Some("this kind has an earlier entry; join the two")
        } else if !entry.resource.as_deref().is_none_or(names::is_dns_label) {
            Some("resource must be the kind's plural in lower case, as RBAC names it")
        } else {
            kind.fault().or_else(|| entry.fault_of_fields())
        };
        problems.extend(fault.map(|fault| at(&format!("lookups.kinds[{index}]"), fault)));
    }
    for (index, entry) in lookups.public.iter().enumerate() {
        let (namespace, name) = (entry.namespace.as_deref(), entry.name.as_deref());
        let objects = Reference::new(
            &entry.api_version,
            &entry.kind,
            namespace.unwrap_or_default(),
            name.unwrap_or_default(),
        );
        let namespaced = built_in_resource(&entry.api_version, &entry.kind)
            .map(|resource| resource.namespaced)
            .or(lookups.entry(&objects).and_then(|kind| kind.namespaced));
        let fault = if name == Some("") {
            Some("name is empty; leave it out to mean every name")
        } else if namespace == Some("") && namespaced == Some(true) {
            Some("namespace is empty; leave it out to mean every namespace")
        } else if !objects.namespace.is_empty() && namespaced == Some(false) {
            Some("this kind is cluster-scoped; leave namespace out")
        } else {
            objects.fault()
        };
        problems.extend(fault.map(|fault| at(&format!("lookups.public[{index}]"), fault)));
    }
}

fn check_pod_template_kinds(kinds: &[PodTemplateKind], problems: &mut Vec<Problem>) {
    for (index, entry) in kinds.iter().enumerate() {
        let fault = if entry.api_version == ANY || entry.kind == ANY {
            Some("must name one kind of one API group")
        } else if entry.fields().any(|field| !names::is_kind(field)) {
            Some("path must be the fields that lead to the template, as in spec.template")
        } else {
            kind_fault(&entry.api_version, &entry.kind)
        };
        problems.extend(fault.map(|fault| at(&format!("podTemplateKinds[{index}]"), fault)));
    }
}

fn check_controller(controller: &Controller, problems: &mut Vec<Problem>) {
    let account = controller.account();
    if account.namespace.is_empty()
        || account.is_list()
        || account.name.contains(':')
        || account.fault().is_some()
    {
        problems.push(at(
            "controller.serviceAccount",
            "must be written as NAMESPACE/NAME",
        ));
    }
    for (index, name) in controller.namespaces.iter().enumerate() {
        if name != ANY && !names::is_dns_label(name) {
            problems.push(at(
                &format!("controller.namespaces[{index}]"),
                "must be a namespace's name, or *",
            ));
        }
    }
    if account.namespace == "kube-system" {
        let message = "must not be in kube-system, whose accounts count as Kubernetes' own";
        problems.push(at("controller.serviceAccount", message));
    }
}

fn check_rule(rule: &Rule, is_name_taken: bool, problems: &mut Vec<Problem>) {
    let mut report = |field: &str, fault: Option<&str>| {
        problems.extend(fault.map(|fault| Problem::new(fault).about(&rule.origin(field))));
    };
    let target = &rule.target_object_ref;
    report("name", name_fault(rule, is_name_taken));
    report("", purpose_fault(rule));
    report("operations", operations_fault(rule));
    report("targetObjectRef", target_fault(target));
    report("podTemplates", pod_templates_fault(rule));
    report("follow", follow_fault(rule));
    report("create", create_fault(rule).filter(|_| rule.create));
    report(
        "forEach",
        rule.for_each.as_deref().and_then(for_each_fault).as_deref(),
    );
    for (field, selector) in [
        ("targetObjectRef.labelSelector", &target.label_selector),
        ("namespaceSelector", &rule.namespace_selector),
    ] {
        let fault = key_fault(selector).or_else(|| label_value_fault(selector));
        report(field, fault.as_deref());
    }
    let fault = key_fault(&target.annotation_selector);
    report("targetObjectRef.annotationSelector", fault.as_deref());
    for (index, source) in rule.source_object_refs.iter().enumerate() {
        let kind = Reference::new(&source.api_version, &source.kind, "", "");
        let unnamed = source.name.is_empty().then_some("must not be empty");
        let path = JsonPath::parse(&source.field_path)
            .err()
            .map(|error| error.to_string());
        report(&SourceRef::path(index, "kind"), kind.fault());
        report(&SourceRef::path(index, "name"), unnamed);
        report(&SourceRef::path(index, "fieldPath"), path.as_deref());
    }
    for (field, source) in rule.templates() {
        let repeats = |template| {
            if field == "defaults" {
                Ok(())
            } else {
                check_repeats(&template)
            }
        };
        let problem = parse_template(source, &Budget::new())
            .and_then(repeats)
            .err();
        problems.extend(problem.map(|problem| problem.about(&rule.origin(&field))));
    }
}

fn name_fault(rule: &Rule, is_name_taken: bool) -> Option<&'static str> {
    if rule.name.trim().is_empty() || rule.name.contains(|c: char| c == ',' || c.is_control()) {
        Some("must be one line of text with no comma")
    } else if is_name_taken {
        Some("is repeated: an earlier rule has the same name")
    } else {
        None
    }
}

fn purpose_fault(rule: &Rule) -> Option<&'static str> {
    match (&rule.patch, &rule.patch_template, &rule.validate) {
        (Some(_), Some(_), _) => Some("has both patch and patchTemplate; keep one"),
        (_, None, _) if !rule.source_object_refs.is_empty() => {
            Some("has sourceObjectRefs, which only patchTemplate reads; in patch, use lookup")
        }
        (_, _, None) if !rule.patches() => {
            Some("does nothing; give it patch, patchTemplate, defaults, replace or validate")
        }
        _ => None,
    }
}

/// A wildcard is checked as a name that it could stand for.
fn kind_fault(api_version: &str, kind: &str) -> Option<&'static str> {
    let api_version = match api_version.strip_suffix(ANY) {
        Some(group) if group.is_empty() || group.ends_with('/') => &format!("{group}v1"),
        _ => api_version,
    };
    let kind = match kind {
        ANY => "Any",
        "" => return Some("the kind is not valid: name at least one, such as ConfigMap"),
        _ if kind.contains(ANY) => {
            return Some("the kind is not valid: * stands alone, or list the kinds");
        }
        _ if kind.contains('/') => {
            return Some("the kind is not valid: a subresource goes in the field subresource");
        }
        _ => kind,
    };
    Reference::new(api_version, kind, "", "").fault()
}

fn target_fault(target: &TargetRef) -> Option<&'static str> {
    if !target.subresource.is_empty() && !names::is_dns_label(&target.subresource) {
        return Some("subresource must be one name in lower case, such as status");
    }
    let namespace = Reference::new("v1", "Any", &target.namespace.replace(ANY, "a"), "");
    let mut kinds = target.kinds.iter();
    kinds
        .find_map(|kind| kind_fault(&target.api_version, kind))
        .or(namespace.fault())
}

fn pod_templates_fault(rule: &Rule) -> Option<&'static str> {
    let target = &rule.target_object_ref;
    let is_for_pods = target.is_only_for_pods() && target.subresource.is_empty();
    (rule.pod_templates && !is_for_pods)
        .then_some("needs the targetObjectRef {apiVersion: v1, kind: Pod}, with no other kind and no subresource")
}

/// The controller sends an object through admission by updating it.
fn follow_fault(rule: &Rule) -> Option<&'static str> {
    let operations = if rule.pod_templates {
        rule.operations_on(false)
    } else {
        rule.operations()
    };
    let is_reached =
        operations.contains(&Operation::Update) && rule.target_object_ref.subresource.is_empty();
    (rule.follow && !is_reached)
        .then_some("needs UPDATE among the rule's operations, and no subresource")
}

/// The controller creates the object empty, and the rule fills it in.
fn create_fault(rule: &Rule) -> Option<&'static str> {
    let target = &rule.target_object_ref;
    let mut names = target
        .kinds
        .iter()
        .chain([&target.api_version, &target.name]);
    if target.kinds.len() != 1 || names.any(|it| it.is_empty() || it.contains(ANY)) {
        Some("needs one apiVersion, one kind and one name in targetObjectRef")
    } else if !target.label_selector.is_empty() || !target.annotation_selector.is_empty() {
        Some(
            "cannot select by the labels or annotations of an object that is yet to be made; use namespaceSelector",
        )
    } else if !rule.patches()
        || rule.pod_templates
        || !rule.operations().contains(&Operation::Create)
    {
        Some("needs patch or defaults, CREATE among the rule's operations, and no podTemplates")
    } else if !names::is_label_value(&rule.name) {
        Some("needs a rule's name that can be a label's value, since it marks the objects")
    } else if rule.failure_policy == FailurePolicy::Ignore || rule.mode == RuleMode::Warn {
        Some(
            "would leave the object empty with failurePolicy: Ignore or mode: Warn; try it with inlay plan",
        )
    } else {
        None
    }
}

fn for_each_fault(expression: &str) -> Option<String> {
    if expression == EACH_CONTAINER {
        return None;
    }
    // JSONPath would take a bare word for a field, and a misspelt `containers` would match nothing.
    if !expression.contains(['.', '[']) {
        return Some("must be containers, or a JSONPath such as .spec.volumes[*]".to_owned());
    }
    JsonPath::parse(expression)
        .err()
        .map(|error| error.to_string())
}

fn operations_fault(rule: &Rule) -> Option<&'static str> {
    let operations = rule.operations();
    if operations.is_empty() || operations.contains(&Operation::Connect) {
        Some("must list one or more of CREATE, UPDATE and DELETE")
    } else {
        None
    }
}

fn key_fault(selector: &Selector) -> Option<String> {
    let key = selector.bad_key()?;
    Some(format!("{key:?} is not a valid key"))
}

fn label_value_fault(selector: &Selector) -> Option<String> {
    let value = selector.bad_label_value()?;
    Some(format!("{value:?} is not a valid label value"))
}
