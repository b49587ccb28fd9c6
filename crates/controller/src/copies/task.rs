//! Creates or deletes one object, in the place of its check.

use inlay_cluster::{Checker, Error, Failure, Metadata};
use inlay_policy::settings::Rule;
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use tracing::info;

use super::{MISSING, Maker, Verdict, verdict};
use crate::check::{Checked, checked, state_after};
use crate::events::Warning;
use crate::index::{CheckResult, Job, State};
use crate::plan::{Facts, fingerprint};

pub enum Task<'a> {
    None,
    /// The object is to exist.
    Keep(&'a Rule),
    /// `rule` created the object, and none of `makers` selects its namespace now.
    Delete {
        rule: String,
        stored: Box<Metadata>,
        makers: Vec<Maker<'a>>,
    },
}

impl Task<'_> {
    /// `check` is the ordinary check of a stored object. It runs only if it is needed.
    pub async fn run(
        self,
        checker: &Checker,
        job: &Job<Facts>,
        check: impl Future<Output = Checked>,
    ) -> Checked {
        match self {
            Self::None => check.await,
            Self::Keep(rule) if job.observed.fingerprint == MISSING => {
                match create(checker, job, rule).await {
                    Some(checked) => checked,
                    None => check.await,
                }
            }
            Self::Keep(rule) => match check.await {
                gone if gone.result.state == State::Gone => create(checker, job, rule)
                    .await
                    .unwrap_or(ended(State::Unconfirmed)),
                checked => checked,
            },
            Self::Delete {
                rule,
                stored,
                makers,
            } => match delete(checker, job, (&rule, &stored), &makers).await {
                Ok(true) => ended(State::Gone),
                Ok(false) => check.await,
                Err(error) if error.is_not_found() => ended(State::Gone),
                Err(error) => {
                    let failure = Failure::Request(error);
                    let mut checked = ended(state_after(&failure));
                    let (reason, note) = ("DeleteFailed", failure.to_string());
                    checked.warning = Some(Warning { reason, note });
                    checked
                }
            },
        }
    }
}

fn ended(state: State) -> Checked {
    let result = CheckResult {
        state,
        reads: None,
        written: None,
    };
    let warning = None;
    Checked { result, warning }
}

/// `None` if the object exists after all.
async fn create(checker: &Checker, job: &Job<Facts>, rule: &Rule) -> Option<Checked> {
    let (object, resource) = (&*job.key.0, &job.observed.facts.resource);
    let report = resource
        .create_for(checker.client(), object, &rule.name)
        .await?;
    if let Some(written) = &report.written {
        info!(%object, rule = rule.name, "created");
        // The dry run that tells what it reads follows when nothing is more pressing.
        let mut checked = ended(State::Unconfirmed);
        checked.result.written = Some(fingerprint(written));
        return Some(checked);
    }
    let mut checked = checked(&report, checker, job);
    checked
        .warning
        .iter_mut()
        .for_each(|it| it.reason = "CreateFailed");
    Some(checked)
}

/// A watch may be behind, so the Namespace is read once more.
async fn delete(
    checker: &Checker,
    job: &Job<Facts>,
    (rule, stored): (&str, &Metadata),
    makers: &[Maker<'_>],
) -> Result<bool, Error> {
    let (object, client) = (&*job.key.0, checker.client());
    let api = Api::<Namespace>::all(client.kube());
    let home = client.call(api.get(&object.namespace)).await?;
    let resource = &job.observed.facts.resource;
    let is_deleted = matches!(verdict(makers, &home), Verdict::Unwanted)
        && resource.delete_created(client, stored, rule).await?;
    if is_deleted {
        info!(%object, rule, "deleted, as its namespace is no longer selected");
    }
    Ok(is_deleted)
}
