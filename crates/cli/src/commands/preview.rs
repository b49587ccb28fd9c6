//! `inlay preview`: prints objects as they would be admitted.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format;
use inlay_tools::preview::Previewed;
use serde_json::json;

use super::each_cluster::EachCluster;
use super::simulation::Simulation;
use crate::status::Status;
use crate::terminal::{Show, coloured_diff, print, print_styled, say};

/// Print objects as they would be admitted
#[derive(Args)]
#[command(after_help = "\
Examples:
  inlay preview machineset.yaml --cluster infrastructure.yaml --output diff
  kustomize build . | inlay preview - --live --as system:serviceaccount:argocd:deployer
  inlay preview app.yaml --live --save-cluster tests/cluster
  inlay preview new.yaml --old stored.yaml --settings policy.yaml --cluster tests/cluster
  inlay preview rendered.yaml --each-cluster 'clusters/*' --compare main.yaml

The API server's defaults and other webhooks are not applied.")]
#[cfg_attr(feature = "cluster", command(
    mut_arg("each_cluster", |arg| arg.conflicts_with("live")),
    mut_arg("kubeconfig", |arg| arg.requires("live").conflicts_with("cluster")),
    mut_arg("context", |arg| arg.requires("live").conflicts_with("cluster")),
))]
pub struct Preview {
    /// Files or folders of objects, in YAML or JSON; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to print the objects
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
    #[command(flatten)]
    simulation: Simulation,
    #[command(flatten)]
    fleet: EachCluster,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
    /// One object, or a List for several
    Json,
    /// What admission changes
    Diff,
}

impl Preview {
    pub fn run(self) -> Result<Status> {
        if let Some(status) = self.fleet.run(&self.files, &self.simulation)? {
            return Ok(status);
        }
        let (mut texts, mut objects, mut count) = (Vec::new(), Vec::new(), 0);
        let status = self.simulation.run(&self.files, &mut |result| {
            count += 1;
            if !matches!(self.output, Format::Diff) {
                show_what_is_made_from_it(&result);
            }
            match self.output {
                Format::Yaml => texts.extend(result.admitted.as_ref().map(format::yaml)),
                Format::Json => objects.extend(result.admitted),
                Format::Diff => texts.push(diff(&result)),
            }
        })?;
        match self.output {
            Format::Yaml => print(&texts.join("---\n")),
            Format::Json if count == 1 => {
                print(&objects.iter().map(format::json).collect::<String>())
            }
            Format::Json => print(&format::json(
                &json!({"apiVersion": "v1", "kind": "List", "items": objects}),
            )),
            Format::Diff => print_styled(&coloured_diff(&texts.concat())),
        }?;
        Ok(status)
    }
}

fn diff(result: &Previewed) -> String {
    let Some(admitted) = &result.admitted else {
        return String::new();
    };
    let before = format!("{}, as sent", result.title);
    let after = format!("{}, as admitted", result.title);
    let own = format::diff((&before, &result.sent), (&after, admitted));
    let created = result.created_in_it.iter().filter_map(|(rule, made)| {
        let (before, after) = (
            format!("{}, empty", made.title),
            format!("{}, as rule \"{rule}\" creates it", made.title),
        );
        Some(format::diff(
            (&before, &made.sent),
            (&after, made.admitted.as_ref()?),
        ))
    });
    own + &result
        .made_from_it
        .iter()
        .map(diff)
        .chain(created)
        .collect::<String>()
}

/// Standard output holds only what may be applied, so a Pod that a controller will make is a note.
fn show_what_is_made_from_it(result: &Previewed) {
    for (rule, made) in &result.created_in_it {
        if let Some(object) = &made.admitted {
            Diagnostic::note(format!("rule \"{rule}\" creates {}", made.title)).show();
            say(format::printable(&format::yaml(object)).trim_end());
        }
    }
    for made in &result.made_from_it {
        let changes = diff(made);
        if !changes.is_empty() {
            Diagnostic::note(format!("{} is patched when it is created", made.title)).show();
            say(coloured_diff(&changes).trim_end());
        }
    }
}
