//! `inlay manifest`: writes the policy's instances, and the RBAC that their reads need.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use inlay_tools::install::{Account, Options, plan};
use inlay_tools::policy::Sources;

use crate::status::Status;
use crate::terminal::{self, Show, read, read_objects};

const EXAMPLE_MODULE: &str = concat!(
    "registry://registry.example.com/policies/inlay:v",
    env!("CARGO_PKG_VERSION")
);

const EXAMPLE_IMAGE: &str = concat!(
    "registry.example.com/policies/inlay-controller:v",
    env!("CARGO_PKG_VERSION")
);

/// Write the ClusterAdmissionPolicies, the least RBAC and the shares for manifests and settings
#[derive(Args)]
#[command(after_help = "\
Examples:
  inlay manifest manifests/ settings.yaml --module registry.example.com/inlay:v1 > inlay.yaml
  kubectl get crds -o yaml | inlay manifest manifests/ --cluster -")]
pub struct Manifest {
    /// Files or folders of objects and CRDs, and files of settings; - is standard input
    #[arg(value_name = "FILE", required_unless_present_any = ["settings", "any_kind"])]
    files: Vec<PathBuf>,
    /// More settings: bare, or in ClusterAdmissionPolicies [repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
    /// A file or folder of CRDs, for the plurals and scopes of custom kinds, and of the PolicyServer [repeatable]
    #[arg(long, value_name = "PATH")]
    cluster: Vec<PathBuf>,
    /// The OCI reference of the module
    #[arg(long, value_name = "REFERENCE", default_value = EXAMPLE_MODULE)]
    module: String,
    /// The controller's image, if the settings have a controller
    #[arg(long, value_name = "IMAGE", default_value = EXAMPLE_IMAGE)]
    controller_image: String,
    /// What the names of the written objects start with
    #[arg(long, default_value = "inlay", value_parser = parse_name)]
    name: String,
    /// The PolicyServer that runs the policy
    #[arg(long, value_name = "NAME", default_value = "default")]
    policy_server: String,
    /// That server's service account [default: the PolicyServer's, if it is in the input, or else kubewarden/policy-server]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    service_account: Option<Account>,
    /// Let the policy server read any object of this kind, for future annotations [repeatable]
    #[arg(long = "grant", value_name = "[APIVERSION/]KIND")]
    grants: Vec<String>,
    /// Provide for annotations that are not in the input: the policy server may read every CRD
    #[arg(long)]
    any_kind: bool,
    /// Also write a PodMonitor and a PrometheusRule for the controller
    #[arg(long)]
    alerts: bool,
    /// The namespace of objects that name none, which their sources are shared with [default: default]
    #[arg(short, long, value_parser = parse_name)]
    namespace: Option<String>,
    /// List the shares that the patches need, and leave it to the sources' owners to make them
    #[arg(long)]
    no_shares: bool,
}

impl Manifest {
    pub fn run(self) -> Result<Status> {
        let sources =
            read(|reader| Sources::read_for_install(reader, &self.files, &self.settings))?;
        let options = Options {
            name: self.name,
            module: self.module,
            controller_image: self.controller_image,
            policy_server: self.policy_server,
            service_account: self.service_account,
            namespace: self.namespace,
            writes_shares: !self.no_shares,
            any_kind: self.any_kind,
            alerts: self.alerts,
            grants: self.grants,
        };
        let plan = plan(&sources, &read_objects(&self.cluster)?, &options)?;
        plan.findings.show();
        terminal::print(&plan.to_yaml())?;
        Ok(Status::Success)
    }
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    match text.starts_with(char::is_alphanumeric) && text.chars().all(is_allowed) {
        true => Ok(text.to_owned()),
        false => Err("a name has lower-case letters, digits and -"),
    }
}
