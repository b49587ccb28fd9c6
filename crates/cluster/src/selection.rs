//! Finds the stored objects to send through admission again.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::{StreamExt, stream};
use http::StatusCode;
use inlay_kubernetes::Reference;
use inlay_kubernetes::wildcard::{self, ANY};
use inlay_policy::Receipt;
use inlay_policy::trace::{Step, Subject};
use kube::ResourceExt;
use kube::api::ListParams;

use crate::checker::Checker;
use crate::client::Client;
use crate::discovery::Discovery;
use crate::error::Error;
use crate::install::{Install, RuleForKind, RuleMatch};
use crate::resource::{Metadata, Resource};
use crate::revert::is_left_by;
use crate::state::{Failure, Outcome};

/// A selected object.
#[derive(Clone, Debug)]
pub struct SelectedObject {
    /// Its kind.
    pub resource: Arc<Resource>,
    /// Its name.
    pub reference: Reference,
}

/// Which objects are wanted. With no kind and no filter, all that a policy acts on.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Each `KIND` or `KIND/NAME`, as for kubectl. With none, every kind is searched.
    pub kinds: Vec<String>,
    /// Only the objects that read one of these, each `KIND/[NAMESPACE/]NAME`.
    pub sources: Vec<String>,
    /// Only the objects that carry a patch.
    pub annotated: bool,
    /// Only the objects that have to do with one rule.
    pub rule: Option<ByRule>,
    /// Only the objects with these labels.
    pub label_selector: Option<String>,
    /// The namespace to search. If it is empty, all are, and cluster-scoped kinds too.
    pub namespace: String,
    /// Whether a kind that may not be listed everywhere is searched in the context's namespace and
    /// in those of the sources.
    pub may_narrow: bool,
    /// The objects to list in one request.
    pub page_size: u32,
    /// The requests to send side by side.
    pub concurrency: usize,
}

/// What the wanted objects have to do with the rule of this name.
#[derive(Clone, Debug)]
pub enum ByRule {
    /// It runs on them, or has additions to take back.
    Runs(String),
    /// It has been deleted, and they still hold its additions or were created by it.
    Left(String),
}

/// What a search found.
#[derive(Debug, Default)]
pub struct Found {
    /// By kind, namespace and name.
    pub targets: Vec<SelectedObject>,
    /// The kinds, or named objects, that could not be searched.
    pub failed: Vec<(Arc<Resource>, Error)>,
    /// The APIs whose kinds are not known, in a search of every kind.
    pub unsearched: Vec<String>,
    /// How many kinds were searched.
    pub searched: usize,
    /// How many kinds were left out, since they were not named and may not be listed.
    pub forbidden: usize,
    /// The namespaces to which the search of some kind was narrowed.
    pub narrowed_to: BTreeSet<String>,
    /// The sources that do not exist.
    pub absent_sources: Vec<Reference>,
    /// All the sources.
    pub sources: Vec<Reference>,
}

/// An object that is wanted, or that needs a dry run's trace to decide.
enum Listed {
    Wanted(SelectedObject),
    NeedsTrace(SelectedObject),
}

/// A kind, and the name of the one object of it that is wanted, if any.
type KindAndName<'a> = (&'a Arc<Resource>, Option<&'a str>);

struct Search<'a> {
    selection: &'a Selection,
    checker: &'a Checker,
    client: &'a Client,
    install: &'a Install,
    sources: Vec<Reference>,
    /// Selects additional objects. If it is set, no dry run confirms a candidate.
    also: Option<&'a dyn Fn(&Reference) -> bool>,
}

impl Selection {
    /// One kind that cannot be listed does not stop the search.
    pub async fn find(&self, checker: &Checker, discovery: &Discovery) -> Result<Found, Error> {
        self.search(checker, discovery, None).await
    }

    /// Every object that may be wanted, for policies that need not be the installed ones. `also`
    /// selects additional objects, and is asked about whole kinds too.
    pub async fn candidates(
        &self,
        checker: &Checker,
        discovery: &Discovery,
        also: &dyn Fn(&Reference) -> bool,
    ) -> Result<Found, Error> {
        self.search(checker, discovery, Some(also)).await
    }

    async fn search(
        &self,
        checker: &Checker,
        discovery: &Discovery,
        also: Option<&dyn Fn(&Reference) -> bool>,
    ) -> Result<Found, Error> {
        let (client, install, mut found) = (checker.client(), checker.install(), Found::default());
        if self.kinds.is_empty() {
            found.unsearched = discovery.unsearchable().map(str::to_owned).collect();
        }
        let mut sources = Vec::new();
        for text in &self.sources {
            let (resource, source) = discovery.find_source(text)?;
            let object = resource.get::<Metadata>(client, &source.namespace, &source.name);
            if object.await.is_err_and(|error| error.is_not_found()) {
                found.absent_sources.push(source.clone());
            }
            sources.push(source);
        }
        found.sources.clone_from(&sources);
        let search = &Search {
            also,
            selection: self,
            checker,
            client,
            install,
            sources,
        };
        let mut lists = stream::iter(self.resources(discovery)?)
            .map(|(resource, name)| async move { (resource, search.list(resource, name).await) })
            .buffered(self.concurrency);
        let mut candidates = Vec::new();
        while let Some((resource, listed)) = lists.next().await {
            match listed {
                Ok((listed, narrowed_to)) => {
                    candidates.extend(listed);
                    found.narrowed_to.extend(narrowed_to);
                    found.searched += 1;
                }
                // The selector is at fault, so every other list would fail too.
                Err(error) if error.code() == Some(StatusCode::BAD_REQUEST) => return Err(error),
                Err(error) if error.is_forbidden() && !search.needs(resource) => {
                    found.forbidden += 1
                }
                Err(error) => found.failed.push((resource.clone(), error)),
            }
        }
        let confirmed = stream::iter(candidates).map(|candidate| search.confirm(candidate));
        let confirmed: Vec<_> = confirmed.buffered(self.concurrency).collect().await;
        found.targets = confirmed.into_iter().flatten().collect();
        Ok(found)
    }

    /// Each kind to search.
    fn resources<'a>(&'a self, discovery: &'a Discovery) -> Result<Vec<KindAndName<'a>>, Error> {
        if self.kinds.is_empty() {
            let searched = discovery.preferred().filter(|each| {
                (each.is_namespaced() || self.namespace.is_empty()) && each.can_be_refreshed()
            });
            return Ok(searched.map(|each| (each, None)).collect());
        }
        let mut named = Vec::new();
        for text in &self.kinds {
            named.push(match text.contains('/') {
                true => {
                    let (resource, _) = discovery.find_object(text, &self.namespace)?;
                    (resource, text.rsplit('/').next())
                }
                false => (discovery.find_unambiguous(text)?, None),
            });
        }
        named.sort_by_key(|(resource, name)| (resource.full_name(), *name));
        named.dedup_by(|later, first| {
            later.0.full_name() == first.0.full_name() && (first.1.is_none() || first.1 == later.1)
        });
        Ok(named)
    }
}

impl Search<'_> {
    /// Whether the user or a rule names the kind, so that it must not be left out.
    fn needs(&self, resource: &Resource) -> bool {
        let selection = self.selection;
        let is_named = |each: RuleForKind<'_>| {
            let target = &each.rule.target_object_ref;
            target.kinds.iter().all(|kind| kind != ANY)
                && (selection.namespace.is_empty()
                    || target.namespace.is_empty()
                    || wildcard::matches(&target.namespace, &selection.namespace))
        };
        !selection.kinds.is_empty()
            || matches!(selection.rule, Some(ByRule::Left(_)))
            || self
                .also
                .is_some_and(|also| also(&resource.reference("", "")))
            || (!selection.annotated && self.install.rules_for(resource).any(is_named))
    }

    /// The candidates of one kind, and the namespaces to which the search was narrowed.
    async fn list(
        &self,
        resource: &Arc<Resource>,
        name: Option<&str>,
    ) -> Result<(Vec<Listed>, Vec<String>), Error> {
        let selection = self.selection;
        if let Some(name) = name {
            let object = resource
                .get(self.client, &selection.namespace, name)
                .await?;
            return Ok((Vec::from_iter(self.select(resource, &object)), Vec::new()));
        }
        let list = async |namespace: &str| {
            let params = ListParams {
                label_selector: selection.label_selector.clone(),
                ..ListParams::default().limit(selection.page_size)
            };
            let keep = |object| self.select(resource, &object);
            resource.list(self.client, namespace, params, keep).await
        };
        let forbidden = match list(&selection.namespace).await {
            Err(error) if error.is_forbidden() && selection.may_narrow => error,
            listed => return Ok((listed?, Vec::new())),
        };
        let namespaces = self.sources.iter().map(|source| source.namespace.as_str());
        let namespaces = namespaces.chain([self.client.default_namespace()]);
        let namespaces = namespaces.filter(|each| resource.is_namespaced() && !each.is_empty());
        let (mut candidates, mut searched) = (Vec::new(), Vec::new());
        for namespace in namespaces.collect::<BTreeSet<_>>() {
            match list(namespace).await {
                Err(error) if error.is_forbidden() => continue,
                listed => candidates.extend(listed?),
            }
            searched.push(namespace.to_owned());
        }
        match searched.is_empty() {
            true => Err(forbidden),
            false => Ok((candidates, searched)),
        }
    }

    fn select(&self, resource: &Arc<Resource>, object: &Metadata) -> Option<Listed> {
        let target = SelectedObject {
            resource: resource.clone(),
            reference: resource.reference_to(object),
        };
        let has_patch = self.install.patches_of(resource, object).next().is_some();
        if self.selection.annotated && !has_patch {
            return None;
        }
        let rule_match = match &self.selection.rule {
            Some(ByRule::Left(rule)) => {
                return is_left_by(rule, resource, object).then_some(Listed::Wanted(target));
            }
            Some(ByRule::Runs(rule)) if self.install.are_rules_known() => {
                let mut matches = self.install.matching_rules(resource, object);
                matches.find(|(each, _)| each.name == *rule)?.1
            }
            _ => self.install.rule_match(resource, object),
        };
        let is_wanted = if self.selection.rule.is_some() {
            rule_match == RuleMatch::Yes && self.sources.is_empty()
        } else if self.sources.is_empty() {
            has_patch || rule_match == RuleMatch::Yes || !self.selection.kinds.is_empty()
        } else {
            let keys = self.install.patches_of(resource, object);
            let receipts = keys.filter_map(|keys| object.annotations().get(&keys.receipt_key()));
            let receipts = receipts.filter_map(|text| Receipt::parse(text));
            let mut reads = receipts.flat_map(|receipt| receipt.reads);
            reads.any(|read| self.covers_a_source(&read))
        };
        if let Some(also) = self.also {
            let may_be = has_patch || rule_match != RuleMatch::No || also(&target.reference);
            return (is_wanted || may_be).then_some(Listed::Wanted(target));
        }
        match is_wanted {
            true => Some(Listed::Wanted(target)),
            // A receipt may be missing, or may not name a source whose name comes from a Secret.
            false => {
                (has_patch || rule_match != RuleMatch::No).then_some(Listed::NeedsTrace(target))
            }
        }
    }

    /// A rule's reads are not stored, so a dry run has to show them. If the dry run is
    /// inconclusive, the object is kept, so that its failure is reported.
    async fn confirm(&self, candidate: Listed) -> Option<SelectedObject> {
        let target = match candidate {
            Listed::Wanted(target) => return Some(target),
            Listed::NeedsTrace(target) => target,
        };
        let report = self.checker.check(&target.resource, &target.reference);
        let report = report.await;
        let cannot_tell = |failure: &Failure| match failure {
            // With no settings to go by, most objects that the caller may list have no rule.
            Failure::Request(error) if error.is_forbidden() => self.install.are_rules_known(),
            Failure::Policy(_) | Failure::Held { .. } | Failure::ListBehind(_) => false,
            _ => true,
        };
        let is_for_rule = |step: &Step| match &self.selection.rule {
            Some(ByRule::Runs(rule)) => {
                step.subject == Subject::Rule(rule.clone())
                    && (step.ran() || step.failure.is_some() || !step.changed.is_empty())
            }
            _ => true,
        };
        let is_stale = self.sources.is_empty() && report.outcome == Outcome::Changed;
        let is_wanted = report.failures.iter().any(cannot_tell)
            || ((self.selection.rule.is_none() || report.steps().any(is_for_rule))
                && (is_stale || report.steps().any(|step| self.is_wanted(step))));
        is_wanted.then_some(target)
    }

    fn is_wanted(&self, step: &Step) -> bool {
        // The trace hides some names, and one of those may be the source's.
        let mut reads = step.reads.iter().map(|read| read.source.as_ref());
        match self.sources.is_empty() {
            true => step.ran() || step.failure.is_some(),
            false => reads.any(|read| read.is_none_or(|read| self.covers_a_source(read))),
        }
    }

    /// Whether a read, which may be a list, includes a source at any version.
    fn covers_a_source(&self, read: &Reference) -> bool {
        self.sources.iter().any(|source| {
            (read.group(), &read.kind) == (source.group(), &source.kind)
                && (read.namespace == source.namespace
                    || read.namespace.is_empty()
                    || source.namespace.is_empty())
                && (read.name == source.name || read.is_list())
        })
    }
}
