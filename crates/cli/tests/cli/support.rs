//! A folder to run the command in, and checks on what it did.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use inlay_budget::Budget;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const PATCH: &str = "redhat-cop.redhat.io/patch";
pub const RECEIPT: &str = "redhat-cop.redhat.io/patch-receipt";

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn bytes(self, name: &str, content: &[u8]) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn file(self, name: &str, content: impl ToString) -> Self {
        self.bytes(name, content.to_string().as_bytes())
    }

    /// The command, with no way to a cluster.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inlay"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command.env_clear().env("HOME", self.0.path());
        command.env("KUBECONFIG", self.path("no-kubeconfig"));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn succeeds_quietly(self) -> Self {
        assert_eq!(self.stderr, "");
        self.exits(0)
    }

    /// `manifest` also notes the account that it binds, and announces shares.
    #[track_caller]
    pub fn plans_without_doubt(self) -> Self {
        let is_message = |line: &&str| line.starts_with(char::is_alphabetic);
        for message in self.stderr.lines().filter(is_message) {
            let is_expected = message.starts_with("note: the rights go to")
                || message == "note: in the template"
                || message.contains(": the install shares ")
                || message.contains(" names no namespace, so ");
            assert!(is_expected, "{}", self.stderr);
        }
        self.exits(0)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn documents(&self) -> Vec<Value> {
        let budget = Budget::times(100);
        let trees = inlay_yaml::parse_all(&self.stdout, &budget).unwrap();
        trees
            .iter()
            .map(|tree| tree.to_json(&budget).unwrap())
            .collect()
    }
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

pub fn object(api_version: &str, kind: &str, name: &str, patch: &str) -> Value {
    json!({
        "apiVersion": api_version, "kind": kind,
        "metadata": {"name": name, "annotations": {PATCH: patch}},
    })
}

/// A ConfigMap whose patch sets `data.value` to what `template` prints.
pub fn config_map(name: &str, template: &str) -> Value {
    object(
        "v1",
        "ConfigMap",
        name,
        &format!("data:\n  value: \"{template}\"\n"),
    )
}

pub fn crd(kind: &str, plural: &str, scope: &str) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.example.com")},
        "spec": {"group": "example.com", "scope": scope, "names": {"kind": kind, "plural": plural}},
    })
}

/// A Deployment whose pod template carries a patch.
pub fn deployment(patch: &str) -> Value {
    let pod = json!({"metadata": {"annotations": {PATCH: patch}}, "spec": {"containers": [{"name": "web"}]}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": pod}})
}

/// Each rule of each role but the shares, as `NAMESPACE VERBS RESOURCE NAMES`.
pub fn rights(run: &Run) -> Vec<String> {
    rules_of(run, |role| !role.contains("-share:"))
}

/// The same, for the roles whose name `is_wanted`.
pub fn rules_of(run: &Run, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let words = |list: &Value| {
        let words = list
            .as_array()
            .into_iter()
            .flatten()
            .map(|word| word.as_str().unwrap());
        words.collect::<Vec<_>>().join(",")
    };
    let mut rights = Vec::new();
    let mut roles = run.documents();
    roles.retain(|role| is_wanted(role["metadata"]["name"].as_str().unwrap()));
    for role in roles {
        let namespace = role["metadata"]["namespace"].as_str().unwrap_or("*");
        for rule in role["rules"].as_array().into_iter().flatten() {
            let [verbs, resources, names] =
                ["verbs", "resources", "resourceNames"].map(|key| words(&rule[key]));
            rights.push(
                format!("{namespace} {verbs} {resources} {names}")
                    .trim()
                    .to_owned(),
            );
        }
    }
    rights.sort();
    rights
}

pub fn spec(run: &Run, name: &str) -> Value {
    let mut objects = run.documents().into_iter();
    objects
        .find(|object| object["metadata"]["name"] == name)
        .unwrap()["spec"]
        .clone()
}
