//! Takes out of a stored object what a deleted rule added to it.

use inlay_json::Json;
use inlay_kubernetes::Reference;
use inlay_policy::take_back_rule;
use kube::api::PostParams;
use kube::core::DynamicObject;
use serde_json::json;

use crate::admission::{content, retry_on_conflict};
use crate::client::{Client, Reply};
use crate::created::creator;
use crate::error::Error;
use crate::install::{controller_kind, recorded_rules};
use crate::resource::{Object, Resource, path_segment};
use crate::rollout::Restart;
use crate::state::{Failure, Outcome, Report};

const REVERT_MANAGER: &str = "inlay-revert";

/// Whether the object holds something of the rule's. A revision has only a copy of its workload's
/// receipt, and must keep its template.
pub(crate) fn is_left_by(rule: &str, resource: &Resource, object: &impl Object) -> bool {
    let kind = resource.group_version_kind();
    object.meta().deletion_timestamp.is_none()
        && !kind.is_revision(controller_kind(object))
        && (creator(object) == Some(rule) || recorded_rules(object).iter().any(|it| it == rule))
}

impl Resource {
    /// Takes back the rule's additions, or deletes the object that it created, which then has no
    /// `after`. A write that replaces running Pods is made only if `may_restart` says so.
    pub async fn revert(
        &self,
        client: &Client,
        object: &Reference,
        (rule, is_dry_run): (&str, bool),
        may_restart: &impl Fn(&Restart) -> bool,
    ) -> Report {
        let revert = || self.try_revert(client, object, (rule, is_dry_run), may_restart);
        let report = retry_on_conflict(revert).await;
        report.unwrap_or_else(|error| Report::new(Outcome::Unchanged).failed(error))
    }

    async fn try_revert(
        &self,
        client: &Client,
        object: &Reference,
        (rule, is_dry_run): (&str, bool),
        may_restart: &impl Fn(&Restart) -> bool,
    ) -> Result<Report, Error> {
        let stored: DynamicObject = self.get(client, &object.namespace, &object.name).await?;
        let mut report = Report::new(Outcome::Unchanged);
        if !is_left_by(rule, self, &stored) {
            return Ok(report);
        }
        if creator(&stored) == Some(rule) {
            // The rule made the whole object, so taking back its additions would leave it empty.
            if !self.may_delete(&stored, rule) {
                let words = "the rule created it, but Inlay deletes nothing of this kind; it stays as it is";
                report.warnings.push(words.to_owned());
            } else if is_dry_run || self.delete_created(client, &stored, rule).await? {
                report.outcome = Outcome::Changed;
            }
            return Ok(report);
        }
        let parsed = Json::parse(json!(stored).to_string()).ok();
        let taken = match parsed.map(|it| take_back_rule(&it, rule)) {
            Some(Ok(Some(taken))) => taken,
            Some(Err(problem)) => return Ok(report.refused(problem.message)),
            _ => return Ok(report.refused("its receipt cannot be read")),
        };
        // The text has the stored resourceVersion, so another's write in between is a conflict.
        let text = taken.object.text();
        let mut reply = self.replace(client, object, &text, true).await?;
        if is_left_by(rule, self, &reply.object) {
            return Ok(report
                .refused("a policy still runs the rule; try again once it has the new settings"));
        }
        let (before, after) = (content(stored), content(reply.object));
        if !is_dry_run {
            if Restart::of(&before, &after).is_some_and(|restart| !may_restart(&restart)) {
                return Ok(report.waiting());
            }
            reply = self.replace(client, object, &text, false).await?;
            report.written = Some(reply.object);
        }
        report.warnings = reply.warnings;
        let edited = taken.edited.iter();
        (report.warnings).extend(
            edited.map(|it| format!("an addition stays, since it has been edited at {it}")),
        );
        if taken.is_incomplete {
            report =
                report.refused("something that the rule added has moved, and may still be there");
        }
        (report.before, report.after) = (Some(before), Some(after));
        report.outcome = Outcome::Changed;
        Ok(report)
    }

    async fn replace(
        &self,
        client: &Client,
        object: &Reference,
        text: &str,
        dry_run: bool,
    ) -> Result<Reply, Error> {
        let params = PostParams {
            dry_run,
            field_manager: Some(REVERT_MANAGER.to_owned()),
        };
        let request = self.request(&object.namespace);
        let request = request.replace(&path_segment(&object.name), &params, text.into());
        client.write(request).await
    }
}

impl Report {
    fn refused(mut self, words: impl Into<String>) -> Self {
        self.failures.push(Failure::Policy(words.into()));
        self
    }
}
