//! `inlay plan`: what new settings would do to a cluster's objects.
//!
//! The policy's own code runs here, once with the installed settings and once with the new ones.
//! The API server then judges each result in a dry run.

mod creation;
mod object;
mod planner;
mod pods;
mod simulation;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use inlay_cluster::{Checker, Install, installed_policies};
use inlay_kubernetes::{Operation, Reference};
use inlay_tools::input::Document;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format;
use inlay_tools::policy::Policy;
use inlay_tools::preview::forecast::{Forecast, Workload};
use inlay_tools::simulate::overlay::{Edit, Overlay, covers};

use super::connection::{discover, runtime};
use super::policies::Installed;
use super::selection::SelectionFlags;
use super::sources::{granted_by, is_rbac, simulator, writer};
use crate::status::Status;
use crate::terminal::{Show, coloured_diff, print, print_styled, read, read_objects};
use planner::Planner;

/// Show what new settings, or changed sources, would do to the stored objects
#[derive(Args)]
#[command(mut_arg("rule", |arg| arg.hide(true)))]
#[command(mut_arg("settings", |arg| arg.help(
    "The new settings: bare, or as inlay manifest writes them [default: those installed; repeatable]"
)))]
#[command(after_help = "\
It makes only dry runs, and exits with 1 unless it knows that no object changes or is refused.

Examples:
  inlay plan -A --settings settings.yaml
  inlay plan -A --settings inlay.yaml -o markdown > comment.md
  inlay plan -A --cluster facts.yaml              # what if this source had these values?")]
pub struct Plan {
    /// A file or folder of objects that take the place of the cluster's [repeatable]
    #[arg(long, value_name = "PATH")]
    cluster: Vec<PathBuf>,
    /// How to print the plan
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    selection: SelectionFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a comment on a pull request
    Markdown,
}

impl Plan {
    pub fn run(self) -> Result<Status> {
        let flags = &self.selection;
        ensure!(
            flags.rule.is_none(),
            "a plan covers every rule, so it takes no --rule"
        );
        ensure!(
            !flags.settings.is_empty() || !self.cluster.is_empty(),
            "there is nothing to plan; give new settings with --settings, or changed objects with --cluster"
        );
        let settings = read(|reader| reader.read(&flags.settings))?;
        // An empty file would plan the removal of every rule.
        ensure!(
            flags.settings.is_empty() || !settings.is_empty(),
            "--settings holds no settings; to plan for no rule at all, write `rules: []`"
        );
        let forecast = self.forecast(settings, read_objects(&self.cluster)?)?;
        match self.output {
            Format::Text => print_styled(&coloured_diff(&forecast.to_text())),
            Format::Json => print(&format::json(&forecast.to_json())),
            Format::Markdown => print(&forecast.to_markdown()),
        }?;
        Ok(Status::failure_if(!forecast.is_quiet()))
    }

    fn forecast(&self, settings: Vec<Document>, mut given: Vec<Document>) -> Result<Forecast> {
        let (flags, runtime) = (&self.selection, runtime()?);
        let new = (!settings.is_empty()).then(|| Policy::all(settings.clone()));
        let new = new.transpose()?;
        let (user, groups) = (flags.user.as_deref(), &flags.groups);
        let client = runtime.block_on(flags.connection.connect_as(user, groups))?;
        let discovery = runtime.block_on(discover(&client))?;
        let listed = runtime.block_on(installed_policies(&client));
        let installed = || match Installed::from_list(listed.clone())? {
            Installed::Found(policies) => Ok(policies),
            Installed::None if !flags.settings.is_empty() => Ok(Vec::new()),
            unknown => bail!(
                "{}, so there is nothing to compare with",
                unknown.why_unknown()
            ),
        };
        let [mut installed, mut new] = [installed()?, new.map_or_else(installed, Ok)?]
            .map(|policies| simulator(policies, client.default_namespace(), &[], &discovery));
        (installed.is_traced, new.is_traced) = (true, true);
        notes_on_rules(&installed.policies, &new.policies).show();

        let mut what_if = Overlay::default();
        for Document { value, .. } in &mut given {
            new.prepare(value);
            what_if.set(&value.reference(), Edit::Replace(value.clone()));
        }
        let policies = || new.policies.iter().chain(&installed.policies);
        let install = Install::new(policies().map(|policy| policy.settings.clone()));
        let checker = Checker::new(client.clone(), install);
        let also = |it: &Reference| {
            Workload::is_kind(&it.group_version_kind(), policies()) || what_if.get(it).is_some()
        };
        let selection = flags.selection(&client, None);
        let found = runtime.block_on(selection.candidates(&checker, &discovery, &also))?;
        let is_incomplete = flags.report(&found) != Status::Success;

        let mut live = flags.connection.open_live_for_others()?;
        let mut planner = Planner {
            granted: granted_by(&[settings, given.clone()].concat(), &new),
            installed: &installed,
            new: &new,
            client: &client,
            discovery: &discovery,
            live: (&mut live).into(),
            what_if,
            changed_now: Overlay::default(),
            writer: writer(user, groups),
            shows_secrets: flags.show_secrets,
        };
        let mut planned = runtime.block_on(planner.plan(&found.targets, selection.concurrency))?;
        runtime.block_on(planner.plan_creations(&selection, &given, &mut planned))?;
        for Document { value, .. } in given.iter().filter(|it| !is_rbac(&it.value.reference())) {
            let name = value.reference();
            let mut reads = planned
                .iter()
                .flat_map(|it| it.reads.iter().chain([&it.name]));
            if !reads.any(|read| covers(read, &name)) {
                Diagnostic::warning(format!("no selected object reads {name} of --cluster")).show();
            }
        }
        let is_source = |read: &Reference| found.sources.iter().any(|it| covers(read, it));
        planned.retain(|it| match found.sources.is_empty() {
            true => it.is_acted_on || !it.consequences.is_empty() || !selection.kinds.is_empty(),
            false => it.reads.iter().any(is_source) || it.is_unknown(),
        });
        let objects = planned.into_iter().map(|it| (it.name, it.consequences));
        Ok(Forecast {
            objects: objects.collect(),
            is_incomplete,
        })
    }
}

/// Names the changed rules that act on requests which no stored object stands for.
fn notes_on_rules(installed: &[Policy], new: &[Policy]) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for Policy { settings, .. } in new {
        for rule in &settings.rules {
            let target = settings.target(rule);
            let is_planned = target.kinds().iter().any(|each| {
                each.operations.contains(&Operation::Update)
                    || (each.kind.is("", "Pod") && each.operations.contains(&Operation::Create))
            });
            let is_new = Policy::rule_in(installed, &rule.name) != Policy::rule_in(new, &rule.name);
            let note = Diagnostic::note(format!(
                "rule \"{}\" does not run on updates of stored objects, so the plan may not show \
                 all that it does; inlay preview shows that on a manifest",
                rule.name
            ));
            if is_new && (!is_planned || !target.subresource().is_empty()) && !notes.contains(&note)
            {
                notes.push(note);
            }
        }
    }
    notes
}
