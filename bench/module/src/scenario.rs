//! A request with the settings and the cluster that it meets.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use inlay_testhost::{Backend, HostCall, MemoryCluster, Module, Policy, Request};
use serde_json::{Value, json};

use crate::objects::RECEIPT;
use crate::timing::Job;

#[derive(Clone)]
pub struct Scenario {
    pub request: Request,
    pub settings: Value,
    pub cluster: Vec<Value>,
}

/// A scenario, and the object that must come of it, but for the receipt.
pub struct Workload {
    pub scenario: Scenario,
    pub expected: Value,
}

impl Scenario {
    /// An administrator's CREATE.
    pub fn create(object: Value) -> Self {
        Self::of(Request::create(object))
    }

    /// A request with no settings, in an empty cluster.
    pub fn of(request: Request) -> Self {
        Self {
            request,
            settings: Value::Null,
            cluster: Vec::new(),
        }
    }

    pub fn settings(self, settings: Value) -> Self {
        Self { settings, ..self }
    }

    /// Sets these rules, each named and aimed at the request's kind.
    pub fn with_rules(mut self, rules: impl IntoIterator<Item = Value>) -> Self {
        let object = self.request.object().unwrap_or(&Value::Null);
        let target = json!({"apiVersion": object["apiVersion"], "kind": object["kind"]});
        let complete = |(index, mut rule): (usize, Value)| {
            rule["name"] = json!(format!("rule-{index}"));
            rule["targetObjectRef"] = target.clone();
            rule
        };
        self.settings["rules"] = rules.into_iter().enumerate().map(complete).collect();
        self
    }

    pub fn cluster(self, objects: impl IntoIterator<Item = Value>) -> Self {
        let cluster = objects.into_iter().collect();
        Self { cluster, ..self }
    }

    pub fn giving(self, expected: Value) -> Workload {
        let scenario = self;
        Workload { scenario, expected }
    }

    /// The module, deployed with these settings in this cluster.
    pub fn policy(&self, module: &Module) -> Policy {
        Policy::new(module)
            .settings(self.settings.clone())
            .cluster(remembering(
                MemoryCluster::new(self.cluster.clone()).sharing_all(),
            ))
    }

    /// The UPDATE that the author makes by replacing the object with the same manifest.
    pub fn applied_again(self, module: &Module) -> Result<Self> {
        let outcome = self.policy(module).validate(&self.request)?;
        let stored = outcome.object.context("the object was not created")?;
        let manifest = self.request.object().context("no object")?.clone();
        let request = Request::update(stored, manifest);
        Ok(Self { request, ..self })
    }
}

impl Workload {
    /// The job to time, once the module has given the right answer to it.
    pub fn checked(&self, module: &Module) -> Result<Job> {
        let (policy, request) = (self.scenario.policy(module), &self.scenario.request);
        let [expected, object] =
            [self.expected.clone(), admitted(&policy, request)?].map(without_receipt);
        let difference = json_patch::diff(&expected, &object);
        ensure!(difference.is_empty(), "a wrong answer: {difference}");
        Job::new(policy, request)
    }
}

/// The object that is stored. A refusal or a warning is an error.
fn admitted(policy: &Policy, request: &Request) -> Result<Value> {
    let outcome = policy.validate(request)?;
    ensure!(outcome.response.allowed, "refused: {}", outcome.message());
    let warnings = outcome.warnings();
    ensure!(warnings.is_empty(), "warned: {warnings:?}");
    outcome.object.context("no object")
}

fn without_receipt(mut object: Value) -> Value {
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.retain(|key, _| key != RECEIPT && key != "inlay/receipt");
        if annotations.is_empty()
            && let Some(Value::Object(metadata)) = object.get_mut("metadata")
        {
            metadata.remove("annotations");
        }
    }
    object
}

/// Works each answer out once, as Kubewarden's caches do.
fn remembering(cluster: MemoryCluster) -> impl Backend {
    let answers = Mutex::new(HashMap::new());
    move |call: &HostCall| {
        let mut answers = answers.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = answers.entry(format!("{call:?}"));
        answer.or_insert_with(|| cluster.answer(call)).clone()
    }
}
