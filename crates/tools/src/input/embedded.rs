//! The objects that a controller makes from the templates in a workload.
//!
//! A patch in a pod template does not run on the workload. It runs on each Pod, whose requester
//! is the controller.

use inlay_policy::settings::Settings;
use serde_json::{Map, Value};

use super::document::Document;
use crate::objects::fields::{Fields, map_under};

/// An object that a controller will create.
pub(crate) struct Embedded {
    /// It stands at the template's place, and has the workload's namespace.
    pub object: Document,
    /// The controller's user name.
    pub creator: String,
    /// How messages name it: `each Pod of Deployment shop/web`.
    pub title: String,
}

/// The Pods, Jobs and PersistentVolumeClaims that `workload` leads to. Those with no
/// annotation may be left out.
pub(crate) fn embedded_in<'a>(
    workload: &Document,
    settings: impl IntoIterator<Item = &'a Settings>,
) -> Vec<Embedded> {
    let (kind, mut found) = (workload.value.kind(), Vec::new());
    // A CronJob's Pods are found through its Jobs.
    let mut settings = settings
        .into_iter()
        .filter(|each| !each.pod_template_kinds.is_empty() && !kind.is("batch", "CronJob"));
    let pod_template = settings.find_map(|each| each.pod_template_of(&kind));
    collect(workload, workload, pod_template, &mut found);
    found
}

fn collect(
    parent: &Document,
    workload: &Document,
    pod_template: Option<String>,
    found: &mut Vec<Embedded>,
) {
    // Going by shape also finds the Pods of Rollouts, DeploymentConfigs and their like.
    let has_usual_shape = !parent
        .value
        .items("/spec/template/spec/containers")
        .is_empty();
    let pod_template = pod_template.or(has_usual_shape.then(|| "/spec/template".to_owned()));
    let mut templates = Vec::from_iter(pod_template.map(|pointer| (pointer, "v1", "Pod")));
    if parent.value.is("batch", "CronJob") {
        templates.push(("/spec/jobTemplate".to_owned(), "batch/v1", "Job"));
    }
    if parent.value.is("apps", "StatefulSet") {
        let indexes = 0..parent.value.items("/spec/volumeClaimTemplates").len();
        let pointers = indexes.map(|index| format!("/spec/volumeClaimTemplates/{index}"));
        templates.extend(pointers.map(|pointer| (pointer, "v1", "PersistentVolumeClaim")));
    }
    for (pointer, api_version, kind) in templates {
        let Some(template) = parent.value.pointer(&pointer).and_then(Value::as_object) else {
            continue;
        };
        // Most templates have no annotation, and so nothing to run or check.
        if kind != "Job"
            && template
                .get("metadata")
                .is_none_or(|it| it.get("annotations").is_none())
        {
            continue;
        }
        let mut object = parent.with_value(instance(template, api_version, kind, &workload.value));
        object.place = pointer
            .split('/')
            .skip(1)
            .fold(object.place, |place, step| place.child(step));
        collect(&object, workload, None, found);
        found.push(Embedded {
            object,
            creator: format!(
                "system:serviceaccount:kube-system:{}",
                controller_of(&parent.value)
            ),
            title: format!("each {kind} of {}", workload.value.title()),
        });
    }
}

pub(crate) fn instance(
    template: &Map<String, Value>,
    api_version: &str,
    kind: &str,
    workload: &Value,
) -> Value {
    let mut object = template.clone();
    object.insert("apiVersion".into(), api_version.into());
    object.insert("kind".into(), kind.into());
    let mut object = Value::Object(object);
    if let Some(metadata) = map_under(&mut object, "metadata") {
        // Every controller but a StatefulSet's leaves a Pod's name to the API server.
        if kind == "Pod" && !workload.is("apps", "StatefulSet") {
            metadata.remove("name");
            metadata.insert(
                "generateName".into(),
                format!("{}-", workload.name()).into(),
            );
        } else {
            let claim = metadata
                .get("name")
                .filter(|_| kind == "PersistentVolumeClaim");
            let prefix = claim.map_or(String::new(), |name| format!("{}-", name.text("")));
            metadata.insert(
                "name".into(),
                format!("{prefix}{}-0", workload.name()).into(),
            );
        }
        metadata.remove("namespace");
        if !workload.namespace().is_empty() {
            metadata.insert("namespace".into(), workload.namespace().into());
        }
    }
    object
}

pub(crate) fn controller_of(parent: &Value) -> &'static str {
    match parent.text("/kind") {
        "CronJob" => "cronjob-controller",
        "DaemonSet" => "daemon-set-controller",
        "Job" => "job-controller",
        "ReplicationController" | "DeploymentConfig" => "replication-controller",
        "StatefulSet" => "statefulset-controller",
        _ => "replicaset-controller",
    }
}
