use inlay_cluster::{FailedRequest, LAST_APPLIED, Live, Requester};
use inlay_kubernetes::{Cluster, ClusterError, Extent, Reference};
use serde_json::{Value, json};

use crate::server::{Answer, Server, failure};

fn live(server: &Server) -> Live {
    let (runtime, client) = server.connect();
    Live::new(runtime, client, Requester::Caller)
}

#[test]
fn absences_are_told_apart() {
    let mut cluster = live(&Server::start(|_| None));
    for (api_version, kind, namespace, expected) in [
        ("v1", "ConfigMap", "shop", ClusterError::ObjectAbsent),
        ("v1", "ConfigMap", "", ClusterError::NeedsNamespace),
        ("v1", "Widget", "shop", ClusterError::KindAbsent),
        (
            "g.example.com/v1",
            "Widget",
            "shop",
            ClusterError::KindAbsent,
        ),
    ] {
        let wanted = Reference::new(api_version, kind, namespace, "app");
        assert_eq!(cluster.get(&wanted), Err(expected));
    }
    assert!(cluster.take_failed_requests().is_empty());
}

#[test]
fn a_read_that_is_forbidden_to_the_caller_is_reported_each_time() {
    let server = Server::start(|request| {
        let is_secret = request.path.contains("/secrets/");
        is_secret.then(|| failure(403, "Forbidden"))
    });
    let (mut cluster, secret) = (live(&server), Reference::new("v1", "Secret", "shop", "key"));
    for _ in 0..2 {
        assert!(matches!(cluster.get(&secret), Err(ClusterError::Failed(_))));
        let failed_requests = cluster.take_failed_requests();
        assert!(
            matches!(&failed_requests[..], [FailedRequest::Read(_, error)] if error.is_forbidden())
        );
    }
}

#[test]
fn a_list_is_read_once_and_its_items_are_as_kubewarden_gives_them() {
    const PATH: &str = "/api/v1/namespaces/shop/configmaps";
    let server = Server::start(|request| {
        let item = json!({"metadata": {
            "name": "app", "annotations": {LAST_APPLIED: "{}"}, "managedFields": [{"manager": "m"}],
        }});
        (request.path == PATH).then(|| Answer::Json(200, json!({"metadata": {}, "items": [item]})))
    });
    let mut cluster = live(&server);
    let expected = json!({"items": [{
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "app", "annotations": {}, "managedFields": []},
    }]});
    for _ in 0..2 {
        let list = cluster.list(
            &Reference::new("v1", "ConfigMap", "shop", ""),
            Extent::WHOLE,
        );
        assert_eq!(
            serde_json::from_str::<Value>(&list.unwrap()).unwrap(),
            expected
        );
    }
    assert_eq!(server.requests_for(PATH).len(), 1);
}
