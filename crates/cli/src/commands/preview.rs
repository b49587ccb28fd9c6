//! `inlay preview`: prints objects as they would be admitted.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use inlay_policy::Cluster;
use serde_json::{Value, json};

use crate::admission::{Action, Admitter};
use crate::diagnostic::Diagnostic;
use crate::fields::{Fields, kind_of};
use crate::input::{self, Document};
use crate::live::{Connection, report_obstacles, save};
use crate::offline::Offline;
use crate::policy::Policy;
use crate::user::User;
use crate::{Status, output};

/// Print objects as they would be admitted
#[derive(Args)]
#[command(after_help = "\
Examples:
  inlay preview machineset.yaml --cluster infrastructure.yaml --output diff
  kustomize build . | inlay preview - --live --as system:serviceaccount:argocd:deployer
  inlay preview app.yaml --live --save-cluster tests/cluster
  inlay preview new.yaml --old stored.yaml --settings policy.yaml --cluster tests/cluster

The API server's defaults and other webhooks are not applied.")]
#[command(mut_arg("kubeconfig", |arg| arg.requires("live")))]
#[command(mut_arg("context", |arg| arg.requires("live")))]
pub struct Preview {
    /// Files or folders of objects, in YAML or JSON; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A file or folder of the objects that lookups find [repeatable]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["live", "save_cluster", "kubeconfig", "context"])]
    cluster: Vec<PathBuf>,
    /// Read the kubeconfig's cluster, with real access reviews; nothing is changed
    #[arg(long)]
    live: bool,
    /// Keep what --live read in this folder, with Secrets' values replaced
    #[arg(long, value_name = "DIR", requires = "live")]
    save_cluster: Option<PathBuf>,
    /// The policy's settings: bare, or in ClusterAdmissionPolicies [repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
    /// The stored objects: each makes the request for its namesake an UPDATE [repeatable]
    #[arg(long, value_name = "FILE")]
    old: Vec<PathBuf>,
    /// The namespace of objects that name none [default: default; with --live, the context's]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// The requester [default: an administrator, admin; with --live, you]
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of the requester [repeatable]
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
    /// How to print the objects
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
    /// One object, or a List for several
    Json,
    /// What admission changes
    Diff,
}

/// The objects to admit, and those that they replace.
struct Requests {
    objects: Vec<Document>,
    stored: Vec<Document>,
}

impl Preview {
    pub fn run(self) -> Result<Status> {
        let policies = Policy::read_all(&self.settings)?;
        let requests = Requests {
            objects: input::read_objects(&self.files)?,
            stored: input::read_objects(&self.old)?,
        };
        if requests.objects.is_empty() {
            bail!("there is no object in the input");
        }
        match self.live {
            true => self.run_live(policies, requests),
            false => self.run_offline(policies, requests),
        }
    }

    fn is_as_another(&self) -> bool {
        self.user.is_some() || !self.groups.is_empty()
    }

    fn run_offline(&self, policies: Vec<Policy>, requests: Requests) -> Result<Status> {
        let objects = input::read_objects(&self.cluster)?;
        if self.is_as_another() {
            let note = "without --live every access review is allowed, whoever the requester is";
            Diagnostic::note(note).show();
        }
        let user = User::new(self.user.as_deref(), &self.groups);
        let others = objects.iter().chain(&requests.stored);
        let admitter = Admitter::new(
            policies,
            user,
            self.namespace.clone(),
            &requests.objects,
            others,
        );
        let mut cluster = Offline::new(objects, &admitter);
        let status = self.admit_all(&admitter, requests, &mut cluster, |_| false)?;
        if status == Status::Failure && self.cluster.is_empty() && cluster.was_read() {
            Diagnostic::note("lookups find nothing without --cluster or --live").show();
        }
        Ok(status)
    }

    fn run_live(&self, policies: Vec<Policy>, requests: Requests) -> Result<Status> {
        let mut cluster = self
            .connection
            .open_live(self.user.as_deref(), &self.groups)?;
        let namespace = self
            .namespace
            .as_deref()
            .unwrap_or(cluster.default_namespace());
        let namespace = Some(namespace.to_owned());
        let myself = cluster.who_am_i()?.filter(|_| !self.is_as_another());
        let myself = myself.map(serde_json::from_value).transpose()?;
        let user = myself.unwrap_or_else(|| User::new(self.user.as_deref(), &self.groups));
        let mut admitter = Admitter::new(
            policies,
            user,
            namespace,
            &requests.objects,
            &requests.stored,
        );
        for object in &requests.objects {
            if let Some(found) = cluster.resource(&object.value.reference())? {
                let (group, kind) = (found.group(), found.kind());
                admitter
                    .kinds
                    .learn(group, kind, found.plural(), found.is_namespaced());
            }
        }
        let status = self.admit_all(&admitter, requests, &mut cluster, report_obstacles)?;
        if let Some(folder) = &self.save_cluster {
            save(cluster.objects_read(), folder)?;
        }
        Ok(status)
    }

    /// `was_hindered` tells, after each object, whether we could not read what the policy could.
    fn admit_all<C: Cluster>(
        &self,
        admitter: &Admitter,
        mut requests: Requests,
        cluster: &mut C,
        was_hindered: fn(&mut C) -> bool,
    ) -> Result<Status> {
        for object in requests.objects.iter_mut().chain(&mut requests.stored) {
            admitter.put_in_scope(&mut object.value);
        }
        let stored = |object: &Document| requests.stored_as(&object.value);
        if !self.old.is_empty() && requests.objects.iter().all(|new| stored(new).is_none()) {
            bail!("no object of --old has the kind, namespace and name of an object to preview");
        }
        let (mut status, mut admitted, mut guessed) =
            (Status::Success, Vec::new(), BTreeSet::new());
        for sent in &requests.objects {
            let action = stored(sent).map_or(Action::Create, Action::Update);
            let admission = admitter.admit(sent, action, cluster)?;
            let (title, kind) = (sent.value.title(), kind_of(&sent.value.reference()));
            let is_touched = admission.object.as_ref() != Some(&sent.value);
            if is_touched && admitter.kinds.scope(&kind).is_none() && guessed.insert(kind) {
                guessed_scope(&sent.value).show();
            }
            for finding in admission.findings {
                let verdict = if finding.is_refusal() {
                    " is refused"
                } else {
                    ""
                };
                finding
                    .diagnostic
                    .about(&format!("{title}{verdict}"))
                    .show();
            }
            match (was_hindered(cluster), admission.object) {
                (_, Some(object)) => admitted.push((&sent.value, object)),
                (true, None) => status = Status::CouldNotRun,
                (false, None) => status = status.max(Status::Failure),
            }
        }
        self.print(admitted, requests.objects.len() > 1)?;
        Ok(status)
    }

    /// Each object comes as it was sent and as it is admitted.
    fn print(&self, admitted: Vec<(&Value, Value)>, were_several: bool) -> Result<()> {
        let (sent, objects): (Vec<&Value>, Vec<Value>) = admitted.into_iter().unzip();
        match self.output {
            Format::Yaml => output::print(&output::yaml_documents(&objects)),
            Format::Json if were_several => {
                let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
                output::print(&output::json(&list))
            }
            Format::Json => output::print(&objects.iter().map(output::json).collect::<String>()),
            Format::Diff => sent.iter().zip(&objects).try_for_each(|(sent, object)| {
                let before = format!("{}, as sent", sent.title());
                let after = format!("{}, as admitted", object.title());
                let diff = output::diff((&before, sent), (&after, object));
                output::print_styled(&output::coloured_diff(&diff))
            }),
        }
    }
}

impl Requests {
    fn stored_as(&self, object: &Value) -> Option<&Value> {
        let wanted = object.reference();
        let mut stored = self.stored.iter().map(|stored| &stored.value);
        stored.rfind(|stored| {
            stored.is(wanted.group(), &wanted.kind)
                && (stored.namespace(), stored.name()) == (object.namespace(), object.name())
        })
    }
}

fn guessed_scope(object: &Value) -> Diagnostic {
    let kind = object.text("/kind");
    Diagnostic::note(match object.namespace() {
        "" => format!("{kind} is taken to be cluster-scoped; if it is not, give -n or its CRD"),
        _ => format!("{kind} is taken to be namespaced; if it is not, give its CRD"),
    })
}
