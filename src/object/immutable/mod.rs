//! Keeps a patch from changing an immutable field of a built-in kind.
//!
//! The API server would refuse the update, and every later one, although the requester asked for
//! no such change. What the requester changes themselves still reaches the API server.

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members};

use super::{metadata, path};
use crate::problem::Problem;
use inlay_kubernetes::GroupVersionKind;

/// When a field can no longer change.
#[derive(Clone, Copy)]
enum Since {
    Creation,
    /// Once it has a value.
    Set,
    /// Once the object has `immutable: true`.
    Flagged,
}

/// A field, when it becomes immutable, and the paths below it that stay mutable. `*` is any item.
type Field = (&'static str, Since, &'static [&'static str]);

const fn fixed(path: &'static str) -> Field {
    (path, Since::Creation, &[])
}

const fn once(path: &'static str) -> Field {
    (path, Since::Set, &[])
}

const fn flagged(path: &'static str) -> Field {
    (path, Since::Flagged, &[])
}

const SELECTOR: Field = fixed("/spec/selector");
const POD_SPEC: &[&str] = &[
    "/containers/*/image",
    "/initContainers/*/image",
    "/activeDeadlineSeconds",
    "/schedulingGates",
];
/// What may change in a Pod with scheduling gates, and in the template of a suspended Job.
const BEFORE_SCHEDULING: [&str; 2] = ["/nodeSelector", "/affinity/nodeAffinity"];
const CLAIM_SPEC: &[&str] = &[
    "/resources/requests",
    "/volumeAttributesClassName",
    "/volumeName",
    "/storageClassName",
];
const VOLUME_SPEC: &[&str] = &[
    "/accessModes",
    "/capacity",
    "/claimRef",
    "/mountOptions",
    "/persistentVolumeReclaimPolicy",
    "/storageClassName",
    "/volumeAttributesClassName",
];

/// By group and kind, as the API server's validation has them.
#[rustfmt::skip]
const FIELDS: &[(&str, &str, &[Field])] = &[
    ("", "ConfigMap", &[flagged("/data"), flagged("/binaryData"), flagged("/immutable")]),
    ("", "Node", &[once("/spec/podCIDR"), once("/spec/podCIDRs"), once("/spec/providerID")]),
    ("", "PersistentVolume", &[("/spec", Since::Creation, VOLUME_SPEC)]),
    ("", "PersistentVolumeClaim", &[
        ("/spec", Since::Creation, CLAIM_SPEC), once("/spec/volumeName"), once("/spec/storageClassName"),
    ]),
    ("", "Pod", &[("/spec", Since::Creation, POD_SPEC)]),
    ("", "ResourceQuota", &[fixed("/spec/scopes")]),
    ("", "Secret", &[fixed("/type"), flagged("/data"), flagged("/immutable")]),
    ("", "Service", &[
        once("/spec/clusterIP"), once("/spec/clusterIPs"), once("/spec/loadBalancerClass"),
        once("/spec/healthCheckNodePort"),
    ]),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &[fixed("/spec/scope")]),
    ("apps", "ControllerRevision", &[fixed("/data")]),
    ("apps", "DaemonSet", &[SELECTOR]),
    ("apps", "Deployment", &[SELECTOR]),
    ("apps", "ReplicaSet", &[SELECTOR]),
    ("apps", "StatefulSet", &[
        SELECTOR, fixed("/spec/serviceName"), fixed("/spec/volumeClaimTemplates"),
        fixed("/spec/podManagementPolicy"),
    ]),
    ("batch", "Job", &[
        SELECTOR, fixed("/spec/template"), fixed("/spec/completions"), fixed("/spec/completionMode"),
        fixed("/spec/podFailurePolicy"), fixed("/spec/successPolicy"),
        fixed("/spec/backoffLimitPerIndex"), fixed("/spec/managedBy"),
    ]),
    ("certificates.k8s.io", "CertificateSigningRequest", &[fixed("/spec")]),
    ("discovery.k8s.io", "EndpointSlice", &[fixed("/addressType")]),
    ("networking.k8s.io", "IngressClass", &[fixed("/spec/controller")]),
    ("node.k8s.io", "RuntimeClass", &[fixed("/handler")]),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", &[fixed("/roleRef")]),
    ("rbac.authorization.k8s.io", "RoleBinding", &[fixed("/roleRef")]),
    ("resource.k8s.io", "ResourceClaim", &[fixed("/spec")]),
    ("resource.k8s.io", "ResourceClaimTemplate", &[fixed("/spec")]),
    ("scheduling.k8s.io", "PriorityClass", &[fixed("/value"), fixed("/preemptionPolicy")]),
    ("storage.k8s.io", "CSIDriver", &[fixed("/spec/attachRequired"), fixed("/spec/volumeLifecycleModes")]),
    ("storage.k8s.io", "StorageClass", &[
        fixed("/parameters"), fixed("/provisioner"), fixed("/reclaimPolicy"), fixed("/volumeBindingMode"),
    ]),
    ("storage.k8s.io", "VolumeAttachment", &[fixed("/spec")]),
    ("storage.k8s.io", "VolumeAttributesClass", &[fixed("/driverName"), fixed("/parameters")]),
];

/// One value as it is stored, as it was given to the patch, and as the patch left it.
#[derive(Clone, Copy)]
struct Versions<'j> {
    stored: Option<&'j Json>,
    given: Option<&'j Json>,
    patched: Option<&'j Json>,
}

/// `patched`, with the stored value wherever the patch changed an immutable field of `given`.
/// Also gives the paths of those fields.
pub(crate) fn keep(
    kind: &GroupVersionKind,
    stored: &Json,
    given: &Json,
    mut patched: Json,
    budget: &Budget,
) -> Result<(Json, Vec<String>), Problem> {
    let mut kept = Vec::new();
    for (field, mutable) in fields(kind, stored, &patched, budget)? {
        let versions = Versions {
            stored: path::find(stored, &field, budget)?,
            given: path::find(given, &field, budget)?,
            patched: path::find(&patched, &field, budget)?,
        };
        let value = restore(versions, "", &mutable, 0, budget)?;
        if !path::same(value.as_ref(), versions.patched, budget)? {
            patched = path::with(&patched, &field, value, budget)?;
            kept.push(field);
        }
    }
    Ok((patched, kept))
}

/// The fields of `stored` that are immutable now, each with the mutable paths below it.
fn fields(
    kind: &GroupVersionKind,
    stored: &Json,
    patched: &Json,
    budget: &Budget,
) -> Result<Vec<(String, Vec<String>)>, Problem> {
    let is_true = |at| {
        Ok::<_, Problem>(path::find(stored, at, budget)?.is_some_and(|it| it.text() == "true"))
    };
    let entry = FIELDS.iter().find(|(group, name, _)| kind.is(group, name));
    let mut found = vec![("/metadata/name".to_owned(), Vec::new())];
    for &(field, since, mutable) in entry.map_or(&[][..], |entry| entry.2) {
        let is_immutable = match since {
            Since::Creation => true,
            Since::Set => path::find(stored, field, budget)?.is_some(),
            Since::Flagged => is_true("/immutable")?,
        };
        let mut mutable: Vec<String> = mutable.iter().map(|&below| below.to_owned()).collect();
        if kind.is("", "Pod") {
            if path::find(stored, "/spec/schedulingGates/0", budget)?.is_some() {
                mutable.extend(BEFORE_SCHEDULING.map(str::to_owned));
            }
            if keeps_tolerations(stored, patched, budget)? {
                mutable.push("/tolerations".to_owned());
            }
        } else if field == "/spec/template"
            && is_true("/spec/suspend")?
            && path::find(stored, "/status/startTime", budget)?.is_none()
        {
            let others = ["/tolerations", "/schedulingGates"];
            let in_spec = BEFORE_SCHEDULING.iter().chain(&others);
            mutable.extend(in_spec.map(|below| format!("/spec{below}")));
            mutable.extend(["/metadata/labels", "/metadata/annotations"].map(str::to_owned));
        }
        found.extend(is_immutable.then(|| (field.to_owned(), mutable)));
    }
    if kind.group == "apps"
        && let Some(labels) = path::find(stored, "/spec/selector/matchLabels", budget)?
    {
        // The pod template's labels must go on matching the selector.
        for (key, _) in labels.members(budget)?.into_iter().flat_map(Members::iter) {
            found.push((
                path::join("/spec/template/metadata/labels", key),
                Vec::new(),
            ));
        }
    }
    Ok(found)
}

/// A Pod may gain tolerations, but lose none.
fn keeps_tolerations(stored: &Json, patched: &Json, budget: &Budget) -> Result<bool, Problem> {
    let tolerations = |pod| metadata::items_at(pod, ["spec", "tolerations"], budget);
    let new = tolerations(patched)?;
    for old in tolerations(stored)? {
        if path::select(new, &path::step_by_digest(old, budget)?, budget)?.is_empty() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The patched value with the patch's changes taken back to what is stored.
fn restore(
    versions: Versions<'_>,
    at: &str,
    mutable: &[String],
    depth: usize,
    budget: &Budget,
) -> Result<Option<Json>, Problem> {
    let Versions {
        stored,
        given,
        patched,
    } = versions;
    if mutable.iter().any(|path| path == at) || path::same(given, patched, budget)? {
        return Ok(patched.cloned());
    }
    if depth > MAX_NESTING {
        return Err(budget.exceed(Limit::Nesting).into());
    }
    let is_all_immutable = !mutable.iter().any(|path| path::is_within(path, at));
    if is_all_immutable && path::same(given, stored, budget)? {
        return Ok(stored.cloned());
    }
    let kind = patched.map(Json::kind);
    let children = match kind {
        _ if given.or(stored).is_some_and(|old| Some(old.kind()) != kind) => None,
        Some(Kind::Object) => Some(member_names(versions, budget)?),
        Some(Kind::List) => item_steps(versions, budget)?,
        _ => None,
    };
    let Some(children) = children else {
        return Ok(stored.cloned());
    };
    let mut restored = Vec::with_capacity(children.len());
    for step in children {
        let child = |parent: Option<_>| {
            let child = parent.map(|parent| path::child(parent, &step, budget));
            Ok::<_, Problem>(child.transpose()?.flatten().map(|(child, _)| child))
        };
        let versions = Versions {
            stored: child(stored)?,
            given: child(given)?,
            patched: child(patched)?,
        };
        let below = path::join(at, if kind == Some(Kind::List) { "*" } else { &step });
        if stored.is_some()
            && versions.stored.or(versions.given).is_none()
            && kind == Some(Kind::List)
        {
            continue;
        }
        let value = restore(versions, &below, mutable, depth + 1, budget)?;
        restored.extend(value.map(|value| (step.into(), value)));
    }
    if restored.is_empty() && stored.is_none() {
        return Ok(None);
    }
    Ok(Some(match kind {
        Some(Kind::List) => {
            let items: Vec<Json> = restored.into_iter().map(|(_, item)| item).collect();
            Json::list(&items, budget)?
        }
        _ => restored.into_iter().collect::<Members>().into(),
    }))
}

fn member_names(versions: Versions<'_>, budget: &Budget) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    for map in [versions.stored, versions.given, versions.patched]
        .into_iter()
        .flatten()
    {
        let members = map.members(budget)?.into_iter().flat_map(Members::iter);
        names.extend(members.map(|(name, _)| name.to_string()));
    }
    budget.allocate(names.len() * 4 * size_of::<String>())?;
    names.sort_unstable();
    names.dedup();
    Ok(names)
}

/// A step for each item, the stored ones first. `None` if the items cannot be paired.
fn item_steps(versions: Versions<'_>, budget: &Budget) -> Result<Option<Vec<String>>, Problem> {
    let items =
        |list: Option<_>| list.map_or(Ok(&[][..]), |list| metadata::items_at(list, [], budget));
    let lists = [
        items(versions.stored)?,
        items(versions.given)?,
        items(versions.patched)?,
    ];
    let Some(key) = path::item_key(&lists, budget)? else {
        let [length, others @ ..] = lists.map(<[Json]>::len);
        let steps = (0..length).map(|index| index.to_string());
        return Ok((others == [length; 2]).then(|| steps.collect()));
    };
    let mut steps = Vec::new();
    for item in lists.into_iter().flatten() {
        let step = path::step_by_key(item, key, budget)?;
        budget.steps(steps.len())?;
        if !steps.contains(&step) {
            steps.push(step);
        }
    }
    Ok(Some(steps))
}
