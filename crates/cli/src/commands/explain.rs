//! `inlay explain`: says which patches run on an object and why, what they read and what they set.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use inlay_tools::output::format;
use inlay_tools::preview::explain::Explanation;
use serde_json::Value;

use super::simulation::Simulation;
use crate::status::Status;
use crate::terminal::print;

/// Say which patches run on an object and why, what they read, and which fields they set
#[derive(Args)]
#[command(after_help = "\
It prints no value of any object, and changes nothing.

Examples:
  inlay explain deployment/web -n shop
  inlay explain deployment/web -n shop --field 'spec.template.spec.containers[name=web].env'
  inlay explain app.yaml --settings policy.yaml --cluster tests/cluster -o json")]
pub struct Explain {
    /// Files or folders of objects, as for preview; or KIND/NAME, for objects of the cluster
    #[arg(value_name = "FILE|KIND/NAME", required = true)]
    objects: Vec<PathBuf>,
    /// Only what bears on this field: a path such as spec.ports[0].name, or a JSON pointer
    #[arg(long, visible_alias = "path", value_name = "PATH")]
    field: Option<String>,
    /// How to print the explanation
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    simulation: Simulation,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// A list, with an entry for each object
    Json,
}

impl Explain {
    pub fn run(self) -> Result<Status> {
        let stored: Option<Vec<&str>> = self
            .objects
            .iter()
            .map(|path| as_stored_object(path))
            .collect();
        let (mut explanations, status) = match stored {
            Some(names) => (self.simulation.explain_stored(&names)?, Status::Success),
            None => {
                let mut all = Vec::new();
                let mut explain = |result| all.extend(Explanation::of_preview(result));
                let status = self.simulation.traced().run(&self.objects, &mut explain)?;
                (all, status)
            }
        };
        if let Some(path) = &self.field {
            explanations = Explanation::of_field(explanations, path)?;
        }
        print(&match self.output {
            Format::Text => explanations.iter().map(Explanation::to_text).collect(),
            Format::Json => format::json(
                &explanations
                    .iter()
                    .map(Explanation::to_json)
                    .collect::<Value>(),
            ),
        })?;
        Ok(status.max(Status::failure_if(
            explanations.iter().any(Explanation::is_refused),
        )))
    }
}

/// The argument, if it is `KIND/NAME` and is neither a file nor the misspelt name of one.
fn as_stored_object(argument: &Path) -> Option<&str> {
    let text = argument.to_str()?;
    let (kind, name) = text.split_once('/')?;
    let is_in_folder = Path::new(kind).is_dir()
        && argument
            .extension()
            .is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known));
    let is_name = kind.starts_with(char::is_alphabetic) && !name.is_empty() && !name.contains('/');
    (is_name && !is_in_folder && !argument.exists()).then_some(text)
}
