//! What `manifest`, `lint` and `import` do for the controller. That its rights are enough is shown
//! in `cluster-tests/controller.bats`.

use serde_json::{Value, json};

use crate::support::{Folder, PATCH, Run, rights, spec};

fn controller() -> Value {
    json!({"controller": {"serviceAccount": "inlay/controller"}})
}

fn rule(name: &str, follow: bool) -> Value {
    let target = json!({"apiVersion": "v1", "kind": "Service", "namespace": "shop", "name": name});
    json!({"name": name, "targetObjectRef": target, "follow": follow, "validate": format!("{{{{ fromSecret `ops` `{name}` `k` }}}}")})
}

#[test]
fn the_controller_gets_rights_only_for_what_it_follows() {
    let input = json!([controller(), {"rules": [rule("followed", true), rule("other", false)]}]);
    let run = Folder::new()
        .file("in", input)
        .run("manifest in")
        .plans_without_doubt();
    let expected = [
        "* list,watch clusteradmissionpolicies",
        "* list,watch customresourcedefinitions",
        "inlay create leases",
        "inlay get,patch leases inlay-controller,inlay-rollouts",
        "ops get secrets followed,other",
        "ops list,watch secrets followed",
        "shop create events",
        "shop list,watch services followed",
        "shop patch services followed",
    ];
    assert_eq!(rights(&run), expected);
    assert_eq!(
        spec(&run, "inlay-rules")["settings"]["controller"],
        controller()["controller"]
    );
    assert_eq!(run.documents().last().unwrap()["kind"], "Deployment");
}

fn annotated(api_version: &str, kind: &str, namespace: &str, patch: &str) -> Value {
    let metadata = json!({"name": "app", "namespace": namespace, "annotations": {PATCH: patch}});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

fn manifest(input: Value, flags: &str) -> Run {
    let run = Folder::new()
        .file("in", input)
        .run(&format!("manifest in {flags}"));
    run.exits(0)
}

/// The rights that only the controller has.
fn rights_to_follow(run: &Run) -> Vec<String> {
    let mut all = rights(run);
    all.retain(|right| right.contains("watch") || right.contains(" patch "));
    all.retain(|right| !right.contains("clusteradmission") && !right.contains("customresource"));
    all
}

#[test]
fn annotations_are_followed_in_the_namespaces_that_the_input_names() {
    let own = "metadata: {labels: {a: {{ fromSecret .metadata.namespace `login` `k` }} }}";
    let secret = annotated("v1", "Secret", "vault", "{}");
    let run = manifest(
        json!([
            controller(),
            secret,
            annotated("apps/v1", "Deployment", "shop", own)
        ]),
        "",
    );
    let expected = [
        "shop list,watch deployments",
        "shop list,watch secrets login",
        "shop patch deployments",
        "vault list,watch secrets",
        "vault patch secrets",
    ];
    assert_eq!(rights_to_follow(&run), expected);
    assert!(!run.stderr.contains("the controller"), "{}", run.stderr);
}

#[test]
fn wider_rights_come_with_a_warning() {
    let unplaced = annotated("v1", "Secret", "", "{}");
    manifest(json!([controller(), unplaced]), "")
        .says("may read and patch secrets in every namespace");
    manifest(json!([controller()]), "--any-kind").says("every kind in every namespace");
    let mut placed = controller();
    placed["controller"]["namespaces"] = json!(["shop"]);
    let expected = ["shop list,watch secrets", "shop patch secrets"];
    assert_eq!(
        rights_to_follow(&manifest(json!([placed, unplaced]), "")),
        expected
    );
}

#[test]
fn what_the_controller_cannot_follow_is_named() {
    let binding = annotated("rbac.authorization.k8s.io/v1", "RoleBinding", "shop", "{}");
    manifest(json!([controller(), binding]), "").says("cannot refresh a RoleBinding");
    let route = annotated("route.openshift.io/v1", "Route", "shop", "{}");
    let run = manifest(json!([controller(), route]), "").says("but not its host");
    assert!(rights(&run).contains(&"shop create routes/custom-host".to_owned()));
}

#[test]
fn the_alerts_are_for_the_job_that_scrapes_the_controller() {
    let documents = manifest(
        json!([controller(), {"rules": [rule("r", true)]}]),
        "--alerts",
    )
    .documents();
    let of_kind = |kind: &str| documents.iter().find(|it| it["kind"] == kind).unwrap();
    assert_eq!(
        of_kind("PodMonitor")["spec"]["selector"],
        of_kind("Deployment")["spec"]["selector"]
    );
    assert_eq!(
        of_kind("PrometheusRule")["spec"]["groups"][0]["rules"][0]["expr"],
        r#"max(inlay_controller_stale_objects{job="inlay/inlay-controller"} - inlay_controller_waiting_workloads{job="inlay/inlay-controller"}) > 0"#
    );
}

#[test]
fn follow_needs_a_controller() {
    let followed = rule("r", true);
    let folder = Folder::new()
        .file("in", json!({"rules": [followed]}))
        .file("controller", controller());
    for command in ["lint", "manifest"] {
        folder
            .run(&format!("{command} in"))
            .exits(0)
            .says("the settings have no controller");
        assert!(
            !folder
                .run(&format!("{command} in controller"))
                .stderr
                .contains("warning")
        );
    }
}

#[test]
fn import_writes_follow_when_asked() {
    let patch = |kind| json!({"targetObjectRef": {"apiVersion": "v1", "kind": kind}, "patchTemplate": "{}"});
    let resource = json!({
        "apiVersion": "redhatcop.redhat.io/v1alpha1", "kind": "Patch", "metadata": {"name": "p"},
        "spec": {"patches": {"a": patch("Service"), "b": patch("Pod")}},
    });
    let folder = Folder::new().file("in", resource);
    let follows = |flag| {
        let rules = folder
            .run(&format!("import in {flag}"))
            .exits(0)
            .documents()[0]["rules"]
            .clone();
        json!([rules[0]["follow"], rules[1]["follow"]])
    };
    assert_eq!(
        [follows(""), follows("--follow")],
        [json!([null, null]), json!([true, null])]
    );
}
