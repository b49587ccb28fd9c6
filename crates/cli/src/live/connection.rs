//! The flags that choose a cluster.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use inlay_cluster::{Client, ConnectOptions, Discovery, Live, Requester};
use inlay_tools::output::diagnostic::Diagnostic;
use tokio::runtime::{Builder, Runtime};

use crate::terminal::Show;

// A doc comment here would replace the summary of each command that has these flags.
#[derive(Args)]
pub struct Connection {
    /// The kubeconfig [default: as kubectl finds it]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Connection {
    /// Whether the user gave any of the flags.
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    pub(super) fn options(&self) -> ConnectOptions {
        ConnectOptions {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            ..ConnectOptions::default()
        }
    }

    /// Connects as the kubeconfig's user, or impersonating another.
    pub(super) async fn connect_as(&self, user: Option<&str>, groups: &[String]) -> Result<Client> {
        let options = ConnectOptions {
            as_user: user.map(str::to_owned),
            as_groups: groups.to_vec(),
            ..self.options()
        };
        Ok(Client::connect(&options).await?)
    }

    /// The cluster for a simulation of others' writes.
    pub(super) fn open_live_for_others(&self) -> Result<Live> {
        let runtime = runtime()?;
        let client = runtime.block_on(Client::connect(&self.options()))?;
        Ok(Live::new(runtime, client, Requester::Another))
    }

    /// The cluster for a preview. Its access reviews are about the caller, unless another is named.
    pub fn open_live(&self, user: Option<&str>, groups: &[String]) -> Result<Live> {
        let runtime = runtime()?;
        let client = runtime.block_on(Client::connect(&self.options()))?;
        let requester = match user.is_some() || !groups.is_empty() {
            true => Requester::Another,
            false => Requester::Caller,
        };
        Ok(Live::new(runtime, client, requester))
    }
}

/// Every kind, with a warning for each API that does not answer.
pub(super) async fn discover(client: &Client) -> Result<Discovery> {
    let discovery = Discovery::run(client).await?;
    for (api_version, error) in &discovery.unavailable {
        let message = format!("cannot discover the kinds of {api_version}: {error}");
        Diagnostic::warning(message).show();
    }
    Ok(discovery)
}

pub(super) fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}
