//! Creates, recognises and deletes the objects of rules with `create`.

use inlay_kubernetes::Reference;
use inlay_policy::settings::creation::{self, CREATED_BY, MANAGER, UNFILLED};
use inlay_policy::trace::{Subject, TRACE_MANAGER};
use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};

use crate::admission::Traced;
use crate::client::Client;
use crate::error::Error;
use crate::resource::{Metadata, Object, Resource, path_segment};
use crate::state::{Failure, Outcome, Report};

/// The name of the rule that created the object, if one did.
///
/// Anyone can copy the label, so it counts only if Inlay's field manager owns it.
pub fn creator(object: &impl Object) -> Option<&str> {
    let pointer = format!("/f:metadata/f:labels/f:{}", CREATED_BY.replace('/', "~1"));
    let is_owned = object.managed_fields().iter().any(|entry| {
        let fields = entry.fields_v1.as_ref();
        entry.manager.as_deref() == Some(MANAGER)
            && entry.operation.as_deref() == Some("Apply")
            && fields.is_some_and(|it| it.0.pointer(&pointer).is_some())
    });
    let label = object.labels().get(CREATED_BY);
    label.filter(|_| is_owned).map(String::as_str)
}

impl Resource {
    /// Has admission make the rule's object, or says why it does not. `None` if the object exists.
    ///
    /// It uses server-side apply, since RBAC can limit an apply to one name, but not a create.
    pub async fn create_for(
        &self,
        client: &Client,
        object: &Reference,
        rule: &str,
    ) -> Option<Report> {
        let empty = Patch::Apply(creation::empty_object(object, rule));
        let mut report = Report::new(Outcome::Unchanged);
        let error = match self
            .patch(client, object, &PatchParams::apply(MANAGER), &empty)
            .await
        {
            Ok(reply) => {
                (report.outcome, report.written) = (Outcome::Changed, Some(reply.object));
                return Some(report);
            }
            Err(error) => error,
        };
        if let Ok(traced) = self.trace_creation(client, object, rule).await {
            if traced
                .object
                .resource_version()
                .is_some_and(|it| !it.is_empty())
            {
                return None;
            }
            let trace = traced.trace.unwrap_or_default();
            report.failures = Failure::all_in(&trace);
            let subject = Subject::Rule(rule.to_owned());
            let has_run = trace.steps().any(|it| it.subject == subject && it.ran());
            if report.failures.is_empty() && !has_run {
                report.failures.push(Failure::RuleNotRun(rule.to_owned()));
            }
            report.trace = Some(trace);
        }
        if report.failures.is_empty() {
            report.failures.push(failure_of(error, rule));
        }
        Some(report)
    }

    async fn trace_creation(
        &self,
        client: &Client,
        object: &Reference,
        rule: &str,
    ) -> Result<Traced, Error> {
        let empty = Patch::Apply(creation::empty_object_for_trace(object, rule));
        let params = PatchParams::apply(TRACE_MANAGER).force().dry_run();
        Traced::new(self.patch(client, object, &params, &empty).await?)
    }

    /// Whether the rule created the object, and it is of a kind that Inlay deletes.
    pub fn may_delete(&self, object: &impl Object, rule: &str) -> bool {
        creator(object) == Some(rule)
            && creation::is_deletable(&self.group_version_kind())
            && object.meta().deletion_timestamp.is_none()
    }

    /// Deletes the object if [`Resource::may_delete`] holds, and tells whether it did. It fails with
    /// a conflict if the object has changed since it was read.
    pub async fn delete_created(
        &self,
        client: &Client,
        object: &impl Object,
        rule: &str,
    ) -> Result<bool, Error> {
        if !self.may_delete(object, rule) {
            return Ok(false);
        }
        let params = DeleteParams::background().preconditions(Preconditions {
            uid: object.uid(),
            resource_version: object.resource_version(),
        });
        let name = self.reference_to(object);
        let api = self.api::<Metadata>(client, &name.namespace);
        client
            .call(api.delete(&path_segment(&name.name), &params))
            .await?;
        Ok(true)
    }
}

/// A kind that is invalid when empty returns no trace, so the cause is read from the error.
fn failure_of(error: Error, rule: &str) -> Failure {
    let message = error.to_string();
    // The policy's own messages never quote a value, so they are safe to show.
    let refusal = message.split_once(" denied the request: ").map(|cut| cut.1);
    match refusal.filter(|it| it.starts_with(&format!("rule \"{rule}\""))) {
        Some(refusal) => Failure::Policy(refusal.to_owned()),
        None if message.contains(UNFILLED) => Failure::RuleNotRun(rule.to_owned()),
        None => Failure::Request(error),
    }
}
