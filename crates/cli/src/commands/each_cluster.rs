//! `inlay preview --each-cluster`: the manifests on every recording of a fleet.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use inlay_tools::cases::Outcome;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format::{counted, printable};
use inlay_tools::policy::Policy;
use inlay_tools::preview::fleet::{
    ClusterPreview, Fleet, find_clusters, junit, shared_changes, shared_findings,
};
use inlay_tools::simulate::User;

use super::simulation::Simulation;
use crate::status::Status;
use crate::terminal::{Show, coloured_diff, print_styled, read, read_objects};

// A doc comment here would replace the command's summary.
#[derive(Args)]
pub struct EachCluster {
    /// Preview on each recording, folder or file that matches, and report by cluster [repeatable]
    #[arg(long, value_name = "'PATTERN'", conflicts_with_all = ["output", "old", "subresource"])]
    each_cluster: Vec<String>,
    /// An earlier rendering of the manifests: show what differs in each cluster [repeatable]
    #[arg(long, value_name = "PATH", requires = "each_cluster")]
    compare: Vec<PathBuf>,
    /// Also write a JUnit XML report to this file
    #[arg(long, value_name = "FILE", requires = "each_cluster")]
    junit: Option<PathBuf>,
}

impl EachCluster {
    /// `None` if no cluster is named.
    pub fn run(&self, files: &[PathBuf], flags: &Simulation) -> Result<Option<Status>> {
        if self.each_cluster.is_empty() {
            return Ok(None);
        }
        let paths = self.clusters(files)?;
        let clusters = self.fleet(files, flags)?.preview(&paths);
        shared_findings(&clusters).show();
        print_styled(&coloured_diff(&shared_changes(&clusters)))?;
        print_styled(&printable(&self.summary(&clusters)))?;
        if let Some(path) = &self.junit {
            let written = fs::write(path, junit(&clusters));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(clusters.iter().map(status_of).max())
    }

    fn clusters(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for pattern in &self.each_cluster {
            let found = find_clusters(pattern)?;
            // An unquoted pattern makes the shell pass all matches but the first as manifests.
            let path = Path::new(pattern);
            let folder = path.parent().filter(|it| *it != Path::new(""));
            let is_sibling = |file: &&PathBuf| folder.is_some() && file.parent() == folder;
            if let Some(sibling) = files.iter().find(is_sibling).filter(|_| found == [path]) {
                bail!(
                    "{} is beside the cluster {pattern}, and is given as a manifest; quote the \
                     pattern, as in --each-cluster 'clusters/*'",
                    sibling.display()
                );
            }
            paths.extend(found);
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    fn fleet(&self, files: &[PathBuf], flags: &Simulation) -> Result<Fleet> {
        let manifests = read_objects(files)?;
        ensure!(!manifests.is_empty(), "there is no object in the input");
        let settings = read(|reader| reader.read(&flags.settings))?;
        Policy::all(settings.clone())?;
        let is_compared = !self.compare.is_empty();
        let earlier = is_compared.then(|| read_objects(&self.compare));
        if flags.user.is_some() && flags.rbac.is_empty() {
            let note = "only a cluster that inlay record has saved can refuse the requester a read";
            Diagnostic::note(note).show();
        }
        Ok(Fleet {
            manifests,
            earlier: earlier.transpose()?,
            settings: (!flags.settings.is_empty()).then_some(settings),
            sources: read_objects(&flags.cluster)?,
            rbac: read_objects(&flags.rbac)?,
            namespace: flags.namespace.clone(),
            user: User::new(flags.user.as_deref(), &flags.groups),
        })
    }

    fn summary(&self, clusters: &[ClusterPreview]) -> String {
        let mut text = String::new();
        for cluster in clusters {
            let word = match cluster.outcome() {
                Outcome::Passed => "ok   ",
                Outcome::Failed => "FAIL ",
                Outcome::CouldNotRun => "ERROR",
            };
            let count = |wanted| {
                cluster
                    .objects
                    .iter()
                    .filter(|it| it.outcome == wanted)
                    .count()
            };
            let mut parts = vec![counted(cluster.objects.len(), "object")];
            for (count, what) in [
                (count(Outcome::Failed), "refused"),
                (count(Outcome::CouldNotRun), "not recorded"),
                (cluster.changes.len(), "changed"),
            ] {
                let is_told = count > 0 || (what == "changed" && !self.compare.is_empty());
                parts.extend(is_told.then(|| format!("{count} {what}")));
            }
            text += &format!("{word} {}: {}\n", cluster.name, parts.join(", "));
        }
        let count = |wanted| clusters.iter().filter(|it| it.outcome() == wanted).count();
        format!(
            "{text}{}: {} passed, {} failed, {} could not run\n",
            counted(clusters.len(), "cluster"),
            count(Outcome::Passed),
            count(Outcome::Failed),
            count(Outcome::CouldNotRun),
        )
    }
}

fn status_of(cluster: &ClusterPreview) -> Status {
    match cluster.outcome() {
        Outcome::Passed => Status::Success,
        Outcome::Failed => Status::Failure,
        Outcome::CouldNotRun => Status::CouldNotRun,
    }
}
