//! What `preview --live` says about the cluster.

use inlay_cluster::{Live, Obstacle};

use crate::terminal::Show;
use inlay_tools::diagnostic::Diagnostic;

/// Shows what has failed since the last call, and tells whether it casts doubt on a refusal.
pub fn report_obstacles(cluster: &mut Live) -> bool {
    const AS_YOU: &str = "--live asks as the kubeconfig's user, not as the policy server";
    let mut is_hindered = false;
    for obstacle in cluster.take_obstacles() {
        is_hindered |= !matches!(obstacle, Obstacle::CrdForbidden(_));
        let message = match obstacle {
            Obstacle::CrdForbidden(crd) => {
                format!("you may not read {crd}, so the preview does without it")
            }
            Obstacle::Read(read, error) if error.is_forbidden() => {
                format!("{AS_YOU}, and you may not read {read}")
            }
            Obstacle::Read(read, error) => format!("{AS_YOU}, and cannot read {read}: {error}"),
            Obstacle::Review(kind, error) => format!("{AS_YOU}, and cannot make a {kind}: {error}"),
        };
        Diagnostic::warning(message).show();
    }
    is_hindered
}
