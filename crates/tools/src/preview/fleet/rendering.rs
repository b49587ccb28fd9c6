//! Admits one rendering of the manifests on one cluster.
//!
//! A GitOps tool applies the manifests until they are all there. So a lookup finds each of them as
//! it is admitted, whatever the order of the files.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::{Cluster, Reference};
use serde_json::Value;

use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Result};
use crate::preview::{Preview, Previewed};
use crate::simulate::overlay::{Edit, Overlaid, Overlay, identity};
use crate::simulate::{Request, Simulator};

/// The longest chain of manifests that read one another.
const MOST_ROUNDS: usize = 20;

/// The manifests as a cluster would admit them.
pub(super) struct Rendering {
    pub objects: Vec<Admitted>,
    /// What they do to the cluster.
    overlay: Overlay,
}

pub(super) struct Admitted {
    /// Its name, in whatever API version.
    pub name: Reference,
    pub result: Previewed,
    pub reads: BTreeSet<Reference>,
    /// The manifests among what it has read.
    sources: BTreeSet<Reference>,
    /// Whether it is a Secret of the manifests, or may hold the values of one.
    pub is_secret: bool,
}

/// Admits manifests as a fleet preview does, so that `cluster` sees every read of such a preview.
pub fn admit_all(
    simulator: &Simulator,
    requests: &[Request],
    cluster: &mut dyn Cluster,
) -> Result<()> {
    Rendering::new(simulator, requests, None, cluster).map(drop)
}

impl Rendering {
    /// What `earlier` had and `requests` lack is taken to be pruned.
    pub fn new(
        simulator: &Simulator,
        requests: &[Request],
        earlier: Option<&Self>,
        cluster: &mut dyn Cluster,
    ) -> Result<Self> {
        let earlier = earlier.iter().flat_map(|it| &it.objects);
        let earlier = earlier.filter_map(|it| Some((&it.name, it.result.admitted.as_ref()?)));
        let earlier = BTreeMap::from_iter(earlier.filter(|(name, _)| !name.is_list()));
        let applying = |name: &Reference, manifest: &Value| Edit::Apply {
            earlier: earlier.get(name).copied().cloned(),
            manifest: manifest.clone(),
        };
        let mut overlay = Overlay::default();
        for name in earlier.keys() {
            overlay.set(name, Edit::Delete);
        }
        for Request { object, .. } in requests
            .iter()
            .filter(|it| !it.object.value.name().is_empty())
        {
            let name = identity(&object.value.reference());
            overlay.set(&name, applying(&name, &object.value));
        }
        let mut preview = Preview::new(simulator);
        let mut admit = |request: &Request, overlay: &Overlay| {
            Admitted::new(&mut preview, request, overlay, cluster)
        };
        let objects = requests.iter().map(|request| admit(request, &overlay));
        let mut objects = objects.collect::<Result<Vec<_>>>()?;
        for _ in 0..MOST_ROUNDS {
            let read = BTreeSet::from_iter(objects.iter().flat_map(|it| &it.sources));
            let sources = objects.iter().filter(|it| read.contains(&it.name));
            let changed = sources.filter(|it| match &it.result.admitted {
                Some(admitted) => overlay.set(&it.name, applying(&it.name, admitted)),
                None => overlay.unset(&it.name),
            });
            let changed = BTreeSet::from_iter(changed.map(|it| it.name.clone()));
            if changed.is_empty() {
                mark_secrets(&mut objects);
                return Ok(Self { objects, overlay });
            }
            for (object, request) in objects.iter_mut().zip(requests) {
                if !object.sources.is_disjoint(&changed) {
                    *object = admit(request, &overlay)?;
                }
            }
        }
        let message =
            "the manifests' patches read one another in a loop, and change at every round";
        Err(Diagnostic::error(message).into())
    }

    /// Whether the manifests answer the read, so that the cluster need not.
    pub fn answers(&self, read: &Reference) -> bool {
        !read.is_list() && self.overlay.touches(read)
    }
}

impl Admitted {
    fn new(
        preview: &mut Preview<'_>,
        request: &Request,
        overlay: &Overlay,
        cluster: &mut dyn Cluster,
    ) -> Result<Self> {
        let (object, overlays) = (&request.object.value, [overlay]);
        let mut cluster = Overlaid::new(cluster, &overlays, object);
        let result = preview.admit(request.clone(), &mut cluster)?;
        let sources = cluster.reads.iter().flat_map(|read| overlay.within(read));
        Ok(Self {
            name: identity(&object.reference()),
            sources: sources.map(|(name, _)| name.clone()).collect(),
            reads: cluster.reads,
            is_secret: object.is("", "Secret"),
            result,
        })
    }
}

fn mark_secrets(objects: &mut [Admitted]) {
    loop {
        let secret = objects.iter().filter(|it| it.is_secret);
        let secret = BTreeSet::from_iter(secret.map(|it| it.name.clone()));
        let readers = objects.iter_mut().filter(|it| !it.is_secret);
        let readers = Vec::from_iter(readers.filter(|it| !it.sources.is_disjoint(&secret)));
        if readers.is_empty() {
            return;
        }
        readers.into_iter().for_each(|it| it.is_secret = true);
    }
}
