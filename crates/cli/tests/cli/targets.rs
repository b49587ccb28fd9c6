//! How the commands treat wildcards, pod templates, subresources and `defaults`. That a real API
//! server takes the webhooks as they are meant is shown in `cluster-tests/patterns.bats`.

use serde_json::{Value, json};

use crate::support::{Folder, PATCH, Run, object, spec};

fn rule(target: Value, more: Value) -> Value {
    let mut rule = json!({"name": "r", "targetObjectRef": target});
    rule.as_object_mut()
        .unwrap()
        .extend(more.as_object().cloned().unwrap());
    json!({"rules": [rule]})
}

fn kind(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind})
}

fn run(command: &str, input: Value) -> Run {
    Folder::new()
        .file("in", input)
        .run(&format!("{command} in"))
}

#[track_caller]
fn is_clean(input: Value) {
    let run = run("lint", input);
    assert!(run.stderr.starts_with("no errors"), "{}", run.stderr);
}

fn resources(spec: &Value) -> Vec<&str> {
    let rules = spec["rules"].as_array().unwrap().iter();
    rules
        .map(|rule| rule["resources"][0].as_str().unwrap())
        .collect()
}

#[test]
fn a_rule_for_pod_templates_is_sent_workloads_whatever_their_own_labels() {
    let target =
        json!({"apiVersion": "v1", "kind": "Pod", "labelSelector": {"matchLabels": {"a": "b"}}});
    let run = run(
        "manifest",
        rule(target, json!({"podTemplates": true, "validate": ""})),
    )
    .exits(0)
    .says("it covers kube-system");
    let spec = spec(&run, "inlay-rules");
    assert_eq!(
        resources(&spec),
        [
            "daemonsets",
            "deployments",
            "replicasets",
            "statefulsets",
            "cronjobs",
            "jobs",
            "pods",
            "pods/ephemeralcontainers",
            "pods/resize",
            "replicationcontrollers"
        ]
    );
    assert_eq!(
        (&spec["rules"][6]["operations"], &spec["objectSelector"]),
        (&json!(["CREATE", "UPDATE"]), &Value::Null)
    );
}

#[test]
fn a_rule_for_everything_is_kept_from_reviews_and_gets_the_lines_that_narrow_it() {
    let run = run("manifest", rule(kind("*", "*"), json!({"validate": ""})));
    assert_eq!(
        spec(&run, "inlay-rules")["matchConditions"][0]["name"],
        "not-a-review"
    );
    run.says("[kube-system, kube-node-lease]")
        .says("Nodes and Kubewarden's own resources")
        .says("`namespace: \"*\"`");
    let target = json!({"apiVersion": "*", "kind": "*", "namespace": "*"});
    self::run(
        "manifest",
        rule(
            target,
            json!({"validate": "", "exclude": {"namespaces": ["kube-*"]}}),
        ),
    )
    .succeeds_quietly();
}

#[test]
fn a_wildcard_does_not_hide_a_kind_that_cannot_exist() {
    let checked = |target| rule(target, json!({"validate": ""}));
    for target in [
        kind("apps/*", "Deploymnet"),
        kind("*", "configmaps"),
        json!({"apiVersion": "v1", "kind": ["Pod", "Job"]}),
    ] {
        run("lint", checked(target)).exits(1).says("did you mean");
    }
    for target in [
        kind("apps/*", "Deployment"),
        kind("*", "Widget"),
        kind("apps/v1", "*"),
        kind("example.com/*", "Job"),
    ] {
        is_clean(checked(target));
    }
}

#[test]
fn a_subresource_is_written_previewed_and_tested() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "subresource": "scale", "namespace": "default"});
    let settings = rule(
        target.clone(),
        json!({"patch": "spec: {replicas: {{ min .spec.replicas 3 }} }"}),
    );
    let written = run("manifest", settings).succeeds_quietly();
    assert_eq!(
        resources(&spec(&written, "inlay-rules")),
        ["deployments/scale"]
    );
    let scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": "web", "namespace": "default"}, "spec": {"replicas": 9}});
    let case = json!({"object": "in", "settings": "policy", "subresource": "apps/v1/Deployment/scale", "expect": {"contains": {"spec": {"replicas": 3}}}});
    let folder = Folder::new()
        .file("in", scale)
        .file("policy", written.stdout)
        .file("case", case);
    let replicas = |flags| {
        folder
            .run(&format!("preview in --settings policy {flags}"))
            .exits(0)
            .documents()[0]["spec"]["replicas"]
            .clone()
    };
    assert_eq!(
        [
            replicas("--subresource apps/v1/Deployment/scale"),
            replicas("")
        ],
        [3, 9]
    );
    folder.run("test case").succeeds_quietly();
    folder
        .run("preview in --subresource deployments/scale")
        .exits(2)
        .says("APIVERSION/KIND/NAME");
    run(
        "lint",
        rule(target, json!({"validate": "", "operations": ["CREATE"]})),
    )
    .exits(1)
    .says("add UPDATE");
}

#[test]
fn a_default_that_the_api_server_has_filled_is_reported() {
    let (pod, pull) = (kind("v1", "Pod"), "imagePullPolicy: Always");
    for (target, more, field) in [
        (
            &pod,
            json!({"forEach": "containers", "defaults": pull}),
            "imagePullPolicy",
        ),
        (
            &pod,
            json!({"forEach": "{.spec.initContainers[?(@.name=='a.b')]}", "defaults": pull}),
            "imagePullPolicy",
        ),
        (
            &pod,
            json!({"defaults": "spec:\n  containers:\n  {{- range .x }}\n  - {name: {{ . }}, imagePullPolicy: Always}\n  {{- end }}"}),
            "spec.containers.imagePullPolicy",
        ),
        (
            &pod,
            json!({"defaults": "spec: {tolerations: []}"}),
            "spec.tolerations",
        ),
        (
            &pod,
            json!({"defaults": "spec: {dnsPolicy: None}", "podTemplates": true}),
            "spec.dnsPolicy",
        ),
        (
            &kind("apps/v1", "Deployment"),
            json!({"defaults": "spec: {replicas: 2}"}),
            "spec.replicas",
        ),
        (
            &kind("batch/v1", "CronJob"),
            json!({"forEach": "containers", "defaults": pull}),
            "imagePullPolicy",
        ),
    ] {
        run("lint", rule(target.clone(), more))
            .exits(0)
            .says(&format!("has defaulted {field} before"));
    }
    for (target, more) in [
        (&pod, json!({"forEach": "containers", "patch": pull})),
        (
            &pod,
            json!({"defaults": "spec: {containers: [{name: new, image: new, imagePullPolicy: Always}]}"}),
        ),
        (
            &pod,
            json!({"defaults": "spec: {tolerations: []}", "podTemplates": true}),
        ),
        (
            &kind("example.com/v1", "Deployment"),
            json!({"defaults": "spec: {replicas: 2}"}),
        ),
    ] {
        is_clean(rule(target.clone(), more));
    }
    let typed = |name: &str| {
        let mut service = object("v1", "Service", "web", "spec: {type: NodePort}");
        service["metadata"]["annotations"][format!("{PATCH}-type")] = name.into();
        service
    };
    run("lint", typed("defaults"))
        .exits(0)
        .says("has defaulted spec.type");
    ["replace", "merge"]
        .map(typed)
        .into_iter()
        .for_each(is_clean);
}

#[test]
fn under_for_each_the_object_is_not_dot() {
    let reading = |template| {
        rule(
            kind("v1", "Pod"),
            json!({"forEach": "containers", "patch": template}),
        )
    };
    is_clean(reading("a: {{ .metadata.uid }}"));
    run("lint", reading("a: {{ (object).metadata.uid }}")).says("metadata.uid is not set yet");
}

#[test]
fn a_patch_in_the_pod_template_of_a_further_kind_is_found() {
    let pod = json!({"metadata": {"annotations": {PATCH: "{{ end }}"}}});
    let input = json!([
        {"podTemplateKinds": [{"apiVersion": "example.com/v1", "kind": "Runner", "path": "spec.pod"}]},
        {"apiVersion": "example.com/v1", "kind": "Runner", "metadata": {"name": "r"}, "spec": {"pod": pod}},
    ]);
    run("lint", input).exits(1).says("each Pod of Runner r");
}
