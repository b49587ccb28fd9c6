//! Defaults fill only what is absent or null.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Error, Patch, PatchType};
use serde_json::{Value, json};

use crate::support::*;

/// The object's `spec` with its defaults. A second run must change nothing.
#[track_caller]
fn filled(object: &Value, spec: Value) -> Result<Value, Error> {
    let (schema, budget) = (schema_of(object), Budget::new());
    let patch = Patch::new(PatchType::Defaults, json!({"spec": spec}))?;
    let patched = patch.apply(&Json::from(object), &schema, &budget)?;
    assert!(!patch.apply(&patched.object, &schema, &budget)?.is_changed);
    Ok(value_of(&patched)["spec"].take())
}

#[test]
fn only_what_is_absent_or_null_is_filled() {
    let own = json!({"zero": 0, "off": false, "empty": "", "none": null, "list": [], "map": {"a": 1}, "text": "a"});
    let defaults = json!({
        "zero": 1, "off": true, "empty": "x", "none": 1, "list": [1], "map": {"a": 2, "b": 2},
        "text": {"a": 1}, "new": {"a": [{"b": 1, "c": null}]}, "unset": null,
    });
    let expected = json!({
        "zero": 0, "off": false, "empty": "", "none": 1, "list": [], "map": {"a": 1, "b": 2},
        "text": "a", "new": {"a": [{"b": 1}]},
    });
    assert_eq!(filled(&gadget(own), defaults), Ok(expected));
}

#[test]
fn a_keyed_list_gains_its_missing_items_last_and_another_stays() {
    let own = json!({
        "containers": [{"name": "b", "image": "b:1", "ports": [{"containerPort": 53}]}],
        "tolerations": [{"key": "own"}],
    });
    let ports =
        json!([{"containerPort": 53, "protocol": "UDP"}, {"containerPort": 53, "name": "dns"}]);
    let defaults = json!({
        "containers": [{"name": "a", "image": "a:1"}, {"name": "b", "image": "b:2", "tty": true, "ports": ports}],
        "tolerations": [{"key": "default"}],
    });
    let ports =
        json!([{"containerPort": 53, "name": "dns"}, {"containerPort": 53, "protocol": "UDP"}]);
    let expected = json!({
        "containers": [{"name": "b", "image": "b:1", "tty": true, "ports": ports}, {"name": "a", "image": "a:1"}],
        "tolerations": [{"key": "own"}],
    });
    assert_eq!(filled(&pod(own), defaults), Ok(expected));
}

#[test]
fn a_field_is_not_added_beside_one_that_excludes_it() {
    let own = json!({
        "containers": [{
            "name": "a",
            "env": [{"name": "PROXY", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}],
            "livenessProbe": {"exec": {"command": ["true"]}},
        }],
        "volumes": [{"name": "ca", "secret": {"secretName": "own"}}],
    });
    let defaults = json!({
        "containers": [{
            "name": "a",
            "env": [{"name": "PROXY", "value": "proxy:3128"}],
            "livenessProbe": {"httpGet": {"port": 80}},
        }],
        "volumes": [{"name": "ca", "configMap": {"name": "ca"}}],
    });
    assert_eq!(filled(&pod(own.clone()), defaults), Ok(own));
    let custom = filled(&gadget(json!({"valueFrom": 1})), json!({"value": 2}));
    assert_eq!(custom, Ok(json!({"valueFrom": 1, "value": 2})));
}

#[test]
fn a_directive_a_missing_key_and_a_wrong_type_are_refused_with_their_place() {
    let object = pod(json!({"containers": [{"name": "a"}]}));
    for (defaults, path) in [
        (
            json!({"containers": [{"name": "a", "$patch": "delete"}]}),
            "spec/containers/0/$patch",
        ),
        (json!({"containers": [{"image": "a"}]}), "spec/containers/0"),
        (json!({"hostNetwork": "yes"}), "spec/hostNetwork"),
    ] {
        assert_eq!(
            filled(&object, defaults).unwrap_err().patch_path(),
            steps(path)
        );
    }
    assert!(Patch::new(PatchType::Defaults, json!([])).is_err());
}

#[test]
fn a_variable_with_no_value_is_empty_and_stays_so() {
    let spec = |env: Value| json!({"containers": [{"name": "a", "env": env}]});
    let object = json!({"apiVersion": "v1", "kind": "Pod", "spec": spec(json!([{"name": "A"}]))});
    let defaults = json!([{"name": "A", "value": "a"}, {"name": "B", "value": "b"}]);
    let expected = json!([{"name": "A"}, {"name": "B", "value": "b"}]);
    assert_eq!(filled(&object, spec(defaults)), Ok(spec(expected)));
}

#[test]
fn what_refers_to_another_source_stays_whole() {
    let spec = |source: &str, more: Value| {
        let with = |mut own: Value, key: &str| {
            if let Some(value) = more.get(key) {
                own[key] = value.clone();
            }
            own
        };
        let reference = with(json!({"name": "s", "key": source}), "optional");
        json!({
            "containers": [{
                "name": "a",
                "env": [{"name": "A", "valueFrom": {"secretKeyRef": reference}}],
                "volumeMounts": [with(json!({"name": source, "mountPath": "/m"}), "subPath")],
            }],
            "volumes": [
                {"name": "c", "configMap": with(json!({"name": source}), "items")},
                {"name": "s", "secret": with(json!({"secretName": source}), "optional")},
                {"name": "p", "persistentVolumeClaim": with(json!({"claimName": source}), "readOnly")},
                {"name": "h", "hostPath": with(json!({"path": source}), "type")},
            ],
        })
    };
    let more =
        json!({"optional": true, "subPath": "x", "items": [], "readOnly": true, "type": "File"});
    let (own, defaults) = (spec("own", json!({})), spec("other", more));
    assert_eq!(filled(&pod(own.clone()), defaults.clone()), Ok(own));
    let same_sources = pod(spec("other", json!({})));
    assert_eq!(filled(&same_sources, defaults.clone()), Ok(defaults));
}
