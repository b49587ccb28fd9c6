//! `inlay explain KIND/NAME`: the installed policies' trace for a stored object.

use anyhow::{Context, Result, anyhow, bail};
use inlay_cluster::{DryRun, Failure, Live};
use inlay_policy::trace::Step;
use inlay_tools::input::Document;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::policy::Policy;
use inlay_tools::preview::explain::Explanation;
use inlay_tools::simulate::{Action, Request, Simulator, User};

use super::connection::{Connection, discover, runtime};
use super::policies::Installed;
use super::secrets::Secrets;
use crate::terminal::Show;

/// Explains stored objects by what a refresh would do to them now.
pub struct LiveExplain<'a> {
    pub connection: &'a Connection,
    pub namespace: Option<&'a str>,
    pub user: Option<&'a str>,
    pub groups: &'a [String],
}

impl LiveExplain<'_> {
    /// Each name is `KIND/NAME`.
    pub fn run(&self, names: &[&str]) -> Result<Vec<Explanation>> {
        let dry_runs = runtime()?.block_on(self.dry_runs(names))?;
        let mut cluster = self.connection.open_live(self.user, self.groups)?;
        let (policies, why_unknown) = match Installed::from_list(cluster.installed_policies())? {
            Installed::Found(policies) => (policies, None),
            unknown => (Policy::all(Vec::new())?, Some(unknown.why_unknown())),
        };
        if let Some(reason) = why_unknown {
            Diagnostic::note(format!(
                "{reason}, so a rule whose policy is not sent the object is not listed"
            ))
            .show();
        }
        let (simulator, user) = (
            Simulator::new(policies, None, &[], []),
            requester(&cluster, self.user, self.groups)?,
        );
        let explanations = dry_runs.into_iter().map(|dry_run| {
            let title = dry_run.reference.to_string();
            let secrets = Secrets::new(dry_run.trace.as_ref(), &[&dry_run.before, &dry_run.after]);
            let object = Document::named(&title, dry_run.before.clone());
            let request = Request::new(object, Action::Update(dry_run.before), user.clone());
            let expected = simulator.steps_regardless_of_webhooks(&request, &mut cluster);
            let has_patch = simulator
                .policies
                .iter()
                .any(|policy| policy.runs_annotation_of(&request.object.value));
            if dry_run.trace.is_none() && (has_patch || expected.iter().any(Step::ran)) {
                bail!("{title}: {}", Failure::NoTrace);
            }
            for warning in &dry_run.warnings {
                Diagnostic::warning(secrets.without_copies(warning))
                    .about(&title)
                    .show();
            }
            Ok(Explanation::of_stored(
                title,
                dry_run.after,
                dry_run.trace.unwrap_or_default(),
                expected,
            ))
        });
        explanations.collect()
    }

    async fn dry_runs(&self, names: &[&str]) -> Result<Vec<DryRun>> {
        let client = self.connection.connect_as(self.user, self.groups).await?;
        let discovery = discover(&client).await?;
        let namespace = self.namespace.unwrap_or(client.default_namespace());
        let mut dry_runs = Vec::new();
        for name in names {
            let found = discovery.find_object(name, namespace);
            let (resource, object) = found
                .with_context(|| format!("{name} is no file, and no object of the cluster"))?;
            let dry_run = resource.dry_run(&client, &object).await;
            let dry_run = dry_run.map_err(|error| anyhow!(error.without_values()));
            dry_runs.push(dry_run.with_context(|| format!("cannot make a dry run of {object}"))?);
        }
        Ok(dry_runs)
    }
}

/// The user that is named, or else the kubeconfig's.
pub fn requester(cluster: &Live, user: Option<&str>, groups: &[String]) -> Result<User> {
    let myself = match user.is_some() || !groups.is_empty() {
        true => None,
        false => cluster
            .who_am_i()?
            .map(serde_json::from_value)
            .transpose()?,
    };
    Ok(myself.unwrap_or_else(|| User::new(user, groups)))
}
