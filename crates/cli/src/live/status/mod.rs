//! `inlay status`: whether an install is sound, and the cure for what is not.

mod controller;
mod created;
mod objects;
mod probe;
mod rights;
mod screen;
mod webhooks;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use inlay_cluster::{Client, Discovery, Install, Resource, installed_policies};
use inlay_kubernetes::Reference;
use inlay_tools::install::Account;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::format;
use inlay_tools::policy::{Policy, is_inlay};
use serde_json::Value;

use super::connection::{Connection, discover};
use crate::status::Status;
use crate::terminal::{print, print_styled};
use screen::{Screen, Section};

/// Check that the install is sound
#[derive(Args)]
#[command(after_help = "\
It writes nothing, and exits with 1 if it finds a fault. inlay diff tells whether objects are current.

Examples:
  inlay status
  inlay status -o json")]
pub struct StatusCommand {
    /// How to print the result
    #[arg(short, long, value_enum, default_value = "text")]
    output: Output,
    /// The policy server's account [default: its PolicyServer's]
    #[arg(long, value_name = "NAMESPACE/NAME")]
    service_account: Option<Account>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Text,
    Json,
}

/// What every check works from.
struct Installed {
    client: Client,
    discovery: Discovery,
    /// In the order of their names.
    policies: Vec<Policy>,
    install: Install,
}

impl StatusCommand {
    pub async fn run(self) -> Result<Status> {
        let client = self.connection.connect_as(None, &[]).await?;
        let listed = installed_policies(&client).await;
        let mut manifests = listed.context("cannot list the ClusterAdmissionPolicies")?;
        manifests.retain(is_inlay);
        let mut screen = Screen::default();
        match (manifests.is_empty(), Policy::from_objects(manifests)) {
            (true, _) => screen.section("policies").find(
                "the cluster has no ClusterAdmissionPolicy of Inlay's",
                "apply what inlay manifest writes",
            ),
            (_, Err(faults)) => screen.section("policies").find(
                format!("the settings are not valid for this command: {faults}"),
                "follow the upgrade steps in the changelog, and apply what inlay manifest writes",
            ),
            (_, Ok(policies)) => {
                let installed = Installed {
                    discovery: discover(&client).await?,
                    client,
                    install: Install::new(policies.iter().map(|it| it.settings.clone())),
                    policies,
                };
                self.check(&installed, &mut screen).await;
            }
        }
        match self.output {
            Output::Text => print_styled(&screen.styled())?,
            Output::Json => print(&format::json(&screen.to_json()))?,
        }
        Ok(Status::failure_if(!screen.is_sound()))
    }

    async fn check(&self, installed: &Installed, screen: &mut Screen) {
        let section = screen.section("webhooks");
        let found = webhooks::check(installed, section).await;
        let namespace = section.unless_failed(found).flatten();

        let mut of_objects = Section::new("objects");
        let mut survey = objects::survey(installed, &mut of_objects).await;
        probe::check(installed, &mut survey, screen.section("policies")).await;

        let (section, account) = (screen.section("rights"), self.service_account.as_ref());
        let checked = rights::check(installed, &survey, account, namespace, section).await;
        section.unless_failed(checked);

        let section = screen.section("controller");
        let checked = controller::check(installed, &survey, section).await;
        section.unless_failed(checked);

        let checked = objects::check(installed, &survey, &mut of_objects).await;
        of_objects.unless_failed(checked);
        screen.add(of_objects);

        if installed.install.creating_rules().next().is_some() {
            let section = screen.section("created");
            let checked = created::check(installed, section).await;
            section.unless_failed(checked);
        }
    }
}

impl Installed {
    /// The kind of a reference, at whichever version the cluster prefers.
    fn resource(&self, of: &Reference) -> Option<&Resource> {
        let found = self.discovery.preferred().find(|it| it.is_kind_of(of));
        found.map(|resource| &**resource)
    }

    fn built_in(&self, api_version: &str, kind: &str) -> Result<&Resource> {
        match self.resource(&Reference::new(api_version, kind, "", "")) {
            Some(resource) => Ok(resource),
            None => bail!("the cluster does not serve {kind}"),
        }
    }
}

fn manifest(policy: &Policy) -> &Value {
    let manifest = policy.manifest.as_ref();
    manifest.map_or(&Value::Null, |document| &document.value)
}

fn server_name(policy: &Policy) -> &str {
    match manifest(policy).text("/spec/policyServer") {
        "" => "default",
        name => name,
    }
}
