//! `protocol_version`, `validate_settings`, and `validate` on what Kubewarden really sent.

use std::fs;

use inlay_testhost::{MemoryCluster, Request, Right};
use serde_json::{Value, json};

use crate::support::{Admit, Expect, config_map, path, policy};

fn verdict(settings: Value) -> Result<(), String> {
    policy().settings(settings).validate_settings().unwrap()
}

#[test]
fn the_protocol_is_v1() {
    assert_eq!(policy().protocol_version().unwrap(), "v1");
}

#[test]
fn correct_settings_are_accepted() {
    assert_eq!(verdict(json!({})), Ok(()));
    let settings = json!({
        "annotations": {"enabled": true, "key": "example.com/patch"},
        "lookups": {
            "kinds": [{"apiVersion": "v1", "kind": "Node", "list": true}],
            "public": [{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "platform"}],
            "acrossNamespaces": "Never",
        },
        "fieldValidation": "Strict",
        "rules": [rule("metadata: {labels: {name: '{{ .metadata.name }}'}}")],
    });
    assert_eq!(verdict(settings), Ok(()));
}

#[test]
fn bad_settings_are_refused_with_the_path_of_the_mistake() {
    for (settings, parts) in [
        (json!({"lookups": {"kind": []}}), ["lookups", "kind"]),
        (
            json!({"fieldValidation": "Lax"}),
            ["fieldValidation", "Lax"],
        ),
        (
            json!({"rules": [rule("{{ shout . }}")]}),
            ["name-label", "shout"],
        ),
    ] {
        let message = verdict(settings).unwrap_err();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

fn rule(patch: &str) -> Value {
    json!({"name": "name-label", "targetObjectRef": {"apiVersion": "v1", "kind": "Pod"}, "patch": patch})
}

#[test]
fn settings_that_are_not_a_map_are_refused() {
    for payload in ["[1]", "{", "\"text\""] {
        let (reply, _) = policy()
            .call("validate_settings", payload.as_bytes())
            .unwrap();
        let reply: Value = serde_json::from_slice(&reply.unwrap()).unwrap();
        assert_eq!(reply["valid"], false, "{payload}");
    }
}

#[test]
fn a_recorded_request_gets_one_label_and_keeps_the_rest() {
    let payload = fs::read(path("test_data/host-recordings/validate-payload-pod.json")).unwrap();
    let request = Request::from_json(serde_json::from_slice(&payload).unwrap()).unwrap();
    let cluster = MemoryCluster::new([config_map("demo", "settings", json!({"color": "blue"}))])
        .allow_group("devs", Right::to("get", "configmaps").within("demo"));
    let mut expected = request.object().unwrap().clone();
    expected["metadata"]["labels"] = json!({"color": "blue"});
    assert_eq!(
        policy().cluster(cluster).admit(&request).admitted(),
        expected
    );
}

#[test]
fn an_object_with_no_annotation_is_left_alone() {
    let outcome = policy().admit(&Request::create(config_map(
        "shop",
        "app",
        json!({"a": "{{"}),
    )));
    assert!(outcome.response.allowed && !outcome.returned_object);
    assert_eq!((outcome.calls().len(), outcome.warnings().len()), (0, 0));
}
