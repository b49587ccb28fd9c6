//! `metadata.yml`, and what repeats it.

use serde_json::{Value, json};

use crate::files::{document, documents, sorted, text, texts, under};

fn annotation(name: &str) -> String {
    let annotations = &document("metadata.yml")["annotations"];
    annotations[format!("io.{name}")].as_str().unwrap().into()
}

fn policy(name: &str) -> String {
    annotation(&format!("kubewarden.policy.{name}"))
}

fn image() -> String {
    format!("{}:v{}", policy("ociUrl"), policy("version"))
}

#[test]
fn the_version_and_licence_are_the_crates() {
    assert_eq!(policy("version"), env!("CARGO_PKG_VERSION"));
    assert_eq!(policy("license"), env!("CARGO_PKG_LICENSE"));
}

#[test]
fn the_policy_mutates_and_is_not_audited() {
    let metadata = document("metadata.yml");
    assert_eq!(metadata["mutating"], true);
    assert_eq!(metadata["backgroundAudit"], false);
}

#[test]
fn the_host_capabilities_are_those_that_the_code_calls() {
    let source = text("src/guest/kubewarden.rs");
    let calls = source.split("self.call(").skip(1);
    let called: Vec<_> = calls
        .map(|rest| format!("kubernetes/{}", rest.split('"').nth(1).unwrap()))
        .collect();
    assert_eq!(
        texts(&document("metadata.yml")["hostCapabilities"]),
        sorted(called.iter().map(String::as_str))
    );
}

/// Each expected value is what `kwctl scaffold artifacthub` makes of the annotations.
#[test]
fn the_artifact_hub_entry_says_what_the_metadata_says() {
    let entry = document("artifacthub-pkg.yml");
    let (author, keywords) = (policy("author"), annotation("artifacthub.keywords"));
    let (name, email) = author.trim_end_matches('>').split_once(" <").unwrap();
    let expected = json!({
        "version": policy("version"),
        "name": policy("title"),
        "displayName": annotation("artifacthub.displayName"),
        "description": policy("description"),
        "license": policy("license"),
        "homeURL": policy("url"),
        "containersImages": [{"name": "policy", "image": image()}],
        "keywords": keywords.split(", ").collect::<Vec<_>>(),
        "links": [{"name": "source", "url": policy("source")}],
        "maintainers": [{"name": name, "email": email}],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(entry[key], *value, "{key}");
    }
    assert!(entry["install"].as_str().unwrap().contains(&image()));
    let annotations = &entry["annotations"];
    assert_eq!(annotations["kubewarden/mutation"], "true");
    assert_eq!(
        annotations["kubewarden/resources"],
        annotation("artifacthub.resources")
    );
}

#[test]
fn the_artifact_hub_entry_holds_the_rules_the_kinds_and_the_form() {
    let (entry, metadata) = (document("artifacthub-pkg.yml"), document("metadata.yml"));
    for (key, source) in [
        ("rules", &metadata["rules"]),
        ("contextAwareResources", &metadata["contextAwareResources"]),
        ("questions-ui", &document("questions-ui.yml")),
    ] {
        let held = entry["annotations"][format!("kubewarden/{key}")].as_str();
        assert_eq!(documents(held.unwrap())[0], *source, "run make artifacthub");
    }
}

#[test]
fn every_shipped_policy_names_the_published_module() {
    let files = [under("deploy", ".yaml"), under("examples", "policy.yaml")];
    for file in files.concat() {
        let is_policy = |object: &Value| object["kind"] == "ClusterAdmissionPolicy";
        let mut policies = documents(&text(&file));
        policies.retain(is_policy);
        assert!(!policies.is_empty(), "{file}");
        for spec in policies.iter().map(|policy| &policy["spec"]) {
            assert_eq!(spec["module"], format!("registry://{}", image()), "{file}");
            assert_eq!(spec["mutating"], true, "{file}");
            assert_eq!(spec["backgroundAudit"], false, "{file}");
        }
    }
}
