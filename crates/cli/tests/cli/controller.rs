//! What `manifest`, `lint` and `import` do for the controller. That its rights are enough is shown
//! in `cluster-tests/controller.bats`.

use serde_json::{Value, json};

use crate::support::{Folder, rights, spec};

fn controller() -> Value {
    json!({"controller": {"serviceAccount": "inlay/controller", "receiptKey": "kubewarden/key"}})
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
        "inlay get,patch leases inlay-controller",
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
