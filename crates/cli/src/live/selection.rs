//! What `refresh` and `diff` share: the flags that choose objects, and the run over them.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, value_parser};
use futures::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use inlay_cluster::{
    ByRule, Checker, Client, Failure, Found, Install, PAGE_SIZE, Report, Resource, SelectedObject,
    Selection, installed_policies,
};
use inlay_kubernetes::Reference;
use inlay_tools::install::may_read_secrets;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::output::format::counted;
use inlay_tools::policy::Policy;

use super::connection::{Connection, discover};
use super::policies::{Installed, check_are_installed};
use super::secrets::Secrets;
use crate::status::Status;
use crate::terminal::Show;

/// The group of the flags that say which objects are meant.
pub const WHICH: &str = "which";

#[derive(Args)]
#[command(group(ArgGroup::new(WHICH).multiple(true)))]
pub struct SelectionFlags {
    /// Kinds or objects, as kubectl names them [default: every kind]
    #[arg(value_name = "KIND[/NAME]", value_delimiter = ',', group = WHICH)]
    kinds: Vec<String>,
    /// Only objects whose annotation or rules read this one [repeatable]
    #[arg(long, value_name = "KIND/[NAMESPACE/]NAME", group = WHICH)]
    source: Vec<String>,
    /// Only objects that carry a patch
    #[arg(long, group = WHICH)]
    annotated: bool,
    /// Only objects that this rule is for, or has added to
    #[arg(long, value_name = "NAME", group = WHICH)]
    pub(super) rule: Option<String>,
    /// Only objects with these labels, as for kubectl
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// The namespace to search [default: the context's; with --source or --rule, all]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Search every namespace, and cluster-scoped kinds
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The installed settings, if you may not read them; for new ones see inlay plan [repeatable]
    #[arg(long, value_name = "FILE")]
    pub(super) settings: Vec<PathBuf>,
    /// The objects to list in one request
    #[arg(long, value_name = "COUNT", default_value_t = PAGE_SIZE, value_parser = value_parser!(u32).range(1..))]
    chunk_size: u32,
    /// The requests to send side by side
    #[arg(long, value_name = "COUNT", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Accepted and ignored: no read is served from a cache
    #[arg(long = "cache-ttl", value_name = "SECONDS", hide = true)]
    _cache_ttl: Option<u64>,
    /// Show the values that come from Secrets, and the API server's words about them
    #[arg(long)]
    pub show_secrets: bool,
    /// The user to impersonate
    #[arg(long = "as", value_name = "USER")]
    pub(super) user: Option<String>,
    /// A group of that user [repeatable]
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    pub(super) groups: Vec<String>,
    #[command(flatten)]
    pub(super) connection: Connection,
}

/// The objects that were found, and the way to them.
pub struct Selected {
    pub targets: Vec<SelectedObject>,
    /// A failure if the search was not whole.
    pub status: Status,
    pub(super) checker: Checker,
    /// `None` if they are not known.
    pub(super) policies: Option<Vec<Policy>>,
    concurrency: usize,
    shows_secrets: bool,
}

impl SelectionFlags {
    pub async fn select(&self) -> Result<Selected> {
        self.select_by(self.rule.clone().map(ByRule::Runs)).await
    }

    pub async fn select_by(&self, rule: Option<ByRule>) -> Result<Selected> {
        let given = Policy::read_all(&self.settings)?;
        let client = self
            .connection
            .connect_as(self.user.as_deref(), &self.groups)
            .await?;
        let discovery = discover(&client).await?;
        let policies = self.policies(given, &client).await?;
        let install = policies.as_ref().map_or_else(Install::unknown, |policies| {
            Install::new(policies.iter().map(|policy| policy.settings.clone()))
        });
        match &rule {
            Some(ByRule::Runs(name)) => ensure!(
                policies.is_none() || install.has_rule(name),
                "no policy has a rule \"{name}\"; inlay revert takes back what a deleted one added"
            ),
            Some(ByRule::Left(name)) => self.check_is_deleted(name, &install, &client).await?,
            None => {}
        }
        let checker = Checker::new(client, install);
        let selection = self.selection(checker.client(), rule);
        let found = selection.find(&checker, &discovery).await?;
        Ok(Selected {
            status: self.report(&found),
            targets: found.targets,
            checker,
            policies,
            concurrency: self.concurrency.into(),
            shows_secrets: self.show_secrets,
        })
    }

    /// An installed rule would put back at once what is taken out, or create it again.
    async fn check_is_deleted(&self, rule: &str, given: &Install, client: &Client) -> Result<()> {
        let is_installed = match Installed::from_list(installed_policies(client).await)? {
            Installed::Found(all) => all
                .iter()
                .flat_map(|it| &it.settings.rules)
                .any(|it| it.name == rule),
            Installed::None => false,
            Installed::Forbidden if !self.settings.is_empty() => false,
            Installed::Forbidden => bail!(
                "you may not list ClusterAdmissionPolicies, so it is not known that rule \"{rule}\" \
                 is deleted; give the installed settings with --settings"
            ),
        };
        ensure!(
            !is_installed && !given.has_rule(rule),
            "rule \"{rule}\" is still installed; delete it from the settings and apply those first"
        );
        Ok(())
    }

    async fn policies(&self, given: Vec<Policy>, client: &Client) -> Result<Option<Vec<Policy>>> {
        let policies = match self.settings.is_empty() {
            false => {
                check_are_installed(&given, installed_policies(client).await)?;
                given
            }
            true => match Installed::from_list(installed_policies(client).await)? {
                Installed::Found(policies) => policies,
                unknown => {
                    if self.kinds.is_empty() && !self.annotated && self.rule.is_none() {
                        let note = format!(
                            "{}, so every object is asked whether a rule is for it; --settings or \
                             a KIND makes the search shorter",
                            unknown.why_unknown()
                        );
                        Diagnostic::note(note).show();
                    }
                    return Ok(None);
                }
            },
        };
        Ok(Some(policies))
    }

    pub(super) fn selection(&self, client: &Client, rule: Option<ByRule>) -> Selection {
        let names_an_object = self.kinds.iter().any(|kind| kind.contains('/'));
        let may_narrow = self.namespace.is_none()
            && !self.all_namespaces
            && (!self.source.is_empty() || self.rule.is_some())
            && !names_an_object;
        let namespace = match &self.namespace {
            Some(namespace) => namespace,
            None if self.all_namespaces || may_narrow => "",
            None => client.default_namespace(),
        };
        Selection {
            kinds: self.kinds.clone(),
            sources: self.source.clone(),
            annotated: self.annotated,
            rule,
            label_selector: self.selector.clone(),
            namespace: namespace.to_owned(),
            may_narrow,
            page_size: self.chunk_size,
            concurrency: self.concurrency.into(),
        }
    }

    pub(super) fn report(&self, found: &Found) -> Status {
        let mut findings = Vec::new();
        for source in &found.absent_sources {
            // A deleted source may have readers. With none, the name is most likely misspelt.
            findings.push(match found.targets.is_empty() {
                true => Diagnostic::error(format!("{source} does not exist, and nothing reads it")),
                false => Diagnostic::warning(format!("{source} does not exist")),
            });
        }
        for (resource, error) in &found.failed {
            let kind = resource.full_name();
            findings.push(Diagnostic::error(match error.is_not_found() {
                true => error.to_string(),
                false => format!("cannot list {kind}: {error}"),
            }));
        }
        for api in &found.unsearched {
            findings.push(Diagnostic::error(format!(
                "the objects of {api} are not checked; name the kinds to search without it"
            )));
        }
        if !found.narrowed_to.is_empty() {
            let namespaces = Vec::from_iter(found.narrowed_to.iter().map(String::as_str));
            findings.push(Diagnostic::note(format!(
                "you may not list in every namespace, so the search is in {}",
                namespaces.join(" and ")
            )));
        }
        if found.forbidden > 0 {
            findings.push(match found.searched {
                0 => Diagnostic::error(
                    "you may not list any kind there; name your namespace with -n",
                ),
                _ => Diagnostic::note(format!(
                    "left out {} that you may not list",
                    counted(found.forbidden, "kind")
                )),
            });
        }
        findings.show();
        Status::of_findings(&findings)
    }
}

impl Selected {
    /// Works on the targets side by side, and shows each in order.
    pub async fn run(
        &self,
        work: impl AsyncFn(&Checker, &Resource, &Reference) -> Report,
        mut show: impl FnMut(&SelectedObject, &Report) -> Result<()>,
    ) -> Result<()> {
        let show = |target: &SelectedObject, report: Report| show(target, &report);
        self.run_on(&self.targets, &work, show).await
    }

    /// Like [`Self::run`], for some targets. A waiting workload's findings are shown later.
    pub async fn run_on(
        &self,
        targets: &[SelectedObject],
        work: &impl AsyncFn(&Checker, &Resource, &Reference) -> Report,
        mut show: impl FnMut(&SelectedObject, Report) -> Result<()>,
    ) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        // It is drawn only if standard error is a terminal.
        let bar = ProgressBar::new(targets.len().try_into()?)
            .with_style(ProgressStyle::with_template("{bar:40} {pos}/{len}")?);
        let mut reports = stream::iter(targets)
            .map(async |target| {
                let report = work(&self.checker, &target.resource, &target.reference).await;
                (target, self.findings(target, &report).await, report)
            })
            .buffered(self.concurrency);
        while let Some((target, findings, report)) = reports.next().await {
            bar.inc(1);
            bar.suspend(|| {
                if !report.is_waiting {
                    findings.show();
                }
                show(target, report)
            })?;
        }
        bar.finish_and_clear();
        Ok(())
    }

    /// The failures, and the API server's warnings that do not repeat them.
    async fn findings(&self, target: &SelectedObject, report: &Report) -> Vec<Diagnostic> {
        let mut failures = Vec::new();
        for failure in &report.failures {
            failures.push(match failure {
                Failure::Request(error) if self.may_quote(target).await => error.to_string(),
                failure => failure.to_string(),
            });
        }
        let repeats = |warning: &str| {
            let mut failures = failures.iter();
            failures.any(|failure| warning.contains(failure) || failure.contains(warning))
        };
        let secrets = Secrets::of(report);
        let warnings = report.warnings.iter().filter(|warning| !repeats(warning));
        let warnings = warnings.map(|warning| match self.shows_secrets {
            true => Diagnostic::warning(warning),
            false => Diagnostic::warning(secrets.without_copies(warning)),
        });
        let title = target.reference.to_string();
        let all = warnings.chain(failures.iter().map(Diagnostic::error));
        all.map(|finding| finding.about(&title)).collect()
    }

    /// Whether an error may be quoted. A refusal has no trace, so search templates for Secrets.
    async fn may_quote(&self, target: &SelectedObject) -> bool {
        let policies = self.policies.as_ref();
        let Some(policies) =
            policies.filter(|_| !self.shows_secrets && !target.reference.is_secret())
        else {
            return self.shows_secrets;
        };
        let stored = target
            .resource
            .get_json(self.checker.client(), &target.reference);
        let stored = stored.await;
        stored.is_ok_and(|object| !policies.iter().any(|it| may_read_secrets(it, &object)))
    }
}
