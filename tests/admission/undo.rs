//! An update undoes the annotation's last run, and loses nothing that someone meant.

use data_encoding::BASE64;
use serde_json::{Value, json};

use crate::harness::*;

const VALUE: &str = r#"{{ fromConfigMap "shop" "facts" "value" }}"#;
const SECRET: &str = r#"{{ fromSecret "shop" "login" "value" | b64dec }}"#;
const WEB: &str = "spec.template.spec.containers.0";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

fn world_with(value: &str) -> World {
    World::holding([
        source("ConfigMap", "shop", "facts", json!({"value": value})),
        source(
            "Secret",
            "shop",
            "login",
            json!({"value": BASE64.encode(value.as_bytes())}),
        ),
    ])
}

fn refreshed(value: &str, stored: &Value) -> Value {
    let answer = world_with(value).update(COLLEAGUE, stored, stored);
    assert_eq!(answer.warnings(), [""; 0]);
    answer.object()
}

fn web(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

fn in_web(fields: &str) -> String {
    format!("spec: {{template: {{spec: {{containers: [{{name: web, {fields} }}] }} }} }}")
}

fn receipt_of(object: &Value) -> &str {
    object["metadata"]["annotations"][RECEIPT].as_str().unwrap()
}

fn removing_an_argument() -> Value {
    deployment()
        .with(&format!("{WEB}.args"), json!(["a", "b", "c", "d"]))
        .patched_by("[{op: remove, path: /spec/template/spec/containers/0/args/1}]")
        .annotated(TYPE, "json")
}

#[test]
fn an_indexed_removal_happens_once_whatever_else_is_edited() {
    let stored = World::default()
        .create(TENANT, &removing_an_argument())
        .object();
    for (sent, expected) in [
        (json!(["a", "c", "d"]), json!(["a", "c", "d"])),
        (json!(["a", "c", "d", "e"]), json!(["a", "c", "d", "e"])),
        (json!(["z", "a", "c", "x"]), json!(["z", "a", "c", "x"])),
        (json!(["a", "b", "c", "d"]), json!(["a", "c", "d"])),
        (json!(["a", "other", "c", "d"]), json!(["a", "c", "d"])),
    ] {
        let sent = stored.with(&format!("{WEB}.args"), sent);
        assert_eq!(
            web(&World::default().update(COLLEAGUE, &stored, &sent).object())["args"],
            expected
        );
    }
}

#[test]
fn with_no_record_nothing_is_done_twice() {
    let removed = World::default()
        .create(TENANT, &removing_an_argument())
        .object()
        .without_annotation(RECEIPT);
    let answer = World::default().update(TENANT, &removed, &removed.with("metadata.labels.a", "b"));
    answer.assert_unchanged();
    answer.assert_warned(&["not idempotent", "args", "apply the manifest"]);

    let append =
        format!("[{{op: add, path: /spec/template/spec/containers/0/args/-, value: {VALUE} }}]");
    let manifest = deployment().patched_by(&append).annotated(TYPE, "json");
    let appended = world_with("first").create(TENANT, &manifest).object();
    let bare = appended.without_annotation(RECEIPT);
    assert_eq!(
        world_with("first").update(TENANT, &bare, &bare).object(),
        appended
    );
    assert_eq!(
        world_with("first")
            .update(TENANT, &manifest, &manifest)
            .object(),
        appended
    );
}

#[test]
fn an_append_follows_its_source_and_stays_where_a_later_webhook_has_left_it() {
    for value in [VALUE, SECRET] {
        let append = format!(
            "[{{op: add, path: /spec/template/spec/containers/0/args/-, value: {value} }}]"
        );
        let created = world_with("one").create(
            TENANT,
            &deployment().patched_by(&append).annotated(TYPE, "json"),
        );
        let stored = created.object().with(
            &format!("{WEB}.args"),
            json!(["-v", "serve", "one", "--traced"]),
        );
        assert_eq!(refreshed("one", &stored), stored);
        assert_eq!(
            web(&refreshed("second", &stored))["args"],
            json!(["-v", "serve", "--traced", "second"])
        );
    }
}

#[test]
fn tokens_follow_their_source_in_values_keys_and_names() {
    let spec = |id: &str| json!({"tags": {format!("cluster/{id}"): id}, "volumes": [{"name": format!("{id}-data"), "size": 1}], "zones": [format!("{id}a")]});
    for value in [VALUE, SECRET] {
        let manifest = widget(spec("ID"))
            .patched_by(&format!("ID: {value}"))
            .annotated(TYPE, "replace");
        let stored = world_with("heron").create(TENANT, &manifest).object();
        assert_eq!(refreshed("stork-7", &stored)["spec"], spec("stork-7"));
        let edited = stored.with("spec.volumes.0.size", 2);
        let result = world_with("owl")
            .update(COLLEAGUE, &stored, &edited)
            .object();
        assert_eq!(result["spec"], spec("owl").with("volumes.0.size", 2));
        assert_eq!(receipt_of(&stored).contains("heron"), value == VALUE);
    }
}

#[test]
fn a_token_follows_its_source_in_a_secret_and_leaves_none_of_its_data() {
    let secret = |text: &str| {
        object(
            "v1",
            "Secret",
            json!({"data": {"url": BASE64.encode(text.as_bytes())}}),
        )
    };
    let manifest = secret("db://admin:hunter2@HOST/x")
        .patched_by(&format!("HOST: {VALUE}"))
        .annotated(TYPE, "replace");
    let stored = world_with("heron").create(TENANT, &manifest).object();
    assert_eq!(
        refreshed("stork-7", &stored)["data"],
        secret("db://admin:hunter2@stork-7/x")["data"]
    );
    assert!(
        !["hunter2", "heron", "ZGI6"]
            .iter()
            .any(|it| receipt_of(&stored).contains(it))
    );
}

#[test]
fn a_token_follows_its_source_where_a_later_webhook_has_rewritten_the_text() {
    let image = format!("{WEB}.image");
    let manifest = deployment()
        .with(&image, "HOST/web:1")
        .patched_by(&format!("HOST: {VALUE}"))
        .annotated(TYPE, "replace");
    let stored = world_with("heron")
        .create(TENANT, &manifest)
        .object()
        .with(&image, "mirror/heron/web:1");
    assert_eq!(
        web(&refreshed("stork", &stored))["image"],
        "mirror/stork/web:1"
    );
    // A secret text is not recorded, so it cannot be found again.
    let manifest = manifest.patched_by(&format!("HOST: {SECRET}"));
    let stored = world_with("heron")
        .create(TENANT, &manifest)
        .object()
        .with(&image, "mirror/heron/web:1");
    world_with("stork")
        .update(TENANT, &stored, &stored)
        .assert_warned(&["token HOST has changed"]);
}

#[test]
fn a_token_that_is_unused_or_cannot_be_guarded_is_reported() {
    let replacing = |patch: &str| {
        let manifest = config_map(json!({"a": "AMI_ID", "b": "AWS_REGION"})).patched_by(patch);
        world_with("heron").create(TENANT, &manifest.annotated(TYPE, "replace"))
    };
    replacing("AMI-ID: x").assert_warned(&["AMI-ID occurs nowhere", "it has AMI_ID"]);
    replacing("REGION: x").assert_warned(&["REGION occurs nowhere", "it has AWS_REGION"]);
    assert_eq!(replacing("REGION: x").object()["data"]["b"], "AWS_REGION");
    replacing("AMI_ID: my-AMI_ID").assert_refused(&["holds the token AMI_ID"]);
    replacing(&format!("{SECRET}: x")).assert_refused(&["token is made from a Secret"]);
}

#[test]
fn what_is_no_longer_printed_goes_and_a_placeholder_returns() {
    let copy = r#"data: {{ toJson (lookup "v1" "ConfigMap" "shop" "facts").data }}"#;
    let world = |data| World::holding([source("ConfigMap", "shop", "facts", data)]);
    let manifest = config_map(json!({"a": "PLACEHOLDER"})).patched_by(copy);
    let stored = world(json!({"a": "1", "b": "2", "c": "3"}))
        .create(TENANT, &manifest)
        .object();
    let edited = stored.with("data.mine", "x");
    let result = world(json!({"c": "3"}))
        .update(COLLEAGUE, &stored, &edited)
        .object();
    assert_eq!(
        result["data"],
        json!({"a": "PLACEHOLDER", "c": "3", "mine": "x"})
    );
}

#[test]
fn a_copied_secret_loses_a_revoked_key_and_records_no_value() {
    let copy = r#"data: {{ toJson (lookup "v1" "Secret" "shop" "login").data }}"#;
    let world = |data| World::holding([source("Secret", "shop", "login", data)]);
    let manifest =
        object("v1", "Secret", json!({"data": {"user": "b2xkLXVzZXI="}})).patched_by(copy);
    let stored = world(json!({"user": "YQ==", "token": "Yg=="}))
        .create(TENANT, &manifest)
        .object();
    assert!(!receipt_of(&stored).contains("b2xkLXVzZXI"));
    assert_eq!(
        world(json!({"user": "Yw=="}))
            .update(COLLEAGUE, &stored, &stored)
            .object()["data"],
        json!({"user": "Yw=="})
    );
    // What the manifest had there is a Secret's value, so only an apply can bring it back.
    let answer = world(json!({"token": "Yg=="})).update(COLLEAGUE, &stored, &stored);
    answer.assert_unchanged();
    answer.assert_warned(&["what the manifest had at /data", "apply the manifest"]);
}

#[test]
fn an_earlier_secret_that_a_write_brings_back_is_not_recorded() {
    let manifest = config_map(json!({"password": "PLACEHOLDER"}))
        .patched_by(&format!("data: {{password: {SECRET} }}"));
    let old = world_with("hunter2").create(TENANT, &manifest).object();
    let stored = refreshed("hunter3", &old);
    assert_eq!(receipt_of(&old), receipt_of(&stored));
    let bare = old.without_annotation(RECEIPT);
    for (stored, sent) in [
        (&stored, &stored.with("data.password", "hunter2")),
        (&bare, &bare),
    ] {
        let result = world_with("hunter3").update(TENANT, stored, sent).object();
        assert_eq!(result["data"]["password"], "hunter3");
        assert!(!receipt_of(&result).contains("hunter"));
    }
}

#[test]
fn a_large_value_is_recorded_by_spans() {
    let text = |host: &str| {
        format!(
            "a={host}\n{}b={host}\n",
            "a line of the file\n".repeat(20_000)
        )
    };
    let by_template = format!(
        r#"data: {{file: {{{{ .data.file | replace "HOST" ({}) | toJson }}}} }}"#,
        VALUE.trim_matches(['{', '}'])
    );
    for (patch, patch_type) in [
        (format!("HOST: {VALUE}"), "replace"),
        (by_template, "merge"),
    ] {
        let manifest = config_map(json!({"file": text("HOST")}))
            .patched_by(&patch)
            .annotated(TYPE, patch_type);
        let stored = world_with("heron").create(TENANT, &manifest).object();
        assert!(receipt_of(&stored).len() < 400, "{}", receipt_of(&stored));
        assert!(refreshed("stork-7", &stored)["data"]["file"] == text("stork-7"));
    }
}

#[test]
fn a_record_that_does_not_fit_is_refused_with_the_limit() {
    let template = "data:\n{{- range 20000 }}\n  a-long-key-{{ . }}: x\n{{- end }}";
    World::default()
        .create(TENANT, &config_map(json!({})).patched_by(template))
        .assert_refused(&["receipt", "256 KiB"]);
}

#[test]
fn a_colleague_edits_beside_many_variables_and_a_secret_name_even_if_the_patch_fails() {
    let env = format!(
        "env: [{{{{ range 30 }}}}{{name: A_LONG_NAME_{{{{ . }}}}, value: {VALUE} }}, {{{{ end }}}}{{name: {SECRET}, value: v}}]"
    );
    let stored = world_with("first")
        .create(TENANT, &deployment().patched_by(&in_web(&env)))
        .object();
    assert!(!receipt_of(&stored).contains("first"));
    let edited = stored.with(&format!("{WEB}.image"), "web:2");
    World::default()
        .update(COLLEAGUE, &stored, &edited)
        .assert_unchanged();
    let result = world_with("second")
        .update(COLLEAGUE, &stored, &edited)
        .object();
    assert_eq!(
        (
            &web(&result)["image"],
            result["spec"].to_string().contains("first")
        ),
        (&json!("web:2"), false)
    );
}

#[test]
fn a_default_keeps_its_first_value_while_it_is_wanted_and_gives_way() {
    let defaults = format!(
        r#"{{{{ if ne ({}) "none" }}}}data: {{a: {VALUE} }}{{{{ end }}}}"#,
        VALUE.trim_matches(['{', '}'])
    );
    let manifest = config_map(json!({"own": "x"}))
        .patched_by(&defaults)
        .annotated(TYPE, "defaults");
    let stored = world_with("first").create(TENANT, &manifest).object();
    assert_eq!(refreshed("second", &stored), stored);
    assert_eq!(refreshed("none", &stored)["data"], json!({"own": "x"}));
    let mine = world_with("second")
        .update(COLLEAGUE, &stored, &stored.with("data.a", "mine"))
        .object();
    assert_eq!(refreshed("none", &mine)["data"]["a"], "mine");
}

#[test]
fn nothing_is_taken_back_of_a_template_with_history() {
    for patch in [
        r#"{{ if eq request.operation "CREATE" }}data: {by: {{ request.userInfo.username }} }{{ end }}"#,
        "{{ if not .data.by }}data: {by: {{ request.userInfo.username }} }{{ end }}",
        "{{ if not oldObject }}data: {by: tenant}{{ end }}",
    ] {
        let stored = World::default()
            .create(TENANT, &config_map(json!({"a": "b"})).patched_by(patch))
            .object();
        assert_eq!(stored["data"]["by"], "tenant");
        assert_eq!(refreshed("", &refreshed("", &stored)), stored);
    }
}

#[test]
fn a_rewritten_patch_brings_no_placeholder_back() {
    let manifest = config_map(json!({"a": "ID-ZONE", "ID": "x"}))
        .patched_by("{ID: heron, ZONE: a}")
        .annotated(TYPE, "replace");
    let stored = World::default().create(TENANT, &manifest).object();
    let rewritten =
        |sent: Value| World::default().update(TENANT, &stored, &sent).object()["data"].clone();
    assert_eq!(
        rewritten(stored.patched_by("ZONE: b")),
        json!({"a": "heron-b", "heron": "x"})
    );
    let merging = stored.patched_by("data: {c: d}").annotated(TYPE, "merge");
    assert_eq!(
        rewritten(merging.clone()),
        json!({"a": "heron-a", "heron": "x", "c": "d"})
    );
}

#[test]
fn an_added_field_that_a_manifest_has_claimed_stays() {
    let patch = format!(
        r#"{{{{ if eq ({}) "on" }}}}data: {{a: x, b: x}}{{{{ end }}}}"#,
        VALUE.trim_matches(['{', '}'])
    );
    let stored = world_with("on")
        .create(TENANT, &config_map(json!({})).patched_by(&patch))
        .object();
    let applier =
        json!([{"manager": "flux", "operation": "Apply", "fieldsV1": {"f:data": {"f:a": {}}}}]);
    for sent in [
        stored.with("metadata.managedFields", applier),
        stored.annotated(LAST_APPLIED, r#"{"data":{"a":"x"}}"#),
    ] {
        assert_eq!(
            world_with("off").update(TENANT, &stored, &sent).object()["data"],
            json!({"a": "x"})
        );
    }
}

#[test]
fn only_a_value_that_is_not_the_placeholder_is_said_to_be_overruled() {
    let manifest =
        config_map(json!({"a": "PLACEHOLDER"})).patched_by(&format!("data: {{a: {VALUE} }}"));
    let applier =
        json!([{"manager": "flux", "operation": "Apply", "fieldsV1": {"f:data": {"f:a": {}}}}]);
    let stored = world_with("first")
        .create(TENANT, &manifest)
        .object()
        .with("metadata.managedFields", applier);
    let sending = |sent: &Value| world_with("second").update(TENANT, &stored, sent);
    let typed = stored.with("data.a", "typed");
    sending(&typed.with("metadata.managedFields", json!([]))).assert_warned(&[
        "/data/a",
        "overruled",
        "--force-conflicts",
    ]);
    assert_eq!(sending(&manifest).warnings(), [""; 0]);
    assert_eq!(
        sending(&typed).warnings(),
        [""; 0],
        "the applier's manifest has a new placeholder"
    );
}
