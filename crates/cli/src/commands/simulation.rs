//! The flags and the set-up that `preview` and `explain` share.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use inlay_kubernetes::Cluster;
use inlay_tools::input::Document;
use inlay_tools::output::diagnostic::Diagnostic;
use inlay_tools::policy::Policy;
use inlay_tools::preview::explain::Explanation;
use inlay_tools::preview::{Preview, Previewed};
use inlay_tools::simulate::{Action, Authorizer, Offline, Request, Simulator, Subresource, User};

#[cfg(feature = "cluster")]
use crate::live::{Connection, LiveExplain, LivePreview, requester, save};
use crate::status::Status;
use crate::terminal::{Show, read, read_objects};

// The cluster, the settings and the requester that objects are admitted with.
#[derive(Args)]
pub struct Simulation {
    /// A file or folder of the objects that lookups find [repeatable]
    #[arg(long, value_name = "PATH")]
    pub(super) cluster: Vec<PathBuf>,
    /// A file or folder of the Roles and bindings that answer access reviews [repeatable]
    #[arg(long, value_name = "PATH")]
    pub(super) rbac: Vec<PathBuf>,
    /// The policy's settings: bare, or in ClusterAdmissionPolicies [repeatable]
    #[arg(long, value_name = "FILE")]
    pub(super) settings: Vec<PathBuf>,
    /// The stored objects: each makes the request for its namesake an UPDATE [repeatable]
    #[arg(long, value_name = "FILE")]
    old: Vec<PathBuf>,
    /// The namespace of objects that name none [default: default; with --live, the context's]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    pub(super) namespace: Option<String>,
    /// The requester [default: an administrator, admin; with --live, you]
    #[arg(long = "as", value_name = "USER")]
    pub(super) user: Option<String>,
    /// A group of the requester [repeatable]
    #[arg(long = "as-group", value_name = "GROUP")]
    pub(super) groups: Vec<String>,
    /// Write this subresource: status, or with the kind that it is of, apps/v1/Deployment/scale
    #[arg(long, value_name = "[APIVERSION/KIND/]NAME")]
    subresource: Option<Subresource>,
    /// Make generated values repeat, and so guessable: never apply the result
    #[arg(long, value_name = "NUMBER")]
    seed: Option<u64>,
    #[arg(skip)]
    is_traced: bool,
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    live: LiveFlags,
}

#[cfg(feature = "cluster")]
#[derive(Args)]
struct LiveFlags {
    /// Read the kubeconfig's cluster, with real access reviews; nothing is changed
    #[arg(long, conflicts_with_all = ["cluster", "rbac"])]
    live: bool,
    /// Keep what --live read in this folder, with Secrets' values replaced
    #[arg(
        long,
        value_name = "DIR",
        requires = "live",
        conflicts_with = "cluster"
    )]
    save_cluster: Option<PathBuf>,
    #[command(flatten)]
    connection: Connection,
}

/// Takes what became of each object, as soon as that is known.
pub type Consumer<'a> = &'a mut dyn FnMut(Previewed);

impl Simulation {
    /// Has each result come with its trace.
    pub fn traced(self) -> Self {
        Self {
            is_traced: true,
            ..self
        }
    }

    /// Admits the objects of `files`, and shows the warnings and refusals.
    pub fn run(&self, files: &[PathBuf], consume: Consumer<'_>) -> Result<Status> {
        let policies = Policy::all(read(|reader| reader.read(&self.settings))?)?;
        let (objects, saw_empty_stream) =
            read(|reader| Ok((reader.read_objects(files)?, reader.saw_empty_stream())))?;
        let stored = read_objects(&self.old)?;
        if objects.is_empty() {
            let message = "there is no object in the input";
            ensure!(saw_empty_stream, message);
            Diagnostic::warning(message).show();
            return Ok(Status::Success);
        }
        #[cfg(feature = "cluster")]
        if self.live.live {
            return self.run_live(policies, objects, stored, consume);
        } else if self.live.connection.is_given() {
            bail!("--kubeconfig and --context are for --live");
        }
        self.run_offline(policies, objects, stored, consume)
    }

    /// Explains objects of the cluster, each named as `KIND/NAME`.
    #[cfg(feature = "cluster")]
    pub fn explain_stored(&self, names: &[&str]) -> Result<Vec<Explanation>> {
        let files = [&self.cluster, &self.rbac, &self.settings, &self.old];
        ensure!(
            files.iter().all(|paths| paths.is_empty())
                && self.subresource.is_none()
                && self.live.save_cluster.is_none(),
            "{} is no file; as KIND/NAME it is explained by the installed policies, with no flags but -n, --as and those of the kubeconfig",
            names.join(", "),
        );
        let live = LiveExplain {
            connection: &self.live.connection,
            namespace: self.namespace.as_deref(),
            user: self.user.as_deref(),
            groups: &self.groups,
        };
        live.run(names)
    }

    #[cfg(not(feature = "cluster"))]
    pub fn explain_stored(&self, names: &[&str]) -> Result<Vec<Explanation>> {
        bail!(
            "{} is no file, and this build of inlay cannot reach a cluster",
            names.join(", ")
        )
    }

    fn is_as_another(&self) -> bool {
        self.user.is_some() || !self.groups.is_empty()
    }

    fn run_offline(
        &self,
        policies: Vec<Policy>,
        objects: Vec<Document>,
        stored: Vec<Document>,
        consume: Consumer<'_>,
    ) -> Result<Status> {
        let sources = read_objects(&self.cluster)?;
        let mut simulator = Simulator::new(
            policies,
            self.namespace.clone(),
            &objects,
            sources.iter().chain(&stored),
        );
        (simulator.is_traced, simulator.seed) = (self.is_traced, self.seed);
        let mut cluster = Offline::new(sources, &simulator);
        if !self.rbac.is_empty() {
            cluster.authorize_by(Authorizer::new(read_objects(&self.rbac)?, &simulator)?.into());
        } else if self.is_as_another() {
            let note =
                "without --live or --rbac every access review is allowed, whoever the requester is";
            Diagnostic::note(note).show();
        }
        let user = User::new(self.user.as_deref(), &self.groups);
        let requests = simulator.requests(objects, stored, &user);
        let status = self.admit_all(&simulator, requests, &mut cluster, |_, _| false, consume)?;
        cluster.check_reads()?;
        if status == Status::Failure && self.cluster.is_empty() && cluster.was_read() {
            Diagnostic::note("lookups find nothing without --cluster or --live").show();
        }
        Ok(status)
    }

    #[cfg(feature = "cluster")]
    fn run_live(
        &self,
        policies: Vec<Policy>,
        objects: Vec<Document>,
        stored: Vec<Document>,
        consume: Consumer<'_>,
    ) -> Result<Status> {
        use inlay_tools::objects::fields::Fields;

        let mut cluster = self
            .live
            .connection
            .open_live(self.user.as_deref(), &self.groups)?;
        let given = (!self.settings.is_empty()).then_some(policies);
        let is_hypothetical =
            self.is_as_another() || !self.old.is_empty() || self.subresource.is_some();
        let (mut live, policies) = LivePreview::new(&cluster, given, is_hypothetical)?;
        let namespace = self
            .namespace
            .as_deref()
            .unwrap_or(cluster.default_namespace());
        let mut simulator = Simulator::new(policies, Some(namespace.to_owned()), &objects, &stored);
        (simulator.is_traced, simulator.seed) = (self.is_traced, self.seed);
        let user = requester(&cluster, self.user.as_deref(), &self.groups)?;
        for object in &objects {
            if let Some(found) = cluster.resource(&object.value.reference())? {
                simulator.kinds.learn(
                    found.group(),
                    found.kind(),
                    found.plural(),
                    found.is_namespaced(),
                );
            }
        }
        let mut requests = simulator.requests(objects, stored, &user);
        for request in requests.iter_mut().filter(|_| self.old.is_empty()) {
            live.find_stored(&mut cluster, request)?;
        }
        let review = |cluster: &mut _, result: &mut _| live.review(cluster, result);
        let status = self.admit_all(&simulator, requests, &mut cluster, review, consume)?;
        if let Some(folder) = &self.live.save_cluster {
            save(cluster.objects_read(), folder)?;
        }
        Ok(status)
    }

    /// `review` may correct each result, and tells whether we could not read what the policy could.
    fn admit_all<C: Cluster>(
        &self,
        simulator: &Simulator,
        requests: Vec<Request>,
        cluster: &mut C,
        review: impl Fn(&mut C, &mut Previewed) -> bool,
        consume: Consumer<'_>,
    ) -> Result<Status> {
        if !self.old.is_empty()
            && requests
                .iter()
                .all(|each| matches!(each.action, Action::Create))
        {
            bail!("no object of --old has the kind, namespace and name of an object to preview");
        }
        let (mut preview, mut status) = (Preview::new(simulator), Status::Success);
        for mut request in requests {
            if let Some(subresource) = &self.subresource {
                request.aim_at(subresource.clone());
            }
            let mut result = preview.admit(request, cluster)?;
            let was_hindered = review(cluster, &mut result);
            result.diagnostics.show();
            status = match (was_hindered, Status::of_findings(&result.diagnostics)) {
                (true, Status::Failure) => Status::CouldNotRun,
                (_, own) => status.max(own),
            };
            consume(result);
        }
        Ok(status)
    }
}
