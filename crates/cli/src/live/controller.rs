//! `inlay controller`: keeps objects in step with their sources.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use inlay_controller::{Error, Options};

use super::connection::Connection;
use crate::status::Status;

/// Refresh objects whenever their sources change
#[derive(Args)]
#[command(after_help = "\
It must run as the controller.serviceAccount of the settings. inlay manifest writes its Deployment.

Examples:
  inlay controller --port 8080
  inlay controller --settings inlay.yaml --kubeconfig controller.kubeconfig")]
pub struct Controller {
    /// The policies, as inlay manifest writes them [default: those installed; repeatable]
    #[arg(long, value_name = "FILE")]
    settings: Vec<PathBuf>,
    /// Serve /healthz, /readyz and /metrics on this port
    #[arg(long)]
    port: Option<u16>,
    /// The address of that port
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into(), requires = "port")]
    address: IpAddr,
    /// The most requests in a second
    #[arg(long, value_name = "COUNT", default_value = "500")]
    qps: NonZeroU32,
    /// The objects to check side by side
    #[arg(long, value_name = "COUNT", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Accepted and ignored: no read is served from a cache
    #[arg(long = "cache-ttl", value_name = "SECONDS", hide = true)]
    _cache_ttl: Option<u64>,
    /// The longest time between two checks of an object
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = value_parser!(u64).range(1..=604_800))]
    resync: u64,
    /// How long a leader that has died keeps the Lease
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = value_parser!(u64).range(2..=3600))]
    lease_duration: u64,
    #[command(flatten)]
    connection: Connection,
}

impl Controller {
    pub async fn run(self) -> Result<Status> {
        let options = Options {
            connect: self.connection.options(),
            settings: self.settings,
            listen: self.port.map(|port| SocketAddr::new(self.address, port)),
            requests_per_second: self.qps,
            concurrency: self.concurrency.into(),
            resync: Duration::from_secs(self.resync),
            lease: Duration::from_secs(self.lease_duration),
        };
        inlay_controller::log_as_json();
        match inlay_controller::run(&options).await {
            Ok(()) => Ok(Status::Success),
            Err(Error::Settings(diagnostics)) => Err(diagnostics.into()),
            Err(error) => Err(error.into()),
        }
    }
}
