//! The module, small objects to give it, and expectations of what it answers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use inlay_testhost::{MemoryCluster, Module, Outcome, Policy, Request, Right, User};
use serde_json::{Value, json};

pub const PATCH: &str = "redhat-cop.redhat.io/patch";
pub const PATCH_TYPE: &str = "redhat-cop.redhat.io/patch-type";
pub const RECEIPT: &str = "redhat-cop.redhat.io/patch-receipt";
/// A value of the request or of the cluster that no message, warning or log record may hold.
pub const CONFIDENTIAL: &str = "c0nf1dent1al";

/// A path from the top of the repository.
pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(relative)
}

pub fn module_path() -> PathBuf {
    env::var_os("INLAY_MODULE").map_or(path("policy.wasm"), PathBuf::from)
}

/// The module with no settings and no cluster.
pub fn policy() -> Policy {
    static MODULE: LazyLock<Result<Module, String>> = LazyLock::new(|| {
        Module::load(module_path()).map_err(|error| format!("{error:#}: run make policy.wasm"))
    });
    Policy::new(MODULE.as_ref().unwrap())
}

/// A user with no rights but those that a test gives.
pub fn alice() -> User {
    User::new("alice", &[])
}

/// An object with only a type and a name. The namespace is empty if it has none.
pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = json!(namespace);
    }
    object
}

pub fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    let mut config_map = object("v1", "ConfigMap", namespace, name);
    config_map["data"] = data;
    config_map
}

/// The ConfigMap `shop/app`, with this template as its patch.
pub fn annotated(template: &str) -> Value {
    let mut object = config_map("shop", "app", json!({"password": CONFIDENTIAL}));
    object["metadata"]["annotations"] = json!({PATCH: template});
    object
}

/// An administrator's request to create [`annotated`].
pub fn creating(template: &str) -> Request {
    Request::create(annotated(template))
}

/// The same, with a patch that stores what the template prints: see [`Expect::printed`].
pub fn printing(template: &str) -> Request {
    creating(&format!("data:\n  printed: \"{template}\"\n"))
}

pub trait Admit {
    /// The outcome of a request, which must be a reply: no trap, and no forbidden host call.
    fn admit(&self, request: &Request) -> Outcome;
}

impl Admit for Policy {
    #[track_caller]
    fn admit(&self, request: &Request) -> Outcome {
        let outcome = self.validate(request).unwrap();
        assert_eq!(outcome.fault, None);
        let said = format!(
            "{:?}",
            (
                outcome.message(),
                &outcome.response.warnings,
                &outcome.trace.logs
            )
        );
        assert!(!said.contains(CONFIDENTIAL), "a value is quoted: {said}");
        outcome
    }
}

pub trait Expect {
    /// The stored object, but for its receipt.
    fn admitted(&self) -> Value;
    /// What the template of [`printing`] printed.
    fn printed(&self) -> String;
    /// Expects a refusal whose message holds each of these parts.
    fn assert_refused(&self, parts: &[&str]);
}

impl Expect for Outcome {
    #[track_caller]
    fn admitted(&self) -> Value {
        assert!(self.response.allowed, "refused: {}", self.message());
        without_receipt(self.object.clone().unwrap())
    }

    #[track_caller]
    fn printed(&self) -> String {
        self.admitted()["data"]["printed"].as_str().unwrap().into()
    }

    #[track_caller]
    fn assert_refused(&self, parts: &[&str]) {
        assert!(
            !self.response.allowed,
            "admitted, but expected a refusal with {parts:?}"
        );
        for part in parts {
            assert!(
                self.message().contains(part),
                "no {part:?} in: {}",
                self.message()
            );
        }
    }
}

pub fn without_receipt(mut object: Value) -> Value {
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        let was_empty = annotations.is_empty();
        annotations.retain(|key, _| key != RECEIPT && key != "inlay/receipt");
        if annotations.is_empty() && !was_empty {
            object["metadata"]
                .as_object_mut()
                .unwrap()
                .remove("annotations");
        }
    }
    object
}

/// Checks every case of a JSON Lines file, and then names all that failed.
pub fn check_cases(file: &Path, check: impl Fn(&Value)) {
    let text = fs::read_to_string(file).unwrap();
    let cases: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(!cases.is_empty());
    let fails = |case: &&Value| {
        let failed = catch_unwind(AssertUnwindSafe(|| check(case))).is_err();
        if failed {
            eprintln!("in the case {}", case["name"]);
        }
        failed
    };
    let failed: Vec<_> = cases
        .iter()
        .filter(fails)
        .map(|case| case["name"].as_str())
        .collect();
    assert!(
        failed.is_empty(),
        "{} of {} failed: {failed:?}",
        failed.len(),
        cases.len()
    );
}

/// A cluster whose sources are shared with the recipient of `object`, whatever its scope.
pub fn shared_with(object: &Value, sources: Vec<Value>) -> MemoryCluster {
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    let group = object["apiVersion"].as_str().unwrap().split_once('/');
    let group = group.map_or(String::new(), |(group, _)| format!(".{group}"));
    let user = format!("inlay:cluster:{kind}s{group}");
    MemoryCluster::new(sources)
        .sharing_all()
        .allow(&user, Right::to("*", "*.*"))
}
