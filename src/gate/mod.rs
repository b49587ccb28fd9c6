//! The gate that every read passes.
//!
//! Kubewarden reads as its own service account, so this is all that stands between a tenant's
//! template and the cluster. The gate owns the [`Cluster`], and templates reach it through
//! [`Gate::read`] alone. `docs/security.md` gives the rules in words.

mod kinds;
mod reader;
mod redaction;
mod refusal;

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::{Budget, Limit, MAX_READS};
use inlay_json::Json;

use crate::cluster::{AccessReview, Cluster, ClusterError, Reference};
use crate::metadata::text_at;
use crate::problem::Problem;
use crate::request::split_api_version;
use crate::requester::Requester;
use crate::settings::{AcrossNamespaces, Lookups};
use kinds::Kinds;
pub(crate) use reader::Found;
use reader::Reader;
pub(crate) use redaction::Redaction;
use refusal::Refusal;

/// Whose rights a template reads with.
#[derive(Clone, Copy)]
pub(crate) enum Rights<'r> {
    /// A rule's own text: whatever the policy is granted.
    Administrator,
    /// The requester's.
    Requester,
    /// The requester's, and only for what the patch's author has read.
    RequesterWithin(&'r [Reference]),
}

/// The facts of a request that decide what its templates may read.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub requester: &'a Requester,
    /// Empty for a cluster-scoped object.
    pub home_namespace: &'a str,
    pub has_controller: bool,
}

pub(crate) struct Gate<'a> {
    reader: Reader<'a>,
    kinds: Kinds<'a>,
    lookups: &'a Lookups,
    standing: Standing<'a>,
    budget: Budget,
    /// What templates have asked for, for the limit on reads.
    asked: BTreeSet<Reference>,
    reviews: BTreeMap<Reference, bool>,
}

impl<'a> Gate<'a> {
    pub fn new(
        cluster: &'a mut dyn Cluster,
        lookups: &'a Lookups,
        standing: Standing<'a>,
        budget: &Budget,
    ) -> Self {
        Self {
            reader: Reader::new(cluster, budget),
            kinds: Kinds::new(lookups),
            lookups,
            standing,
            budget: budget.clone(),
            asked: BTreeSet::new(),
            reviews: BTreeMap::new(),
        }
    }

    /// Reads for a template. Also gives back what was read, at its true scope.
    pub fn read(
        &mut self,
        wanted: Reference,
        redaction: &Redaction,
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        self.reader.redaction = redaction.clone();
        let outcome = self.checked_read(wanted, rights);
        self.reader.redaction = Redaction::default();
        outcome
    }

    fn checked_read(
        &mut self,
        wanted: Reference,
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        let read = self.locate(wanted, rights)?;
        if !self.asked.contains(&read) {
            if self.asked.len() == MAX_READS {
                return Err(self.budget.exceed(Limit::Reads).into());
            }
            self.asked.insert(read.clone());
        }
        self.authorise(&read, rights)?;
        let found = self.reader.fetch(&read)?;
        let found = found.map_err(|error| self.failure(&read, error))?;
        if let Found::Object(object) = &found {
            let scope_is_open =
                matches!(rights, Rights::Administrator) && self.kinds.stated_scope(&read).is_none();
            let namespace = text_at(object, ["metadata", "namespace"], &self.budget)?;
            if namespace != read.namespace && !scope_is_open {
                return Err(self.reader.mismatch(&read));
            }
        }
        Ok((read, found))
    }

    /// The read at its true scope, if the requester may make it. In doubt they may not.
    pub fn permit(&mut self, wanted: Reference) -> Option<Reference> {
        let read = self.locate(wanted, Rights::Requester).ok()?;
        self.authorise(&read, Rights::Requester).ok()?;
        Some(read)
    }

    /// The CRD of the admitted kind, unless it is absent or not granted. No template sees it.
    pub fn crd(&mut self, plural: &str, group: &str) -> Result<Option<Json>, Problem> {
        self.reader.crd(plural, group)
    }

    /// The request's Namespace, for a rule's `namespaceSelector`. No template sees it.
    pub fn home(&mut self) -> Result<Json, Problem> {
        let read = Reference::new("v1", "Namespace", "", self.standing.home_namespace);
        match self.reader.fetch(&read)? {
            Ok(Found::Object(namespace)) => Ok(namespace),
            Ok(_) => Err(Problem::new(format!("{read} was not found"))),
            Err(error) => Err(self.failure(&read, error)),
        }
    }

    /// Validates the names, and drops a namespace given for a cluster-scoped kind.
    fn locate(&mut self, mut read: Reference, rights: Rights<'_>) -> Result<Reference, Problem> {
        self.budget
            .steps(32 + self.lookups.kinds.len() + self.lookups.public.len())?;
        if let Some(fault) = read.fault() {
            return Err(Problem::new(fault));
        }
        // The settings may name a kind that a later Kubernetes release has added.
        if let Err(error) = inlay_patch::check_kind(&read.api_version, &read.kind)
            && self.lookups.entry(&read).is_none()
        {
            return Err(match self.reader.redaction.hides_kind() {
                true => Problem::new("Kubernetes has no such kind in that apiVersion"),
                false => Problem::new(error.to_string()),
            });
        }
        if read.is_list() && !self.lookups.entry(&read).is_some_and(|entry| entry.list) {
            return Err(self.refusal(&Refusal::NotListable, &read));
        }
        if read.namespace.is_empty() {
            if !read.is_list() && self.kinds.stated_scope(&read) == Some(true) {
                return Err(self.failure(&read, ClusterError::NeedsNamespace));
            }
            return Ok(read);
        }
        // With nothing to authorise, a get needs no scope: the host ignores a needless namespace.
        let namespaced = if matches!(rights, Rights::Administrator) && !read.is_list() {
            self.kinds.stated_scope(&read)
        } else {
            self.kinds.scope(&read, &mut self.reader)?
        };
        if namespaced == Some(false) {
            read.namespace.clear();
        }
        Ok(read)
    }

    fn authorise(&mut self, read: &Reference, rights: Rights<'_>) -> Result<(), Problem> {
        if matches!(rights, Rights::Administrator) || self.lookups.is_public(read) {
            return Ok(());
        }
        if let Some(refusal) = self.refusal_without_review(read, rights) {
            return Err(self.refusal(&refusal, read));
        }
        let plural = self.kinds.plural(read, &mut self.reader)?;
        if self.review(read, plural.as_deref().unwrap_or("*"))? {
            return Ok(());
        }
        let user = &self.standing.requester.username;
        let refusal = match &plural {
            Some(plural) => Refusal::Denied { user, plural },
            None => Refusal::PluralUnknown { user },
        };
        Err(self.refusal(&refusal, read))
    }

    fn refusal_without_review(
        &self,
        read: &Reference,
        rights: Rights<'_>,
    ) -> Option<Refusal<'static>> {
        let standing = self.standing;
        let at_home = !read.namespace.is_empty() && read.namespace == standing.home_namespace;
        let controlled = standing.has_controller;
        if let Some(why) = standing.requester.why_unreviewable() {
            return Some(Refusal::PublicOnly(why));
        }
        match (self.lookups.across_namespaces, rights) {
            _ if controlled => Some(Refusal::PublicOnly("the object has a controller owner")),
            (AcrossNamespaces::Never, _) if !at_home => Some(Refusal::OutsideNamespace),
            (AcrossNamespaces::ExceptSecrets, _) if !at_home && read.is_secret() => {
                Some(Refusal::SecretOutsideNamespace)
            }
            (_, Rights::RequesterWithin(listed)) if !listed.contains(read) => {
                Some(Refusal::NotInReceipt)
            }
            _ => None,
        }
    }

    fn review(&mut self, read: &Reference, resource: &str) -> Result<bool, Problem> {
        if let Some(&allowed) = self.reviews.get(read) {
            return Ok(allowed);
        }
        let (group, version) = split_api_version(&read.api_version);
        let review = AccessReview {
            user: &self.standing.requester.username,
            groups: &self.standing.requester.groups,
            verb: read.verb(),
            group,
            version,
            resource,
            namespace: &read.namespace,
            name: &read.name,
        };
        let allowed = self.reader.can_i(&review, read)?;
        self.reviews.insert(read.clone(), allowed);
        Ok(allowed)
    }

    fn failure(&self, read: &Reference, error: ClusterError) -> Problem {
        self.reader
            .failure(read, self.kinds.stated_plural(read), error)
    }

    fn refusal(&self, refusal: &Refusal<'_>, read: &Reference) -> Problem {
        refusal.explain(&self.reader.redaction.apply(read))
    }
}
