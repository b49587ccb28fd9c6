//! The webhooks that `inlay manifest` writes. That a real API server takes them as they are meant
//! is shown in `cluster-tests/narrow.bats`.

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map, deployment, object, rights};

fn rule(name: &str, api_version: &str, kind: &str, more: Value) -> Value {
    let mut rule = json!({"name": name, "targetObjectRef": {"apiVersion": api_version, "kind": kind}, "validate": ""});
    rule.as_object_mut()
        .unwrap()
        .extend(more.as_object().cloned().unwrap());
    rule
}

fn in_tier(name: &str, kind: &str, key: &str) -> Value {
    rule(
        name,
        "v1",
        kind,
        json!({"namespaceSelector": {"matchLabels": {key: "yes"}}}),
    )
}

fn manifest(input: Value) -> Run {
    Folder::new().file("in", input).run("manifest in").exits(0)
}

fn specs(run: &Run) -> Vec<Value> {
    let policies = run
        .documents()
        .into_iter()
        .filter(|object| object["kind"] == "ClusterAdmissionPolicy");
    policies.map(|policy| policy["spec"].clone()).collect()
}

fn each(list: &Value, describe: impl Fn(&Value) -> String) -> String {
    let described: Vec<String> = list
        .as_array()
        .into_iter()
        .flatten()
        .map(describe)
        .collect();
    described.join(", ")
}

/// Each policy as `RULES: NAMESPACE SELECTOR`.
fn parts(rules: Value) -> Vec<String> {
    let specs = specs(&manifest(json!({ "rules": rules })));
    let parts = specs.iter().map(|spec| {
        let names = each(&spec["settings"]["rules"], |rule| rule["name"].to_string());
        let selector = each(&spec["namespaceSelector"]["matchExpressions"], |it| {
            format!("{} {}", it["key"], it["operator"])
        });
        format!("{names}: {selector}").replace('"', "")
    });
    parts.collect()
}

fn resources(spec: &Value) -> String {
    each(&spec["rules"], |rule| {
        format!("{} {}", rule["apiVersions"][0], rule["resources"][0])
    })
    .replace('"', "")
}

#[test]
fn a_rule_with_no_selector_does_not_widen_those_of_other_kinds() {
    let (anywhere, nodes) = (
        rule("maps", "v1", "ConfigMap", json!({})),
        rule("nodes", "v1", "Node", json!({})),
    );
    assert_eq!(
        parts(json!([in_tier("pods", "Pod", "a"), anywhere])),
        ["maps: ", "pods: a In"]
    );
    assert_eq!(
        parts(json!([in_tier("pods", "Pod", "a"), nodes])),
        ["pods, nodes: a In"]
    );
}

#[test]
fn rules_for_one_object_stay_in_one_policy() {
    let (a, b) = (in_tier("one", "Pod", "a"), in_tier("two", "Pod", "b"));
    assert_eq!(
        parts(json!([a, b])),
        ["one, two: a In", "two: a NotIn, b In"]
    );
    assert_eq!(
        parts(json!([a, rule("all", "v1", "Pod", json!({}))])),
        ["one, all: "]
    );
    let teams = (0..20).map(|team| {
        let selector = json!({"matchLabels": {"team": team.to_string()}});
        rule(
            &team.to_string(),
            "v1",
            "Pod",
            json!({ "namespaceSelector": selector }),
        )
    });
    let many = parts(teams.collect());
    assert!(
        many.len() == 1 && many[0].ends_with("19: team In"),
        "{many:?}"
    );
}

#[test]
fn preview_runs_a_rule_once_though_several_policies_hold_it() {
    let mut appending = in_tier("two", "ConfigMap", "b");
    appending["patch"] = r#"data: {value: "{{ .data.value }}x"}"#.into();
    appending["operations"] = json!(["CREATE"]);
    let written = manifest(json!({"rules": [in_tier("one", "ConfigMap", "a"), appending]})).stdout;
    let folder = Folder::new().file("policies", written);
    for labels in [json!({"a": "yes", "b": "yes"}), json!({"b": "yes"})] {
        let objects = json!([
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}, "data": {"value": ""}},
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default", "labels": labels}},
        ]);
        std::fs::write(folder.path("in"), objects.to_string()).unwrap();
        let run = folder
            .run("preview in --settings policies")
            .succeeds_quietly();
        assert_eq!(run.documents()[0]["data"]["value"], "x");
    }
    folder.run("lint policies").exits(0).says("and 2 rules");
}

#[test]
fn no_webhook_lists_two_versions_of_a_kind() {
    let scaler = |name, version| rule(name, version, "HorizontalPodAutoscaler", json!({}));
    let rules = json!([
        scaler("a", "autoscaling/v2"),
        scaler("b", "autoscaling/v1"),
        scaler("c", "autoscaling/v1")
    ]);
    let run = manifest(json!({ "rules": rules })).says("runs in a later policy");
    let listed: Vec<String> = specs(&run).iter().map(resources).collect();
    assert_eq!(
        listed,
        ["v2 horizontalpodautoscalers", "v1 horizontalpodautoscalers"]
    );
    let lint = Folder::new().file("in", run.stdout).run("lint in");
    assert_eq!(lint.stderr, "no errors in 0 annotations and 3 rules\n");
}

#[test]
fn the_annotations_policy_is_sent_every_kind_and_reads_no_more_for_it() {
    for annotated in [
        object("apps/v1", "Deployment", "web", "{}"),
        deployment("{}"),
    ] {
        let run = manifest(annotated);
        assert_eq!(resources(&specs(&run)[0]), "* *");
        assert_eq!(rights(&run), ["* create subjectaccessreviews"]);
    }
}

#[test]
fn timeouts_and_other_settings_reach_every_policy() {
    let settings = json!({
        "annotations": {"prune": true}, "lookups": {"timeoutMilliseconds": 25_000},
        "rules": [rule("r", "v1", "Service", json!({}))],
    });
    let specs = specs(&manifest(json!([config_map("app", ""), settings])));
    assert_eq!(
        (specs.len(), &specs[0]["settings"]["annotations"]["prune"]),
        (2, &json!(true))
    );
    for spec in specs {
        assert_eq!(spec["settings"]["lookups"]["timeoutMilliseconds"], 25_000);
        assert_eq!(
            [&spec["timeoutEvalSeconds"], &spec["timeoutSeconds"]],
            [29, 30]
        );
    }
}

#[test]
fn a_rule_that_would_stop_kubernetes_gets_the_line_that_cures_it() {
    let planned = |kind, more| manifest(json!({"rules": [rule("r", "v1", kind, more)]}));
    planned("Pod", json!({})).says("`exclude: {namespaces: [kube-system]}`");
    planned("Pod", json!({"exclude": {"namespaces": ["kube-system"]}})).plans_without_doubt();
    planned("Node", json!({})).says(r#"`exclude: {groups: ["system:nodes"]}`"#);
    planned("Node", json!({"exclude": {"groups": ["system:nodes"]}})).plans_without_doubt();
    let opt_out = json!({"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]});
    planned("Pod", json!({ "namespaceSelector": opt_out })).says("kube-system");
    manifest(json!({"rules": [in_tier("r", "Pod", "a")]})).plans_without_doubt();
}

#[test]
fn a_rule_that_selects_system_objects_by_their_labels_is_warned_of_too() {
    for selector in ["labelSelector", "annotationSelector"] {
        let planned = |kind, key: &str| {
            let mut rule = rule("r", "v1", kind, json!({}));
            rule["targetObjectRef"][selector] =
                json!({"matchExpressions": [{"key": key, "operator": "Exists"}]});
            manifest(json!({"rules": [rule]}))
        };
        planned("Node", "kubernetes.io/os").says("it covers Nodes");
        planned("Pod", "k8s-app").says("it covers kube-system");
    }
}

#[test]
fn updates_with_a_receipt_have_a_policy_of_their_own_if_a_selector_would_hide_them() {
    let mut adding = in_tier("adds", "ConfigMap", "a");
    adding["patch"] = "data: {added: x}".into();
    let check = rule("checks", "v1", "Service", json!({}));
    assert_eq!(
        parts(json!([adding, check])),
        ["checks: ", "adds: a In", "adds, checks: "]
    );
    adding["operations"] = json!(["CREATE"]);
    assert_eq!(parts(json!([adding])), ["adds: a In"]);
}

#[test]
fn only_kinds_whose_rules_may_all_be_skipped_can_be_written_in_an_outage() {
    let optional = |name, kind| json!({"name": name, "targetObjectRef": {"apiVersion": "v1", "kind": kind}, "patch": "{}", "failurePolicy": "Ignore"});
    let check = rule("check", "v1", "Service", json!({"failurePolicy": "Ignore"}));
    let rules = json!([optional("a", "Service"), check, optional("b", "Secret")]);
    let specs = specs(&manifest(json!({ "rules": rules })));
    let written = specs
        .iter()
        .map(|it| format!("{}: {}", resources(it), it["failurePolicy"]));
    assert_eq!(
        Vec::from_iter(written),
        ["v1 services: null", "v1 secrets: \"Ignore\""]
    );
}

#[test]
fn only_the_updates_of_a_pod_that_can_matter_are_sent() {
    const ALL: &str = "annotations finalizers labels spec";
    let ranging = "{{ range .spec.containers }}{{ toJson . }}{{ end }}";
    for (templates, expected) in [
        (json!({"validate": ranging}), "spec"),
        (
            json!({"validate": "{{ .metadata.labels.a }}"}),
            "labels spec",
        ),
        (
            json!({"patch": "metadata: {labels: {a: {{ .metadata.name }} }}"}),
            "labels",
        ),
        (
            json!({"forEach": "containers", "patch": "{{ toJson . }}"}),
            "spec",
        ),
        (
            json!({"forEach": "containers", "validate": "{{ object.metadata }}"}),
            ALL,
        ),
        (
            json!({"forEach": ".metadata.*", "validate": "{{ . }}"}),
            ALL,
        ),
        (json!({"validate": "{{ toJson . }}"}), ALL),
        (json!({"validate": "{{ $m := .metadata }}"}), ALL),
        (json!({"validate": "{{ .GetLabels }}"}), ALL),
        (
            json!({"patch": "metadata: {{ fromConfigMap `a` `b` `c` | fromYaml | toJson }}"}),
            ALL,
        ),
        (
            json!({"patch": "spec: {}\n{{ fromConfigMap `a` `b` `c` }}\n"}),
            ALL,
        ),
        (json!({"replace": "A: b"}), ALL),
    ] {
        let mut rule = templates.clone();
        rule["name"] = "r".into();
        rule["targetObjectRef"] = json!({"apiVersion": "v1", "kind": "Pod"});
        let conditions =
            specs(&manifest(json!({"rules": [rule]})))[0]["matchConditions"].to_string();
        let compared = ALL
            .split(' ')
            .filter(|it| conditions.contains(&format!(".{it} : null) !=")));
        assert_eq!(Vec::from_iter(compared).join(" "), expected, "{templates}");
    }
}

#[test]
fn the_policy_would_pass_over_each_writer_of_pods_that_it_is_not_sent() {
    let check = rule("r", "v1", "Pod", json!({"validate": "{{ fail `no` }}"}));
    let settings = json!({"rules": [check]});
    let conditions = specs(&manifest(settings.clone()))[0]["matchConditions"].to_string();
    let spared = conditions
        .split('\'')
        .filter(|it| it.starts_with("system:"));
    let pod = |image| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": image}]}});
    let folder = Folder::new()
        .file("settings", settings)
        .file("old", pod("a"))
        .file("new", pod("b"));
    let update_as = |user| {
        folder.run(&format!(
            "preview new --old old --settings settings --as {user}"
        ))
    };
    let spared = Vec::from_iter(spared);
    assert_eq!(spared.len(), 9);
    for user in spared {
        update_as(user).exits(0);
    }
    update_as("ann").exits(1);
}

#[test]
fn a_scale_reaches_a_rule_on_replicas_which_may_read_its_target() {
    let mut limit = rule(
        "r",
        "apps/v1",
        "Deployment",
        json!({"validate": "{{ .spec.replicas }}"}),
    );
    limit["targetObjectRef"]["namespace"] = "shop".into();
    limit["targetObjectRef"]["labelSelector"] = json!({"matchLabels": {"a": "b"}});
    let run = manifest(json!({"rules": [limit]}));
    let mut policy = run.documents().pop().unwrap();
    assert_eq!(
        resources(&policy["spec"]),
        "v1 deployments, v1 deployments/scale"
    );
    assert_eq!(policy["spec"].get("objectSelector"), None);
    assert_eq!(rights(&run), ["shop get deployments"]);
    policy["spec"]["rules"].as_array_mut().unwrap().pop();
    Folder::new()
        .file("in", policy)
        .run("lint in")
        .says("a way round rule");
}
