//! `inlay manifest`. That its RBAC is enough is shown in `cluster-tests/cli.bats`.

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map, crd, object, rights, spec};

const REVIEWS: &str = "* create subjectaccessreviews";

fn rule(name: &str, kind: &str, template: &str) -> Value {
    json!({"name": name, "targetObjectRef": {"apiVersion": "v1", "kind": kind}, "validate": template})
}

fn for_template(template: &str) -> Run {
    Folder::new()
        .file("in", config_map("app", template))
        .run("manifest in")
        .exits(0)
}

#[test]
fn static_reads_are_granted_by_namespace_and_name() {
    let run = for_template(
        r#"{{ fromSecret "a" "one" "k" }}{{ $n := "two" }}{{ lookup "v1" "Secret" "a" $n }}
           {{ fromConfigMap "b" "three" "k" }}{{ lookup "v1" "Node" "ignored" "four" }}"#,
    );
    let expected = [
        REVIEWS,
        "* get nodes four",
        "a get secrets one,two",
        "b get configmaps three",
    ];
    assert_eq!(rights(&run), expected);
    let granted =
        ["ConfigMap", "Node", "Secret"].map(|kind| json!({"apiVersion": "v1", "kind": kind}));
    assert_eq!(
        spec(&run, "inlay-annotations")["contextAwareResources"],
        json!(granted)
    );
}

#[test]
fn each_read_that_is_not_static_is_named() {
    let run = for_template(
        r#"{{ fromSecret .metadata.namespace "one" "k" }}{{ fromSecret "a" "one" "k" }}
           {{ fromConfigMap "b" .metadata.name "k" }}{{ lookup "v1" .kind "" "x" }}{{ tpl .x . }}"#,
    );
    assert_eq!(
        rights(&run),
        [REVIEWS, "* get secrets one", "b get configmaps"]
    );
    run.says("the namespace of this fromSecret")
        .says("the name of this fromConfigMap")
        .says("kind of this lookup")
        .says("given to tpl");
}

#[test]
fn a_list_with_a_selector_may_get_its_matches() {
    for list in [
        r#"{{ lookup "v1" "Secret" "a" "" "team=shop" }}"#,
        r#"{{ lookup "v1" "Secret" "a" "" .metadata.name }}"#,
        r#"{{ printf "team=%s" .metadata.name | lookup "v1" "Secret" "a" "" }}"#,
    ] {
        assert_eq!(
            rights(&for_template(list)),
            [REVIEWS, "* list,watch secrets", "a get secrets"]
        );
    }
}

#[test]
fn an_annotation_may_list_anywhere_but_a_rule_only_where_it_does() {
    let list = r#"{{ lookup "v1" "Service" "a" "" }}"#;
    let entry = json!([{"apiVersion": "v1", "kind": "Service", "list": true}]);
    let run = for_template(list);
    assert_eq!(rights(&run), [REVIEWS, "* list,watch services"]);
    assert_eq!(
        spec(&run, "inlay-annotations")["settings"]["lookups"]["kinds"],
        entry
    );
    let run = Folder::new()
        .file("in", json!({"rules": [rule("r", "Pod", list)]}))
        .run("manifest in");
    assert_eq!(rights(&run), ["a list,watch services"]);
    assert_eq!(
        spec(&run, "inlay-rules")["settings"]["lookups"]["kinds"],
        entry
    );
}

#[test]
fn custom_kinds_take_their_plural_from_a_crd_or_a_declared_guess() {
    let patch = r#"spec: {{ (lookup "example.com/v1" "Mouse" "" "x").spec | toJson }}"#;
    let folder = Folder::new()
        .file("in", object("example.com/v1", "Proxy", "p", patch))
        .file(
            "crds",
            json!([
                crd("Mouse", "mice", "Cluster"),
                crd("Proxy", "proxen", "Namespaced")
            ]),
        );
    let run = folder
        .run("manifest in --cluster crds")
        .plans_without_doubt();
    assert_eq!(
        rights(&run),
        [
            REVIEWS,
            "* get customresourcedefinitions proxen.example.com",
            "* get mice x"
        ]
    );
    let spec = spec(&run, "inlay-annotations");
    let entry = json!({"apiVersion": "example.com/v1", "kind": "Mouse", "resource": "mice", "namespaced": false});
    assert_eq!(spec["settings"]["lookups"]["kinds"], json!([entry]));
    folder
        .run("manifest in")
        .exits(0)
        .says("plural mouses and is cluster-scoped")
        .says("plural proxies");
}

#[test]
fn rules_get_their_own_instance_with_their_operations() {
    let sourced = json!({
        "name": "sourced", "patchTemplate": "{}", "operations": ["DELETE", "UPDATE"],
        "targetObjectRef": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "a"},
        "namespaceSelector": {"matchLabels": {"tier": "apps"}},
        "sourceObjectRefs": [{"apiVersion": "v1", "kind": "Secret", "namespace": "{{ .metadata.namespace }}", "name": "s"}],
    });
    let settings =
        json!({"fieldValidation": "Strict", "rules": [sourced, rule("pods", "Pod", "")]});
    let folder = Folder::new()
        .file("in", config_map("app", ""))
        .file("settings", &settings);
    let run = folder
        .run("manifest in settings --module example.com/inlay:v1 --service-account kw/server");
    assert_eq!(
        rights(&run),
        [REVIEWS, "* get namespaces a", "a get secrets s"]
    );
    assert_eq!(
        run.documents()[1]["subjects"],
        json!([{"kind": "ServiceAccount", "name": "server", "namespace": "kw"}])
    );
    let expected = json!({
        "module": "registry://example.com/inlay:v1", "policyServer": "default",
        "mutating": true, "backgroundAudit": false, "timeoutEvalSeconds": 5, "timeoutSeconds": 10,
        "rules": [
            {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["DELETE", "UPDATE"]},
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE", "UPDATE"]},
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods/ephemeralcontainers"], "operations": ["UPDATE"]},
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods/resize"], "operations": ["UPDATE"]},
        ],
        "contextAwareResources": [{"apiVersion": "v1", "kind": "Namespace"}, {"apiVersion": "v1", "kind": "Secret"}],
        "settings": {"annotations": {"enabled": false}, "fieldValidation": "Strict", "rules": settings["rules"]},
    });
    let mut written = spec(&run, "inlay-rules");
    written
        .as_object_mut()
        .unwrap()
        .remove("matchConditions")
        .unwrap();
    assert_eq!(written, expected);
    assert_eq!(
        spec(&run, "inlay-annotations")["settings"].get("rules"),
        None
    );
}

#[test]
fn settings_provide_for_annotations_yet_to_be_written() {
    let lookups = json!({
        "kinds": [{"apiVersion": "v1", "kind": "Service"}],
        "public": [{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "platform", "name": "info"}],
    });
    let folder = Folder::new().file("settings", json!({ "lookups": lookups }));
    folder.run("manifest settings").exits(2).says("--any-kind");
    let run = folder
        .run("manifest settings --any-kind")
        .plans_without_doubt();
    let expected = [
        REVIEWS,
        "* get customresourcedefinitions",
        "* get services",
        "platform get configmaps info",
    ];
    assert_eq!(rights(&run), expected);
    assert_eq!(
        spec(&run, "inlay-annotations")["rules"][0]["resources"],
        json!(["*"])
    );
}

#[test]
fn its_output_previews_and_is_reproduced_from_itself() {
    let count = r#"{{ len (lookup "v1" "Node" "" "").items }}"#;
    let mut rule = rule("r", "ConfigMap", "");
    rule["patch"] = r#"data: {more: "{{ len (lookup "v1" "Pod" "a" "").items }}"}"#.into();
    rule["exclude"] = json!({"namespaces": ["kube-system"]});
    let folder = Folder::new()
        .file("in", config_map("app", count))
        .file("settings", json!({ "rules": [rule] }));
    let written = folder
        .run("manifest in settings")
        .plans_without_doubt()
        .stdout;
    let folder = folder.file("out", &written);
    let admitted = folder
        .run("preview in --settings out")
        .succeeds_quietly()
        .documents();
    assert_eq!(admitted[0]["data"], json!({"value": "0", "more": "0"}));
    assert_eq!(folder.run("manifest in --settings out").stdout, written);
}

#[test]
fn a_template_that_does_not_parse_stops_it() {
    let run = Folder::new()
        .file("in", config_map("app", "{{ nope }}"))
        .run("manifest in");
    assert_eq!(run.exits(2).says("nope").stdout, "");
}

#[test]
fn the_rules_webhook_selects_the_namespaces_that_every_rule_does() {
    let selector_for = |rules: Value| {
        let folder = Folder::new().file("settings", json!({"rules": rules}));
        let run = folder.run("manifest --settings settings").exits(0);
        spec(&run, "inlay-rules")["namespaceSelector"].clone()
    };
    let narrowed = |name: &str, excluded: Value| {
        let mut rule = rule(name, "Pod", "");
        rule["namespaceSelector"] = json!({"matchLabels": {"tier": "apps"}});
        rule["exclude"] = json!({"namespaces": excluded});
        rule
    };
    let (one, two) = (
        narrowed("one", json!(["a", "b"])),
        narrowed("two", json!(["b"])),
    );
    let expected = json!({"matchExpressions": [
        {"key": "tier", "operator": "In", "values": ["apps"]},
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["b"]},
    ]});
    assert_eq!(selector_for(json!([one, two])), expected);
    assert_eq!(
        selector_for(json!([one, rule("all", "Pod", "")])),
        Value::Null
    );
}

#[test]
fn a_whole_kind_can_be_granted_beside_the_objects_that_are_read() {
    let folder = Folder::new().file(
        "in",
        config_map("app", r#"{{ fromConfigMap "a" "one" "k" }}"#),
    );
    for kind in ["v1/ConfigMap", "ConfigMap", "configmaps"] {
        let run = folder
            .run(&format!("manifest in --grant {kind}"))
            .plans_without_doubt();
        assert_eq!(rights(&run), [REVIEWS, "* get configmaps"]);
    }
    folder
        .run("manifest in --grant v1/Deployment")
        .exits(2)
        .says("apps/v1");
    folder
        .run("manifest in --grant Mouse")
        .exits(2)
        .says("APIVERSION/KIND");
}

#[test]
fn it_lists_the_rights_that_the_applying_accounts_need() {
    let template = r#"{{ fromSecret "a" "one" "k" }}{{ fromConfigMap "a" "open" "k" }}{{ lookup "v1" "Node" "" "" }}"#;
    let settings =
        json!({"lookups": {"public": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "open"}]}});
    let folder = Folder::new().file("in", json!([config_map("app", template), settings]));
    folder
        .run("manifest in")
        .prints("annotated manifests must be allowed to:\n#   list nodes\n#   get secrets named one in namespace a\n# The")
        .prints("#   get, create, patch clusteradmissionpolicies.policies.kubewarden.io\n")
        .prints("#   get, create, patch, escalate, bind roles.rbac.authorization.k8s.io in namespace a\n");
}

#[test]
fn another_policy_server_has_another_account() {
    let server = json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "PolicyServer",
        "metadata": {"name": "own"}, "spec": {"serviceAccountName": "its-account"},
    });
    let folder = Folder::new()
        .file("in", config_map("app", ""))
        .file("server", server);
    folder
        .run("manifest in --policy-server own")
        .exits(0)
        .says("--service-account");
    folder
        .run("manifest in --policy-server own --service-account a/b")
        .plans_without_doubt();
    let run = folder
        .run("manifest in server --policy-server own")
        .plans_without_doubt();
    assert_eq!(run.documents()[1]["subjects"][0]["name"], "its-account");
}

#[test]
fn every_object_has_the_label_of_its_install() {
    let objects = for_template(r#"{{ fromSecret "a" "one" "k" }}"#).documents();
    let labels: Vec<&Value> = objects
        .iter()
        .map(|it| &it["metadata"]["labels"]["app.kubernetes.io/part-of"])
        .collect();
    assert_eq!(labels, ["inlay"; 5]);
}

#[test]
fn a_target_in_kubewardens_own_namespace_gets_a_warning() {
    let (mut annotated, mut rule) = (config_map("app", ""), rule("r", "Service", ""));
    annotated["metadata"]["namespace"] = "kubewarden".into();
    rule["targetObjectRef"]["namespace"] = "kubewarden".into();
    let run = Folder::new()
        .file("in", json!([annotated, {"rules": [rule]}]))
        .run("manifest in")
        .exits(0);
    run.says("kubewarden/app: Kubewarden sends no request")
        .says("\"r\": Kubewarden sends no request");
}

#[test]
fn a_rule_that_may_relabel_pods_lets_the_policy_read_their_controllers() {
    let granted = |kind: &str, patch: &str| {
        let target = json!({"apiVersion": "v1", "kind": kind, "namespace": "a"});
        let settings = json!({"rules": [{"name": "r", "targetObjectRef": target, "patch": patch}]});
        rights(
            &Folder::new()
                .file("in", settings)
                .run("manifest in")
                .exits(0),
        )
    };
    let relabelling = "metadata: {labels: {a: b}}";
    let controllers = [
        "daemonsets",
        "jobs",
        "replicasets",
        "replicationcontrollers",
        "statefulsets",
    ];
    assert_eq!(
        granted("Pod", relabelling),
        controllers.map(|it| format!("a get {it}"))
    );
    assert_eq!(granted("Pod", "spec: {hostNetwork: false}"), [""; 0]);
    assert_eq!(granted("Service", relabelling), [""; 0]);
}
