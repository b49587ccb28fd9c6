//! Looks for the costliest input that the budget lets run, for each kind of work.
//!
//! A runaway template is timed to its refusal. Any other input comes in sizes, and is tried on
//! both sides of the size at which a limit first stops it.

mod objects;
mod reads;
mod rendering;
mod updates;

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use inlay_testhost::Module;
use serde_json::json;

use crate::cases::runaways;
use crate::objects::{annotated, config_map};
use crate::reply::Reply;
use crate::scenario::Scenario;
use crate::timing::{Figures, Job, mebibytes, milliseconds};
use crate::verdict;

/// Kubewarden's default timeout can cut a request off this early.
const SHORTEST_DEADLINE: Duration = Duration::from_secs(1);
const MOST_OVER_SINGLE_RUN: f64 = 1.2;
const MOST_MEMORY: usize = 128 << 20;
/// policy-server takes no larger request.
const LARGEST_REQUEST: usize = 2 << 20;
const HALVINGS: usize = 5;
const SHOWN: usize = 5;
const FINALISTS: usize = 12;
const FINAL_ROUNDS: usize = 11;

/// A name, the largest size to try, and the input of a size.
type Family = (&'static str, usize, fn(usize) -> Scenario);

/// How much a request has to do.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    SingleRun,
    UndoAndRun,
    TwoRuns,
}

/// One input, and what it cost.
struct Cost {
    name: String,
    job: Job,
    figures: Figures,
    work: Work,
    /// The limit that it met, if any.
    limit: Option<String>,
}

pub fn report(module: &Module, filter: &str, shows_all: bool) -> Result<()> {
    let (costs, failures) = measure(module, filter)?;
    if !costs.is_empty() {
        print_worst(costs, shows_all)?;
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn print_worst(mut costs: Vec<Cost>, shows_all: bool) -> Result<()> {
    confirm_slowest(&mut costs)?;
    println!("\nThe slowest of {} costly inputs:", costs.len());
    let shown = if shows_all { costs.len() } else { SHOWN };
    costs.iter().take(shown).for_each(Cost::print);
    let too_slow = costs
        .iter()
        .filter(|it| it.figures.median() >= SHORTEST_DEADLINE);
    summarise(too_slow.count(), &format!("{SHORTEST_DEADLINE:?}"));
    let slowest = |work| costs.iter().find(|it| it.work == work);
    for (work, title) in [
        (Work::UndoAndRun, "that undoes a patch"),
        (Work::TwoRuns, "that runs a rule twice"),
    ] {
        if let Some((update, single)) = slowest(work).zip(slowest(Work::SingleRun)) {
            print_beside_single_run(title, update, single);
        }
    }

    println!("\nThe largest:");
    costs.sort_by_key(|cost| Reverse(cost.figures.memory));
    costs.iter().take(SHOWN).for_each(Cost::print);
    let too_large = costs.iter().filter(|it| it.figures.memory >= MOST_MEMORY);
    summarise(too_large.count(), &format!("{} MiB", MOST_MEMORY >> 20));
    Ok(())
}

fn print_beside_single_run(title: &str, update: &Cost, single: &Cost) {
    let [own, reference] = [update, single].map(|it| it.figures.median());
    let ratio = own.div_duration_f64(reference);
    println!(
        "The slowest update {title}, {} ({:.0} ms),",
        update.name,
        milliseconds(own)
    );
    println!(
        "  takes {ratio:.2} times the slowest single run, {} ({:.0} ms); at most {MOST_OVER_SINGLE_RUN}: {}",
        single.name,
        milliseconds(reference),
        verdict(ratio <= MOST_OVER_SINGLE_RUN)
    );
}

fn summarise(beyond: usize, bound: &str) {
    println!("{beyond} take {bound} or more: {}", verdict(beyond == 0));
}

/// A failure is kept for the end, so that it hides none of the other figures.
fn measure(module: &Module, filter: &str) -> Result<(Vec<Cost>, Vec<String>)> {
    let is_wanted = |name: &str| format!("costliest/{name}").contains(filter);
    let runaways = runaways()?.into_iter().filter(|(name, _)| is_wanted(name));
    let runaways = runaways.map(|(name, template)| to_its_limit(name, &template, module));
    let groups = [
        (rendering::FAMILIES, Work::SingleRun),
        (objects::FAMILIES, Work::SingleRun),
        (reads::FAMILIES, Work::SingleRun),
        (updates::FAMILIES, Work::UndoAndRun),
        (updates::RULE_FAMILIES, Work::TwoRuns),
    ];
    let families = groups
        .into_iter()
        .flat_map(|(all, work)| all.iter().map(move |family| (*family, work)));
    let families = families.filter(|((name, ..), _)| is_wanted(name));
    let (mut costs, mut failures) = (Vec::new(), Vec::new());
    for measured in
        runaways.chain(families.map(|(family, work)| around_the_limit(family, work, module)))
    {
        match measured {
            Ok(measured) => costs.extend(measured),
            Err(failure) => failures.push(format!("{failure:#}")),
        }
    }
    Ok((costs, failures))
}

fn to_its_limit(name: String, template: &str, module: &Module) -> Result<Vec<Cost>> {
    let cost = Cost::of(name, &patching(template), module)?;
    ensure!(cost.limit.is_some(), "{} met no limit", cost.name);
    Ok(vec![cost])
}

/// The largest size found to pass, and the slowest that was stopped.
fn around_the_limit((name, most, input): Family, work: Work, module: &Module) -> Result<Vec<Cost>> {
    let (mut passed, mut stopped) = (None, Vec::new());
    let (mut low, mut high, mut size) = (0, most, most);
    for _ in 0..=HALVINGS {
        let name = format!("{name} at {size}");
        let mut cost = Cost::of(name.clone(), &input(size), module)?;
        if work != Work::SingleRun && cost.limit.is_none() {
            cost = Cost::of(name, &input(size).applied_again(module)?, module)?;
            ensure!(
                cost.limit.is_none(),
                "{} can be created, but its update meets the {:?}",
                cost.name,
                cost.limit
            );
            cost.work = work;
        }
        if cost.limit.is_some() {
            high = size;
            stopped.push(cost);
        } else {
            low = size;
            passed = Some(cost);
        }
        size = low.midpoint(high);
        if size == low {
            break;
        }
    }
    let slowest = stopped.into_iter().max_by_key(|it| it.figures.median());
    Ok(passed.into_iter().chain(slowest).collect())
}

/// Times the slowest of each kind of work again, by turns, since the machine's speed drifts during
/// the search. Those come first, sorted by time.
fn confirm_slowest(costs: &mut [Cost]) -> Result<()> {
    costs.sort_by_key(|cost| Reverse(cost.figures.median()));
    let mut finalists: Vec<&mut Cost> = Vec::new();
    for cost in costs.iter_mut() {
        if finalists.iter().filter(|it| it.work == cost.work).count() < FINALISTS {
            cost.figures = Figures::default();
            finalists.push(cost);
        }
    }
    for _ in 0..FINAL_ROUNDS {
        for cost in &mut finalists {
            cost.figures.add(&cost.job.run()?);
        }
    }
    costs.sort_by_key(|cost| Reverse((cost.figures.runs(), cost.figures.median())));
    Ok(())
}

impl Cost {
    fn of(name: String, scenario: &Scenario, module: &Module) -> Result<Self> {
        let job = Job::new(scenario.policy(module), &scenario.request)?;
        let request = job.payload.len() - scenario.settings.to_string().len();
        ensure!(request <= LARGEST_REQUEST, "{name} cannot be sent");
        let run = || job.run().with_context(|| name.clone());
        if !scenario.cluster.is_empty() {
            // The host works its answers out on the first run.
            run()?;
        }
        let sample = run()?;
        let reply = Reply::of(&sample)?;
        let limit = reply.limit();
        let is_understood = reply.accepted || limit.is_some();
        ensure!(is_understood, "{name} is refused: {:?}", reply.message);
        let mut figures = Figures::default();
        figures.add(&sample);
        Ok(Self {
            name,
            job,
            figures,
            work: Work::SingleRun,
            limit,
        })
    }

    fn print(&self) {
        let time = milliseconds(self.figures.median());
        let memory = mebibytes(self.figures.memory);
        let answer = self.limit.as_deref().unwrap_or("admitted");
        println!("{time:7.1} ms {memory:6.1} MiB  {answer:18} {}", self.name);
    }
}

/// A CREATE of an empty ConfigMap with this annotation.
fn patching(template: &str) -> Scenario {
    Scenario::create(annotated(config_map("app", json!({})), template))
}

/// A template that prints `line` for each number below `count`.
fn lines(count: usize, line: &str) -> String {
    format!("{{{{- range $i := {count} }}}}\n{line}\n{{{{- end }}}}\n")
}
