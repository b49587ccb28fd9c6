//! Works out a stored object's state from a dry run, and refreshes the object if it is stale.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use inlay_kubernetes::Reference;
use inlay_policy::trace::{Reason, Step, Subject, Trace};
use kube::ResourceExt;
use kube::core::DynamicObject;
use tokio::time::sleep;

use crate::admission::{Traced, content, retry_on_conflict};
use crate::client::Client;
use crate::error::Error;
use crate::install::{Install, RuleForKind, recorded_rules};
use crate::resource::Resource;
use crate::rollout::{Restart, Workload, list_one};
use crate::state::{Failure, Outcome, Report};
use crate::witness::Witness;

/// The pauses between retries while the policy server's copy of a list is behind.
const CATCH_UP: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

/// Checks and refreshes the objects of one install.
pub struct Checker {
    client: Client,
    install: Install,
    witness: Witness,
    /// For the controller, the rules without `follow` in the policies that name it.
    unfollowed: Option<BTreeSet<String>>,
}

impl Checker {
    /// A checker for a CLI user, who may read the objects.
    pub fn new(client: Client, install: Install) -> Self {
        Self {
            witness: Witness::new(client.clone()),
            client,
            install,
            unfollowed: None,
        }
    }

    /// A checker for the controller, which gets no object and writes only for `followed` rules.
    pub fn for_controller(client: Client, followed: Install, unfollowed: BTreeSet<String>) -> Self {
        Self {
            unfollowed: Some(unfollowed),
            ..Self::new(client, followed)
        }
    }

    /// The connection.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The policies that it expects.
    pub fn install(&self) -> &Install {
        &self.install
    }

    /// Forgets what it has read of this kind, since one of its objects may have changed.
    pub fn forget(&self, changed: &Reference) {
        self.witness.forget(changed);
    }

    /// Asks what a refresh would do, and writes nothing.
    pub async fn check(&self, resource: &Resource, object: &Reference) -> Report {
        let report = retry_on_conflict(|| self.try_check(resource, object)).await;
        report.unwrap_or_else(|error| Report::new(Outcome::Unchanged).failed(error))
    }

    /// Has admission run again, if that changes the object.
    pub async fn refresh(&self, resource: &Resource, object: &Reference) -> Report {
        self.refresh_paced(resource, object, &async |_, _| Ok(true))
            .await
    }

    /// Like [`Self::refresh`], but a write that replaces running Pods needs `may_restart` to agree.
    pub async fn refresh_paced(
        &self,
        resource: &Resource,
        object: &Reference,
        may_restart: &impl AsyncFn(&Report, Restart) -> Result<bool, Error>,
    ) -> Report {
        let report = retry_on_conflict(|| self.try_refresh(resource, object, may_restart)).await;
        report.unwrap_or_else(|error| Report::new(Outcome::Unchanged).failed(error))
    }

    /// What the write would restart. Only for a workload does the controller read more than metadata.
    async fn restart(
        &self,
        resource: &Resource,
        object: &Reference,
        report: &Report,
    ) -> Result<Option<Restart>, Error> {
        let Some(after) = (report.after.as_ref()).filter(|it| Workload::of(it).is_some()) else {
            return Ok(None);
        };
        if let Some(before) = &report.before {
            return Ok(Restart::of(before, after));
        }
        let stored = list_one(&self.client, object, resource.plural()).await?;
        Ok(stored.and_then(|before| Restart::of(&before, after)))
    }

    async fn try_refresh(
        &self,
        resource: &Resource,
        object: &Reference,
        may_restart: &impl AsyncFn(&Report, Restart) -> Result<bool, Error>,
    ) -> Result<Report, Error> {
        let mut report = self.try_check(resource, object).await?;
        if report.outcome != Outcome::Changed {
            return Ok(report);
        }
        if let Some(restart) = self.restart(resource, object, &report).await? {
            match may_restart(&report, restart).await {
                Ok(true) => {}
                Ok(false) => return Ok(report.waiting()),
                Err(error) => {
                    report.outcome = Outcome::Unchanged;
                    report.failures.push(Failure::Unpaced(error));
                    return Ok(report);
                }
            }
        }
        let version = report.resource_version.as_deref();
        let written = match resource.refresh(&self.client, object, version).await {
            Err(error) if error.is_conflict() => return Err(error),
            Err(error) => return Ok(report.failed(error)),
            Ok(written) => written,
        };
        // A real write has no trace, so check again unless it matches a successful dry run.
        if !report.failures.is_empty() || report.after != Some(content(written.object.clone())) {
            let again = self.check(resource, object).await;
            report.failures = again.failures;
            if again.outcome == Outcome::Changed {
                report.failures.push(Failure::StillStale);
            }
            report.trace = again.trace.or(report.trace);
        }
        report.warnings = written.warnings;
        match written.is_changed {
            true => report.written = Some(written.object),
            false => report.outcome = Outcome::Unchanged,
        }
        Ok(report)
    }

    async fn try_check(&self, resource: &Resource, object: &Reference) -> Result<Report, Error> {
        let (mut traced, behind) = self.trace_with_fresh_lists(resource, object).await?;
        let mut report = Report::new(match &traced.trace {
            None => Outcome::NotSent,
            Some(_) if traced.is_changed() => Outcome::Changed,
            Some(_) => Outcome::Unchanged,
        });
        let trace = traced.trace.take().unwrap_or_default();
        report.failures = Failure::all_in(&trace);
        // A refusal ends a policy's run, so the steps after it are missing for a known reason.
        if trace.policies.iter().all(|each| each.refusals.is_empty()) {
            let missed = self.missed(resource, &traced.object, &trace).await;
            report.failures.extend(missed);
        }
        let vetoes = Vec::from_iter(behind.into_iter().chain(self.unfollowed_change(&trace)));
        if !vetoes.is_empty() {
            report.outcome = Outcome::Unchanged;
            report.failures.extend(vetoes);
        }
        report.resource_version = traced.object.resource_version();
        report.after = Some(content(traced.object));
        if report.outcome == Outcome::Changed && self.unfollowed.is_none() {
            let stored = resource.get_at(&self.client, object, &report.resource_version);
            report.before = Some(content(stored.await?));
            // The API server may undo what a patch does, as when it drops an unknown field.
            if report.before == report.after {
                report.outcome = Outcome::Unchanged;
            }
        }
        (report.warnings, report.trace) = (traced.warnings, Some(trace));
        Ok(report)
    }

    /// A dry run, and a failure if its lists may be out of date: a write would store old values.
    async fn trace_with_fresh_lists(
        &self,
        resource: &Resource,
        object: &Reference,
    ) -> Result<(Traced, Option<Failure>), Error> {
        let (mut pauses, mut seen) = (CATCH_UP.into_iter(), BTreeMap::new());
        loop {
            let mut traced = resource.trace(&self.client, object).await?;
            let mut behind = None;
            let steps = traced.trace.iter().flat_map(Trace::steps);
            for read in steps.flat_map(|step| &step.reads) {
                let (Some(list), Some(listed)) = (&read.source, read.listed) else {
                    continue;
                };
                match self.witness.is_current(list, listed, &mut seen).await {
                    Ok(true) => {}
                    Ok(false) => behind = Some(Failure::ListBehind(list.clone())),
                    Err(error) if error.is_forbidden() => traced.warnings.push(format!(
                        "you may not list {list}, so the policy server's copy is taken on trust"
                    )),
                    Err(error) => behind = Some(Failure::Request(error)),
                }
            }
            match pauses.next().filter(|_| behind.is_some()) {
                Some(pause) => sleep(pause).await,
                None => return Ok((traced, behind)),
            }
        }
    }

    /// What should have run on the object, and did not.
    async fn missed(
        &self,
        resource: &Resource,
        object: &DynamicObject,
        trace: &Trace,
    ) -> Vec<Failure> {
        let mut missed = Vec::new();
        for keys in self.install.patches_of(resource, object) {
            let subject = Subject::Annotation(keys.key.clone());
            match trace.steps().find(|step| step.subject == subject) {
                Some(step) if step.ran() || step.reason == Reason::Copy => continue,
                Some(step) if step.failure.is_some() => continue,
                Some(step) => missed.push(Failure::NotRun(step.reason)),
                None => missed.push(Failure::NoTrace),
            }
            break;
        }
        let recorded = recorded_rules(object);
        if !self.install.are_rules_known() && !recorded.is_empty() && trace.policies.is_empty() {
            return vec![Failure::NoTrace];
        }
        for rule in self.install.rules_for(resource) {
            let name = &rule.rule.name;
            let step = trace.steps().find(|step| rule_name(step) == Some(name));
            let is_expected = match step.map(|step| step.reason) {
                None if rule.has_to_take_back(object, &recorded) => Ok(true),
                // These reasons may depend on the requester, so check the object itself.
                None | Some(Reason::Excluded | Reason::NotFollowed) => {
                    self.is_for(&rule, resource, object).await
                }
                Some(_) => Ok(false),
            };
            match is_expected {
                Ok(false) => continue,
                Ok(true) => missed.push(Failure::RuleNotRun(name.clone())),
                Err(error) => missed.push(Failure::Request(error)),
            }
            break;
        }
        missed
    }

    async fn is_for(
        &self,
        rule: &RuleForKind<'_>,
        resource: &Resource,
        object: &DynamicObject,
    ) -> Result<bool, Error> {
        if !rule.selects_whole(resource, object) {
            return Ok(false);
        }
        if rule.rule.namespace_selector.is_empty() {
            return Ok(true);
        }
        Ok(match object.namespace() {
            Some(name) => rule.selects_namespace(&self.witness.namespace_labels(&name).await?),
            None if resource.group_version_kind().is("", "Namespace") => {
                rule.selects_namespace(object.labels())
            }
            None => true,
        })
    }

    /// Fails a refresh that would bring in an unfollowed rule's change. A policy that does not name
    /// the controller runs every rule for it. A policy that does name it runs an unfollowed rule
    /// only on what a followed patch changes.
    fn unfollowed_change(&self, trace: &Trace) -> Option<Failure> {
        let unfollowed = self.unfollowed.as_ref()?;
        let changers = trace.steps().filter(|step| !step.changed.is_empty());
        let (followed, others): (Vec<_>, Vec<_>) = changers
            .map(rule_name)
            .partition(|name| name.is_none_or(|name| self.install.has_rule(name)));
        let mut others = others.into_iter().flatten();
        let name = others.find(|name| followed.is_empty() || !unfollowed.contains(*name))?;
        Some(Failure::Unfollowed(name.clone()))
    }
}

fn rule_name(step: &Step) -> Option<&String> {
    match &step.subject {
        Subject::Rule(name) => Some(name),
        _ => None,
    }
}
