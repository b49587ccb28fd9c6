//! The table of ratios: each workload beside what it is held against.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use inlay_testhost::Module;
use serde_json::json;

use crate::everyday::{
    applied_again, few_large_values, large_config_map, large_deployment, machine_set,
    machine_set_selector, many_small_keys, merged_machine_set, relabelled, rules,
    strategic_machine_set, unannotated,
};
use crate::lists::{masked_nodes, unselected_secrets};
use crate::scaling::{
    alert_rules, appended, concatenated, list_items, operations, printed_onto, printed_values,
};
use crate::scenario::Workload;
use crate::timing::{Figures, Job, interleave, mebibytes, milliseconds};
use crate::verdict;

pub struct Modules {
    pub policy: Module,
    pub accept: Module,
    pub echo: Module,
}

type Build = fn(&Module) -> Result<Workload>;

/// A workload, and the most times its reference that it may take, if it has a target.
enum Target {
    Accept(Build, Option<f64>),
    Echo(Build, Option<f64>),
    /// No slower than echo, and within [`MEMORY_PER_REQUEST_BYTE`].
    Large(Build),
    /// The policy itself at two sizes, the larger first.
    Sizes(fn(usize) -> Workload, [usize; 2], f64),
}

const MEMORY_PER_REQUEST_BYTE: f64 = 8.0;

#[rustfmt::skip]
const ROWS: &[(&str, Target)] = &[
    ("unannotated", Target::Accept(|_| Ok(unannotated()), None)),
    ("machineset-selector", Target::Echo(|_| machine_set_selector(), None)),
    ("machineset-replace", Target::Echo(|_| machine_set(), Some(1.9))),
    ("machineset-update", Target::Echo(|module| relabelled(machine_set()?, module), None)),
    ("machineset-merge", Target::Echo(|_| merged_machine_set(), None)),
    ("machineset-strategic", Target::Echo(|_| strategic_machine_set(), None)),
    ("deployment-create", Target::Echo(|_| large_deployment(), Some(3.0))),
    ("deployment-update", Target::Echo(|module| relabelled(large_deployment()?, module), None)),
    ("configmap-values-create", Target::Large(|_| large_config_map(few_large_values()))),
    ("configmap-values-update", Target::Large(|module| applied_again(large_config_map(few_large_values())?, module))),
    ("configmap-keys-create", Target::Large(|_| large_config_map(many_small_keys()))),
    ("configmap-keys-update", Target::Large(|module| applied_again(large_config_map(many_small_keys())?, module))),
    ("rules", Target::Sizes(rules, [200, 1], 3.0)),
    ("tenfold-list-items", Target::Sizes(list_items, [4000, 400], 12.0)),
    ("tenfold-printed-values", Target::Sizes(printed_values, [10_000, 1000], 12.0)),
    ("tenfold-operations", Target::Sizes(operations, [10_000, 1000], 12.0)),
    ("tenfold-nodes", Target::Sizes(masked_nodes, [5000, 500], 12.0)),
    ("tenfold-unselected", Target::Sizes(unselected_secrets, [1000, 100], 12.0)),
    ("tenfold-append", Target::Sizes(appended, [20_000, 2000], 12.0)),
    ("tenfold-concat", Target::Sizes(concatenated, [20_000, 2000], 12.0)),
    ("tenfold-print", Target::Sizes(printed_onto, [20_000, 2000], 12.0)),
    ("tenfold-alert-rules", Target::Sizes(alert_rules, [5000, 500], 12.0)),
];

/// Two jobs whose answers have been checked.
struct Comparison {
    job: Job,
    reference: Job,
    reference_name: String,
    most: Option<f64>,
}

pub fn report(modules: &Modules, filter: &str, duration: Duration) -> Result<()> {
    let rows = ROWS.iter().filter(|(name, _)| name.contains(filter));
    let mut failures = Vec::new();
    for (index, (name, target)) in rows.enumerate() {
        if index == 0 {
            let columns = "median ms   p99 ms  peak MiB";
            println!(
                "{:24} request  runs | {columns} | against    {columns} |  ratio  target",
                ""
            );
        }
        // A failure is kept for the end, so that it hides none of the other figures.
        let comparison = match target.prepare(modules) {
            Ok(comparison) => comparison,
            Err(error) => {
                failures.push(format!("{name}: {error:#}"));
                continue;
            }
        };
        let [own, reference] = interleave([&comparison.job, &comparison.reference], duration)?;
        let request = comparison.job.payload.len();
        let row = format!(
            "{name:24} {request:7} {:5} | {} | {:10} {} |",
            own.runs(),
            columns(&own),
            comparison.reference_name,
            columns(&reference),
        );
        let ratio = own.median().div_duration_f64(reference.median());
        println!("{row} {}", judged(ratio, comparison.most));
        if matches!(target, Target::Large(_)) {
            let judged = judged(
                own.memory as f64 / request as f64,
                Some(MEMORY_PER_REQUEST_BYTE),
            );
            println!("{:>1$} {judged}", "peak memory over request |", row.len());
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn columns(figures: &Figures) -> String {
    let [median, p99] = [figures.median(), figures.percentile(99)].map(milliseconds);
    format!("{median:9.3} {p99:8.3} {:9.1}", mebibytes(figures.memory))
}

fn judged(ratio: f64, most: Option<f64>) -> String {
    let target = most.map(|most| format!(" {most:7.2}  {}", verdict(ratio <= most)));
    format!("{ratio:6.2}{}", target.unwrap_or_default())
}

impl Target {
    fn prepare(&self, modules: &Modules) -> Result<Comparison> {
        let policy = &modules.policy;
        let (job, reference, reference_name, most) = match *self {
            Self::Accept(build, most) => {
                let workload = build(policy)?;
                let accept = workload.checked(&modules.accept)?;
                (workload.checked(policy)?, accept, "accept".into(), most)
            }
            Self::Echo(build, most) => {
                let workload = build(policy)?;
                let job = workload.checked(policy)?;
                let echo = echoed(workload)?.checked(&modules.echo)?;
                ensure!(job.payload == echo.payload, "echo gets another request");
                (job, echo, "echo".into(), most)
            }
            Self::Large(build) => return Self::Echo(build, Some(1.0)).prepare(modules),
            Self::Sizes(build, [large, small], most) => {
                let [job, reference] = [large, small].map(|size| build(size).checked(policy));
                (job?, reference?, format!("{large}:{small}"), Some(most))
            }
        };
        Ok(Comparison {
            job,
            reference,
            reference_name,
            most,
        })
    }
}

/// The same request, with what echo must make of it.
fn echoed(Workload { scenario, .. }: Workload) -> Result<Workload> {
    let mut expected = scenario.request.object().context("no object")?.clone();
    expected["metadata"]["labels"]["echoed"] = json!("true");
    Ok(scenario.giving(expected))
}
