//! What a token becomes in a field, and what it may not do to one.

use data_encoding::BASE64;
use serde_json::{Value, json};

use crate::harness::*;

fn replacing(object: &Value, tokens: &str) -> Value {
    object.patched_by(tokens).annotated(TYPE, "replace")
}

fn widget_crd() -> Value {
    let map = |properties| json!({"type": "object", "properties": properties});
    let spec = map(json!({
        "size": {"type": "integer"}, "spot": {"type": "boolean"}, "id": {"type": "string"},
        "zones": {"type": "array", "items": {"type": "string"}},
    }));
    let version = json!({"name": "v1", "schema": {"openAPIV3Schema": map(json!({"spec": spec}))}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"}, "spec": {"versions": [version]},
    })
}

#[test]
fn a_typed_token_follows_its_source() {
    let facts = |size: &str| source("ConfigMap", "shop", "facts", json!({"size": size}));
    let tokens = "SIZE: {{ fromConfigMap \"shop\" \"facts\" \"size\" }}\nSPOT: true\n\
                  ZONES: {{ until (fromConfigMap \"shop\" \"facts\" \"size\" | int) | toStrings | toJson }}";
    let spec = json!({"size": "SIZE", "id": "SIZE", "spot": "SPOT", "zones": "ZONES"});
    let by_rule = one_rule(&widget(json!({})), json!({"replace": tokens}));
    for (sent, settings) in [
        (replacing(&widget(spec.clone()), tokens), "{}"),
        (widget(spec), &by_rule),
    ] {
        let mut world = World::holding([facts("1"), widget_crd()]).with_settings(settings);
        let stored = world.create(ADMIN, &sent).object();
        assert_eq!(
            stored["spec"],
            json!({"size": 1, "id": "1", "spot": true, "zones": ["0"]})
        );
        world.objects[0] = facts("2");
        let updated = world
            .update(ADMIN, &stored, &stored.with("metadata.labels.a", "b"))
            .object();
        assert_eq!(
            updated["spec"],
            json!({"size": 2, "id": "2", "spot": true, "zones": ["0", "1"]})
        );
    }
}

#[test]
fn the_crd_is_read_only_for_a_token_that_depends_on_it() {
    let mut world = World::holding([widget_crd()]);
    world
        .create(ADMIN, &replacing(&widget(json!({"id": "ID"})), "ID: heron"))
        .object();
    assert_eq!(world.calls, [""; 0]);
    let renaming = replacing(&widget(json!({"size": 1})), "size: large");
    world
        .create(ADMIN, &renaming)
        .assert_refused(&["spec.size", "rename"]);
}

#[test]
fn a_registry_login_is_filled_and_follows_its_source() {
    let login = |password: &str| {
        let auth = BASE64.encode(format!("robot:{password}").as_bytes());
        let text = format!(
            r#"{{"auths": {{"a": {{"auth": "{auth}"}}, "b": {{"auth": "b3duOm93bg=="}}}}}}"#
        );
        json!({".dockerconfigjson": BASE64.encode(text.as_bytes())})
    };
    let secret = |word: &str| {
        source(
            "Secret",
            "shop",
            "login",
            json!({"word": BASE64.encode(word.as_bytes())}),
        )
    };
    let tokens = r#"__WORD__: {{ fromSecret "shop" "login" "word" | b64dec }}"#;
    let sent = replacing(
        &object("v1", "Secret", json!({"data": login("__WORD__")})),
        tokens,
    );
    let mut world = World::holding([secret("hunter2")]);
    let stored = world.create(ADMIN, &sent).object();
    assert_eq!(stored["data"], login("hunter2"));
    assert!(!stored["metadata"].to_string().contains("hunter2"));
    world.objects[0] = secret("a longer one");
    let updated = world
        .update(ADMIN, &stored, &stored.with("metadata.labels.a", "b"))
        .object();
    assert_eq!(updated["data"], login("a longer one"));
}

#[test]
fn tokens_under_another_patch_type_are_refused_with_the_cure() {
    let map = config_map(json!({"id": "cluster-CLUSTER_ID", "zone": "zone"}));
    for patch in ["CLUSTER_ID: 7", "zone: a\ndata: {b: c}"] {
        for patch_type in ["strategic", "merge", "apply", "defaults"] {
            let sent = map.patched_by(patch).annotated(TYPE, patch_type);
            World::default()
                .create(ADMIN, &sent)
                .assert_refused(&["patch-type: replace"]);
        }
    }
    let mut world =
        World::default().with_settings(&one_rule(&map, json!({"patch": "CLUSTER_ID: 7"})));
    world
        .create(ADMIN, &map)
        .assert_refused(&["the rule's replace"]);
    let described = widget(json!({"about": "a description"})).patched_by("description: new");
    assert_eq!(
        World::default().create(ADMIN, &described).object()["description"],
        "new"
    );
}

#[test]
fn a_name_may_be_given_but_not_changed() {
    let sent = config_map(json!({})).patched_by("metadata: {name: other}");
    World::default()
        .create(ADMIN, &sent)
        .assert_refused(&["metadata.name"]);
    let unnamed = sent
        .with("metadata.name", "")
        .with("metadata.generateName", "app-");
    assert_eq!(
        World::default().create(ADMIN, &unnamed).object()["metadata"]["name"],
        "other"
    );
}

#[test]
fn many_rules_that_match_nothing_admit_a_large_secret() {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |_| {
        std::iter::repeat_with(|| random.alphanumeric())
            .take(63)
            .chain(['\n'])
            .collect::<String>()
    };
    let text: String = (0..11_000).map(line).collect();
    let sent = object(
        "v1",
        "Secret",
        json!({"data": {"bundle": BASE64.encode(text.as_bytes())}}),
    );
    let rule = |index| {
        let target = json!({"apiVersion": "v1", "kind": "Secret"});
        json!({"name": format!("r{index}"), "targetObjectRef": target, "replace": format!("CLUSTER-{index}: a\nREGION-{index}: b")})
    };
    let settings = json!({"rules": (0..20).map(rule).collect::<Value>()});
    let mut world = World::default().with_settings(&settings.to_string());
    world.create(ADMIN, &sent).assert_unchanged();
    world
        .update(ADMIN, &sent, &sent.with("metadata.labels.a", "b"))
        .assert_unchanged();
}

#[test]
fn a_key_that_an_earlier_step_made_from_a_secret_is_in_no_message() {
    let secret = source("Secret", "shop", "login", json!({"word": "aHVudGVyMg=="}));
    let target = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let first = json!({
        "name": "first", "targetObjectRef": target,
        "patch": r#"data: { {{ fromSecret "shop" "login" "word" | b64dec }}: a }"#,
    });
    for mut second in [
        json!({"forEach": ".data.*", "validate": r#"{{ invalid "" "is wrong" }}"#}),
        json!({"forEach": ".data.*", "validate": r#"{{ fail "no" }}"#}),
        json!({"patch": "data: { {{ range $key, $_ := .data }}{{ $key }}: [a]{{ end }} }"}),
        json!({"validate": "{{ range $key, $_ := .data }}{{ fail $key }}{{ end }}"}),
        json!({"validate": "{{ range $key, $_ := .data }}{{ warn $key }}{{ invalid $key `no` }}{{ end }}"}),
    ] {
        (second["name"], second["targetObjectRef"]) = ("second".into(), target.clone());
        let settings = json!({"rules": [first, second]}).to_string();
        let mut world = World::holding([secret.clone()]).with_settings(&settings);
        let answer = world.create(ADMIN, &config_map(json!({})));
        answer.assert_refused(&["second", "[redacted]"]);
        assert!(
            !answer.reply.to_string().contains("hunter2"),
            "{}",
            answer.reply
        );
    }
}

#[test]
fn printf_names_the_key_that_it_missed() {
    let sent = config_map(json!({})).with("metadata.labels.app", "a");
    let sent = sent.patched_by(r#"data: {a: {{ printf "%s" .metadata.labels.team }} }"#);
    World::default()
        .create(ADMIN, &sent)
        .assert_refused(&[r#"no key "team""#]);
}
