//! Sends a dry run through each policy, to see that it answers and with which version.

use std::collections::BTreeSet;

use inlay_cluster::{Error, Resource, Traced};
use inlay_policy::settings::Rule;
use inlay_policy::trace::{PolicyTrace, Subject};
use inlay_tools::install::PROBE_NAME;
use inlay_tools::objects::fields::{Fields, map_under};
use inlay_tools::policy::Policy;
use serde_json::{Map, Value, json};

use super::objects::Survey;
use super::screen::Section;
use super::{Installed, manifest, server_name};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SAME_RELEASE: &str =
    "use the module and the command of one release, and apply what inlay manifest writes";

enum Answer {
    Traced(PolicyTrace),
    /// Its trace cannot be read.
    OtherRelease,
    /// The API server's words for a failed call of the policy's webhook.
    Failed(String),
    /// It was sent no request, or the request was refused for another reason.
    Unknown,
}

pub async fn check(installed: &Installed, survey: &mut Survey, section: &mut Section) {
    let (mut answering_servers, mut untried) = (BTreeSet::new(), Vec::new());
    for (position, policy) in installed.policies.iter().enumerate() {
        let name = policy.name();
        check_state(policy, section);
        match ask(installed, policy, position, survey).await {
            Answer::Traced(trace) => {
                answering_servers.insert(server_name(policy));
                let reads = trace.steps.iter().flat_map(|step| &step.reads);
                let known = survey.reads.entry(position).or_default();
                known.extend(
                    reads
                        .filter(|it| it.found.is_some())
                        .filter_map(|it| it.source.clone()),
                );
                match trace.version.as_str() {
                    VERSION => section.tell(format!("{name} answers, with version {VERSION}")),
                    other => section.find(format!("policy {name} runs version {other}, and this command is version {VERSION}"), SAME_RELEASE),
                }
            }
            Answer::OtherRelease => section.find(
                format!("policy {name}, or one beside it, runs another release than this command"),
                SAME_RELEASE,
            ),
            Answer::Failed(words) => section.find(
                format!("policy {name} does not answer: {words}"),
                format!(
                    "look at the Pods and the log of PolicyServer {}",
                    server_name(policy)
                ),
            ),
            Answer::Unknown => untried.push(policy),
        }
    }
    for policy in untried {
        let name = policy.name();
        // A policy server loads all its policies or none, so any policy's answer counts.
        match answering_servers.contains(server_name(policy)) {
            true => section.tell(format!("{name} was reached by no dry run; its policy server answers")),
            false => section.find(
                format!("no dry run reached policy {name}"),
                "cure the other findings; if there are none, create an object that the policy is for",
            ),
        }
    }
}

fn check_state(policy: &Policy, section: &mut Section) {
    let (name, manifest) = (policy.name(), manifest(policy));
    if manifest.text("/spec/mode") == "monitor" {
        section.find(
            format!("policy {name} is in monitor mode, so it patches nothing"),
            "set its spec.mode to protect",
        );
    }
    let status = manifest.text("/status/policyStatus");
    if !["", "active"].contains(&status) {
        section.find(
            format!("policy {name} is {status}, and not active"),
            format!("kubectl describe clusteradmissionpolicy {name}"),
        );
    }
}

/// Tries objects that are made up, and stored ones, until one reaches the policy.
async fn ask(installed: &Installed, policy: &Policy, position: usize, survey: &Survey) -> Answer {
    let client = &installed.client;
    for sample in survey.samples.get(&position).into_iter().flatten() {
        match answer_of(
            policy,
            sample.resource.trace(client, &sample.reference).await,
        ) {
            Answer::Unknown => {}
            answer => return answer,
        }
    }
    for (resource, object) in made_up(installed, policy).await {
        let name = resource.reference(object.namespace(), object.name());
        match answer_of(
            policy,
            resource.trace_manifest(client, &name, &object, false).await,
        ) {
            Answer::Unknown => {}
            answer => return answer,
        }
    }
    Answer::Unknown
}

fn answer_of(policy: &Policy, reply: Result<Traced, Error>) -> Answer {
    let settings = &policy.settings;
    let is_own = |trace: &PolicyTrace| match trace.steps.first().map(|step| &step.subject) {
        Some(Subject::Annotation(key)) => {
            settings.annotations.enabled && *key == settings.annotations.key
        }
        Some(Subject::Rule(name)) => settings.rules.iter().any(|rule| rule.name == *name),
        _ => !settings.annotations.enabled && settings.rules.is_empty(),
    };
    match reply {
        Ok(traced) => {
            let mut parts = traced.trace.into_iter().flat_map(|trace| trace.policies);
            parts.find(is_own).map_or(Answer::Unknown, Answer::Traced)
        }
        Err(Error::OtherRelease) => Answer::OtherRelease,
        // A policy that is asked for a trace denies nothing, unless it cannot run.
        Err(error)
            if error
                .to_string()
                .contains(&format!("{}.kubewarden.admission\"", policy.name())) =>
        {
            Answer::Failed(error.without_values())
        }
        Err(_) => Answer::Unknown,
    }
}

/// Objects to probe with: a ConfigMap, and a minimal match for each of the first rules.
async fn made_up<'a>(installed: &'a Installed, policy: &Policy) -> Vec<(&'a Resource, Value)> {
    let settings = &policy.settings;
    let mut objects = Vec::new();
    if settings.annotations.enabled || settings.rules.is_empty() {
        let mut metadata = json!({"name": PROBE_NAME, "namespace": "default"});
        if let Some(all) =
            map_under(&mut metadata, "annotations").filter(|_| settings.annotations.enabled)
        {
            all.insert(settings.annotations.key.clone(), "{}".into());
        }
        objects.push(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
    }
    let namespaces = match installed.built_in("v1", "Namespace") {
        Ok(kind) if !settings.rules.is_empty() => {
            kind.list_json(&installed.client).await.unwrap_or_default()
        }
        _ => Vec::new(),
    };
    let rules = settings.rules.iter().zip(policy.json.items("/rules"));
    objects.extend(
        rules
            .take(8)
            .filter_map(|(rule, written)| least_object(policy, rule, written, &namespaces)),
    );
    let with_kind = |object: Value| Some((installed.resource(&object.reference())?, object));
    objects.into_iter().filter_map(with_kind).collect()
}

fn least_object(
    policy: &Policy,
    rule: &Rule,
    written: &Value,
    namespaces: &[Value],
) -> Option<Value> {
    let kind = policy
        .settings
        .target(rule)
        .kinds()
        .into_iter()
        .next()?
        .kind;
    let (api_version, kind) = match kind.kind.as_str() {
        "*" => ("v1".to_owned(), "ConfigMap"),
        name => (kind.api_version(), name),
    };
    let wanted = |selector: &str| -> Map<String, Value> {
        let pairs = written.pointer(&format!("{selector}/matchLabels"));
        pairs
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default()
    };
    let (target, labels) = (&rule.target_object_ref, wanted("/namespaceSelector"));
    let is_selected = |namespace: &&Value| {
        let has = |(key, value)| {
            namespace
                .pointer("/metadata/labels")
                .and_then(|all| all.get(key))
                == Some(value)
        };
        let is_named =
            |pattern: &String| inlay_kubernetes::wildcard::matches(pattern, namespace.name());
        labels.iter().all(has)
            && (target.namespace.is_empty() || is_named(&target.namespace))
            && !rule.exclude.namespaces.iter().any(is_named)
    };
    let mut object = json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {
            "name": if target.name.is_empty() { PROBE_NAME.to_owned() } else { target.name.replace('*', PROBE_NAME) },
            "namespace": namespaces.iter().find(is_selected)?.name(),
            "labels": wanted("/targetObjectRef/labelSelector"),
            "annotations": wanted("/targetObjectRef/annotationSelector"),
        },
    });
    if object.is("", "Pod") {
        let containers = json!([{"name": "probe", "image": PROBE_NAME}]);
        map_under(&mut object, "spec")?.insert("containers".into(), containers);
    }
    Some(object)
}
