//! Times admission natively on the MachineSet example, by turns with the Go program in
//! `bench/go`, whose path is the first argument. `make bench-go` runs it.

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use inlay_budget::Budget;
use inlay_policy::{Snapshot, admit};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TURNS: usize = 10;
const RUNS_PER_TURN: usize = 1000;
const TARGET_RATIO: f64 = 5.0;
const PATCH: &str = "/metadata/annotations/redhat-cop.redhat.io~1patch";
const RECEIPT: &str = "redhat-cop.redhat.io/patch-receipt";

/// What one program made of the request, and how long each run took.
#[derive(Deserialize)]
struct Turn {
    object: Value,
    nanoseconds: Vec<u64>,
}

fn main() -> Result<()> {
    let go_program = env::args().nth(1);
    let go_program = go_program.ok_or("this needs the Go program: run make bench-go")?;
    let infrastructure = yaml(include_str!(
        "../../../examples/machineset/infrastructure.yaml"
    ))?;
    let example = yaml(include_str!("../../../test_data/machineset-merge.yaml"))?;
    let mut selector_only = example.clone();
    let short = yaml(include_str!("../../../examples/selector/machineset.yaml"))?;
    let patches = selector_only.pointer_mut(PATCH).zip(short.pointer(PATCH));
    let (patch, short_patch) = patches.ok_or("an example has no patch")?;
    patch.clone_from(short_patch);
    for (name, object) in [
        ("the selector", selector_only),
        ("every placeholder", example),
    ] {
        compare(name, &payload(object)?, &infrastructure, &go_program)?;
    }
    Ok(())
}

fn compare(name: &str, payload: &Value, infrastructure: &Value, go_program: &str) -> Result<()> {
    let (mut own_times, mut go_times) = (Vec::new(), Vec::new());
    for _ in 0..TURNS {
        let own = run_inlay(payload, infrastructure)?;
        let go = run_go(go_program, payload, infrastructure)?;
        if own.object != go.object {
            return Err(format!("the objects differ:\n{}\n{}", own.object, go.object).into());
        }
        own_times.extend(own.nanoseconds);
        go_times.extend(go.nanoseconds);
    }
    let (own, go) = (median(own_times), median(go_times));
    let ratio = go.div_duration_f64(own);
    let verdict = if ratio >= TARGET_RATIO {
        "met"
    } else {
        "MISSED"
    };
    println!("Patching {name}, both give the same. Medians: Inlay {own:.1?}, Go {go:.1?}.");
    println!("Inlay is {ratio:.2} times as fast; at least {TARGET_RATIO}: {verdict}");
    Ok(())
}

fn payload(object: Value) -> Result<Value> {
    Ok(json!({
        "request": {
            "operation": "CREATE",
            "kind": {"group": "machine.openshift.io", "version": "v1beta1", "kind": "MachineSet"},
            "namespace": "openshift-machine-api",
            "userInfo": {"username": "alice", "groups": ["system:authenticated"]},
            "object": object,
        },
        "settings": yaml(include_str!("../../../examples/machineset/settings.yaml"))?,
    }))
}

fn yaml(text: &str) -> Result<Value> {
    let budget = Budget::new();
    let document = inlay_yaml::parse(text, &budget)?.ok_or("no YAML document")?;
    Ok(document.to_json(&budget)?)
}

/// From the payload's bytes to the reply's. The object is returned without its receipt.
fn run_inlay(payload: &Value, infrastructure: &Value) -> Result<Turn> {
    let payload = serde_json::to_vec(payload)?;
    let mut cluster = Snapshot::new(vec![infrastructure.clone()]);
    let (mut reply, mut nanoseconds) = (String::new(), Vec::new());
    for _ in 0..RUNS_PER_TURN {
        let started = Instant::now();
        reply = admit(black_box(&payload), &mut cluster).to_reply();
        nanoseconds.push(started.elapsed().as_nanos().try_into()?);
    }
    let mut answer: Value = serde_json::from_str(&reply)?;
    let mut object = answer.get_mut("mutated_object").ok_or(reply)?.take();
    if let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") {
        annotations.remove(RECEIPT);
    }
    Ok(Turn {
        object,
        nanoseconds,
    })
}

fn run_go(program: &str, payload: &Value, infrastructure: &Value) -> Result<Turn> {
    let input = json!({"payload": payload, "lookedUp": infrastructure, "runs": RUNS_PER_TURN});
    let mut command = Command::new(program);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    write!(child.stdin.take().ok_or("no input pipe")?, "{input}")?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{program}: {}", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn median(mut nanoseconds: Vec<u64>) -> Duration {
    nanoseconds.sort_unstable();
    let middle = nanoseconds.get(nanoseconds.len() / 2);
    Duration::from_nanos(middle.copied().unwrap_or_default())
}
