//! The waPC entry points.

use std::cell::Cell;

use kubewarden_policy_sdk::protocol_version_guest;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use wapc_guest::{CallResult, register_function};

use super::kubewarden::Kubewarden;
use crate::admission::decide;
use crate::report::{Verdict, one_per_line};
use crate::request::{Payload, Requester};
use crate::settings::Settings;

thread_local! {
    /// Kubewarden discards the instance after one request, so freeing the object would be wasted
    /// work. If a host reuses the instance, the next request frees it.
    static LAST_VERDICT: Cell<Option<Verdict>> = const { Cell::new(None) };
}

#[allow(unsafe_code, reason = "the host finds the function by its name")]
#[unsafe(no_mangle)]
extern "C" fn wapc_init() {
    register_function("validate", validate);
    register_function("validate_settings", validate_settings);
    register_function("protocol_version", protocol_version_guest);
}

fn validate(payload: &[u8]) -> CallResult {
    let verdict = Payload::decode(payload).and_then(|payload| {
        // A write sees the sources as they are now. Only Kubernetes' controllers, which can send
        // a thousand Pods at once, are answered from the host's cache.
        let requester = Requester::from_user_info(payload.request.user_info);
        let is_cached = requester.is_ok_and(|it| it.is_kubernetes_controller());
        let mut host = Kubewarden::new(&payload.settings.lookups, is_cached);
        decide(&payload, &mut host, false)
    });
    let verdict = verdict.unwrap_or_else(Verdict::refusal);
    let reply = verdict.to_reply();
    LAST_VERDICT.set(Some(verdict));
    Ok(reply.into_bytes())
}

fn validate_settings(payload: &[u8]) -> CallResult {
    let message = match str::from_utf8(payload).map(Settings::from_json) {
        Ok(Ok(_)) => None,
        Ok(Err(problems)) => Some(one_per_line(&problems)),
        Err(_) => Some("settings: not UTF-8".to_owned()),
    };
    let valid = message.is_none();
    Ok(serde_json::to_vec(&SettingsValidationResponse {
        valid,
        message,
    })?)
}
