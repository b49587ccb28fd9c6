//! What is absent is an empty map. Every other failure of a host call refuses the request.

use inlay_testhost::{
    ApiError, Backend, HostCall, KindName, MemoryCluster, Policy, Request, Right,
};
use serde_json::{Value, json};

use crate::support::{Admit, CONFIDENTIAL, Expect, PATCH, config_map, object, policy, printing};

/// Would pass on an empty map, so only the failure itself can refuse it.
const TOLERANT: &str =
    r#"{{ if lookup "v1" "ConfigMap" "shop" "source" }}found{{ else }}absent{{ end }}"#;

fn source() -> Value {
    config_map("shop", "source", json!({"key": CONFIDENTIAL}))
}

fn cluster() -> MemoryCluster {
    MemoryCluster::new([source(), object("zoo.test/v1", "Pen", "shop", "north")]).sharing_all()
}

fn unreachable() -> ApiError {
    ApiError::Connect("Connection refused (os error 111)".into())
}

#[track_caller]
fn assert_refuses(policy: Policy, parts: &[&str]) {
    let outcome = policy.admit(&printing(TOLERANT));
    outcome.assert_refused(parts);
    assert!(
        !outcome.message().contains("Status {"),
        "{}",
        outcome.message()
    );
}

#[test]
fn a_lookup_of_a_missing_object_or_kind_gives_an_empty_map() {
    let policy = policy().cluster(cluster());
    assert_eq!(policy.admit(&printing(TOLERANT)).printed(), "found");
    for absent in [
        r#""v1" "ConfigMap" "shop" "missing""#,
        r#""v1" "ConfigMap" "missing" "source""#,
        r#""v1" "Namespace" "" "missing""#,
        r#""zoo.test/v1" "Pen" "shop" "missing""#,
        r#""apps/v1" "Missing" "shop" "source""#,
        r#""apps/v9" "Deployment" "shop" "source""#,
        r#""zoo.test/v9" "Pen" "shop" "north""#,
        r#""missing.test/v1" "Widget" "shop" "source""#,
        r#""missing.test/v1" "Widget" "" "source""#,
    ] {
        let outcome = policy.admit(&printing(&format!("{{{{ lookup {absent} | len }}}}")));
        assert_eq!(outcome.printed(), "0", "{absent}");
    }
}

#[test]
fn a_missing_grant_says_what_to_grant() {
    let policy = || policy().cluster(cluster());
    let secrets_only = policy().granted_kinds([KindName::new("v1", "Secret")]);
    assert_refuses(secrets_only, &["ConfigMap", "contextAwareResources"]);
    assert_refuses(
        policy().capabilities(["kubernetes/can_i"]),
        &["kubernetes/get_resource"],
    );
    assert_refuses(
        policy().capabilities(["kubernetes/get_resource"]),
        &["kubernetes/can_i"],
    );
}

#[test]
fn a_right_that_the_server_lacks_is_named() {
    for (verb, resource, named) in [
        ("get", "configmaps", "configmaps"),
        ("create", "*.authorization.k8s.io", "subjectaccessreviews"),
    ] {
        let cluster = cluster().forbid_server(Right::to(verb, resource));
        assert_refuses(policy().cluster(cluster), &[verb, named]);
    }
}

#[test]
fn an_unreachable_api_server_refuses_the_request() {
    let overloaded = || ApiError::status(503, "ServiceUnavailable", "the server is overloaded");
    for (cluster, cause) in [
        (cluster().failing_discovery(unreachable()), "Connect"),
        (cluster().failing_gets(unreachable()), "Connect"),
        (cluster().failing_reviews(unreachable()), "Connect"),
        (cluster().failing_discovery(overloaded()), "overloaded"),
        (cluster().failing_gets(overloaded()), "overloaded"),
        (cluster().failing_reviews(overloaded()), "overloaded"),
    ] {
        assert_refuses(policy().cluster(cluster), &["ConfigMap", cause]);
    }
    assert_refuses(policy(), &["ConfigMap", "not initialized"]);
}

#[test]
fn an_error_that_quotes_not_found_still_refuses_the_request() {
    let message = "Cannot find v1/ConfigMap named 'source': 404 page not found";
    let error = || ApiError::status(500, "InternalError", message);
    for cluster in [
        cluster().failing_gets(error()),
        cluster().failing_discovery(error()),
    ] {
        assert_refuses(policy().cluster(cluster), &["ConfigMap"]);
    }
}

#[test]
fn a_kind_whose_crd_was_deleted_counts_as_missing() {
    let cluster = cluster().failing_gets(ApiError::no_such_path());
    let template = r#"{{ lookup "zoo.test/v1" "Pen" "shop" "north" | len }}"#;
    assert_eq!(
        policy()
            .cluster(cluster)
            .admit(&printing(template))
            .printed(),
        "0"
    );
}

#[test]
fn a_reply_that_is_not_the_object_asked_for_refuses() {
    let altered = |pointer: &str| {
        let mut object = source();
        *object.pointer_mut(pointer).unwrap() = json!("other");
        object.to_string()
    };
    let others = [
        "/apiVersion",
        "/kind",
        "/metadata/name",
        "/metadata/namespace",
    ]
    .map(altered);
    let malformed = [
        format!("{{\"{CONFIDENTIAL}"),
        json!(CONFIDENTIAL).to_string(),
        String::new(),
    ];
    for reply in others.into_iter().chain(malformed) {
        let backend = move |call: &HostCall| match call {
            HostCall::Get(_) => Ok(reply.clone()),
            other => cluster().answer(other),
        };
        assert_refuses(policy().cluster(backend), &["ConfigMap"]);
    }
}

#[test]
fn a_malformed_review_allows_nothing() {
    for reply in ["{}", r#"{"allowed": "true"}"#, "true", ""] {
        let outcome = policy()
            .cluster(move |_: &HostCall| Ok(reply.into()))
            .admit(&printing(TOLERANT));
        outcome.assert_refused(&[]);
        assert_eq!(outcome.calls(), ["can_i admin get configmaps shop/source"]);
    }
}

#[test]
fn a_missing_or_forbidden_crd_is_skipped_but_a_failed_read_of_it_refuses() {
    let mut pen = object("zoo.test/v1", "Pen", "shop", "south");
    pen["metadata"]["annotations"] = json!({PATCH: "spec: {geese: [{name: grey}]}"});
    pen["spec"] = json!({"geese": [{"colour": "white"}]});
    let request = Request::create(pen);
    for policy in [policy().cluster(cluster()), policy().granted_kinds([])] {
        assert_eq!(
            policy.admit(&request).admitted()["spec"],
            json!({"geese": [{"name": "grey"}]})
        );
    }
    let outcome = policy()
        .cluster(cluster().failing_gets(unreachable()))
        .admit(&request);
    outcome.assert_refused(&["pens.zoo.test"]);
}
