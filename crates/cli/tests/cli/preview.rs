//! The requests that `inlay preview` makes, and what it prints.

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map, crd, deployment, object};

fn facts(value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "facts"}, "data": {"key": value}})
}

fn value(run: Run) -> Value {
    run.exits(0).documents()[0]["data"]["value"].clone()
}

fn rule(kind: &str, patch: &str) -> Value {
    json!({"name": "only", "targetObjectRef": {"apiVersion": "v1", "kind": kind}, "patch": patch})
}

fn policy(name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy",
        "metadata": {"name": name}, "spec": spec,
    })
}

#[test]
fn the_namespace_goes_to_objects_and_to_the_cluster() {
    let template =
        r#"{{ (request).namespace }} {{ fromConfigMap .metadata.namespace "facts" "key" }}"#;
    let folder = Folder::new()
        .file("in", config_map("app", template))
        .file("facts", facts("found"));
    assert_eq!(
        value(folder.run("preview in --cluster facts")),
        "default found"
    );
    assert_eq!(
        value(folder.run("preview in --cluster facts -n shop")),
        "shop found"
    );
    folder
        .run("preview in")
        .exits(1)
        .says("lookups find nothing without --cluster");
}

#[test]
fn scopes_come_from_the_table_a_crd_or_the_settings() {
    let patch = r#"metadata: {labels: {seen: "in-{{ (request).namespace }}"}}"#;
    let custom = |kind| object("example.com/v1", kind, "x", patch);
    let objects = json!([
        object("v1", "Namespace", "own", patch),
        custom("Wide"),
        custom("Narrow"),
        custom("Stated"),
        crd("Wide", "wides", "Cluster"),
    ]);
    let stated = json!({"apiVersion": "example.com/v1", "kind": "Stated", "namespaced": false});
    let folder = Folder::new()
        .file("in", objects)
        .file("crd", crd("Narrow", "narrows", "Namespaced"))
        .file("settings", json!({"lookups": {"kinds": [stated]}}));
    let admitted = folder
        .run("preview in --cluster crd --settings settings -n shop")
        .succeeds_quietly()
        .documents();
    let placed = admitted.iter().take(4).map(|object| {
        json!([
            object["metadata"]["namespace"],
            object["metadata"]["labels"]["seen"]
        ])
    });
    let expected = json!([
        [null, "in-own"],
        [null, "in-"],
        ["shop", "in-shop"],
        [null, "in-"]
    ]);
    assert_eq!(placed.collect::<Value>(), expected);
    folder
        .run("preview in")
        .says("Narrow is taken to be cluster-scoped");
}

#[test]
fn the_requester_is_an_administrator_or_the_one_named() {
    let template =
        r#"{{ (request).userInfo.username }} {{ (request).userInfo.groups | join "," }}"#;
    let folder = Folder::new().file("in", config_map("app", template));
    assert_eq!(
        value(folder.run("preview in").succeeds_quietly()),
        "admin system:masters,system:authenticated"
    );
    let run = folder.run("preview in --as system:serviceaccount:cd:bot --as-group ops");
    assert_eq!(
        value(run.says("every access review is allowed")),
        "system:serviceaccount:cd:bot \
         ops,system:serviceaccounts,system:serviceaccounts:cd,system:authenticated"
    );
}

#[test]
fn one_refusal_does_not_stop_the_rest() {
    let objects = json!([
        config_map("a", "1"),
        config_map("b", r#"{{ fail "no" }}"#),
        config_map("c", "3")
    ]);
    let run = Folder::new().file("in", objects).run("preview in -o json");
    let list = run.exits(1).says("ConfigMap default/b is refused").json();
    assert_eq!(list["kind"], "List");
    let values = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["data"]["value"].clone());
    assert_eq!(values.collect::<Value>(), json!(["1", "3"]));
}

#[test]
fn old_objects_are_paired_by_name() {
    let template = r#"{{ (request).operation }} {{ dig "data" "key" "none" oldObject }}"#;
    let folder = Folder::new()
        .file(
            "in",
            json!([config_map("new", template), config_map("facts", template)]),
        )
        .file("old", facts("kept"))
        .file("stranger", config_map("stranger", ""));
    let admitted = folder
        .run("preview in --old old")
        .succeeds_quietly()
        .documents();
    assert_eq!(admitted[0]["data"]["value"], "CREATE none");
    assert_eq!(admitted[1]["data"]["value"], "UPDATE kept");
    folder
        .run("preview in --old stranger")
        .exits(2)
        .says("no object of --old");
}

#[test]
fn a_diff_shows_only_what_changes() {
    let folder = Folder::new().file("in", json!([config_map("app", "new"), facts("same")]));
    let run = folder.run("preview in -o diff").succeeds_quietly();
    let run = run
        .prints("--- ConfigMap default/app, as sent\n")
        .prints("+data:\n+  value: new\n");
    assert!(!run.stdout.contains("facts") && !run.stdout.contains('\u{1b}'));
}

#[test]
fn a_rule_that_is_not_idempotent_is_warned_of() {
    let append = r#"{{ dig "data" "value" "" . }}x"#;
    let patch = format!("data: {{value: \"{append}\"}}");
    // What a rule overwrites is not recorded, so it cannot be put back.
    let mut plain = facts("");
    plain["data"]["value"] = "".into();
    let folder = Folder::new()
        .file("annotated", config_map("app", append))
        .file("plain", plain)
        .file("settings", json!({"rules": [rule("ConfigMap", &patch)]}));
    // An annotation's next run starts from what was there before it.
    assert_eq!(
        value(folder.run("preview annotated").succeeds_quietly()),
        "x"
    );
    let run = folder.run("preview plain --settings settings");
    assert_eq!(
        value(
            run.says("its next update would be refused")
                .says("not idempotent")
        ),
        "x"
    );
}

#[test]
fn a_namespace_among_the_inputs_is_seen_by_a_selector() {
    let mut rule = rule("ConfigMap", "data: {value: selected}");
    let labels = json!({"tier": "apps", "kubernetes.io/metadata.name": "default"});
    rule["namespaceSelector"] = json!({ "matchLabels": labels });
    let metadata = json!({"name": "default", "labels": {"tier": "apps"}});
    let folder = Folder::new()
        .file("in", facts(""))
        .file(
            "namespace",
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}),
        )
        .file("settings", json!({ "rules": [rule] }));
    assert_eq!(
        value(folder.run("preview in namespace --settings settings")),
        "selected"
    );
    folder
        .run("preview in --settings settings")
        .exits(1)
        .says("Namespace default was not found");
}

#[test]
fn the_cluster_holds_objects_as_the_api_server_would() {
    let template = r#"{{ fromSecret "default" "s" "key" }} {{ len (lookup "example.com/v1" "Idle" "" "").items }}"#;
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"key": "abc"}});
    let listable = json!({"apiVersion": "example.com/v1", "kind": "Idle", "list": true});
    let folder = Folder::new()
        .file("in", config_map("app", template))
        .file("cluster", json!([secret, crd("Idle", "idles", "Cluster")]))
        .file("settings", json!({"lookups": {"kinds": [listable]}}));
    assert_eq!(
        value(folder.run("preview in --cluster cluster --settings settings")),
        "YWJj 0"
    );
}

#[test]
fn policies_run_in_the_order_of_their_names() {
    let appending = |name: &str| {
        let mut rule = rule(
            "ConfigMap",
            &format!("data: {{value: \"{{{{ .data.value }}}}{name}\"}}"),
        );
        rule["operations"] = json!(["CREATE"]);
        policy(
            name,
            json!({"settings": {"annotations": {"enabled": name == "a"}, "rules": [rule]}}),
        )
    };
    let folder = Folder::new().file("in", config_map("app", ">")).file(
        "policies",
        json!([appending("b"), facts(""), appending("a")]),
    );
    assert_eq!(value(folder.run("preview in --settings policies")), ">ab");
}

#[test]
fn a_policy_sees_and_reads_only_what_it_lists() {
    let rules = json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["*"]}]);
    let folder = Folder::new()
        .file(
            "in",
            config_map("app", r#"{{ fromConfigMap "default" "facts" "key" }}"#),
        )
        .file("facts", facts("found"))
        .file("blind", policy("blind", json!({ "rules": rules })))
        .file(
            "ungranted",
            policy("ungranted", json!({"contextAwareResources": []})),
        );
    let run = folder.run("preview in --cluster facts --settings blind");
    assert_eq!(
        value(run.says("spec.rules lack CREATE of configmaps")),
        Value::Null
    );
    folder
        .run("preview in --cluster facts --settings ungranted")
        .exits(1)
        .says("contextAwareResources");
}

#[test]
fn bare_settings_are_joined_unless_they_disagree() {
    let folder = Folder::new()
        .file("in", facts(""))
        .file(
            "rules",
            json!({"rules": [rule("ConfigMap", "data: {value: ruled}")]}),
        )
        .file("strict", "fieldValidation: Strict")
        .file("lax", "fieldValidation: Ignore");
    assert_eq!(
        value(folder.run("preview in --settings strict --settings rules")),
        "ruled"
    );
    folder
        .run("preview in --settings strict --settings lax")
        .exits(2)
        .says("fieldValidation")
        .says("lax:1:1");
    folder
        .run("preview in --settings in")
        .exits(2)
        .says("expected Inlay's settings");
}

#[test]
fn flags_that_need_a_cluster_say_so() {
    let folder = Folder::new().file("in", facts(""));
    folder
        .run("preview in --live")
        .exits(2)
        .says("cannot use the kubeconfig");
    folder
        .run("refresh configmaps")
        .exits(2)
        .says("cannot use the kubeconfig");
    folder.run("refresh").exits(2).says("--annotated");
    folder
        .run("preview in --save-cluster out")
        .exits(2)
        .says("--live");
    folder
        .run("preview in --context prod")
        .exits(2)
        .says("--live");
    folder
        .run("preview in --live --cluster in")
        .exits(2)
        .says("cannot be used with");
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    for command in ["preview", "test", "lint", "manifest", "import", "refresh"] {
        folder
            .run(&format!("{command} --help"))
            .succeeds_quietly()
            .prints("Examples:");
        folder
            .run("completions bash")
            .succeeds_quietly()
            .prints(command);
    }
}

#[test]
fn a_patch_in_a_pod_template_is_shown_as_the_controller_would_run_it() {
    let patch = r#"spec: {hostname: {{ fromConfigMap "default" "facts" "key" }} }"#;
    let public = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "facts"});
    let folder = Folder::new()
        .file("in", deployment(patch))
        .file("facts", facts("found"))
        .file("settings", json!({"lookups": {"public": [public]}}));
    let preview = |flags: &str| folder.run(&format!("preview in --cluster facts {flags}"));
    preview("")
        .exits(1)
        .says("each Pod of Deployment default/web is refused");
    let run = preview("--settings settings")
        .exits(0)
        .says("+  hostname: found");
    assert_eq!(run.documents().len(), 1);
    assert_eq!(run.documents()[0]["spec"], deployment(patch)["spec"]);
    preview("--settings settings -o diff")
        .succeeds_quietly()
        .prints("+  hostname: found");
}

#[test]
fn two_different_objects_of_one_name_stop_a_read_of_them() {
    let mut named = facts("two");
    named["metadata"]["namespace"] = "default".into();
    let reading = |template: &str| {
        Folder::new()
            .file("in", config_map("app", template))
            .file("one", facts("one"))
            .file("two", &named)
            .file("settings", json!({"lookups": {"kinds": [{"apiVersion": "v1", "kind": "ConfigMap", "list": true}]}}))
            .file("a.test.yaml", json!({"object": "in", "settings": "settings", "cluster": ["one", "two"], "expect": {"contains": {}}}))
    };
    for name in ["facts", ""] {
        let folder = reading(&format!(
            "{{{{ lookup `v1` `ConfigMap` `default` `{name}` | len }}}}"
        ));
        let run = folder.run("preview in --settings settings --cluster one --cluster two");
        assert_eq!(
            run.exits(2)
                .says("default/facts twice, here and at one:1")
                .stdout,
            ""
        );
        folder
            .run("preview in --settings settings --cluster one --cluster one")
            .succeeds_quietly();
        folder.run("test a.test.yaml").exits(2).prints("twice");
    }
}
