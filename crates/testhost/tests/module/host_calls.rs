//! The parts of the read gate that show only in the host calls that the module makes.

use inlay_testhost::{HostCall, MemoryCluster, Outcome, Policy, Right, User};
use serde_json::json;

use crate::support::{Admit, Expect, alice, config_map, object, policy, printing};

const COLOUR: &str = r#"{{ (lookup "v1" "ConfigMap" "shop" "theme").data.colour }}"#;

fn cluster() -> MemoryCluster {
    MemoryCluster::new([
        config_map("shop", "theme", json!({"colour": "blue"})),
        object("v1", "Node", "", "birch"),
        object(
            "rbac.authorization.k8s.io/v1",
            "ClusterRole",
            "",
            "system:node",
        ),
        object("zoo.test/v1", "Zoo", "", "city"),
    ])
    .sharing_all()
}

fn by_alice(policy: &Policy, template: &str) -> Outcome {
    policy.admit(&printing(template).by(&alice()))
}

fn name_of(arguments: &str) -> String {
    format!("{{{{ (lookup {arguments}).metadata.name }}}}")
}

#[test]
fn a_read_is_reviewed_first_for_exactly_that_object() {
    let right = Right::to("get", "configmaps").within("shop").named("theme");
    let review = "can_i alice get configmaps shop/theme";

    let allowed = by_alice(&policy().cluster(cluster().allow("alice", right)), COLOUR);
    assert_eq!(allowed.printed(), "blue");
    assert_eq!(allowed.calls(), [review, "get v1/ConfigMap shop/theme"]);

    let refused = by_alice(&policy().cluster(cluster()), COLOUR);
    refused.assert_refused(&["alice", "configmaps"]);
    assert_eq!(refused.calls(), [review]);
}

#[test]
fn a_public_read_needs_no_review() {
    let public =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop", "name": "theme"});
    let policy = policy().settings(json!({"lookups": {"public": [public]}}));
    let outcome = by_alice(&policy.cluster(cluster()), COLOUR);
    assert_eq!(outcome.printed(), "blue");
    assert_eq!(outcome.calls(), ["get v1/ConfigMap shop/theme"]);
}

#[test]
fn an_invalid_name_never_reaches_the_host() {
    let policy = policy().cluster(cluster());
    let assert_stopped = |arguments: [&str; 4]| {
        let arguments = arguments.map(|argument| format!("`{argument}`")).join(" ");
        let outcome = policy.admit(&printing(&format!("{{{{ lookup {arguments} | len }}}}")));
        outcome.assert_refused(&["lookup"]);
        assert_eq!(outcome.calls(), [""; 0], "{arguments}");
    };
    for invalid in ["a/b/c", "a?b", "a%b", "a#b", "a b", ".", ".."] {
        assert_stopped([invalid, "ConfigMap", "shop", "theme"]);
        assert_stopped(["v1", "ConfigMap", invalid, "theme"]);
        assert_stopped(["v1", "ConfigMap", "shop", invalid]);
    }
}

#[test]
fn a_colon_in_a_name_is_valid() {
    let template = name_of(r#""rbac.authorization.k8s.io/v1" "ClusterRole" "" "system:node""#);
    assert_eq!(
        policy()
            .cluster(cluster())
            .admit(&printing(&template))
            .printed(),
        "system:node"
    );
}

#[test]
fn a_cluster_scoped_kind_is_reviewed_at_cluster_scope() {
    let listed = json!([{"apiVersion": "zoo.test/v1", "kind": "Zoo", "resource": "zoos", "namespaced": false}]);
    for (kinds, arguments, resource, name) in [
        (json!([]), r#""v1" "Node" "shop" "birch""#, "nodes", "birch"),
        (
            listed,
            r#""zoo.test/v1" "Zoo" "shop" "city""#,
            "zoos.zoo.test",
            "city",
        ),
        (
            json!([]),
            r#""zoo.test/v1" "Zoo" "shop" "city""#,
            "*.zoo.test",
            "city",
        ),
    ] {
        let policy = policy().settings(json!({"lookups": {"kinds": kinds}}));
        let with = |right| {
            by_alice(
                &policy.clone().cluster(cluster().allow("alice", right)),
                &name_of(arguments),
            )
        };
        with(Right::to("*", "*.*").within("shop")).assert_refused(&["alice"]);
        let allowed = with(Right::to("get", resource));
        assert_eq!(allowed.printed(), name);
        let review = format!("can_i alice get {resource} {name}");
        assert!(allowed.calls().contains(&review), "{:?}", allowed.calls());
    }
}

#[test]
fn a_repeated_read_is_one_call() {
    let again = r#"{{ fromConfigMap "shop" "theme" "colour" }}"#;
    let absent = r#"{{ lookup "v1" "ConfigMap" "shop" "missing" | len }}"#;
    let template = format!("{{{{ range until 150 }}}}{COLOUR}{again}{absent}{{{{ end }}}}");
    let outcome = policy().cluster(cluster()).admit(&printing(&template));
    assert_eq!(outcome.printed(), "blueblue0".repeat(150));
    assert_eq!(
        outcome.calls(),
        [
            "can_i admin get configmaps shop/theme",
            "get v1/ConfigMap shop/theme",
            "can_i admin get configmaps shop/missing",
            "get v1/ConfigMap shop/missing",
        ]
    );
}

/// Kubewarden's cache of reviews is keyed on the order, and so are its recordings.
#[test]
fn an_access_review_keeps_the_order_of_the_groups() {
    let groups = ["ops", "devs", "web", "audit", "qa", "billing"];
    let cluster = cluster().allow_group("qa", Right::to("get", "configmaps"));
    let request = printing(COLOUR).by(&User::new("carol", &groups));
    let outcome = policy().cluster(cluster).admit(&request);
    assert_eq!(outcome.printed(), "blue");
    let HostCall::CanI(can_i) = &outcome.trace.exchanges[0].call else {
        panic!("no review came first: {:?}", outcome.calls());
    };
    let sent = can_i.subject_access_review.groups.clone().unwrap();
    assert_eq!(sent, [&groups[..], &["system:authenticated"]].concat());
}
