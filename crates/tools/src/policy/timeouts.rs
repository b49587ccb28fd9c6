//! The timeouts of a ClusterAdmissionPolicy that leave room for `lookups.timeoutMilliseconds`.

use inlay_policy::settings::Settings;
use serde_json::Value;

/// The slowest host call is not counted in the setting, so it gets this much on top.
const SLOW_CALL_SECONDS: u64 = 2;
/// The policy's own work takes under a second, and Kubewarden may cut up to a second early.
const MARGIN_SECONDS: u64 = 2;
/// What Kubewarden gives an evaluation and a webhook, unless the policy says otherwise.
const DEFAULT_EVALUATION_SECONDS: u64 = 2;
const DEFAULT_WEBHOOK_SECONDS: u64 = 10;

pub(crate) struct Timeouts {
    /// `timeoutEvalSeconds`.
    pub evaluation: u64,
    /// `timeoutSeconds`, which must not be less.
    pub webhook: u64,
}

impl Timeouts {
    /// The setting's own limit keeps both within the 30 seconds that a webhook may take.
    pub fn for_settings(settings: &Settings) -> Self {
        let evaluation = lookup_seconds(settings) + SLOW_CALL_SECONDS + MARGIN_SECONDS;
        Self {
            evaluation,
            webhook: DEFAULT_WEBHOOK_SECONDS.max(evaluation + 1),
        }
    }

    /// Whether Kubewarden may cut an evaluation off while the settings still allow host calls.
    pub fn are_too_short(spec: &Value, settings: &Settings) -> bool {
        let seconds = spec.get("timeoutEvalSeconds").and_then(Value::as_u64);
        let certain_seconds = seconds
            .unwrap_or(DEFAULT_EVALUATION_SECONDS)
            .saturating_sub(1);
        certain_seconds < lookup_seconds(settings)
    }
}

fn lookup_seconds(settings: &Settings) -> u64 {
    settings.lookups.timeout_milliseconds.div_ceil(1000).into()
}
