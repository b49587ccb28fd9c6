//! Sends seeded requests through the module: good, broken and runaway. Each must get an answer.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use inlay_testhost::{Module, Request, User};
use serde_json::{Value, json};

use crate::cases::{cases, runaways};
use crate::damage::damage;
use crate::objects::{
    APPLY, JSON_PATCH, MERGE, PATCH, PATCH_TYPE, STRATEGIC, annotated, widget, with_patch_type,
};
use crate::reply::Reply;
use crate::scenario::Scenario;
use crate::timing::{Figures, Job, mebibytes, milliseconds};

/// Where the payload that got no answer is left.
const FAILED_PAYLOAD: &str = "target/soak-failure.json";

/// What requests are made from.
struct Seeds {
    admissions: Vec<Scenario>,
    patches: Vec<Scenario>,
    templates: Vec<Scenario>,
    runaways: Vec<Scenario>,
}

pub fn run(module: &Module, requests: usize, seed: u64) -> Result<()> {
    let (seeds, mut rng) = (Seeds::read()?, Rng::with_seed(seed));
    let mut answers: BTreeMap<String, Figures> = BTreeMap::new();
    for index in 0..requests {
        let job = seeds.job(module, &mut rng)?;
        let answered = job.run().and_then(|it| Ok((Reply::of(&it)?, it)));
        if answered.is_err() {
            fs::create_dir_all("target")?;
            fs::write(FAILED_PAYLOAD, &job.payload)?;
        }
        let failed = || format!("request {index} of seed {seed}, kept in {FAILED_PAYLOAD}");
        let (reply, sample) = answered.with_context(failed)?;
        answers.entry(reply.summary()).or_default().add(&sample);
    }
    println!("All {requests} requests of seed {seed} were answered, with no trap.");
    println!("{:20} requests  median ms  slowest ms  peak MiB", "");
    for (answer, figures) in answers {
        let [median, slowest] = [figures.median(), figures.percentile(100)].map(milliseconds);
        let (count, memory) = (figures.runs(), mebibytes(figures.memory));
        println!("{answer:20} {count:8} {median:10.2} {slowest:11.1} {memory:9.1}");
    }
    Ok(())
}

impl Seeds {
    fn read() -> Result<Self> {
        let each = |prefixes: &[&str], scenario: fn(&Value) -> Scenario| {
            let all: Vec<_> = prefixes.iter().map(|it| cases(it)).collect::<Result<_>>()?;
            anyhow::Ok(all.iter().flatten().map(scenario).collect())
        };
        let runaway = |(_, template): (_, String)| on_widget(json!({}), &template);
        Ok(Self {
            admissions: each(&["admission"], admission)?,
            patches: each(&["patches", "apply"], patch)?,
            templates: each(&["templates", "functions", "yaml"], template)?,
            runaways: runaways()?.into_iter().map(runaway).collect(),
        })
    }

    fn job(&self, module: &Module, rng: &mut Rng) -> Result<Job> {
        let pool = match rng.u8(..100) {
            0..2 => &self.runaways,
            2..50 => &self.admissions,
            50..70 => &self.patches,
            _ => &self.templates,
        };
        let mut scenario = rng.choice(pool).context("a case file is empty")?.clone();
        if rng.u8(..4) == 0 {
            scenario = as_rule(scenario);
        }
        if rng.u8(..3) == 0 {
            scenario = as_update(scenario, module, rng)?;
        }
        if rng.u8(..8) == 0 {
            scenario.request = scenario.request.by(&User::new("alice", &[]));
        }
        let mut job = Job::new(scenario.policy(module), &scenario.request)?;
        if rng.u8(..5) < 2 {
            job.payload = damage(&job.payload, rng)?;
        }
        Ok(job)
    }
}

fn admission(case: &Value) -> Scenario {
    let request = Request::create(case["object"].clone())
        .with("operation", case["operation"].clone())
        .with("oldObject", case["oldObject"].clone());
    let cluster = case["cluster"].as_array().cloned().unwrap_or_default();
    let scenario = Scenario::of(request).cluster(cluster);
    scenario.settings(case["settings"].clone())
}

fn patch(case: &Value) -> Scenario {
    let patch_type = match case["type"].as_str().unwrap_or_default() {
        "json" => JSON_PATCH,
        "merge" => MERGE,
        "strategic" => STRATEGIC,
        _ => APPLY,
    };
    let object = annotated(case["object"].clone(), &case["patch"].to_string());
    Scenario::create(with_patch_type(object, patch_type))
}

/// A case's template prints into a string, with its data as dot. Its YAML is the patch's `spec`.
fn template(case: &Value) -> Scenario {
    let patch = match case["template"].as_str() {
        Some(template) => {
            format!("spec:\n  out: \"{{{{ range .spec.data }}}}{template}{{{{ end }}}}\"")
        }
        None => {
            format!("spec:\n{}", case["yaml"].as_str().unwrap_or_default()).replace('\n', "\n  ")
        }
    };
    on_widget(json!({"data": [case["data"]]}), &patch)
}

fn on_widget(spec: Value, patch: &str) -> Scenario {
    Scenario::create(annotated(widget(spec), patch))
}

/// Moves the annotation's patch into a rule.
fn as_rule(mut scenario: Scenario) -> Scenario {
    let mut object = scenario.request.object().cloned().unwrap_or_default();
    let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") else {
        return scenario;
    };
    let [patch, patch_type] = [PATCH, PATCH_TYPE].map(|key| annotations.remove(key));
    scenario.request = scenario.request.with("object", object);
    scenario.with_rules([json!({"patch": patch, "patchType": patch_type})])
}

/// An UPDATE of what the request stores, which sends either that or the manifest again.
fn as_update(scenario: Scenario, module: &Module, rng: &mut Rng) -> Result<Scenario> {
    let manifest = scenario.request.object().cloned().unwrap_or_default();
    let first = scenario.policy(module).validate(&scenario.request)?;
    ensure!(first.fault.is_none(), "no answer to {manifest}");
    let stored = first.object.unwrap_or_else(|| manifest.clone());
    let object = if rng.bool() { manifest } else { stored.clone() };
    let request = Request::update(stored, object);
    Ok(Scenario {
        request,
        ..scenario
    })
}
