//! The controller's life: who it is, the election, each plan in turn, and the shutdown.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use inlay_cluster::{Client, ConnectOptions};
use inlay_tools::output::diagnostic::Diagnostics;
use inlay_tools::policy::Policy;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::Api;
use kube::api::PostParams;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::sleep;
use tracing::{Level, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::index::Counts;
use crate::leader::{self, Election};
use crate::metrics::Metrics;
use crate::pacing::RolloutCounts;
use crate::plan::FollowPlan;
use crate::session::{self, Context};
use crate::{http, policies};

const RETRY: Duration = Duration::from_secs(2);

/// How the controller runs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The cluster. The user must be the policies' `controller.serviceAccount`.
    pub connect: ConnectOptions,
    /// Files that hold the policies. With none, the installed ones are followed.
    pub settings: Vec<PathBuf>,
    /// Where to serve health and metrics.
    pub listen: Option<SocketAddr>,
    /// The most requests in a second, apart from those for the Lease.
    pub requests_per_second: NonZeroU32,
    /// The most checks under way at once.
    pub concurrency: usize,
    /// The longest time between two checks of an object.
    pub resync: Duration,
    /// How long a leader that has died keeps the Lease.
    pub lease: Duration,
}

/// Why the controller cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kubeconfig or its credentials do not work.
    #[error(transparent)]
    Cluster(#[from] inlay_cluster::Error),
    /// The files of settings are faulty.
    #[error(transparent)]
    Settings(#[from] Diagnostics),
    /// The user is not the settings' controller, so the policy would run every rule on its writes.
    #[error(
        "the controller runs as {0}, which is not the controller.serviceAccount of the settings"
    )]
    Identity(String),
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    /// The operating system gives no signals or no random numbers.
    #[error("cannot start: {0}")]
    System(String),
}

/// Logs to standard error, one JSON object a line.
pub fn log_as_json() {
    // Log only this crate: kube logs replies that it cannot decode, which may hold a Secret.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true);
    let json = json.with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(json).with(ours).init();
}

/// Follows sources until SIGTERM or SIGINT. Each write is whole, so stopping at once is safe.
pub async fn run(options: &Options) -> Result<(), Error> {
    let mut election = None;
    let outcome = tokio::select! {
        stopped = stop_signal() => stopped.map_err(|error| Error::System(error.to_string())),
        failed = work(options, &mut election) => failed,
    };
    if let Some(election) = election {
        election.resign().await;
        info!("stopped");
    }
    outcome
}

async fn work(options: &Options, election: &mut Option<Election>) -> Result<(), Error> {
    let given = match options.settings.as_slice() {
        [] => None,
        paths => Some(Policy::read_all(paths)?),
    };
    let context = &context(options).await?;
    if let Some(address) = options.listen {
        let listener = TcpListener::bind(address).await;
        let listener = listener.map_err(|error| Error::Listen(address, error))?;
        info!(
            address = listener.local_addr().ok().map(|bound| bound.to_string()),
            "listening"
        );
        tokio::spawn(http::serve(listener, context.metrics.clone()));
    }
    let user = &who_am_i(&context.client).await?;
    let account = user.strip_prefix("system:serviceaccount:");
    let (namespace, _) = account
        .and_then(|account| account.split_once(':'))
        .ok_or_else(|| Error::Identity(user.clone()))?;
    let plan =
        given.map(|policies| FollowPlan::new(&policies, user).ok_or(Error::Identity(user.clone())));
    let plans = &watch::Sender::new(plan.transpose()?.map(Arc::new));
    let read_policies = async {
        match options.settings.as_slice() {
            [] => policies::follow_cluster(&context.client, user, plans, &context.metrics).await,
            paths => policies::follow_files(paths, user, plans, &context.metrics).await,
        }
    };
    let show_readiness = async {
        let mut plans = plans.subscribe();
        loop {
            context
                .metrics
                .ready
                .set(plans.borrow_and_update().is_some().into());
            let _ = plans.changed().await;
        }
    };
    // The election has its own client, so its requests skip the rate limit and time out sooner.
    let client = Client::connect(&ConnectOptions {
        patience: Some(leader::patience(options.lease)),
        ..options.connect.clone()
    })
    .await?;
    let election = election.insert(Election::new(
        client,
        namespace,
        &context.instance,
        options.lease,
        context.metrics.clone(),
    ));
    let take_turns = async {
        loop {
            election.win().await;
            info!(instance = context.instance, "leading");
            context.metrics.leader.set(1);
            tokio::select! {
                () = election.hold() => warn!("no longer leading"),
                () = lead(context, plans.subscribe()) => {}
            }
            context.metrics.leader.set(0);
            context.metrics.set_counts(&Counts::default(), 0);
            context.metrics.set_rollouts(&RolloutCounts::default());
        }
    };
    tokio::join!(read_policies, show_readiness, take_turns);
    Ok(())
}

/// Starts afresh with each new plan, since new settings may change what anything reads.
async fn lead(context: &Context, mut plans: watch::Receiver<Option<Arc<FollowPlan>>>) {
    loop {
        let plan = plans.borrow_and_update().clone();
        context
            .metrics
            .set_counts(&Counts::default(), usize::from(plan.is_some()));
        context.metrics.set_rollouts(&RolloutCounts::default());
        let follow = async {
            match &plan {
                Some(plan) => session::follow(context, plan).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            _ = plans.changed() => {}
            () = follow => {}
        }
    }
}

async fn context(options: &Options) -> Result<Context, Error> {
    let limited = ConnectOptions {
        requests_per_second: Some(options.requests_per_second),
        ..options.connect.clone()
    };
    let suffix = getrandom::u32().map_err(|error| Error::System(error.to_string()))?;
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "inlay".to_owned());
    Ok(Context {
        client: Client::connect(&limited).await?,
        instance: format!("{host:.100}-{suffix:08x}"),
        resync: options.resync,
        concurrency: options.concurrency,
        metrics: Metrics::new(),
    })
}

/// Waits for an API server that is down, but not for one that refuses the credentials.
async fn who_am_i(client: &Client) -> Result<String, Error> {
    let (api, params) = (Api::all(client.kube()), PostParams::default());
    loop {
        match client
            .call(api.create(&params, &SelfSubjectReview::default()))
            .await
        {
            Ok(review) => {
                let user = review.status.and_then(|status| status.user_info?.username);
                return Ok(user.unwrap_or_default());
            }
            Err(error)
                if error
                    .code()
                    .is_some_and(|code| code.is_client_error() && code != 429) =>
            {
                return Err(error.into());
            }
            Err(error) => warn!(%error, "cannot reach the API server; trying again"),
        }
        sleep(RETRY).await;
    }
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
