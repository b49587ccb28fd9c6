//! Runs templates against a live cluster, and gathers what they read.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use inlay_tools::input::Document;
use inlay_tools::install::named_reads;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::{Diagnostic, Diagnostics};
use inlay_tools::policy::Policy;
use inlay_tools::preview::Preview;
use inlay_tools::preview::fleet::{Index, admit_all, deciding_access};
use inlay_tools::simulate::{Action, Request, Simulator};
use serde_json::{Value, json};

use crate::live::save::fit_to_keep;
use crate::live::secrets::Secrets;
use crate::live::sources::{Sources, writer};

const RBAC_KINDS: [&str; 4] = ["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"];

/// A cluster that gives objects as they will be saved. So a template reads here what it will read
/// in a preview, and no name that is made from a Secret's value is recorded.
pub struct Recorder<'a> {
    sources: Sources<'a>,
    reads: BTreeSet<Reference>,
}

impl<'a> Recorder<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        let reads = BTreeSet::from([Reference::new("v1", "Namespace", "", "")]);
        Self { sources, reads }
    }

    /// What tells this cluster from any other.
    pub fn cluster(&mut self) -> Result<String> {
        let found = self.fetch(&Reference::new("v1", "Namespace", "", "kube-system"))?;
        Ok(found.iter().map(|it| it.text("/metadata/uid")).collect())
    }

    pub fn read_again(&mut self, reads: BTreeSet<Reference>) {
        self.reads.extend(reads);
    }

    /// The sources that the settings name in full, which any manifest to come may need.
    pub fn read_what_is_named(&mut self, policies: &[Policy]) {
        for policy in policies {
            let public = policy.settings.lookups.public.iter().filter_map(|it| {
                let namespace = it.namespace.as_deref().unwrap_or_default();
                Some(Reference::new(
                    &it.api_version,
                    &it.kind,
                    namespace,
                    it.name.as_ref()?,
                ))
            });
            let named = public.chain(named_reads(policy));
            self.reads.extend(named.filter(|it| it.fault().is_none()));
        }
    }

    pub fn apply(&mut self, simulator: &Simulator, manifests: &[Document]) -> Result<()> {
        let requests = simulator.requests(manifests.to_vec(), Vec::new(), &writer(None, &[]));
        let kinds = requests.iter().map(|it| it.object.value.reference());
        let crds = Vec::from_iter(kinds.filter_map(|it| crd_of(&it, simulator)));
        self.reads.extend(crds);
        Ok(admit_all(simulator, &requests, self)?)
    }

    pub fn admit(&mut self, simulator: &Simulator, request: Request) -> Result<()> {
        Preview::new(simulator).admit(request, self)?;
        Ok(())
    }

    /// Reads it all. Any failure is an error, since a recording with a gap would mislead.
    pub fn finish(
        mut self,
        cluster: String,
        mut simulators: Vec<Simulator>,
    ) -> Result<(Index, Vec<Value>)> {
        let (mut reads, mut objects, mut rbac) = (self.reads.clone(), Vec::new(), Vec::new());
        for simulator in &mut simulators {
            simulator.is_traced = true;
            reads.extend(self.reads.iter().filter_map(|it| crd_of(it, simulator)));
        }
        for read in &reads {
            for object in self.fetch(read)? {
                objects.push(self.without_secrets(object, &simulators)?);
            }
        }
        for kind in RBAC_KINDS {
            rbac.extend(self.fetch(&Reference::new(
                "rbac.authorization.k8s.io/v1",
                kind,
                "",
                "",
            ))?);
        }
        self.check()?;
        if let Some(Simulator { kinds, .. }) = simulators.first() {
            objects.extend(
                deciding_access(&rbac, &self.reads, kinds)
                    .into_iter()
                    .cloned(),
            );
        }
        Ok((Index { cluster, reads }, objects))
    }

    /// A source may itself be patched with the values of a Secret.
    fn without_secrets(&mut self, mut object: Value, simulators: &[Simulator]) -> Result<Value> {
        if object.is("", "Secret") {
            return Ok(object);
        }
        let sent = Document::named(&object.title(), object.clone());
        let request = Request::new(sent, Action::Update(object.clone()), writer(None, &[]));
        for simulator in simulators {
            let trace = simulator.send(&request, &mut self.sources)?.trace;
            Secrets::new(Some(&trace), &[&object]).mask(&mut object, &mut Value::Null);
        }
        Ok(object)
    }

    fn fetch(&mut self, read: &Reference) -> Result<Vec<Value>> {
        let answer = match read.is_list() {
            true => self.sources.list(read, Extent::WHOLE),
            false => self.sources.get(read),
        };
        self.check()?;
        let found: Value = match answer {
            Ok(text) => serde_json::from_str(&text)?,
            Err(
                ClusterError::ObjectAbsent
                | ClusterError::KindAbsent
                | ClusterError::NeedsNamespace,
            ) => {
                return Ok(Vec::new());
            }
            Err(_) => bail!("cannot read {read}"),
        };
        Ok(match read.is_list() {
            true => found.items("/items").to_vec(),
            false => vec![found],
        })
    }

    fn check(&mut self) -> Result<()> {
        let failures = BTreeSet::from_iter(self.sources.take_failures());
        let errors = failures
            .iter()
            .map(|it| Diagnostic::error(format!("nothing is recorded: {it}")));
        Ok(Diagnostics::check(errors)?)
    }
}

/// The kind's CRD, if it may have one. A CRD's group has a dot; built-in kinds' CRDs are not found.
fn crd_of(object: &Reference, simulator: &Simulator) -> Option<Reference> {
    let plural = simulator.kinds.plural(&object.group_version_kind());
    let crd = Reference::crd(&plural, object.group());
    (object.group().contains('.') && object.kind != crd.kind).then_some(crd)
}

impl Cluster for Recorder<'_> {
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError> {
        self.reads.insert(object.clone());
        let found = serde_json::from_str(&self.sources.get(object)?).unwrap_or_default();
        Ok(fit_to_keep(&found).to_string())
    }

    fn list(&mut self, objects: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.reads.insert(objects.clone());
        let found: Value =
            serde_json::from_str(&self.sources.list(objects, Extent::WHOLE)?).unwrap_or_default();
        let items = found.items("/items").iter().map(fit_to_keep);
        extent.cut(json!({"items": Vec::from_iter(items)}).to_string())
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        self.sources.can_i(review)
    }
}
