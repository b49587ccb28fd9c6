//! What the API server and kubectl do to a Deployment before admission, for maps and atomic lists.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub const REVISION: &str = "deployment.kubernetes.io/revision";

type Field = Vec<String>;
type Leaves = BTreeMap<Field, Value>;
/// By a manager's name and operation: when it last wrote, and what it owns.
type Managers = BTreeMap<(String, String), (String, BTreeSet<Field>)>;

fn leaves(value: &Value) -> Leaves {
    let Some(members) = value.as_object() else {
        return Leaves::from([(Vec::new(), value.clone())]);
    };
    let own = members.iter().filter(|(key, _)| *key != "managedFields");
    own.flat_map(|(key, member)| {
        let below = leaves(member).into_iter();
        below.map(move |(field, leaf)| ([vec![key.clone()], field].concat(), leaf))
    })
    .collect()
}

fn tree(leaves: Leaves) -> Value {
    let mut root = json!({});
    for (field, leaf) in leaves {
        *field.iter().fold(&mut root, |at, key| &mut at[key]) = leaf;
    }
    root
}

/// The object without `managedFields` and empty maps, as two objects are compared.
pub fn content(object: &Value) -> Value {
    tree(leaves(object))
}

fn managers(object: &Value) -> Managers {
    fn owned(fields: &Value, at: &Field, found: &mut BTreeSet<Field>) {
        for (key, below) in fields.as_object().unwrap() {
            let field = [at.clone(), vec![key.trim_start_matches("f:").to_owned()]].concat();
            match below == &json!({}) {
                true => drop(found.insert(field)),
                false => owned(below, &field, found),
            }
        }
    }
    let entries = object["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten();
    let read = |entry: &Value| {
        let text = |key: &str| entry[key].as_str().unwrap().to_owned();
        let mut fields = BTreeSet::new();
        owned(&entry["fieldsV1"], &Vec::new(), &mut fields);
        ((text("manager"), text("operation")), (text("time"), fields))
    };
    entries.map(read).collect()
}

fn with_managers(leaves: Leaves, managers: Managers) -> Value {
    let entries = managers
        .into_iter()
        .filter(|(_, (_, fields))| !fields.is_empty());
    let entries = entries.map(|((manager, operation), (time, fields))| {
        let prefixed = |field: Field| {
            (
                field.iter().map(|key| format!("f:{key}")).collect(),
                json!({}),
            )
        };
        let fields = tree(fields.into_iter().map(prefixed).collect());
        json!({"manager": manager, "operation": operation, "time": time, "fieldsV1": fields})
    });
    let mut object = tree(leaves);
    object["metadata"]["managedFields"] = entries.collect();
    object
}

/// `sent`, after `manager` has come to own what differs from `stored`.
pub fn update(stored: &Value, sent: &Value, manager: &str, time: u32) -> Value {
    let (old, new, mut managers) = (leaves(stored), leaves(sent), managers(stored));
    for (_, fields) in managers.values_mut() {
        fields.retain(|field| old.get(field) == new.get(field));
    }
    let changed: Vec<&Field> = new
        .keys()
        .filter(|field| old.get(*field) != new.get(*field))
        .collect();
    if !changed.is_empty() {
        let entry = managers
            .entry((manager.to_owned(), "Update".to_owned()))
            .or_default();
        entry.0 = time.to_string();
        entry.1.extend(changed.into_iter().cloned());
    }
    with_managers(new, managers)
}

/// `kubectl apply --server-side --force-conflicts`.
pub fn apply_server_side(stored: &Value, manifest: &Value, manager: &str, time: u32) -> Value {
    let (old, applied, mut managers) = (leaves(stored), leaves(manifest), managers(stored));
    let own = (manager.to_owned(), "Apply".to_owned());
    let (last_time, last_fields) = managers.remove(&own).unwrap_or_default();
    let mut new = old.clone();
    let is_shared = |field: &Field| managers.values().any(|(_, fields)| fields.contains(field));
    new.retain(|field, _| !last_fields.contains(field) || is_shared(field));
    new.extend(applied.clone());
    for (_, fields) in managers.values_mut() {
        fields.retain(|field| old.get(field) == new.get(field));
    }
    // The time moves only if the object does.
    let time = if new == old {
        last_time
    } else {
        time.to_string()
    };
    managers.insert(own, (time, applied.into_keys().collect()));
    with_managers(new, managers)
}

/// `kubectl apply`, before the API server has seen its result.
pub fn apply_client_side(stored: &Value, manifest: &Value) -> Value {
    let last = stored["metadata"]["annotations"][LAST_APPLIED].as_str();
    let last = last
        .map(|text| leaves(&serde_json::from_str(text).unwrap()))
        .unwrap_or_default();
    let mut new = leaves(stored);
    new.retain(|field, _| !last.contains_key(field));
    new.extend(leaves(manifest));
    let mut object = tree(new);
    object["metadata"]["annotations"][LAST_APPLIED] = manifest.to_string().into();
    object
}

/// The ReplicaSet that the Deployment controller keeps for the Deployment as it is now.
pub fn revision_of(deployment: &Value) -> Value {
    let mut revision = content(deployment);
    revision["kind"] = "ReplicaSet".into();
    revision["metadata"]["ownerReferences"] = json!([{"kind": "Deployment", "controller": true}]);
    revision["metadata"]["annotations"]
        .as_object_mut()
        .unwrap()
        .remove(LAST_APPLIED);
    revision
}

/// `kubectl rollout undo`, before the API server has seen its result.
pub fn undo(stored: &Value, revision: &Value) -> Value {
    let mut object = stored.clone();
    object["spec"]["template"] = revision["spec"]["template"].clone();
    object["metadata"]["annotations"] = revision["metadata"]["annotations"].clone();
    for key in [LAST_APPLIED, REVISION] {
        if let Some(kept) = stored["metadata"]["annotations"].get(key) {
            object["metadata"]["annotations"][key] = kept.clone();
        }
    }
    object
}
