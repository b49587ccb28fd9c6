//! The gate that every read passes.
//!
//! Kubewarden reads as its own service account, so this is all that stands between a tenant's
//! template and the cluster. The gate owns the [`Cluster`], and templates reach it through
//! [`Gate::read`] alone. `docs/security.md` gives the rules in words.

mod kinds;
mod reader;
mod receipt_key;
mod redaction;
mod refusal;
mod rights;
mod selection;
mod volume;

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::{Budget, Limit, MAX_READS};
use inlay_json::Json;

use crate::language::Selector;
use crate::object::metadata::{self, text_at};
use crate::problem::{Cause, Problem};
use crate::request::{Request, Requester};
use crate::settings::{AcrossNamespaces, Lookups, RawSettings};
use crate::trace::{self, Access};
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Reference};
use kinds::Kinds;
pub(crate) use reader::Found;
use reader::Reader;
use receipt_key::KeySecret;
pub(crate) use redaction::Redaction;
use refusal::Refusal;
pub(crate) use rights::Rights;
use selection::Selection;

pub(crate) struct Gate<'a> {
    reader: Reader<'a>,
    kinds: Kinds<'a>,
    selection: Selection,
    lookups: &'a Lookups,
    key_secret: Option<KeySecret>,
    request: &'a Request<'a>,
    budget: Budget,
    /// What templates have asked for, for the limit on reads.
    asked: BTreeSet<Reference>,
    /// By user, read, and whether the host's cache was passed over.
    reviews: BTreeMap<(String, Reference, bool), bool>,
    /// The reads since the last [`Gate::take_log`], if a trace is asked for.
    log: Option<Vec<trace::Read>>,
}

impl<'a> Gate<'a> {
    pub fn new(
        cluster: &'a mut dyn Cluster,
        settings: &'a RawSettings<'a>,
        request: &'a Request<'a>,
        is_traced: bool,
        budget: &Budget,
    ) -> Self {
        Self {
            reader: Reader::new(cluster, &settings.lookups, budget),
            selection: Selection::default(),
            kinds: Kinds::new(&settings.lookups),
            lookups: &settings.lookups,
            key_secret: settings
                .controller
                .as_ref()
                .map(|it| KeySecret(it.key_secret())),
            request,
            budget: budget.clone(),
            asked: BTreeSet::new(),
            reviews: BTreeMap::new(),
            log: is_traced.then(Vec::new),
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
        // The host may have cached the author's right before a revocation, and the source after
        // the rotation that followed it.
        if let Some(author) = rights.author()
            && access == Access::Reviewed
            && self.request.is_refresh()
            && !self.request.is_dry_run
        {
            self.review_author(author, &read, true)?;
        }
        if let Found::Object(object) = &found {
            let scope_is_open =
                matches!(rights, Rights::Administrator) && self.kinds.stated_scope(&read).is_none();
            let namespace = text_at(object, ["metadata", "namespace"], &self.budget)?;
            if namespace != read.namespace && !scope_is_open {
                return Err(self.reader.mismatch(&read));
            }
        }
        match (&self.key_secret, &found) {
            (Some(key), Found::List(secrets)) if read.is_secret() => {
                Ok((read, key.remove_from(secrets, &self.budget)?))
            }
            _ => Ok((read, found)),
        }
    }

    /// The keys that authenticate receipts, the present one first.
    pub fn receipt_keys(&mut self) -> Vec<Vec<u8>> {
        self.key_secret
            .as_ref()
            .map(|secret| secret.read(&mut self.reader))
            .unwrap_or_default()
    }

    /// Whether the admitted object is the Secret that holds those keys.
    pub fn admits_receipt_key(&self) -> Result<bool, Problem> {
        let request = self.request;
        match self
            .key_secret
            .as_ref()
            .filter(|_| request.kind.is("", "Secret"))
        {
            Some(key) => key.is(&request.sent, request.namespace, &self.budget),
            None => Ok(false),
        }
    }

    fn fetch(&mut self, read: &Reference, access: Access) -> Result<Found, Problem> {
        let found = self.reader.fetch(read)?;
        let exists = found
            .as_ref()
            .ok()
            .map(|found| !matches!(found, Found::Nothing));
        self.log(read, access, exists);
        found.map_err(|error| self.failure(read, error))
    }

    fn log(&mut self, read: &Reference, access: Access, found: Option<bool>) {
        let Some(log) = &mut self.log else {
            return;
        };
        let source = self.reader.redaction.is_empty().then(|| read.clone());
        let entry = trace::Read {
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

    /// The read at its true scope, if the requester may make it. It is an error if the host cannot
    /// tell just now.
    pub fn permit(&mut self, wanted: Reference) -> Result<Option<Reference>, Problem> {
        let read = self.locate(wanted, Rights::Requester);
        match read.and_then(|read| self.authorise(&read, Rights::Requester).map(|_| read)) {
            Ok(read) => Ok(Some(read)),
            Err(problem) if matches!(problem.cause, Cause::Host | Cause::Limit) => Err(problem),
            Err(_) => Ok(None),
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

    fn authorise(&mut self, read: &Reference, rights: Rights<'_>) -> Result<Access, Problem> {
        if self
            .key_secret
            .as_ref()
            .is_some_and(|key| key.is_named_by(read))
        {
            return Err(self.refusal(&Refusal::ReceiptKey, read));
        }
        if matches!(rights, Rights::Administrator) {
            return Ok(Access::Rule);
        }
        if self.lookups.is_public(read) {
            return Ok(Access::Public);
        }
        if let Some(refusal) = self.refusal_without_review(read, rights)? {
            return Err(self.refusal(&refusal, read));
        }
        let plural = self.kinds.plural(read, &mut self.reader)?;
        let resource = plural.as_deref().unwrap_or("*");
        let requester = &self.request.requester;
        if !matches!(rights, Rights::Author { .. })
            && !self.review(requester, read, resource, false)?
        {
            let user = &requester.username;
            let refusal = match &plural {
                Some(plural) => Refusal::Denied { user, plural },
                None => Refusal::PluralUnknown { user },
            };
            return Err(self.refusal(&refusal, read));
        }
        if let Some(author) = rights.author() {
            self.review_author(author, read, false)?;
        }
        Ok(Access::Reviewed)
    }

    fn review_author(
        &mut self,
        author: &Requester,
        read: &Reference,
        is_fresh: bool,
    ) -> Result<(), Problem> {
        let plural = self.kinds.plural(read, &mut self.reader)?;
        match self.review(author, read, plural.as_deref().unwrap_or("*"), is_fresh)? {
            true => Ok(()),
            false => Err(self.refusal(
                &Refusal::AuthorDenied {
                    user: &author.username,
                },
                read,
            )),
        }
    }

    fn refusal_without_review(
        &self,
        read: &Reference,
        rights: Rights<'_>,
    ) -> Result<Option<Refusal<'static>>, Problem> {
        let request = self.request;
        let why_unreviewable = match rights {
            Rights::Author { author, .. } => author.why_unreviewable(),
            _ if request.is_unattended => Some("the request comes from Inlay's controller"),
            _ => request.requester.why_unreviewable(),
        };
        if let Some(why) = why_unreviewable {
            return Ok(Some(Refusal::PublicOnly(why)));
        }
        for object in request.stored.iter().chain([&request.sent]) {
            if metadata::controller(object, &self.budget)?.is_some() {
                return Ok(Some(Refusal::PublicOnly(
                    "the object has a controller owner",
                )));
            }
        }
        let at_home = !read.namespace.is_empty() && read.namespace == request.home_namespace();
        Ok(match (self.lookups.across_namespaces, rights.only()) {
            (AcrossNamespaces::Never, _) if !at_home => Some(Refusal::OutsideNamespace),
            (AcrossNamespaces::ExceptSecrets, _) if !at_home && read.is_secret() => {
                Some(Refusal::SecretOutsideNamespace)
            }
            (_, Some(reads)) if !reads.contains(read) => Some(Refusal::NotInReceipt),
            _ => None,
        })
    }

    fn review(
        &mut self,
        user: &Requester,
        read: &Reference,
        resource: &str,
        is_fresh: bool,
    ) -> Result<bool, Problem> {
        let question = (user.username.clone(), read.clone(), is_fresh);
        if let Some(&allowed) = self.reviews.get(&question) {
            return Ok(allowed);
        }
        let mut review = AccessReview::new(&user.username, &user.groups, read, resource);
        review.is_fresh = is_fresh;
        let allowed = self.reader.can_i(&review, read)?;
        self.reviews.insert(question, allowed);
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
