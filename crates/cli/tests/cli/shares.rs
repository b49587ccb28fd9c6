//! The shares that `inlay manifest` writes, and whose word it takes for settings.

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map, crd, object, rules_of};

fn in_shop(template: &str) -> Value {
    let mut object = config_map("app", template);
    object["metadata"]["namespace"] = "shop".into();
    object
}

fn manifest(input: Value, flags: &str) -> Run {
    let folder = Folder::new().file("in", input);
    folder.run(&format!("manifest in {flags}")).exits(0)
}

fn shared_with(run: &Run, whom: &str) -> Vec<String> {
    rules_of(run, |role| role == format!("inlay-share:{whom}"))
}

fn all_shares(run: &Run) -> Vec<String> {
    rules_of(run, |role| role.contains("-share:"))
}

fn always() -> Value {
    json!({"lookups": {"acrossNamespaces": "Always"}})
}

#[test]
fn secrets_and_what_is_outside_the_namespace_are_shared_by_name() {
    let public = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "open"});
    let app = in_shop(
        "{{ fromSecret `shop` `login` `k` }}{{ fromConfigMap `shop` `own` `k` }}\
         {{ fromConfigMap `bank` `rates` `k` }}{{ fromConfigMap `bank` `open` `k` }}\
         {{ lookup `v1` `Node` `ignored` `a` }}",
    );
    let run = manifest(json!([app, {"lookups": {"public": [public]}}]), "");
    assert_eq!(
        shared_with(&run, "namespace:shop"),
        [
            "* get nodes a",
            "bank get configmaps rates",
            "shop get secrets login"
        ]
    );
    let mut bindings = run.documents();
    bindings.retain(|it| it["roleRef"]["name"] == "inlay-share:namespace:shop");
    let user = json!([{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": "inlay:namespace:shop"}]);
    assert_eq!(
        Vec::from_iter(bindings.iter().map(|it| &it["subjects"])),
        [&user; 3]
    );
    run.prints("#   with namespace shop: get secrets named login in namespace shop\n")
        .says("warning: the install shares ConfigMap bank/rates with namespace shop");
}

#[test]
fn a_read_that_is_named_after_its_object_is_shared_by_that_name() {
    let app = in_shop(
        "{{ with fromSecret .metadata.namespace .metadata.name `k` }}\
         {{ fromSecret $.metadata.namespace `inner` `k` }}{{ end }}\
         {{ $own := .metadata.namespace }}{{ fromSecret $own `held` ` .metadata.name ` }}\
         {{ lookup `v1` `Namespace` `` .metadata.namespace }}",
    );
    assert_eq!(
        all_shares(&manifest(app, "")),
        ["* get namespaces shop", "shop get secrets app,held,inner"]
    );
}

#[test]
fn a_computed_name_never_opens_another_namespaces_secrets() {
    for (template, expected, said) in [
        ("{{ fromSecret `bank` .x `k` }}", None, "only by name"),
        ("{{ lookup `v1` `Secret` `` `` }}", None, "only by name"),
        ("{{ fromConfigMap .x .y `k` }}", None, "no other namespace"),
        (
            "{{ range .x }}{{ fromConfigMap .metadata.namespace `a` `k` }}{{ end }}",
            None,
            "no other namespace",
        ),
        (
            "{{ fromSecret .x `login` `k` }}",
            Some("shop get secrets login"),
            "no other namespace",
        ),
        (
            "{{ fromSecret `shop` .x `k` }}",
            Some("shop get secrets"),
            "warning: the install shares every Secret in namespace shop",
        ),
    ] {
        let run = manifest(json!([in_shop(template), always()]), "").says(said);
        assert_eq!(all_shares(&run), Vec::from_iter(expected), "{template}");
    }
}

#[test]
fn what_the_settings_forbid_is_not_shared() {
    let app = in_shop("{{ fromSecret `bank` `login` `k` }}");
    let run = manifest(app.clone(), "").says("lookups.acrossNamespaces keeps Secret bank/login");
    assert_eq!(all_shares(&run), [""; 0]);
    let run = manifest(json!([app, always()]), "").says("shares Secret bank/login");
    assert_eq!(all_shares(&run), ["bank get secrets login"]);
}

#[test]
fn a_wildcard_in_a_template_or_a_crd_reaches_no_role() {
    for kind in ["`*/v1` `Secret`", "`example.com/v1` `*`"] {
        let app = in_shop(&format!("{{{{ lookup {kind} `` `` }}}}"));
        let run = Folder::new().file("in", app).run("manifest in");
        assert_eq!(run.exits(2).says("is not valid").stdout, "");
    }
    let app = in_shop("{{ lookup `example.com/v1` `Widget` `bank` `a` }}");
    let run = manifest(json!([app, crd("Widget", "*", "Namespaced")]), "");
    assert_eq!(all_shares(&run), ["bank get widgets a"]);
}

#[test]
fn the_recipient_is_the_objects_namespace_or_its_resource() {
    let template = "{{ fromConfigMap `bank` `rates` `k` }}";
    let expected = ["bank get configmaps rates"];
    let run = manifest(config_map("app", template), "").says("give its namespace with -n");
    assert_eq!(shared_with(&run, "namespace:default"), expected);
    let class = object("storage.k8s.io/v1", "StorageClass", "fast", template);
    let run = manifest(json!([config_map("app", template), class]), "-n shop");
    assert_eq!(shared_with(&run, "namespace:shop"), expected);
    assert_eq!(
        shared_with(&run, "cluster:storageclasses.storage.k8s.io"),
        expected
    );
}

#[test]
fn the_shares_can_be_left_to_the_owners() {
    let run = manifest(
        in_shop("{{ fromConfigMap `bank` `rates` `k` }}"),
        "--no-shares",
    );
    assert_eq!(all_shares(&run), [""; 0]);
    run.prints("share them:\n#   with namespace shop: get configmaps named rates");
}

#[test]
fn a_folder_chooses_neither_the_settings_nor_the_account() {
    let public = json!({"apiVersion": "v1", "kind": "Secret", "namespace": "bank"});
    let planted = json!({"lookups": {"public": [public]}});
    let policy = json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy",
        "metadata": {"name": "p"}, "spec": {"settings": planted},
    });
    let server = json!({
        "apiVersion": "policies.kubewarden.io/v1", "kind": "PolicyServer",
        "metadata": {"name": "default"}, "spec": {"serviceAccountName": "chosen"},
    });
    let folder = Folder::new()
        .file("shop/app.yaml", json!([in_shop(""), server]))
        .file("shop/test-settings.yaml", &planted)
        .file("shop/more/policy.yaml", policy)
        .file("shop/more/kustomization.yaml", "namespace: other");
    let run = folder
        .run("manifest shop")
        .exits(0)
        .says("add --settings shop/test-settings.yaml")
        .says("add --settings shop/more/policy.yaml")
        .says("shop/more/kustomization.yaml is not run")
        .says("the account kubewarden/policy-server")
        .says("cattle-kubewarden-system");
    assert!(!run.stdout.contains("bank") && !run.stdout.contains("chosen"));
    for named in ["", "--settings"] {
        let run = folder.run(&format!("manifest shop {named} shop/test-settings.yaml"));
        assert!(
            !run.stderr
                .contains("add --settings shop/test-settings.yaml")
        );
        run.prints("namespace: bank");
    }
}
