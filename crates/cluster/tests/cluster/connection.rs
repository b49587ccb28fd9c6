use std::io::{Read, Write};
use std::net::TcpStream;

use futures::StreamExt;
use inlay_cluster::{ConnectOptions, Discovery, Error};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use serde_json::{Value, json};

use crate::server::{Answer, Server, connect};

/// The headers of the first request that this user sends.
fn headers_of(user: Value, options: ConnectOptions) -> Result<Vec<String>, Error> {
    let server = Server::start(|_| None);
    let (runtime, client) = connect(server.cluster(), user, options);
    runtime.block_on(Discovery::run(&client))?;
    Ok(server.requests_for("/apis").remove(0).headers)
}

#[test]
fn an_oidc_token_is_sent_until_it_expires() {
    let user =
        |token: &str| json!({"auth-provider": {"name": "oidc", "config": {"id-token": token}}});
    // The claims are {"exp":4102444800}, which is in 2100, and {"exp":1000}.
    let (valid, expired) = (
        "e30.eyJleHAiOjQxMDI0NDQ4MDB9.c2ln",
        "e30.eyJleHAiOjEwMDB9.c2ln",
    );
    let headers = headers_of(user(valid), ConnectOptions::default()).unwrap();
    assert!(headers.contains(&format!("authorization: Bearer {valid}")));
    // It would be renewed now, but this kubeconfig names no issuer.
    let error = headers_of(user(expired), ConnectOptions::default()).unwrap_err();
    assert!(error.to_string().contains("idp-issuer-url"), "{error}");
}

#[test]
fn another_user_is_impersonated() {
    let options = ConnectOptions {
        as_user: Some("tenant".into()),
        as_groups: vec!["shop".into()],
        ..ConnectOptions::default()
    };
    let headers = headers_of(json!({}), options).unwrap();
    assert!(headers.contains(&"impersonate-user: tenant".to_owned()));
    assert!(headers.contains(&"impersonate-group: shop".to_owned()));
}

/// RFC 1928: no authentication, then a CONNECT to an IPv4 address of loopback.
fn socks5_handshake(stream: &mut TcpStream) {
    let (mut greeting, mut request) = ([0; 3], [0; 10]);
    stream.read_exact(&mut greeting).unwrap();
    assert_eq!(greeting, [5, 1, 0]);
    stream.write_all(&[5, 0]).unwrap();
    stream.read_exact(&mut request).unwrap();
    assert_eq!(request[..8], [5, 1, 0, 1, 127, 0, 0, 1]);
    stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
}

#[test]
fn a_socks5_proxy_carries_the_requests() {
    let direct = Server::start(|_| None);
    let proxy = Server::behind(socks5_handshake, |_| None);
    let mut cluster = direct.cluster();
    cluster["proxy-url"] = format!("socks5://{}", proxy.address).into();
    let (runtime, client) = connect(cluster, json!({}), ConnectOptions::default());
    runtime.block_on(Discovery::run(&client)).unwrap();
    assert_eq!(proxy.requests_for("/apis").len(), 1);
    assert!(direct.requests_for("/apis").is_empty());
}

#[test]
fn a_servers_error_comes_with_its_code() {
    let server = Server::start(|_| Some(Answer::Text(500, "", "oops")));
    let (runtime, client) = server.connect();
    let error = runtime.block_on(Discovery::run(&client)).unwrap_err();
    assert_eq!(error.to_string(), "the API server answered 500: oops");
}

#[test]
fn an_indented_refusal_of_a_watch_is_one_error() {
    let status = "{\n  \"kind\": \"Status\",\n  \"status\": \"Failure\",\n  \"code\": 403\n}\n";
    let server = Server::start(move |_| Some(Answer::Text(403, "", status)));
    let (runtime, client) = server.connect();
    let events: Vec<_> = runtime.block_on(async {
        let secrets = Api::<Secret>::all(client.kube());
        let watch = secrets.watch(&Default::default(), "1").await;
        watch.unwrap().collect().await
    });
    assert!(
        matches!(&events[..], [Err(kube::Error::Api(status))] if status.code == 403),
        "{events:?}"
    );
}
