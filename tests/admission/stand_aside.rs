//! The dry run in which `inlay plan` has the policy stand aside.

use inlay_policy::trace::{ANNOTATION, STAND_ASIDE, TRACE_MANAGER};
use serde_json::json;

use crate::harness::*;

#[test]
fn only_a_dry_run_that_asks_for_a_trace_gets_past_the_patch() {
    let mut object = config_map(json!({"a": "sent"})).patched_by("data: {a: patched}");
    object["metadata"]["annotations"][ANNOTATION] = STAND_ASIDE.into();
    let send = |is_dry_run: bool, manager: &str| {
        let request = request("CREATE", TENANT, &object, None);
        let request = request.with("dryRun", is_dry_run);
        World::holding([]).send(request.with("options.fieldManager", manager))
    };
    assert_eq!(send(true, TRACE_MANAGER).object(), object);
    for answer in [send(false, TRACE_MANAGER), send(true, "kubectl")] {
        assert_eq!(answer.object()["data"]["a"], "patched");
    }
}
