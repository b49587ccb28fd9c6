//! Fresh strategic merge cases against `kubectl patch --local`.
//!
//! kubectl is slow to start, so most cases are containers and volumes, which travel by the hundred
//! as the items of one Pod.

use std::process::Command;

use fastrand::Rng;
use inlay_patch::PatchType;
use serde_json::{Value, json};

use crate::generate::{CONTAINER, Form, Generator, VOLUME};
use crate::support::{assert_none, holds_directive, result, with_sorted_env};

const AGREEMENTS: usize = 5_000;
const WHOLE_OBJECTS: usize = 300;
const CASES_PER_POD: usize = 250;

#[derive(Default)]
struct Tally {
    same_result: usize,
    both_refuse: usize,
    /// kubectl left a directive in its result, and we did not.
    leaked: usize,
    failures: Vec<String>,
}

impl Tally {
    fn compare(&mut self, object: &Value, patch: &Value, theirs: Option<Value>) {
        let ours = result(PatchType::Strategic, object, patch).map(with_sorted_env);
        let theirs = theirs.map(with_sorted_env);
        match (&ours, &theirs) {
            (Err(_), None) => self.both_refuse += 1,
            (_, Some(theirs)) if holds_directive(theirs) && !ours.as_ref().is_ok_and(holds_directive) => self.leaked += 1,
            (Ok(ours), Some(theirs)) if ours == theirs && !holds_directive(ours) => self.same_result += 1,
            _ => self.failures.push(
                json!({"object": object, "patch": patch, "kubectl": theirs, "ours": ours.unwrap_or_else(|error| error.to_string().into())}).to_string(),
            ),
        }
    }

    fn run_alone(&mut self, object: &Value, patch: &Value) {
        self.compare(object, patch, kubectl(object, patch));
    }

    /// Runs pairs of an item and its patch in one call, or in halves if kubectl refuses one.
    fn run_together(&mut self, list: &str, cases: &[(Value, Value)]) {
        let (items, patches): (Vec<_>, Vec<_>) = cases.iter().cloned().unzip();
        match (kubectl(&pod(list, &items), &pod(list, &patches)), cases) {
            (None, [(item, patch)]) => self.compare(&pod(list, [item]), &pod(list, [patch]), None),
            (None, _) => cases
                .chunks(cases.len().div_ceil(2))
                .for_each(|half| self.run_together(list, half)),
            (Some(theirs), _) => {
                for (index, (item, patch)) in cases.iter().enumerate() {
                    let merged = pod(list, [&theirs["spec"][list][index]]);
                    self.compare(&pod(list, [item]), &pod(list, [patch]), Some(merged));
                }
            }
        }
    }

    fn run_items(&mut self, generator: &mut Generator, list: &str, form: &Form) {
        let mut accepted = Vec::new();
        for index in 0..CASES_PER_POD {
            let (mut item, mut patch) = (generator.value(form), generator.patch(form));
            // These would speak of the list that the cases share.
            patch
                .as_object_mut()
                .unwrap()
                .retain(|key, _| key != "$patch" && key != "$retainKeys");
            item["name"] = format!("case-{index}").into();
            patch["name"] = item["name"].clone();
            let (object, alone) = (pod(list, [&item]), pod(list, [&patch]));
            match result(PatchType::Strategic, &object, &alone) {
                Ok(_) => accepted.push((item, patch)),
                Err(_) => self.run_alone(&object, &alone),
            }
        }
        self.run_together(list, &accepted);
    }
}

fn pod<'a>(list: &str, items: impl IntoIterator<Item = &'a Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "x"}, "spec": {list: Vec::from_iter(items)}})
}

fn kubectl(object: &Value, patch: &Value) -> Option<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("object.json"), object.to_string()).unwrap();
    std::fs::write(folder.path().join("patch.json"), patch.to_string()).unwrap();
    let output = Command::new("kubectl")
        .args(
            "patch --local --type=strategic -f object.json --patch-file=patch.json -o json"
                .split(' '),
        )
        .current_dir(&folder)
        .env("KUBECONFIG", folder.path().join("none"))
        .output()
        .expect("kubectl must be on PATH");
    output
        .status
        .success()
        .then(|| serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
#[ignore = "needs kubectl: make strategic-differential"]
fn fresh_cases_agree_with_kubectl() {
    let seed =
        std::env::var("SEED").map_or_else(|_| fastrand::u64(..), |seed| seed.parse().unwrap());
    println!("SEED={seed}");
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        directives: true,
    };
    let mut tally = Tally::default();
    while tally.same_result < AGREEMENTS && tally.failures.is_empty() {
        tally.run_items(&mut generator, "containers", &CONTAINER);
        tally.run_items(&mut generator, "volumes", &VOLUME);
    }
    for index in 0..WHOLE_OBJECTS {
        generator.directives = index % 2 == 0;
        let (object, patch) = generator.case();
        tally.run_alone(&object, &patch);
    }
    let Tally {
        same_result,
        both_refuse,
        leaked,
        failures,
    } = tally;
    println!(
        "{same_result} same results, {both_refuse} refused by both, {leaked} where only kubectl leaks a directive"
    );
    assert_none(&failures);
}
