//! What the API server and kubectl do to a Deployment before admission, for maps, lists by
//! name and atomic lists.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::manifests::CONTAINERS;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub const REVISION: &str = "deployment.kubernetes.io/revision";

type Field = Vec<String>;
type Leaves = BTreeMap<Field, Value>;
/// By a manager's name and operation: when it last wrote, and what it owns.
type Managers = BTreeMap<(String, String), (String, BTreeSet<Field>)>;

/// The lists that merge by their items' names. In a field, such an item is `k:{"name":"web"}`.
const KEYED: [&str; 2] = ["containers", "env"];

fn item_step(item: &Value) -> String {
    format!("k:{}", json!({"name": item["name"]}))
}

fn children(value: &Value, key: &str) -> Option<Vec<(String, Value)>> {
    match value {
        Value::Object(members) => {
            let own = members.iter().filter(|(key, _)| *key != "managedFields");
            Some(own.map(|(key, it)| (key.clone(), it.clone())).collect())
        }
        Value::Array(items) if KEYED.contains(&key) => {
            Some(items.iter().map(|it| (item_step(it), it.clone())).collect())
        }
        _ => None,
    }
}

/// In the object's order.
fn ordered_leaves(value: &Value, key: &str) -> Vec<(Field, Value)> {
    let Some(children) = children(value, key) else {
        return vec![(Vec::new(), value.clone())];
    };
    let below = |(key, child): (String, Value)| {
        let leaves = ordered_leaves(&child, &key).into_iter();
        leaves.map(move |(field, leaf)| ([vec![key.clone()], field].concat(), leaf))
    };
    children.into_iter().flat_map(below).collect()
}

fn leaves(value: &Value) -> Leaves {
    ordered_leaves(value, "").into_iter().collect()
}

/// Items take the order in which they first occur in `examples`.
fn tree(mut leaves: Leaves, examples: &[&Value]) -> Value {
    let mut root = json!({});
    for (field, _) in examples.iter().flat_map(|it| ordered_leaves(it, "")) {
        let Some(leaf) = leaves.remove(&field) else {
            continue;
        };
        *field.iter().fold(&mut root, |at, step| {
            let Some(key) = step.strip_prefix("k:") else {
                return &mut at[step];
            };
            let mut items = at.as_array().cloned().unwrap_or_default();
            let index = items.iter().position(|it| item_step(it) == *step);
            items.extend(index.is_none().then(|| serde_json::from_str(key).unwrap()));
            let index = index.unwrap_or(items.len() - 1);
            *at = items.into();
            &mut at[index]
        }) = leaf;
    }
    root
}

/// The object without `managedFields` and empty maps, as two objects are compared.
pub fn content(object: &Value) -> Value {
    tree(leaves(object), &[object])
}

/// The API server fills its defaults before admission, and again after it.
pub fn with_defaults(object: &Value) -> Value {
    let mut object = object.clone();
    let containers = object.pointer_mut("/spec/template/spec/containers");
    for container in containers
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        container["imagePullPolicy"] = "IfNotPresent".into();
    }
    object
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

fn with_managers(mut object: Value, managers: Managers) -> Value {
    let entries = managers
        .into_iter()
        .filter(|(_, (_, fields))| !fields.is_empty());
    let entries = entries.map(|((manager, operation), (time, fields))| {
        let prefixed = |key: &String| {
            if key.starts_with("k:") {
                key.clone()
            } else {
                format!("f:{key}")
            }
        };
        let mut owned = json!({});
        for field in fields {
            *field
                .iter()
                .fold(&mut owned, |at, key| &mut at[prefixed(key)]) = json!({});
        }
        let fields = owned;
        json!({"manager": manager, "operation": operation, "time": time, "fieldsV1": fields})
    });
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
    with_managers(content(sent), managers)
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
    with_managers(merged(new, stored, manifest), managers)
}

/// The variables that the manifest has take its order among themselves.
fn merged(leaves: Leaves, stored: &Value, manifest: &Value) -> Value {
    let mut object = tree(without_orphans(leaves), &[stored, manifest]);
    let Some(Value::Array(containers)) = object.pointer_mut(CONTAINERS) else {
        return object;
    };
    let web = containers
        .iter_mut()
        .find(|it| it["name"] == "web")
        .unwrap();
    let (env, written) = (
        web["env"].as_array_mut().unwrap(),
        &manifest.pointer(CONTAINERS).unwrap()[0]["env"],
    );
    let place = |item: &Value| {
        written
            .as_array()
            .unwrap()
            .iter()
            .position(|it| it["name"] == item["name"])
    };
    let mut own: Vec<Value> = env
        .iter()
        .filter(|it| place(it).is_some())
        .cloned()
        .collect();
    own.sort_by_key(place);
    for (slot, item) in env.iter_mut().filter(|it| place(it).is_some()).zip(own) {
        *slot = item;
    }
    object
}

/// An apply that removes an item's name removes all of the item.
fn without_orphans(leaves: Leaves) -> Leaves {
    let has_name = |item: &[String]| leaves.contains_key(&[item, &["name".to_owned()]].concat());
    let is_whole = |field: &Field| {
        (0..field.len()).all(|at| !field[at].starts_with("k:") || has_name(&field[..=at]))
    };
    let kept = leaves.iter().filter(|(field, _)| is_whole(field));
    kept.map(|(field, leaf)| (field.clone(), leaf.clone()))
        .collect()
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
    let mut object = merged(new, stored, manifest);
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
