//! Makes a new plan whenever the policies change, in the cluster or in their files.

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use inlay_cluster::{Client, policy_kind};
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::diagnostic::Diagnostics;
use inlay_tools::policy::{Policy, is_inlay};
use kube::Api;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::reflector::store::Writer;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::backoff::Backoff;
use crate::metrics::{Fault, Metrics};
use crate::plan::FollowPlan;
use crate::watch::explain;

const RETRY: Backoff = Backoff::from_secs(1, 16);
const FILE_POLL: Duration = Duration::from_secs(2);
/// A guess at how long the policy server takes to load new settings, which files do not show.
const ROLLOUT: Duration = Duration::from_secs(60);

/// The current plan, if any policy names this controller.
pub type Plans = watch::Sender<Option<Arc<FollowPlan>>>;

/// Reads the files again whenever one of them is modified.
pub async fn follow_files(paths: &[PathBuf], user: &str, plans: &Plans, metrics: &Metrics) {
    let modified = || -> Vec<Option<SystemTime>> {
        let files = paths
            .iter()
            .map(|path| path.metadata().ok().filter(|each| each.is_file()));
        files.map(|file| file?.modified().ok()).collect()
    };
    let (mut known, mut rolled_out_at) = (modified(), None);
    loop {
        sleep(FILE_POLL).await;
        if std::mem::replace(&mut known, modified()) != known {
            publish(Policy::read_all(paths), user, plans, metrics);
            rolled_out_at = Some(Instant::now() + ROLLOUT);
        } else if rolled_out_at.take_if(|at| *at <= Instant::now()).is_some() {
            plans.send_modify(|_| {});
        }
    }
}

/// Watches the ClusterAdmissionPolicies.
pub async fn follow_cluster(client: &Client, user: &str, plans: &Plans, metrics: &Metrics) {
    let kind = policy_kind().group_version_kind();
    let kind = GroupVersionKind::gvk(&kind.group, &kind.version, &kind.kind);
    let resource = ApiResource::from_gvk(&kind);
    let api = Api::<DynamicObject>::all_with(client.kube(), &resource);
    let (mut known, mut failures) = (None, 0);
    loop {
        let writer = Writer::new(resource.clone());
        let store = writer.as_reader();
        let mut events = pin!(watcher(api.clone(), watcher::Config::default()).reflect(writer));
        let began = Instant::now();
        while let Some(event) = events.next().await {
            match event.map_err(|error| explain(client, error)) {
                Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => continue,
                Ok(_) => metrics.set_fault(Fault::PoliciesUnwatched, false),
                Err(None) => break,
                Err(Some(error)) => {
                    warn!(%error, "cannot watch the ClusterAdmissionPolicies; trying again");
                    metrics.set_fault(Fault::PoliciesUnwatched, true);
                    break;
                }
            }
            let manifests = store.state().into_iter().map(|each| json!(*each));
            let mut manifests: Vec<Value> = manifests
                .filter(|each| is_inlay(each) && each.text("/spec/mode") != "monitor")
                .collect();
            manifests.sort_by(|one, other| one.name().cmp(other.name()));
            let state = Some(Vec::from_iter(manifests.iter().map(state_of)));
            if std::mem::replace(&mut known, state) != known {
                publish(Policy::from_objects(manifests), user, plans, metrics);
            }
        }
        // Start the watch over after a pause, since only a new list shows that it works again.
        failures = if began.elapsed() > ROLLOUT {
            0
        } else {
            failures + 1
        };
        sleep(RETRY.wait(failures)).await;
    }
}

/// New settings are in force only once Kubewarden has rolled them out, which the status shows.
fn state_of(manifest: &Value) -> Value {
    let conditions = manifest.items("/status/conditions").iter();
    let conditions = conditions.map(|each| [each.text("/type"), each.text("/status")]);
    let status = manifest.text("/status/policyStatus");
    json!([
        manifest.get("spec"),
        manifest.pointer("/metadata/annotations"),
        status,
        Vec::from_iter(conditions)
    ])
}

fn publish(
    policies: Result<Vec<Policy>, Diagnostics>,
    user: &str,
    plans: &Plans,
    metrics: &Metrics,
) {
    metrics.set_fault(Fault::InvalidSettings, policies.is_err());
    let policies = match policies {
        Ok(policies) => policies,
        Err(error) => return warn!(%error, "the settings are not valid; keeping the last ones"),
    };
    let plan = FollowPlan::new(&policies, user);
    match plan {
        Some(_) => info!("read the policies"),
        None => warn!(
            user,
            "no policy has this user as its controller.serviceAccount"
        ),
    }
    plans.send_replace(plan.map(Arc::new));
}
