//! The gate that every read passes.
//!
//! Kubewarden reads as its own service account, so this is all that stands between a tenant's
//! template and the cluster. The gate owns the [`Cluster`], and templates reach it through
//! [`Gate::read`] alone. `docs/security.md` gives the rules in words.

mod kinds;
mod reader;
mod redaction;
mod refusal;
mod rights;
mod selection;
mod volume;

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::{Budget, Limit, MAX_READS};
use inlay_json::Json;

use crate::language::Selector;
use crate::object::metadata::text_at;
use crate::problem::{Cause, Problem};
use crate::request::Request;
use crate::settings::{AcrossNamespaces, Lookups, RawSettings};
use crate::trace::{self, Access};
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Reference};
use kinds::Kinds;
pub(crate) use reader::Found;
use reader::Reader;
pub(crate) use redaction::Redaction;
use refusal::Refusal;
use rights::Fingerprints;
pub(crate) use rights::{Reads, Rights};
use selection::Selection;

pub(crate) struct Gate<'a> {
    reader: Reader<'a>,
    kinds: Kinds<'a>,
    selection: Selection,
    lookups: &'a Lookups,
    request: &'a Request<'a>,
    budget: Budget,
    /// What templates have asked for, for the limit on reads.
    asked: BTreeSet<Reference>,
    /// The answers to SubjectAccessReviews, by user and read.
    reviews: BTreeMap<(String, Reference), bool>,
    fingerprints: Fingerprints,
    /// The reads that were allowed since the last [`Gate::take_reads`], except a rule's own.
    allowed: Reads,
    /// The reads since the last [`Gate::take_log`], if a trace is asked for.
    log: Option<Vec<trace::Read>>,
    /// The last object that was not found, as a message may name it.
    pub missing: Option<Reference>,
}

impl<'a> Gate<'a> {
    pub fn new(
        cluster: &'a mut dyn Cluster,
        settings: &'a RawSettings<'a>,
        request: &'a Request<'a>,
        is_traced: bool,
        budget: &Budget,
    ) -> Self {
        let mut reader = Reader::new(cluster, &settings.lookups, budget);
        reader.lists = is_traced.then(BTreeMap::new);
        Self {
            reader,
            selection: Selection::default(),
            kinds: Kinds::new(&settings.lookups),
            lookups: &settings.lookups,
            request,
            budget: budget.clone(),
            asked: BTreeSet::new(),
            reviews: BTreeMap::new(),
            fingerprints: Fingerprints::default(),
            allowed: Reads::default(),
            log: is_traced.then(Vec::new),
            missing: None,
        }
    }

    /// Reads for a template. Also gives back what was read, at its true scope.
    ///
    /// A list may lack objects that do not match `selector`. `budget` pays for finding those.
    pub fn read(
        &mut self,
        wanted: Reference,
        (selector, budget): (&Selector, &Budget),
        redaction: &Redaction,
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        self.reader.redaction = redaction.clone();
        let outcome = self.checked_read(wanted, (selector, budget), rights);
        self.reader.redaction = Redaction::default();
        outcome
    }

    /// The refusal for `limit`, if the size of the reads is its likely cause.
    pub fn refusal_for_size(&self, limit: Limit) -> Option<Problem> {
        self.reader.volume.refusal(limit)
    }

    fn checked_read(
        &mut self,
        wanted: Reference,
        (selector, budget): (&Selector, &Budget),
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        let read = self.locate(wanted, rights)?;
        if !self.asked.contains(&read) {
            if self.asked.len() == MAX_READS {
                return Err(self.budget.exceed(Limit::Reads).into());
            }
            self.asked.insert(read.clone());
        }
        let access = self.authorise(&read, rights);
        if access.is_err() {
            self.log(&read, Access::Denied, None);
        }
        let access = access?;
        let found = if read.is_list()
            && !selector.is_empty()
            && let Some(selected) = self
                .selection
                .of(&read, selector, &mut self.reader, budget)?
        {
            self.log(&read, access, Some(true));
            selected
        } else {
            self.fetch(&read, access)?
        };
        if let Found::Object(object) = &found {
            let scope_is_open =
                matches!(rights, Rights::Administrator) && self.kinds.stated_scope(&read).is_none();
            let namespace = text_at(object, ["metadata", "namespace"], &self.budget)?;
            if namespace != read.namespace && !scope_is_open {
                return Err(self.reader.mismatch(&read));
            }
            if read.is_secret() {
                let uid = text_at(object, ["metadata", "uid"], &self.budget)?;
                self.fingerprints.note_secret(&uid);
            }
        }
        Ok((read, found))
    }

    pub fn seed(&self) -> Option<u64> {
        self.reader.seed()
    }

    pub fn take_reads(&mut self) -> Reads {
        std::mem::take(&mut self.allowed)
    }

    fn fetch(&mut self, read: &Reference, access: Access) -> Result<Found, Problem> {
        let found = self.reader.fetch(read)?;
        let exists = found
            .as_ref()
            .ok()
            .map(|found| !matches!(found, Found::Nothing));
        self.log(read, access, exists);
        if exists == Some(false) {
            self.missing = Some(self.reader.redaction.apply(read));
        }
        found.map_err(|error| self.failure(read, error))
    }

    fn log(&mut self, read: &Reference, access: Access, found: Option<bool>) {
        let Some(log) = &mut self.log else {
            return;
        };
        let source = self.reader.redaction.is_empty().then(|| read.clone());
        let entry = trace::Read {
            listed: source.as_ref().and_then(|it| self.reader.listed(it)),
            source,
            access,
            found,
        };
        if !log.contains(&entry) {
            log.push(entry);
        }
    }

    /// The reads since the last call, if a trace is asked for.
    pub fn take_log(&mut self) -> Vec<trace::Read> {
        self.log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Blanks each of a rule's traced reads that the requester may not make themselves. The
    /// controller sees every read, because it must know what to watch.
    pub fn hide_from_requester(&mut self, reads: &mut Vec<trace::Read>) {
        let home = Reference::new("v1", "Namespace", "", self.request.home_namespace());
        for read in reads.iter_mut().filter(|it| it.access == Access::Rule) {
            let is_open = |source: &Reference| *source == home || self.request.is_unattended;
            if !read.source.as_ref().is_some_and(is_open)
                && read.source.as_ref().map(|it| self.requester_may(it)) != Some(Ok(true))
            {
                (read.source, read.found, read.listed) = (None, None, None);
            }
        }
        reads.dedup();
    }

    /// Whether the requester's own rights cover this read. It is an error if the host cannot tell
    /// just now.
    pub fn requester_may(&mut self, read: &Reference) -> Result<bool, Problem> {
        if self.lookups.is_public(read) {
            return Ok(true);
        }
        match self.review_requester(read) {
            Err(problem) if matches!(problem.cause, Cause::Host | Cause::Limit) => Err(problem),
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// The CRD of the admitted kind, unless it is absent or not granted. No template sees it.
    pub fn crd(&mut self, plural: &str, group: &str) -> Result<Option<Json>, Problem> {
        self.reader.crd(plural, group)
    }

    /// The request's Namespace, for a rule's `namespaceSelector`. No template sees it.
    pub fn home(&mut self) -> Result<Json, Problem> {
        let read = Reference::new("v1", "Namespace", "", self.request.home_namespace());
        match self.fetch(&read, Access::Rule)? {
            Found::Object(namespace) => Ok(namespace),
            _ => Err(Problem::new(format!("{read} was not found"))),
        }
    }

    /// The object whose subresource is written, if it exists.
    pub fn parent(&mut self, read: &Reference) -> Result<Option<Json>, Problem> {
        Ok(match self.fetch(read, Access::Rule)? {
            Found::Object(parent) => Some(parent),
            _ => None,
        })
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
        // Rules get no access review, so a GET needs no scope: the host ignores a stray namespace.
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

    fn authorise(&mut self, read: &Reference, rights: Rights<'_>) -> Result<Access, Problem> {
        let Rights::Namespace(known) = rights else {
            return Ok(Access::Rule);
        };
        let fingerprint = self.fingerprints.of(read, &self.reader.redaction);
        let is_new = match &fingerprint {
            Some(fingerprint) => !known.secret.contains(fingerprint),
            None => !known.named.contains(read),
        };
        let is_public = self.lookups.is_public(read);
        if !is_public {
            self.check_ceiling(read)?;
            if is_new {
                self.review_requester(read)?;
            }
        }
        match fingerprint {
            Some(fingerprint) => self.allowed.secret.insert(fingerprint),
            None => self.allowed.named.insert(read.clone()),
        };
        Ok(if is_public {
            Access::Public
        } else {
            Access::Reviewed
        })
    }

    /// Fails unless the source is shared with the object's namespace, or is a non-Secret in it.
    fn check_ceiling(&mut self, read: &Reference) -> Result<(), Problem> {
        let recipient = &self.request.recipient();
        match self.lookups.across_namespaces {
            _ if recipient.holds(read) => {}
            AcrossNamespaces::Never => return Err(self.refusal(&Refusal::OutsideNamespace, read)),
            AcrossNamespaces::ExceptSecrets if read.is_secret() => {
                return Err(self.refusal(&Refusal::SecretOutsideNamespace, read));
            }
            AcrossNamespaces::ExceptSecrets | AcrossNamespaces::Always => {}
        }
        if !recipient.needs_share(read) {
            return Ok(());
        }
        let (user, groups) = (recipient.user(), recipient.groups());
        let refusal = match self.review((&user, &groups), read)? {
            (true, _) => return Ok(()),
            (false, Some(plural)) => Refusal::NotShared { recipient, plural },
            (false, None) => Refusal::PluralUnknown { user: &user },
        };
        Err(self.refusal(&refusal, read))
    }

    fn review_requester(&mut self, read: &Reference) -> Result<(), Problem> {
        if let Some(why) = self.request.why_no_rights() {
            return Err(self.refusal(&Refusal::NoRights(why), read));
        }
        let requester = &self.request.requester;
        let user = &requester.username;
        let refusal = match self.review((user, &requester.groups), read)? {
            (true, _) => return Ok(()),
            (false, Some(plural)) => Refusal::Denied { user, plural },
            (false, None) => Refusal::PluralUnknown { user },
        };
        Err(self.refusal(&refusal, read))
    }

    /// Whether the user may make the read, and the plural that was asked about, if it is known.
    fn review(
        &mut self,
        (user, groups): (&str, &[String]),
        read: &Reference,
    ) -> Result<(bool, Option<String>), Problem> {
        let plural = self.kinds.plural(read, &mut self.reader)?;
        let question = (user.to_owned(), read.clone());
        if let Some(&allowed) = self.reviews.get(&question) {
            return Ok((allowed, plural));
        }
        let review = AccessReview::new(user, groups, read, plural.as_deref().unwrap_or("*"));
        let allowed = self.reader.can_i(&review, read)?;
        self.reviews.insert(question, allowed);
        Ok((allowed, plural))
    }

    fn failure(&self, read: &Reference, error: ClusterError) -> Problem {
        self.reader
            .failure(read, self.kinds.stated_plural(read), error)
    }

    fn refusal(&self, refusal: &Refusal<'_>, read: &Reference) -> Problem {
        refusal.explain(&self.reader.redaction.apply(read))
    }
}
