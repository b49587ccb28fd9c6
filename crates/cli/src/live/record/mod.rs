//! `inlay record`: saves and updates what a cluster's templates read, for previews without it.

mod folder;
mod recorder;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use futures::{StreamExt, stream};
use inlay_cluster::{
    Checker, Client, Discovery, Install, PAGE_SIZE, Selection, installed_policies,
};
use inlay_tools::input::Document;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::{Diagnostic, Diagnostics};
use inlay_tools::policy::Policy;
use inlay_tools::preview::forecast::Workload;
use inlay_tools::simulate::{Action, Request};

use super::connection::{Connection, discover, runtime};
use super::policies::Installed;
use super::sources::{Sources, granted_by, simulator, writer};
use crate::status::Status;
use crate::terminal::{read, read_objects};
use folder::Folder;
use recorder::Recorder;

const REQUESTS_AT_ONCE: usize = 8;

/// Save or update what a cluster's templates read, for preview --each-cluster
#[derive(Args)]
#[command(after_help = "\
It saves the sources with Secrets redacted, the Namespaces, the CRDs, the RBAC that decides access, and
the installed policies.

Examples:
  inlay record clusters/heron --context heron
  kustomize build apps | inlay record clusters/heron - --context heron")]
pub struct Record {
    /// The cluster's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Manifests that the cluster does not have yet, whose sources are saved too; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Settings that the cluster does not have yet, whose sources are saved too [repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
    /// The namespace of manifests that name none [default: the context's]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Record {
    pub fn run(self) -> Result<Status> {
        let folder = Folder::open(&self.folder)?;
        let manifests = read_objects(&self.files)?;
        let settings = read(|reader| reader.read(&self.settings))?;
        let runtime = runtime()?;
        let client = runtime.block_on(self.connection.connect_as(None, &[]))?;
        let discovery = runtime.block_on(discover(&client))?;
        let installed = match Installed::from_list(runtime.block_on(installed_policies(&client)))? {
            Installed::Found(policies) => policies,
            Installed::None => Vec::new(),
            unknown => bail!("{}, so they cannot be recorded", unknown.why_unknown()),
        };
        let policies = installed.iter().filter_map(|it| it.manifest.clone());
        let policies = Vec::from_iter(policies.map(|it| it.value));
        let mut installs = Vec::from_iter(Some(installed).filter(|it| !it.is_empty()));
        let of_manifests = manifests.iter().filter(|it| Policy::is_enforced(&it.value));
        for given in [settings.clone(), of_manifests.cloned().collect()] {
            if !given.is_empty() {
                installs.push(Policy::all(given)?);
            }
        }
        ensure!(
            !installs.is_empty(),
            "the cluster has no policy of Inlay's; give the settings that it will have with --settings"
        );

        let stored = runtime.block_on(stored_objects(&client, &discovery, &installs))?;
        let namespace = self.namespace.as_deref();
        let namespace = namespace.unwrap_or(client.default_namespace());
        let simulators = installs.into_iter();
        let simulators = simulators.map(|it| simulator(it, namespace, &[], &discovery));
        let simulators = Vec::from_iter(simulators);
        let given = [settings, manifests.clone()].concat();
        let granted = simulators.first().map(|it| granted_by(&given, it));
        let mut live = self.connection.open_live_for_others()?;
        let mut recorder = Recorder::new(Sources {
            live: &mut live,
            granted: granted.as_ref(),
        });
        let cluster = recorder.cluster()?;
        recorder.read_again(folder.reads_for(&cluster)?);
        for simulator in &simulators {
            recorder.read_what_is_named(&simulator.policies);
            recorder.apply(simulator, &manifests)?;
            for object in &stored {
                let action = Action::Update(object.value.clone());
                let request = Request::new(object.clone(), action, writer(None, &[]));
                recorder.admit(simulator, request)?;
            }
        }
        let (index, mut objects) = recorder.finish(cluster, simulators)?;
        objects.extend(policies.into_iter().map(|mut policy| {
            policy.map_mut("").map(|it| it.remove("status"));
            policy
        }));
        folder.write(&index, &objects)?;
        Ok(Status::Success)
    }
}

/// Every object that a patch or a rule may be for.
async fn stored_objects(
    client: &Client,
    discovery: &Discovery,
    installs: &[Vec<Policy>],
) -> Result<Vec<Document>> {
    let policies = || installs.iter().flatten();
    let install = Install::new(policies().map(|it| it.settings.clone()));
    let checker = Checker::new(client.clone(), install);
    let selection = Selection {
        kinds: Vec::new(),
        sources: Vec::new(),
        annotated: false,
        rule: None,
        label_selector: None,
        namespace: String::new(),
        may_narrow: false,
        page_size: PAGE_SIZE,
        concurrency: REQUESTS_AT_ONCE,
    };
    let also =
        |it: &inlay_kubernetes::Reference| Workload::is_kind(&it.group_version_kind(), policies());
    let found = selection.candidates(&checker, discovery, &also).await?;
    Diagnostics::check(found.failed.iter().map(|(resource, error)| {
        Diagnostic::error(format!("cannot list {}: {error}", resource.full_name()))
    }))?;
    let objects = stream::iter(&found.targets)
        .map(|it| it.resource.get_json(client, &it.reference))
        .buffered(REQUESTS_AT_ONCE);
    let objects = objects.collect::<Vec<_>>().await.into_iter();
    let objects = objects.filter(|it| !it.as_ref().is_err_and(|error| error.is_not_found()));
    let named = |object: serde_json::Value| Document::named(&object.title(), object);
    Ok(objects.map(|it| it.map(named)).collect::<Result<_, _>>()?)
}
