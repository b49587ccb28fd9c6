//! The policy that lets the controller's account do no more than refresh.
//!
//! It is a separate policy, whose name sorts first. A later policy could not tell the account's
//! changes from an earlier policy's, and is not sent the objects that have no patch.

use std::collections::BTreeSet;

use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::Annotations;
use serde_json::{Value, json};

use super::followed::{ANNOTATION, FollowedAnnotations};
use super::{LEASE_NAME, ROLLOUTS_LEASE_NAME};
use crate::install::cel::{all, quoted};
use crate::install::options::Options;
use crate::policy::Policy;

/// The name of the objects that `inlay status` sends in a dry run.
pub const PROBE_NAME: &str = "inlay-status-probe";

/// `patched` are the groups and plurals that the account may patch.
pub(super) fn policy_object(
    policy: &Policy,
    (user, namespace): (&str, &str),
    patched: &BTreeSet<(String, String)>,
    followed: &FollowedAnnotations,
    options: &Options,
) -> Value {
    let rule = |group: &str, resource: &str, operation: &str| json!({"apiGroups": [group], "apiVersions": [ANY], "resources": [resource], "operations": [operation]});
    // In RBAC `*` includes subresources, but a webhook needs `*/*` for that.
    let updates = patched
        .iter()
        .map(|(group, plural)| rule(group, if plural == ANY { "*/*" } else { plural }, "UPDATE"));
    let rules = Vec::from_iter(updates.chain([rule("", "configmaps", "CREATE")]));
    let key = &policy.settings.annotations.key;
    let annotations = match *key == Annotations::default().key {
        true => json!({"enabled": false}),
        false => json!({"enabled": false, "key": key}),
    };
    // With a right to patch any kind, the account's own Leases would count as refreshed objects.
    let own_leases = match patched
        .iter()
        .any(|(_, plural)| [ANY, "leases"].contains(&&**plural))
    {
        true => format!(
            "\n&& !(request.resource.resource == 'leases' && request.namespace == {} \
             && request.name in ['{LEASE_NAME}', '{ROLLOUTS_LEASE_NAME}'])",
            quoted(namespace)
        ),
        false => String::new(),
    };
    let expression = format!(
        "request.operation == 'CREATE'\n\
         ? has(request.name) && request.name == '{PROBE_NAME}' && request.dryRun\n\
         : has(request.userInfo.username) && request.userInfo.username == {}\n\
         && object != oldObject && !{}{own_leases}",
        quoted(user),
        is_only_stamped(key),
    );
    json!({
        "apiVersion": "policies.kubewarden.io/v1",
        "kind": "ClusterAdmissionPolicy",
        "metadata": {
            "name": format!("{}-account", options.name),
            "annotations": {ANNOTATION: followed.to_text()},
        },
        "spec": {
            "module": options.module_url(),
            "policyServer": options.policy_server,
            "mutating": true,
            "backgroundAudit": false,
            "rules": rules,
            "matchConditions": [{"name": "more-than-a-refresh", "expression": expression}],
            "settings": {"annotations": annotations, "controller": policy.json.get("controller")},
        },
    })
}

/// Whether an earlier webhook has set labels or annotations, and nothing else has changed. The API
/// server notes in `managedFields` what the request itself sets, before it calls any webhook.
fn is_only_stamped(key: &str) -> String {
    let same_besides = |path: &str, fields: &str| {
        format!(
            "object{path}.all(f, f in {fields} || (f in oldObject{path} && object{path}[f] == oldObject{path}[f]))\n\
             && oldObject{path}.all(f, f in object{path})"
        )
    };
    let only_grows = |map: &str| {
        let (new, old) = (
            format!("object.metadata.{map}"),
            format!("oldObject.metadata.{map}"),
        );
        format!(
            "(!has({old}) || {old}.all(k, k in {new}))\n\
             && (!has({new}) || {new}.all(k, !(k.startsWith('inlay/') || k.startsWith({}))\n\
             || (has({old}) && k in {old} && {new}[k] == {old}[k])))",
            quoted(key)
        )
    };
    all(&[
        "has(oldObject.metadata.managedFields)".to_owned(),
        same_besides("", "['metadata']"),
        same_besides(".metadata", "['labels', 'annotations']"),
        only_grows("labels"),
        only_grows("annotations"),
    ])
}
