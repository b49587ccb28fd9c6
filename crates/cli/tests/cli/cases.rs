//! `inlay test`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map, in_repository, object};

fn case(expect: Value) -> Value {
    json!({"name": "only", "object": config_map("app", r#"{{ warn "careful" }}new"#), "expect": expect})
}

fn run(case: Value) -> Run {
    Folder::new().file("a.test.json", case).run("test .")
}

#[test]
fn our_own_examples_and_cases_pass() {
    let paths = "examples test_data/cases/admission.jsonl test_data/cases/field test_data/rbac test_data/rules";
    let mut command = Folder::new().command(&format!("test {paths}"));
    Run::of(command.current_dir(in_repository("")))
        .succeeds_quietly()
        .prints("machineset.test.yaml");
}

#[test]
fn an_expectation_that_holds_passes() {
    let mut whole = case(json!({}))["object"].clone();
    whole["data"] = json!({"value": "new"});
    for expect in [
        json!({ "object": whole }),
        json!({"contains": {"metadata": {"labels": {"absent": null}}}}),
        json!({"contains": {"data": {"value": "new", "other": null}}, "warnings": "careful"}),
    ] {
        run(case(expect)).succeeds_quietly().prints("1 passed");
    }
}

#[test]
fn an_expectation_that_does_not_hold_fails_with_the_difference() {
    for (expect, detail) in [
        (
            json!({"contains": {"data": {"value": "old"}}}),
            "-  value: old\n+  value: new\n",
        ),
        (
            json!({"contains": {"data": {"value": null}}}),
            "+  value: new\n",
        ),
        (json!({"unchanged": true}), "+data:\n"),
        (json!({"reject": []}), "expected a refusal"),
        (
            json!({"contains": {}, "warnings": []}),
            "expected no warning",
        ),
        (
            json!({"contains": {}, "warnings": ["other"]}),
            "expected a warning that says \"other\"",
        ),
    ] {
        run(case(expect)).exits(1).prints(detail).prints("1 failed");
    }
}

#[test]
fn a_refusal_must_say_what_is_expected() {
    let target = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let validate = r#"{{ invalid "metadata" (print "kept from " (request).userInfo.username) }}"#;
    let rule = json!({"name": "keep", "targetObjectRef": target, "operations": ["DELETE"], "validate": validate});
    let deletion = |expect| {
        let mut case = case(expect);
        case["settings"] = json!({ "rules": [rule] });
        case["operation"] = "DELETE".into();
        case["user"] = "tenant".into();
        run(case)
    };
    deletion(json!({"reject": ["kept from tenant"]})).exits(0);
    deletion(json!({"reject": "other"}))
        .exits(1)
        .prints("kept from tenant");
    deletion(json!({"unchanged": true}))
        .exits(1)
        .prints("the object is refused");
}

#[test]
fn a_faulty_case_never_passes() {
    run(case(json!({}))).exits(2).prints("exactly one of");
    run(case(json!({"unchanged": true, "reject": []})))
        .exits(2)
        .prints("exactly one of");
    run(case(json!({"contains": {}, "warning": []})))
        .exits(2)
        .prints("unknown key warning");
    run(json!({"object": "absent.yaml", "expect": {"unchanged": true}}))
        .exits(2)
        .prints("absent.yaml");
    Folder::new().run("test .").exits(2).says("found no case");
}

#[test]
fn the_junit_report_counts_and_escapes() {
    let mut failing = case(json!({"contains": {"data": {"value": "]]>&"}}}));
    failing["name"] = "<a> \"b\"\n\u{1}".into();
    let folder = Folder::new()
        .file(
            "a.test.json",
            json!([case(json!({"contains": {}})), failing]),
        )
        .file("b.test.yaml", "{");
    folder.run("test . --junit report.xml").exits(2);
    let report = fs::read_to_string(folder.path("report.xml")).unwrap();
    for text in [
        r#"<testsuites name="inlay" tests="3" failures="1" errors="1">"#,
        r#"name="&lt;a&gt; &quot;b&quot;&#10;\u{1}">"#,
        "]]&gt;&amp;",
    ] {
        assert!(report.contains(text), "no {text} in {report}");
    }
    folder
        .run("test a.test.json --junit absent/report.xml")
        .exits(2)
        .says("cannot write")
        .prints("1 failed");
}

#[test]
fn select_picks_one_object_of_a_rendered_stream() {
    let stream = json!([config_map("a", "first"), config_map("b", "second")]);
    let picking = |select: Value| {
        let case = json!({"object": "-", "select": select, "expect": {"contains": {"data": {"value": "second"}}}});
        let folder = Folder::new()
            .file("stream", &stream)
            .file("a.test.json", json!([case, case]));
        Run::of(
            folder
                .command("test .")
                .stdin(fs::File::open(folder.path("stream")).unwrap()),
        )
    };
    picking(json!({"kind": "ConfigMap", "name": "b"}))
        .exits(0)
        .prints("2 passed");
    picking(json!({"name": "a"})).exits(1);
    picking(json!({"kind": "ConfigMap"}))
        .exits(2)
        .prints("pick one of ConfigMap a, ConfigMap b");
    picking(json!({"name": "c"}))
        .exits(2)
        .prints("matches nothing");
    picking(json!({"nam": "b"}))
        .exits(2)
        .prints("unknown field");
}

#[test]
fn includes_matches_some_items_of_a_list() {
    let containers = json!([{"name": "web", "image": "web:1", "args": ["a", "b"]}, {"name": "log", "image": "log:1"}]);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": containers}});
    let expecting = |key: &str, items: Value| {
        run(json!({"object": pod, "expect": {key: {"spec": {"containers": items}}}}))
    };
    expecting(
        "includes",
        json!([{"name": "log", "image": "log:1"}, {"args": ["b"]}]),
    )
    .exits(0);
    expecting("contains", json!([{"name": "log", "image": "log:1"}])).exits(1);
    expecting("includes", json!([{"name": "log", "image": "web:1"}]))
        .exits(1)
        .prints("+  - image: log:1");
    expecting("includes", json!([{"name": "absent"}])).exits(1);
    expecting("includes", json!([])).exits(1);
}

#[test]
fn idempotent_runs_every_patch_on_its_own_result() {
    let growing = r#"{{ dig "data" "value" "" . }}x"#;
    let rule = json!({
        "name": "r", "targetObjectRef": {"apiVersion": "v1", "kind": "ConfigMap"},
        "operations": ["CREATE"], "patch": format!("data: {{value: \"{growing}\"}}"),
    });
    let expect = json!({"contains": {}, "idempotent": true});
    let plain = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}});
    run(json!({"object": config_map("app", "same"), "expect": expect})).exits(0);
    run(json!({"object": config_map("app", "same"), "oldObject": plain, "expect": expect}))
        .exits(0);
    run(json!({"object": config_map("app", growing), "expect": expect}))
        .exits(1)
        .prints("not idempotent");
    run(json!({"object": plain, "settings": {"rules": [rule]}, "expect": expect}))
        .exits(1)
        .prints("+  value: xx");
    run(json!({"object": plain, "expect": {"reject": [], "idempotent": true}})).exits(2);
}

#[test]
fn a_failure_shows_the_warnings() {
    run(case(json!({"unchanged": true})))
        .exits(1)
        .prints("careful");
}

#[test]
fn a_secrets_string_data_is_folded_in_the_object_and_in_what_is_expected() {
    let mut secret = object(
        "v1",
        "Secret",
        "s",
        "stringData: {copy: {{ b64dec .data.user }} }",
    );
    secret["stringData"] = json!({"user": "ann"});
    let expecting = |part: Value| run(json!({"object": secret, "expect": {"contains": part}}));
    expecting(json!({"data": {"user": "YW5u"}})).exits(0);
    expecting(json!({"stringData": {"user": "ann", "copy": "ann"}})).exits(0);
    expecting(json!({"stringData": {"user": "bob"}})).exits(1);
    secret["metadata"]["annotations"] = json!({});
    run(json!({"object": secret, "expect": {"object": secret}})).exits(0);
}

#[test]
fn a_binding_to_a_role_that_is_not_given_stops_the_case() {
    let mut case = case(json!({"contains": {}}));
    case["rbac"] = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "team"},
        "roleRef": {"kind": "ClusterRole", "name": "edit"},
    });
    run(case).exits(2).prints("kubectl get clusterrole edit");
}

#[test]
fn the_rules_receipt_is_left_aside_like_the_patchs() {
    let plain = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app"}});
    let mut expected = plain.clone();
    expected["data"] = json!({"a": "b"});
    let target = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let settings =
        json!({"rules": [{"name": "r", "targetObjectRef": target, "patch": "data: {a: b}"}]});
    let expect = json!({"object": expected, "idempotent": true});
    run(json!({"object": plain, "settings": settings, "expect": expect})).exits(0);
}

#[test]
fn shares_are_assumed_until_the_rbac_has_one() {
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"});
    let as_ann = |others: &[&str], expect: Value| {
        let users = ["ann"].iter().chain(others);
        let subjects: Value = users
            .map(|name| json!({"kind": "User", "name": name}))
            .collect();
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
            "metadata": {"name": "b"}, "roleRef": role, "subjects": subjects,
        });
        let object = config_map("app", "{{ lookup `v1` `ConfigMap` `bank` `rates` | len }}");
        run(json!({"object": object, "rbac": binding, "user": "ann", "expect": expect})).exits(0);
    };
    let filled = json!({"contains": {"data": {"value": "0"}}});
    as_ann(&[], filled.clone());
    as_ann(&["inlay:namespace:default"], filled);
    as_ann(
        &["inlay:namespace:other"],
        json!({"reject": "inlay:namespace:default"}),
    );
}
