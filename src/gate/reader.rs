//! Calls the cluster, once for each distinct read, and checks what comes back.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::{Budget, Limit};
use inlay_json::{Json, Kind};
use inlay_template::REDACTED;
use serde_json::Value;

use super::redaction::Redaction;
use super::refusal::{failed_read, failed_review};
use super::volume::Volume;
use crate::object::metadata::text_at;
use crate::problem::Problem;
use crate::settings::Lookups;
use crate::trace::Listed;
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, FieldMask, Reference};

/// The cost of checking a listed object, setting its kind and, later, freeing it.
const STEPS_PER_ITEM: usize = 24;
/// The budget could not pay for reading a longer reply.
const LARGEST_LIST: usize = 24 << 20;

/// What a read gave.
#[derive(Clone)]
pub(crate) enum Found {
    /// The object, or its kind, does not exist.
    Nothing,
    Object(Json),
    /// Sorted by namespace and name.
    List(Rc<[Json]>),
}

/// What the cluster said. The caller decides which of its errors refuse the request.
type Answer = Result<Found, ClusterError>;

pub(super) struct Reader<'a> {
    cluster: &'a mut dyn Cluster,
    lookups: &'a Lookups,
    budget: Budget,
    /// A separate budget for decoding masked lists, so that a big cluster cannot starve templates.
    intake: Budget,
    pub volume: Volume,
    answers: BTreeMap<Reference, Answer>,
    /// What a trace says of each list, if one is asked for.
    pub lists: Option<BTreeMap<Reference, Listed>>,
    /// Applies to every message about the read that is under way.
    pub redaction: Redaction,
}

impl<'a> Reader<'a> {
    pub fn new(cluster: &'a mut dyn Cluster, lookups: &'a Lookups, budget: &Budget) -> Self {
        Self {
            cluster,
            lookups,
            budget: budget.clone(),
            intake: Budget::new(),
            volume: Volume::default(),
            answers: BTreeMap::new(),
            lists: None,
            redaction: Redaction::default(),
        }
    }

    pub fn seed(&self) -> Option<u64> {
        self.cluster.seed()
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Like [`Reader::ask`], but a missing object or kind is not an error.
    pub fn fetch(&mut self, read: &Reference) -> Result<Answer, Problem> {
        Ok(match self.ask(read)? {
            Err(ClusterError::ObjectAbsent | ClusterError::KindAbsent) => Ok(Found::Nothing),
            answer => answer,
        })
    }

    pub fn ask(&mut self, read: &Reference) -> Result<Answer, Problem> {
        match self.ask_within(read, LARGEST_LIST)? {
            Err(ClusterError::TooLarge(bytes)) => {
                self.count(read, bytes, self.mask(read).is_some());
                Err(self.budget.exceed(Limit::Work).into())
            }
            answer => Ok(answer),
        }
    }

    /// Like [`Reader::ask`], but a list larger than `most_bytes` is not copied from the host.
    pub fn ask_within(&mut self, read: &Reference, most_bytes: usize) -> Result<Answer, Problem> {
        if let Some(answer) = self.answers.get(read) {
            return Ok(answer.clone());
        }
        let answer = self.call(read, self.mask(read).as_ref(), most_bytes)?;
        if !matches!(answer, Err(ClusterError::TooLarge(_))) {
            self.answers.insert(read.clone(), answer.clone());
        }
        Ok(answer)
    }

    /// Calls the cluster, and does not remember the answer.
    pub fn call(
        &mut self,
        read: &Reference,
        mask: Option<&FieldMask>,
        most_bytes: usize,
    ) -> Result<Answer, Problem> {
        self.budget.check()?;
        if let Some(fault) = read.fault() {
            return Err(Problem::new(fault));
        }
        let reply = if read.is_list() {
            let most_bytes = most_bytes.min(LARGEST_LIST);
            self.cluster.list(read, Extent { mask, most_bytes })
        } else {
            self.cluster.get(read)
        };
        match reply {
            Ok(reply) => {
                self.count(read, reply.len(), mask.is_some());
                let payer = if mask.is_some() {
                    &self.intake
                } else {
                    &self.budget
                };
                let found = self.decode(read, reply, payer);
                payer.check().map_err(|limit| self.budget.exceed(limit))?;
                if let (Some(lists), Ok(Found::List(items))) = (&mut self.lists, &found) {
                    lists.insert(read.clone(), summary(items));
                }
                found.map(Ok)
            }
            Err(ClusterError::OutOfTime) => Err(self.budget.exceed(Limit::Time).into()),
            Err(error) => Ok(Err(error)),
        }
    }

    pub fn listed(&self, read: &Reference) -> Option<Listed> {
        self.lists.as_ref()?.get(read).copied()
    }

    /// Whether the answer is already cached.
    pub fn knows(&self, read: &Reference) -> bool {
        self.answers.contains_key(read)
    }

    /// The fields that the settings name for a list.
    pub fn mask(&self, read: &Reference) -> Option<FieldMask> {
        self.lookups.entry(read).filter(|_| read.is_list())?.mask()
    }

    fn count(&mut self, read: &Reference, bytes: usize, is_masked: bool) {
        self.volume
            .add(bytes, is_masked, || self.redaction.apply(read));
    }

    pub fn can_i(&mut self, review: &AccessReview<'_>, read: &Reference) -> Result<bool, Problem> {
        self.budget.check()?;
        self.cluster.can_i(review).map_err(|error| match error {
            ClusterError::OutOfTime => self.budget.exceed(Limit::Time).into(),
            error => failed_review(&self.redaction.apply(read), self.redacted(error)),
        })
    }

    /// A CRD, or `None` if it is absent or CRDs are not granted. Any other failure is an error.
    pub fn crd(&mut self, plural: &str, group: &str) -> Result<Option<Json>, Problem> {
        let read = Reference::crd(plural, group);
        if read.fault().is_some() {
            return Ok(None);
        }
        match self.fetch(&read)? {
            Ok(Found::Object(crd)) => Ok(Some(crd)),
            Ok(_)
            | Err(
                ClusterError::KindNotGranted
                | ClusterError::CapabilityNotGranted(_)
                | ClusterError::Forbidden,
            ) => Ok(None),
            Err(error) => Err(self.failure(&read, None, error)),
        }
    }

    pub fn failure(&self, read: &Reference, plural: Option<&str>, error: ClusterError) -> Problem {
        failed_read(&self.redaction.apply(read), plural, self.redacted(error))
    }

    pub fn mismatch(&self, read: &Reference) -> Problem {
        Problem::new(format!(
            "cannot read {}: the host's reply is not what was asked for",
            self.redaction.apply(read)
        ))
    }

    /// The host's own words may repeat the name that it was asked for.
    fn redacted(&self, error: ClusterError) -> ClusterError {
        match error {
            ClusterError::Failed(_) if !self.redaction.is_empty() => {
                ClusterError::Failed(REDACTED.to_owned())
            }
            error => error,
        }
    }

    fn decode(&self, read: &Reference, reply: String, budget: &Budget) -> Result<Found, Problem> {
        budget.allocate(reply.len())?;
        budget.scan(reply.len())?;
        let reply = Json::parse(reply).map_err(|_| self.mismatch(read))?;
        if read.is_list() {
            return self.decode_list(read, &reply, budget);
        }
        let namespace = text_at(&reply, ["metadata", "namespace"], budget)?;
        // Whether a reply may lack the namespace depends on the scope, which the gate knows.
        let as_asked = (namespace == read.namespace || namespace.is_empty())
            && text_at(&reply, ["metadata", "name"], budget)? == read.name
            && text_at(&reply, ["apiVersion"], budget)? == read.api_version
            && text_at(&reply, ["kind"], budget)? == read.kind;
        if !as_asked {
            return Err(self.mismatch(read));
        }
        Ok(Found::Object(reply.clone()))
    }

    fn decode_list(
        &self,
        read: &Reference,
        reply: &Json,
        budget: &Budget,
    ) -> Result<Found, Problem> {
        let items = reply
            .get("items", budget)?
            .ok_or_else(|| self.mismatch(read))?;
        let items = items.items(budget)?.ok_or_else(|| self.mismatch(read))?;
        let mut named = Vec::with_capacity(items.len());
        for item in items {
            budget.steps(STEPS_PER_ITEM)?;
            let kind = text_at(item, ["kind"], budget)?;
            let namespace = text_at(item, ["metadata", "namespace"], budget)?;
            if item.kind() != Kind::Object
                || !(kind.is_empty() || kind == read.kind)
                || !(read.namespace.is_empty() || namespace == read.namespace)
            {
                return Err(self.mismatch(read));
            }
            named.push((
                (namespace, text_at(item, ["metadata", "name"], budget)?),
                item,
            ));
        }
        budget.steps(named.len() * named.len().max(1).ilog2() as usize)?;
        named.sort_unstable_by(|one, other| one.0.cmp(&other.0));

        // The host leaves `apiVersion` and `kind` out of some items.
        let api_version = Json::from(&Value::from(read.api_version.as_str()));
        let kind = Json::from(&Value::from(read.kind.as_str()));
        let typed = named.iter().map(|(_, item)| {
            let mut members = item.members(budget)?.cloned().unwrap_or_default();
            budget.allocate((members.len() + 8) * size_of::<[usize; 4]>())?;
            members.set("apiVersion", Some(api_version.clone()));
            members.set("kind", Some(kind.clone()));
            Ok(Json::from(members))
        });
        typed.collect::<Result<_, Problem>>().map(Found::List)
    }
}

fn summary(items: &[Json]) -> Listed {
    // Asking for a trace must not make a request run into a limit.
    let budget = Budget::new();
    let version = |item| {
        text_at(item, ["metadata", "resourceVersion"], &budget)
            .ok()?
            .parse()
            .ok()
    };
    Listed {
        newest: items.iter().filter_map(version).max().unwrap_or_default(),
        count: items.len(),
    }
}
