//! The controller's Deployment, PodMonitor and PrometheusRule.

use serde_json::{Value, json};

use crate::install::options::Options;
use crate::install::rbac::Account;

const PORT: u16 = 8080;

fn labels(options: &Options) -> Value {
    json!({
        "app.kubernetes.io/name": "inlay-controller",
        "app.kubernetes.io/instance": options.name,
    })
}

/// It names no user ID, since OpenShift assigns one. The image's own is not root.
pub(super) fn deployment(name: &str, account: &Account, options: &Options) -> Value {
    let labels = labels(options);
    let probe = |path: &str| json!({"httpGet": {"path": path, "port": "metrics"}});
    let container = json!({
        "name": "controller",
        "image": options.controller_image,
        "args": ["controller", "--address=$(POD_IP)", format!("--port={PORT}")],
        "env": [{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
        "ports": [{"name": "metrics", "containerPort": PORT}],
        "livenessProbe": probe("/healthz"),
        "readinessProbe": probe("/readyz"),
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": true,
        },
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": account.namespace, "labels": labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "serviceAccountName": account.name,
                    "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
                    "containers": [container],
                },
            },
        },
    })
}

/// A PodMonitor and a PrometheusRule, for the Prometheus Operator.
pub(super) fn alerts(name: &str, account: &Account, options: &Options) -> [Value; 2] {
    // The Prometheus Operator names the job after the PodMonitor.
    let job = format!("{{job=\"{}/{name}\"}}", account.namespace);
    let alert = |alert: &str, expr: String, wait: &str, summary: &str, description: &str| {
        json!({
            "alert": alert,
            "expr": expr,
            "for": wait,
            "labels": {"severity": "warning"},
            "annotations": {"summary": summary, "description": description},
        })
    };
    let rules = [
        alert(
            "InlayObjectsNotCurrent",
            format!(
                "max(inlay_controller_stale_objects{job} - inlay_controller_waiting_workloads{job}) > 0"
            ),
            "15m",
            "Some objects are not known to hold their sources' current values",
            "The controller's log and inlay diff -A name the objects, and inlay status checks the install.",
        ),
        alert(
            "InlayControllerNotLeading",
            format!("absent(inlay_controller_leader{job} == 1)"),
            "5m",
            "No replica of Inlay's controller is at work, so no source is followed",
            "Look at the controller's Pods and their log. inlay status shows its Lease.",
        ),
        alert(
            "InlayRolloutHeld",
            format!("max(inlay_controller_held_workloads{job}) > 0"),
            "1m",
            "A workload failed to roll out, so the rest of that change is held",
            "inlay status names the workload. Correct the source, or run inlay resume.",
        ),
    ];
    let monitor = json!({
        "selector": {"matchLabels": labels(options)},
        "podMetricsEndpoints": [{"port": "metrics"}],
    });
    let groups = json!({"groups": [{"name": name, "rules": rules}]});
    [("PodMonitor", monitor), ("PrometheusRule", groups)].map(|(kind, spec)| {
        json!({
            "apiVersion": "monitoring.coreos.com/v1",
            "kind": kind,
            "metadata": {"name": name, "namespace": account.namespace},
            "spec": spec,
        })
    })
}
