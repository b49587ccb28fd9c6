//! `inlay resume`: lets a change go on that the controller holds.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use inlay_cluster::installed_policies;
use inlay_cluster::rollout::Rollout;
use inlay_controller::Ledger;
use inlay_tools::output::format::printable;

use super::connection::{Connection, discover};
use super::policies::Installed;
use crate::status::Status;
use crate::terminal::{print, say};

/// Let a change go on that the controller holds
#[derive(Args)]
#[command(after_help = "\
inlay status names the workloads whose failure holds a change. The next failure holds it again.

Examples:
  inlay resume                           # every change that is held
  inlay resume deployment/web -n shop    # the change that this workload holds")]
pub struct Resume {
    /// The workload that failed to roll out [default: all]
    #[arg(value_name = "KIND/NAME")]
    workload: Option<String>,
    /// Its namespace [default: the context's]
    #[arg(short, long, requires = "workload")]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl Resume {
    pub async fn run(self) -> Result<Status> {
        let client = self.connection.connect_as(None, &[]).await?;
        let policies = match Installed::from_list(installed_policies(&client).await)? {
            Installed::Found(policies) => policies,
            unknown => bail!("{}, so its controller is not known", unknown.why_unknown()),
        };
        let mut named = None;
        if let Some(text) = &self.workload {
            let namespace = self.namespace.as_deref();
            let namespace = namespace.unwrap_or(client.default_namespace());
            named = Some(discover(&client).await?.find_object(text, namespace)?.1);
        }
        let controllers = policies.iter().flat_map(|it| &it.settings.controller);
        let mut count = 0;
        for namespace in BTreeSet::from_iter(controllers.map(|it| it.account().namespace)) {
            let ledger = Ledger::new(&client, &namespace);
            let entries = ledger.read().await.context("cannot read the holds")?;
            // Every failed rollout of a change holds that change, so resume them together.
            let is_meant = |hold: &&Rollout| {
                let mut all = entries.holds().filter(|it| it.is_part_of(&hold.causes));
                all.any(|it| named.as_ref().is_none_or(|named| it.object == *named))
            };
            let failed = Vec::from_iter(entries.holds().filter(is_meant));
            if !failed.is_empty() {
                let resumed = ledger.resume(&entries, &failed).await;
                resumed.context("cannot resume")?;
            }
            for each in &failed {
                print(&printable(&format!(
                    "{} no longer holds its change\n",
                    each.object
                )))?;
            }
            count += failed.len();
        }
        if let Some(named) = named {
            ensure!(count > 0, "{named} holds no change");
        } else if count == 0 {
            say("no change is held");
        }
        Ok(Status::Success)
    }
}
