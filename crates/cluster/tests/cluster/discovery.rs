use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use inlay_cluster::{Checker, Discovery, Error, Install, Selection};
use serde_json::json;

use crate::server::{Answer, Server, failure};

const METRICS: &str = "/apis/metrics.k8s.io/v1beta1";

fn discover(server: &Server) -> Discovery {
    let (runtime, client) = server.connect();
    runtime.block_on(Discovery::run(&client)).unwrap()
}

fn assert_only_metrics_are_missing(discovery: &Discovery) {
    let unavailable: Vec<_> = discovery.unavailable.iter().map(|each| &each.0).collect();
    assert_eq!(unavailable, ["metrics.k8s.io/v1beta1"]);
    assert!(discovery.find("deployments.shop.example.com").is_ok());
}

#[test]
fn an_aggregated_api_that_is_down_is_tried_a_few_times_and_left_out() {
    let server = Server::start(|request| {
        (request.path == METRICS).then(|| failure(503, "ServiceUnavailable"))
    });
    assert_only_metrics_are_missing(&discover(&server));
    assert!((2..=6).contains(&server.requests_for(METRICS).len()));
}

#[test]
fn an_aggregated_api_that_never_answers_is_left_out() {
    let server = Server::start(|request| (request.path == METRICS).then_some(Answer::Never));
    assert_only_metrics_are_missing(&discover(&server));
}

#[test]
fn a_passing_overload_is_retried() {
    let tries = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        (request.path == METRICS && tries.fetch_add(1, Ordering::Relaxed) < 2)
            .then(|| failure(429, "TooManyRequests"))
    });
    assert!(discover(&server).find("podmetrics").is_ok());
}

#[test]
fn a_retry_waits_as_long_as_the_server_asks() {
    let began = Instant::now();
    let server = Server::start(move |request| {
        (request.path == METRICS && began.elapsed() < Duration::from_secs(2))
            .then_some(Answer::Text(429, "retry-after: 2\r\n", "Too many requests"))
    });
    assert!(discover(&server).find("podmetrics").is_ok());
    assert!(server.requests_for(METRICS).len() <= 2);
}

#[test]
fn kinds_are_named_as_for_kubectl() {
    let discovery = discover(&Server::start(|_| None));
    for (name, api_version, kind) in [
        ("deployment", "apps/v1", "Deployment"),
        ("Deployments", "apps/v1", "Deployment"),
        ("deploy", "apps/v1", "Deployment"),
        ("deploy.apps", "apps/v1", "Deployment"),
        ("deployments.v1.apps", "apps/v1", "Deployment"),
        ("deployment.shop", "shop.example.com/v1", "Deployment"),
        (
            "configmaps.v1alpha1.shop.example.com",
            "shop.example.com/v1alpha1",
            "ConfigMap",
        ),
        ("configmaps", "v1", "ConfigMap"),
        ("configmaps.v1.", "v1", "ConfigMap"),
        ("secret", "v1", "Secret"),
    ] {
        let found = discovery.find(name).unwrap().reference("", "");
        assert_eq!(
            (&*found.api_version, &*found.kind),
            (api_version, kind),
            "{name}"
        );
    }
    for name in ["", "scale", "deployments.v2.apps", "secrets.apps"] {
        assert!(
            matches!(discovery.find(name), Err(Error::UnknownKind(_))),
            "{name}"
        );
    }
    assert!(discovery.find_unambiguous("configmaps").is_ok());
    assert_eq!(
        discovery
            .find_unambiguous("deployments")
            .unwrap_err()
            .to_string(),
        "several kinds are called deployments; write one of deployments.apps, deployments.shop.example.com"
    );
}

#[test]
fn a_kind_whose_list_always_fails_does_not_stop_the_search() {
    let server = Server::start(|request| {
        let page = |name: &str, next: &str| {
            let item = json!({"metadata": {"namespace": "shop", "name": name}});
            Answer::Json(
                200,
                json!({"metadata": {"continue": next}, "items": [item]}),
            )
        };
        match request.path.as_str() {
            "/api/v1/configmaps" => Some(failure(503, "ServiceUnavailable")),
            "/api/v1/secrets" if request.query.contains("continue=more") => Some(page("b", "")),
            "/api/v1/secrets" => Some(page("a", "more")),
            _ => None,
        }
    });
    let selection = Selection {
        kinds: vec!["cm".into(), "secrets".into()],
        sources: Vec::new(),
        annotated: false,
        rule: None,
        label_selector: None,
        namespace: String::new(),
        may_narrow: false,
        page_size: 1,
        concurrency: 2,
    };
    let (discovery, (runtime, client)) = (discover(&server), server.connect());
    let found = runtime
        .block_on(selection.find(&Checker::new(client, Install::unknown()), &discovery))
        .unwrap();
    let targets = found.targets.iter().map(|each| each.reference.to_string());
    assert_eq!(
        targets.collect::<Vec<_>>(),
        ["Secret shop/a", "Secret shop/b"]
    );
    assert_eq!(found.failed.len(), 1);
    assert_eq!(found.failed[0].0.plural(), "configmaps");
}
