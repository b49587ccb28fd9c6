//! The plainest mutating policy: it parses the request, adds a label and returns the object.

#![cfg(target_arch = "wasm32")]

use serde_json::{Value, json};
use wapc_guest::{CallResult, register_function};

#[unsafe(no_mangle)]
extern "C" fn wapc_init() {
    register_function("validate", validate);
}

fn validate(payload: &[u8]) -> CallResult {
    let mut payload: Value = serde_json::from_slice(payload)?;
    let mut object = payload["request"]["object"].take();
    object["metadata"]["labels"]["echoed"] = json!("true");
    let mut reply = json!({"accepted": true});
    reply["mutated_object"] = object;
    Ok(serde_json::to_vec(&reply)?)
}
