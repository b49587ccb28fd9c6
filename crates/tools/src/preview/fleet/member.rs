//! The preview on one cluster of a fleet.

use std::path::Path;
use std::rc::Rc;

use inlay_kubernetes::Reference;

use super::Fleet;
use super::comparison::changes;
use super::recording::Index;
use super::rendering::{Admitted, Rendering};
use crate::cases::Outcome;
use crate::input::{Document, Objects, Reader};
use crate::objects::fields::{Fields, RBAC_GROUP};
use crate::output::diagnostic::{Diagnostic, Result};
use crate::policy::Policy;
use crate::simulate::{Authorizer, Offline, Simulator};

/// What one cluster would do with the manifests.
pub struct ClusterPreview {
    /// The name of its folder or file.
    pub name: String,
    /// What is wrong with its files. With an error among them, no object is previewed.
    pub findings: Vec<Diagnostic>,
    /// In the order of the manifests.
    pub objects: Vec<ObjectPreview>,
    /// For each object that differs from the earlier rendering, a heading and the changed fields.
    pub changes: Vec<String>,
}

/// What one cluster would do with one object.
pub struct ObjectPreview {
    /// How messages name it.
    pub title: String,
    /// It has failed if it is refused, and could not run if the recording lacks what it reads.
    pub outcome: Outcome,
    /// Notes, warnings and errors. Each names the object.
    pub findings: Vec<Diagnostic>,
}

/// A cluster's files.
struct Member<'a> {
    fleet: &'a Fleet,
    objects: Rc<Objects>,
    /// `None` for hand-written files, which are taken to be the whole cluster.
    index: Option<Index>,
}

impl ClusterPreview {
    pub(super) fn new(name: String, path: &Path, fleet: &Fleet) -> Self {
        let mut preview = Self {
            name,
            findings: Vec::new(),
            objects: Vec::new(),
            changes: Vec::new(),
        };
        let mut reader = Reader::default();
        let outcome = Member::read(&mut reader, path, fleet).and_then(|it| it.fill(&mut preview));
        preview.findings = reader.left_out();
        let faults = outcome.err().into_iter().flat_map(|faults| faults.0);
        preview.findings.extend(faults);
        preview
    }

    /// The worst outcome.
    pub fn outcome(&self) -> Outcome {
        let is_faulty = self.findings.iter().any(Diagnostic::is_error);
        let outcomes = self.objects.iter().map(|object| object.outcome);
        let outcomes = outcomes.chain(is_faulty.then_some(Outcome::CouldNotRun));
        outcomes.max().unwrap_or(Outcome::Passed)
    }
}

impl<'a> Member<'a> {
    fn read(reader: &mut Reader, path: &Path, fleet: &'a Fleet) -> Result<Self> {
        let mut objects = reader.read_objects(&[path.to_owned()])?;
        if objects.is_empty() {
            let message = format!("{} holds no object", path.display());
            return Err(Diagnostic::error(message).into());
        }
        objects.extend(fleet.sources.iter().cloned());
        Ok(Self {
            fleet,
            objects: Objects::new(objects).into(),
            index: Index::read(path)?,
        })
    }

    fn fill(&self, preview: &mut ClusterPreview) -> Result<()> {
        let earlier = self.fleet.earlier.as_ref();
        let earlier = earlier.map(|it| self.render(it, None)).transpose()?;
        let (now, policies) =
            self.render(&self.fleet.manifests, earlier.as_ref().map(|it| &it.0))?;
        if let Some((earlier, earlier_policies)) = &earlier {
            let policies = Vec::from_iter(policies.iter().chain(earlier_policies));
            preview.changes = changes(earlier, &now, &policies);
        }
        preview.objects = now.objects.iter().map(|it| self.judge(it, &now)).collect();
        Ok(())
    }

    fn render(
        &self,
        manifests: &[Document],
        earlier: Option<&Rendering>,
    ) -> Result<(Rendering, Vec<Policy>)> {
        let (fleet, policies) = (self.fleet, self.policies(manifests)?);
        let described = self.objects.describing().chain(manifests);
        let mut simulator =
            Simulator::of_sources(policies, fleet.namespace.clone(), Vec::new(), described);
        // A generated value must not pass for a change.
        simulator.seed = Some(0);
        let mut cluster = Offline::of_sources(vec![self.objects.clone()], &simulator);
        if self.index.is_some() || !fleet.rbac.is_empty() {
            let all = self
                .objects
                .all()
                .iter()
                .chain(&fleet.rbac)
                .chain(manifests);
            let rbac = all.filter(|it| it.value.kind().group == RBAC_GROUP);
            let rbac = rbac.cloned().collect();
            cluster.authorize_by(Rc::new(match self.index {
                Some(_) => Authorizer::of_cluster(rbac, &simulator),
                None => Authorizer::new(rbac, &simulator)?,
            }));
        }
        let requests = simulator.requests(manifests.to_vec(), Vec::new(), &fleet.user);
        let rendering = Rendering::new(&simulator, &requests, earlier, &mut cluster)?;
        cluster.check_reads()?;
        Ok((rendering, simulator.policies))
    }

    fn policies(&self, manifests: &[Document]) -> Result<Vec<Policy>> {
        let policies_in = |objects: &[Document]| {
            let policies = objects.iter().filter(|it| Policy::is_enforced(&it.value));
            Some(Vec::from_iter(policies.cloned())).filter(|found| !found.is_empty())
        };
        let given = self.fleet.settings.clone();
        let found = given
            .or_else(|| policies_in(manifests))
            .or_else(|| policies_in(self.objects.all()));
        if found.is_none() && self.index.is_some() {
            let message = "the cluster has no policy of Inlay's, so no patch would run there; give \
                           the settings that it will have with --settings";
            return Err(Diagnostic::error(message).into());
        }
        Policy::all(found.unwrap_or_default())
    }

    fn has(&self, name: &Reference) -> bool {
        let namesakes = self.objects.find(Some(&name.namespace), Some(&name.name));
        namesakes.iter().any(|it| it.value.reference() == *name)
    }

    fn judge(&self, object: &Admitted, rendering: &Rendering) -> ObjectPreview {
        let (title, mut findings) = (object.result.title.clone(), Vec::new());
        if let Some(index) = &self.index {
            let unknown = object
                .reads
                .iter()
                .filter(|read| !index.holds(read) && !rendering.answers(read) && !self.has(read));
            findings.extend(unknown.map(|read| {
                Diagnostic::error(format!(
                    "{title} reads {read}, which is not recorded; run inlay record with these manifests"
                ))
            }));
        }
        let outcome = if !findings.is_empty() {
            Outcome::CouldNotRun
        } else {
            findings.clone_from(&object.result.diagnostics);
            match findings.iter().any(Diagnostic::is_error) {
                true => Outcome::Failed,
                false => Outcome::Passed,
            }
        };
        ObjectPreview {
            title,
            outcome,
            findings,
        }
    }
}
